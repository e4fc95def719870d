/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/cl/memory/gstclframe.h>
#include <gst/cl/fusion/gstclstep.h>
#include <gst/cl/results/gstclgeometry.h>

G_BEGIN_DECLS

/**
 * GST_CL_PARAM_PLAYING: (skip)
 *
 * Flags for a property that may change while playing.
 */
#define GST_CL_PARAM_PLAYING \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)

/**
 * GST_CL_PARAM_CONTROLLABLE: (skip)
 *
 * Flags for a property that a control source may change too. A string cannot
 * be one.
 */
#define GST_CL_PARAM_CONTROLLABLE \
  (GST_CL_PARAM_PLAYING | GST_PARAM_CONTROLLABLE)

/**
 * GST_CL_PARAM_READY: (skip)
 *
 * Flags for a property that is read when the element starts.
 */
#define GST_CL_PARAM_READY \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

/**
 * GstCLOutput:
 * @GST_CL_OUTPUT_NEW: a frame from the element's pool
 * @GST_CL_OUTPUT_IN_PLACE: the input if it may be overwritten, else a new one
 * @GST_CL_OUTPUT_ANNOTATE: the input; `process` reads it, and may add metas to
 *   the buffer of its output frame, which has no planes
 * @GST_CL_OUTPUT_FORWARD: the input, and `process` is not called
 * @GST_CL_OUTPUT_IMPORT: the input in OpenCL memory; `process` is not called
 *
 * What an element gives for a frame.
 */
typedef enum {
  GST_CL_OUTPUT_NEW,
  GST_CL_OUTPUT_IN_PLACE,
  GST_CL_OUTPUT_ANNOTATE,
  GST_CL_OUTPUT_FORWARD,
  GST_CL_OUTPUT_IMPORT,
} GstCLOutput;

/**
 * GstCLCapsMemory:
 * @GST_CL_CAPS_MEMORY_AUTO: OpenCL memory if downstream names it, with no stock
 *   filter in between
 * @GST_CL_CAPS_MEMORY_OPENCL: OpenCL memory if downstream allows it, and is no
 *   stock filter
 * @GST_CL_CAPS_MEMORY_SYSTEM: system memory if downstream allows it
 *
 * Which caps feature an element's output has.
 */
typedef enum {
  GST_CL_CAPS_MEMORY_AUTO,
  GST_CL_CAPS_MEMORY_OPENCL,
  GST_CL_CAPS_MEMORY_SYSTEM,
} GstCLCapsMemory;

/**
 * GstCLDerives:
 * @GST_CL_DERIVES_SIZE: the width and the height
 * @GST_CL_DERIVES_FORMAT: the format, and the kind of stream
 *
 * What of video an element's `derive_output` may change. Caps queries leave
 * those fields open, and pass the others through the element.
 */
typedef enum {
  GST_CL_DERIVES_SIZE = 1 << 0,
  GST_CL_DERIVES_FORMAT = 1 << 1,
} GstCLDerives;

#define GST_TYPE_CL_FILTER (gst_cl_filter_get_type ())
#define GST_CL_FILTER(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_FILTER, GstCLFilter)
#define GST_IS_CL_FILTER(object) \
  G_TYPE_CHECK_INSTANCE_TYPE (object, GST_TYPE_CL_FILTER)
#define GST_CL_FILTER_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CL_FILTER, GstCLFilterClass)
#define GST_CL_FILTER_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CL_FILTER, GstCLFilterClass)

typedef struct _GstCLFilterPrivate GstCLFilterPrivate;

/**
 * GstCLFilter:
 * @parent: the parent
 * @context: the context, from PAUSED on
 * @queue: the element's queue, from PAUSED on
 * @in_info: describes the input, once it is configured
 * @out_info: describes the output, likewise
 * @settings: the class's settings as they were when the current frame or caps
 *   arrived; they do not change under a virtual method
 * @next_settings: the settings as the application sees them, under the
 *   object's lock
 *
 * The base class of OpenCL elements. It finds the context, negotiates memory
 * and pools, imports frames and posts errors. All fields but @next_settings
 * belong to the streaming thread, and subclasses only read them.
 */
