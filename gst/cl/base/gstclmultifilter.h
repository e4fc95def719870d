/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/base/gstclfilter.h>

G_BEGIN_DECLS

/**
 * GstCLEosAction:
 * @GST_CL_EOS_REPEAT: go on using its last frame
 * @GST_CL_EOS_END: end the output
 *
 * What follows the end of a side input.
 */
typedef enum {
  GST_CL_EOS_REPEAT,
  GST_CL_EOS_END,
} GstCLEosAction;

/**
 * GstCLSideConverter: (skip)
 * @create: prepares to convert frames of @from into frames of @to, which differ
 *   in colorimetry alone; returns %NULL with the error set if it cannot
 * @run: launches the kernels for one frame
 * @free: frees what @create made
 *
 * Brings a side's pictures into the colorimetry of `sink`.
 */
typedef struct {
  gpointer (*create) (GstCLContext *context, const GstCLFrameInfo *from,
      const GstCLFrameInfo *to, GError **error);
  gboolean (*run) (gpointer converter, GstCLQueue *queue,
      const GstCLFrame *from, const GstCLFrame *to, GError **error);
  GDestroyNotify free;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLSideConverter;

#define GST_TYPE_CL_MULTI_FILTER (gst_cl_multi_filter_get_type ())
#define GST_CL_MULTI_FILTER(object) \
  G_TYPE_CHECK_INSTANCE_CAST ( \
      object, GST_TYPE_CL_MULTI_FILTER, GstCLMultiFilter)
#define GST_CL_MULTI_FILTER_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST ( \
      klass, GST_TYPE_CL_MULTI_FILTER, GstCLMultiFilterClass)
#define GST_CL_MULTI_FILTER_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS ( \
      object, GST_TYPE_CL_MULTI_FILTER, GstCLMultiFilterClass)

typedef struct _GstCLMultiFilterPrivate GstCLMultiFilterPrivate;

/**
 * GstCLMultiFilter:
 * @parent: the parent
 * @inputs: describes `sink`, and then the side inputs
 *   in the order of their numbers
 * @n_inputs: how many there are, `sink` included
 *
 * A #GstCLFilter with side inputs on the request pads `sink_%u`. It gives one
 * output for each frame on `sink`, paired by running time with a frame of each
 * side. The fields are valid in the virtual methods from `check_side` and
 * `derive_output` on; when they change, the element is configured anew.
 */
typedef struct {
  GstCLFilter parent;

  /*< protected >*/
  GstCLFrameInfo *inputs;
  guint n_inputs;

  /*< private >*/
  GstCLMultiFilterPrivate *priv;
  gpointer _gst_reserved[GST_PADDING];
} GstCLMultiFilter;

/**
 * GstCLMultiFilterClass:
 * @parent_class: the parent class; leave its `process` alone
 * @min_sides: a frame with fewer side inputs is an error. With 0, a pad that is
 *   not linked is ignored.
 * @max_sides: the most request pads
 * @sides_are_data: whether the sides are masks or maps. Otherwise they are
 *   pictures, and one that has the format of `sink` must agree with it in
 *   interlacing and colorimetry.
 * @side_converter: (nullable): converts a side of another colorimetry, which is
 *   an error without it
 * @check_side: says why input number @index, from 1, does not fit those before
 *   it. The base class adds the pad's name and the formats. Optional.
 * @combine: launches the kernels for @frames, one for each of the inputs
 */
typedef struct {
  GstCLFilterClass parent_class;

  guint min_sides;
  guint max_sides;
  gboolean sides_are_data;
  const GstCLSideConverter *side_converter;

  gboolean (*check_side) (
      GstCLMultiFilter *filter, guint index, GError **error);
  gboolean (*combine) (GstCLMultiFilter *filter, const GstCLFrame *frames,
      const GstCLFrame *out, GError **error);

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING_LARGE];
} GstCLMultiFilterClass;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLMultiFilter, gst_object_unref)

/**
 * gst_cl_multi_filter_get_type:
 *
 * Returns: the type of #GstCLMultiFilter
 */
GST_CL_API GType gst_cl_multi_filter_get_type (void);

/**
 * gst_cl_multi_filter_class_add_pads:
 * @klass: a subclass
 * @kinds: the streams that it takes and gives
 * @min_sides: the fewest side inputs that it works with
 * @max_sides: the most
 *
 * Adds the templates `sink`, `sink_%u` and `src`.
 */
GST_CL_API void gst_cl_multi_filter_class_add_pads (
    GstCLMultiFilterClass *klass, GstCLKind kinds, guint min_sides,
    guint max_sides);

/**
 * gst_cl_multi_filter_get_side_buffer:
 * @filter: an element, during its `combine` method
 * @index: the number of an input, from 1
 *
 * Returns: (transfer none): its buffer as it arrived, with all its metas
 */
GST_CL_API GstBuffer *gst_cl_multi_filter_get_side_buffer (
    GstCLMultiFilter *filter, guint index);

/**
 * gst_cl_multi_filter_get_side_lag:
 * @filter: an element, during its `combine` method
 * @index: the number of an input, from 1
 *
 * Where a side's frame of the same moment is late or lost, another stands in.
 *
 * Returns: the time between the side's frame and that of `sink`; 0 if they
 *   overlap, or if the frame is meant to last: one with no duration, or the
 *   last of a side that has ended
 */
GST_CL_API GstClockTime gst_cl_multi_filter_get_side_lag (
    GstCLMultiFilter *filter, guint index);

G_END_DECLS