typedef struct {
  GstBaseTransform parent;

  /*< protected >*/
  GstCLContext *context;
  GstCLQueue *queue;
  GstCLFrameInfo in_info;
  GstCLFrameInfo out_info;
  gpointer settings;
  gpointer next_settings;

  /*< private >*/
  GstCLFilterPrivate *priv;
  gpointer _gst_reserved[GST_PADDING];
} GstCLFilter;

/**
 * GstCLFilterClass:
 * @parent_class: the parent class
 * @settings_size: the size of the struct that holds the class's settings
 * @caps_memory: which caps feature the output prefers
 * @derives: what of video @derive_output may change
 * @changes_format: whether the output may differ from what @derive_output
 *   gives; if not, caps that ask for something else are an error
 * @transform_formats: as #GstBaseTransformClass's `transform_caps`, without
 *   caps features, on any thread. By default it follows @derives.
 * @fixate_format: picks the output among @candidates, which it takes, for the
 *   input @in. By default it follows @derive_output.
 * @derive_output: changes @out, a copy of the input's description, into that
 *   of the preferred output, with gst_cl_frame_info_set_video() or
 *   gst_cl_frame_info_init_tensor(). When a change of settings changes the
 *   outcome, the output is negotiated again. Optional.
 * @configure: prepares for new caps: checks them and builds kernels. Optional.
 * @update: applies the settings, after @configure and before the first frame
 *   that follows a change. Optional.
 * @describe_step: all that a point-wise element needs: fills in @step from the
 *   caps and the settings, after each @update. The base class then runs it, in
 *   place or fused where it can, instead of calling the next two methods. It
 *   may leave @step empty when the operation is not point-wise. Optional.
 * @describe_geometry: says where the picture of input number @input goes, so
 *   that results and navigation events follow it; called after @update and for
 *   each new frame. For `sink`, which is number 0, @geometry arrives scaling
 *   the whole input to the whole output. For a side, or between a tensor and
 *   another size, it arrives with an empty source. Optional.
 * @choose_output: what to give for @input. By default a new frame.
 * @process: launches the kernels for a frame on the element's queue. The base
 *   class submits them.
 * @restart: forgets earlier frames, because the next does not follow them: a
 *   flush, a new stream or a new segment has come. Called only while the
 *   element is configured. Optional.
 * @reset: frees what @configure and @update made; called before each
 *   @configure and when the element stops. Optional.
 *
 * A method that fails sets its error, which becomes the element's.
 */
typedef struct {
  GstBaseTransformClass parent_class;

  gsize settings_size;
  GstCLCapsMemory caps_memory;
  GstCLDerives derives;
  gboolean changes_format;

  GstCaps *(*transform_formats) (
      GstCLFilter *filter, GstPadDirection direction, GstCaps *caps);
  GstCaps *(*fixate_format) (
      GstCLFilter *filter, const GstCLFrameInfo *in, GstCaps *candidates);
  void (*derive_output) (GstCLFilter *filter, GstCLFrameInfo *out);
  gboolean (*configure) (GstCLFilter *filter, GError **error);
  gboolean (*update) (GstCLFilter *filter, GError **error);
  gboolean (*describe_step) (
      GstCLFilter *filter, GstCLStep *step, GError **error);
  void (*describe_geometry) (
      GstCLFilter *filter, guint input, GstCLGeometry *geometry);
  GstCLOutput (*choose_output) (GstCLFilter *filter, GstBuffer *input);
  gboolean (*process) (GstCLFilter *filter, const GstCLFrame *in,
      const GstCLFrame *out, GError **error);
  void (*restart) (GstCLFilter *filter);
  void (*reset) (GstCLFilter *filter);

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING_LARGE];
} GstCLFilterClass;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLFilter, gst_object_unref)

/**
 * gst_cl_filter_get_type:
 *
 * Returns: the type of #GstCLFilter
 */
GST_CL_API GType gst_cl_filter_get_type (void);

/**
 * gst_cl_filter_class_add_pads:
 * @klass: a subclass
 * @sink_kinds: the streams that it takes
 * @src_kinds: the streams that it gives
 *
 * Adds the templates `sink` and `src`, for system and OpenCL memory.
 */
GST_CL_API void gst_cl_filter_class_add_pads (
    GstCLFilterClass *klass, GstCLKind sink_kinds, GstCLKind src_kinds);

/**
 * gst_cl_filter_class_add_setting:
 * @klass: a subclass
 * @offset: where the field lies in its struct of settings
 * @pspec: (transfer floating): a boolean, int, uint, uint64, double, enum,
 *   flags or string property of the field's type
 *
 * Installs a property that is a field of #GstCLFilter.settings. This sets the
 * class's `get_property` and `set_property`.
 */
GST_CL_API void gst_cl_filter_class_add_setting (
    GstCLFilterClass *klass, gsize offset, GParamSpec *pspec);

/**
 * gst_cl_register_enum: (skip)
 * @name: the name of the new type
 * @values: its values, which must be static and end with zeros
 *
 * For the one `class_init` that uses the type in a property.
 *
 * Returns: the type, marked as part of the plugin's interface
 */
GST_CL_API GType gst_cl_register_enum (
    const gchar *name, const GEnumValue *values);

/**
 * gst_cl_filter_request_update:
 * @filter: an element
 *
 * Has the class's `update` and `describe_step` called before the next frame, as
 * a change of settings does. Any thread may call it.
 */
GST_CL_API void gst_cl_filter_request_update (GstCLFilter *filter);

/**
 * gst_cl_filter_set_passes_frames_on:
 * @filter: an element
 * @passes_on: whether its output is often its input
 *
 * For the instance's `init`, or the class's `update`. Upstream's pool is then
 * asked from the start to hold the frames that downstream keeps, too. Otherwise
 * it is asked again at the first such frame, which a camera may ignore.
 */
GST_CL_API void gst_cl_filter_set_passes_frames_on (
    GstCLFilter *filter, gboolean passes_on);

/**
 * GstCLCompleteFunc:
 * @filter: the element, which may be processing a later frame
 * @output: the frame's output, which is writable
 * @data: as given to gst_cl_filter_complete_later()
 * @error: why the frame cannot be pushed; it becomes the element's
 *
 * Returns: whether @output is complete
 */
typedef gboolean (*GstCLCompleteFunc) (
    GstCLFilter *filter, GstBuffer *output, gpointer data, GError **error);

/**
 * gst_cl_filter_complete_later:
 * @filter: an element, in its `process`
 * @func: (scope notified) (closure data) (destroy free_data): finishes the
 *   current frame's output
 * @data: for @func
 * @free_data: (nullable): frees @data, whether or not @func was called
 *
 * For work on the host that must wait for the frame's kernels. Another thread
 * calls @func and then pushes the output, while the next frame is queued.
 * Frames are completed in order, and before any serialized event is handled,
 * any error is posted, or the base class's `stop` returns. If @func fails, the
 * frames that are queued behind its own are dropped with it.
 */
GST_CL_API void gst_cl_filter_complete_later (GstCLFilter *filter,
    GstCLCompleteFunc func, gpointer data, GDestroyNotify free_data);

/**
 * gst_cl_filter_post_results:
 * @filter: an element, in its `process` or a #GstCLCompleteFunc
 * @frame: the buffer that the results are about
 * @results: (transfer full): the message's structure
 *
 * Adds the frame's `timestamp` and `running-time`, and posts an element
 * message.
 */
GST_CL_API void gst_cl_filter_post_results (
    GstCLFilter *filter, GstBuffer *frame, GstStructure *results);

/**
 * gst_cl_filter_post_error:
 * @filter: an element
 * @error: the cause
 *
 * Posts @error, after delivering the frames that came before it. Call it on
 * the streaming thread.
 *
 * Returns: %GST_FLOW_ERROR
 */
GST_CL_API GstFlowReturn gst_cl_filter_post_error (
    GstCLFilter *filter, const GError *error);

G_END_DECLS
