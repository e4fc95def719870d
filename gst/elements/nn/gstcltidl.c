/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cltidl
 *
 * Runs a network made for TI's deep learning library on the AM57x, with the
 * results of TI's hardware. Video passes through with the results attached; a
 * tensor of the network's input gives its last layer. Each frame also posts an
 * element message named `tidl`.
 *
 * ```
 * gst-launch-1.0 -m filesrc location=cat.jpg ! jpegdec ! \
 *     cltidl config=tidl_config_j11_v2.txt labels=imagenet.txt ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>
#include "gstclresults.h"

#include <gst/tidl/gsttidldescribe.h>
#include <gst/tidl/gsttidlmodel.h>
#include <gst/tidl/gsttidlpreprocess.h>

typedef struct {
  gchar *config, *network, *parameters, *labels, *trace_location;
  GstTidlPreprocess preprocess;
  guint top_k;
  gdouble threshold;
  gboolean adapt_ranges;
} Settings;

G_DECLARE_FINAL_TYPE (GstCLTidl, gst_cl_tidl, GST, CL_TIDL, GstCLFilter)

struct _GstCLTidl {
  GstCLFilter parent;

  /* From start to stop, so that new caps keep the range history. */
  GstTidlModel *model;
  GstTidlExecutor *executor;
  GstCLFrameInfo input, output; /* as tensors */
  GstCaps *input_caps; /* under the object's lock */
  gchar *trace_folder;
  guint64 n_traced;

  GstTidlPreprocessor *preprocessor; /* only for video */
  gboolean overlaps_frames;
};

/* A frame whose kernels are queued, with all that may change before it ends. */
typedef struct {
  GstTidlReadback *readback;
  GstClockTime running_time;
  guint top_k;
  gdouble threshold;
  gboolean gives_tensor;
  GstCLResults results;
} Pending;

G_DEFINE_TYPE (GstCLTidl, gst_cl_tidl, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    cltidl, "cltidl", GST_RANK_NONE, gst_cl_tidl_get_type ())

static const GEnumValue preprocessings[] = {
  { GST_TIDL_PREPROCESS_AUTO, "Follow the configuration and the network",
      "auto" },
  { GST_TIDL_PREPROCESS_TYPE_0, "Crop from 256x256, BGR", "type-0" },
  { GST_TIDL_PREPROCESS_TYPE_1, "Crop from 256x256, BGR minus a mean",
      "type-1" },
  { GST_TIDL_PREPROCESS_TYPE_2, "Resize the middle 87.5%, RGB minus 128",
      "type-2" },
  { GST_TIDL_PREPROCESS_TYPE_3, "Crop from 32x32, RGB", "type-3" },
  { GST_TIDL_PREPROCESS_TYPE_4, "Resize, BGR", "type-4" },
  { GST_TIDL_PREPROCESS_GRAY, "Resize, luma in every plane", "gray" },
  { 0 },
};

static void
set_input_caps (GstCLTidl *self, GstCaps *caps)
{
  GST_OBJECT_LOCK (self);
  gst_caps_take (&self->input_caps, caps);
  GST_OBJECT_UNLOCK (self);
}

static gboolean
open_model (GstCLTidl *self, GError **error)
{
  const Settings *settings = self->parent.settings;
  const GstTidlPaths paths = { settings->config, settings->network,
    settings->parameters, settings->labels };
  const GstTidlHistory fixed_ranges = { 0 };

  self->model = gst_tidl_model_load (&paths, error);
  if (!self->model ||
      !gst_tidl_describe_ends (
          self->model->graph, &self->input, &self->output, error))
    return FALSE;
  set_input_caps (self, gst_cl_caps_new_tensor (&self->input));

  self->n_traced = 0;
  self->trace_folder = g_strdup (settings->trace_location);
  if (!self->trace_folder && self->model->config->trace)
    self->trace_folder = g_get_current_dir ();

  self->executor = gst_tidl_executor_new (self->parent.context,
      self->model->graph,
      settings->adapt_ranges ? &self->model->config->history : &fixed_ranges,
      NULL, error);
  return self->executor != NULL;
}

static gboolean
stop (GstBaseTransform *trans)
{
  GstCLTidl *self = GST_CL_TIDL (trans);
  /* This ends the frames in flight, which need the model. */
  gboolean stopped =
      GST_BASE_TRANSFORM_CLASS (gst_cl_tidl_parent_class)->stop (trans);

  set_input_caps (self, NULL);
  g_clear_pointer (&self->executor, gst_tidl_executor_free);
  g_clear_pointer (&self->model, gst_tidl_model_free);
  g_clear_pointer (&self->trace_folder, g_free);
  return stopped;
}

static gboolean
start (GstBaseTransform *trans)
{
  g_autoptr (GError) error = NULL;

  if (!GST_BASE_TRANSFORM_CLASS (gst_cl_tidl_parent_class)->start (trans))
    return FALSE;
  if (open_model (GST_CL_TIDL (trans), &error))
    return TRUE;
  gst_cl_element_post_error (GST_ELEMENT (trans), error);
  stop (trans);
  return FALSE;
}

static gboolean
sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstCLTidl *self = GST_CL_TIDL (trans);

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP && self->executor)
    gst_tidl_executor_restart (self->executor);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_tidl_parent_class)
      ->sink_event (trans, event);
}

static gboolean
is_video (const GstStructure *fields)
{
  return gst_structure_has_name (fields, "video/x-raw");
}

/* Takes @caps. */
static GstCaps *
at_rate_of (GstCaps *caps, const GstStructure *fields)
{
  const GValue *rate = gst_structure_get_value (fields, "framerate");

  if (rate) {
    caps = gst_caps_make_writable (caps);
    gst_caps_set_value (caps, "framerate", rate);
  }
  return caps;
}

/* Video may stay as it is, and anything may become a tensor. Other tensors than
 * the network's are let in, so that configure() can say what is wrong. */
static GstCaps *
transform_formats (
    GstCLFilter *filter, GstPadDirection direction, GstCaps *caps)
{
  GstCLTidl *self = GST_CL_TIDL (filter);
  GstCaps *result = gst_caps_new_empty (), *tensors = gst_caps_new_empty ();
  g_autoptr (GstCaps) input = NULL;

  GST_OBJECT_LOCK (self);
  gst_caps_replace (&input, self->input_caps);
  GST_OBJECT_UNLOCK (self);

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *fields = gst_caps_get_structure (caps, i);

    if (is_video (fields)) {
      result = gst_caps_merge_structure (result, gst_structure_copy (fields));
    } else if (direction == GST_PAD_SRC) {
      result = gst_caps_merge (
          result, at_rate_of (gst_cl_caps_new (GST_CL_VIDEO), fields));
      if (input)
        tensors =
            gst_caps_merge (tensors, at_rate_of (gst_caps_ref (input), fields));
    }
    if (direction == GST_PAD_SINK || !is_video (fields))
      tensors = gst_caps_merge (
          tensors, at_rate_of (gst_cl_caps_new (GST_CL_TENSOR), fields));
  }
  return gst_caps_merge (result, tensors);
}

static GstCaps *
fixate_format (
    GstCLFilter *filter, const GstCLFrameInfo *in, GstCaps *candidates)
{
  GstCLTidl *self = GST_CL_TIDL (filter);
  g_autoptr (GstCaps) allowed = candidates;
  g_autoptr (GstCaps) exact = gst_cl_caps_new_tensor (&self->output);

  for (guint i = 0; i < gst_caps_get_size (allowed); i++) {
    if (is_video (gst_caps_get_structure (allowed, i)))
      return gst_caps_fixate (gst_caps_copy_nth (allowed, i));
  }
  return gst_cl_caps_fixate_tensor (
      gst_caps_merge (
          gst_caps_intersect (allowed, exact), gst_caps_ref (allowed)),
      &self->output);
}

/* The bytes matter, and not what they are said to stand for. */
static gboolean
check_tensor (const GstCLFrameInfo *actual, const GstCLFrameInfo *wanted,
    const gchar *side, GError **error)
{
  g_autoptr (GstCaps) caps = gst_cl_caps_new_tensor (wanted);
  g_autofree gchar *remedy = gst_caps_to_string (caps);
  g_autofree gchar *found = gst_cl_frame_info_to_string (actual);
  gboolean same_dimensions = memcmp (actual->dimensions, wanted->dimensions,
                                 sizeof (wanted->dimensions)) == 0;
  gboolean same_order = actual->layout == GST_CL_NCHW
      ? same_dimensions
      : wanted->n_components == 1 && actual->size == wanted->size &&
          (same_dimensions ||
              (actual->width == wanted->width &&
                  actual->height == wanted->height));

  if (actual->sample.type == wanted->sample.type && same_order)
    return TRUE;
  return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
      "The tensor %s does not fit the network's %s. Use the caps \"%s\".",
      found, side, remedy);
}

/* A live frame has no successor to overlap with unless the device is behind,
 * and then overlapping would only make it wait in line. */
static gboolean
overlap_pays (GstCLFilter *filter)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean is_live = FALSE;

  if (!gst_cl_context_has_trait (filter->context, GST_CL_TRAIT_DISCRETE))
    return FALSE;
  if (gst_pad_peer_query (GST_BASE_TRANSFORM_SINK_PAD (filter), query))
    gst_query_parse_latency (query, &is_live, NULL, NULL);
  return !is_live;
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLTidl *self = GST_CL_TIDL (filter);
  const Settings *settings = filter->settings;
  const GstTidlGraph *graph = self->model->graph;

  self->overlaps_frames = overlap_pays (filter);
  if (filter->out_info.kind == GST_CL_TENSOR &&
      !check_tensor (&filter->out_info, &self->output, "output", error))
    return FALSE;
  if (filter->in_info.kind == GST_CL_TENSOR)
    return check_tensor (&filter->in_info, &self->input, "input", error);

  self->preprocessor = gst_tidl_preprocessor_new (filter->context,
      &filter->in_info, gst_tidl_graph_get_tensor (graph, graph->input),
      settings->preprocess, self->model->config->preprocess_type, error);
  if (self->preprocessor &&
      !gst_tidl_preprocessor_suits_sign (self->preprocessor)) {
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
        ("The network takes %s, and this pre-processing gives the other sign, "
         "so results may be wrong. "
         "Of the values of \"preprocess\", type-1 and type-2 give int8, and "
         "the rest uint8.",
            self->input.sample.type == GST_CL_INT8 ? "int8" : "uint8"),
        (NULL));
  }
  return self->preprocessor != NULL;
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (
      &GST_CL_TIDL (filter)->preprocessor, gst_tidl_preprocessor_free);
}

static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  return filter->out_info.kind == GST_CL_TENSOR ? GST_CL_OUTPUT_NEW
                                                : GST_CL_OUTPUT_ANNOTATE;
}

static gboolean
run_network (GstCLTidl *self, const GstCLFrame *in, GError **error)
{
  GstCLQueue *queue = self->parent.queue;
  const GstTidlGraph *graph = self->model->graph;
  g_autoptr (GstTidlTrace) trace =
      self->trace_folder ? gst_tidl_trace_new (graph) : NULL;
  gboolean filled = self->preprocessor
      ? gst_tidl_preprocessor_run (
            self->preprocessor, queue, in, self->executor, error)
      : gst_tidl_executor_copy_input (self->executor, queue,
            in->planes[0].memory, in->planes[0].offset, error);

  return filled &&
      gst_tidl_executor_process (self->executor, queue, trace, error) &&
      (!trace ||
          gst_tidl_trace_write (
              trace, graph, self->trace_folder, self->n_traced++, error));
}

static gboolean
ends_on_host (const GstCLTidl *self)
{
  return gst_tidl_results_get_task (self->model->graph) ==
      GST_TIDL_TASK_DETECTION;
}

static Pending *
pending_new (GstCLTidl *self, GstClockTime time)
{
  GstCLFilter *filter = &self->parent;
  const Settings *settings = filter->settings;
  const GstSegment *segment = &filter->parent.segment;
  Pending *frame = g_new (Pending, 1);

  *frame = (Pending){
    .running_time = segment->format == GST_FORMAT_TIME
        ? gst_segment_to_running_time (segment, GST_FORMAT_TIME, time)
        : GST_CLOCK_TIME_NONE,
    .top_k = settings->top_k,
    .threshold = settings->threshold,
    .gives_tensor = filter->out_info.kind == GST_CL_TENSOR,
    .results = { self->model->graph, self->model->labels, NULL, NULL,
        self->input.width, self->input.height, { 0, 0, 1, 1 } },
  };
  if (self->preprocessor) {
    frame->results.width = filter->in_info.width;
    frame->results.height = filter->in_info.height;
    frame->results.view = gst_tidl_preprocessor_get_view (self->preprocessor);
  }
  return frame;
}

static void
pending_free (Pending *frame)
{
  g_clear_pointer (&frame->readback, gst_tidl_readback_free);
  g_free (frame);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Pending, pending_free)

/* On any thread, so it reads only what stays from start to stop. */
static gboolean
publish (GstCLFilter *filter, GstBuffer *buffer, gpointer data, GError **error)
{
  GstCLTidl *self = GST_CL_TIDL (filter);
  Pending *frame = data;
  GstCLResults results = frame->results;
  GstTidlShares shares;
  g_autoptr (GBytes) output = gst_tidl_executor_await_output (
      self->executor, g_steal_pointer (&frame->readback), &shares, error);
  g_autoptr (GArray) ranked = NULL;

  if (!output)
    return FALSE;
  if (frame->gives_tensor && ends_on_host (self) &&
      gst_buffer_fill (buffer, 0, g_bytes_get_data (output, NULL),
          self->output.size) != self->output.size)
    return gst_cl_fail (error, GST_CL_ERROR_DRIVER,
        "The boxes could not be written to the output buffer.");

  results.output = output;
  results.ranked = ranked = gst_tidl_results_rank (
      results.graph, output, &shares, frame->top_k, frame->threshold);
  if (!frame->gives_tensor)
    gst_cl_results_attach (&results, buffer);
  gst_element_post_message (GST_ELEMENT (self),
      gst_message_new_element (GST_OBJECT (self),
          gst_cl_results_to_message (
              &results, GST_BUFFER_PTS (buffer), frame->running_time)));
  return TRUE;
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  GstCLTidl *self = GST_CL_TIDL (filter);
  g_autoptr (Pending) frame = pending_new (self, GST_BUFFER_PTS (out->buffer));

  if (!run_network (self, in, error) ||
      (frame->gives_tensor && !ends_on_host (self) &&
          !gst_tidl_executor_copy_outputs (self->executor, filter->queue,
              out->planes[0].memory, out->planes[0].offset, error)))
    return FALSE;

  frame->readback =
      gst_tidl_executor_fetch_output (self->executor, filter->queue, error);
  if (!frame->readback)
    return FALSE;
  if (!self->overlaps_frames)
    return publish (filter, out->buffer, frame, error);
  gst_cl_filter_complete_later (
      filter, publish, g_steal_pointer (&frame), (GDestroyNotify) pending_free);
  return TRUE;
}

static void
add_path (GstCLFilterClass *klass, gsize offset, const gchar *name,
    const gchar *nick, const gchar *blurb)
{
  gst_cl_filter_class_add_setting (klass, offset,
      g_param_spec_string (name, nick, blurb, NULL, GST_CL_PARAM_READY));
}

static void
add_settings (GstCLFilterClass *klass)
{
  klass->settings_size = sizeof (Settings);
  add_path (klass, offsetof (Settings, config), "config", "Configuration",
      "TI's inference configuration file, which names the model's files");
  add_path (klass, offsetof (Settings, network), "network", "Network",
      "The net file, instead of the configuration's");
  add_path (klass, offsetof (Settings, parameters), "parameters", "Parameters",
      "The params file, instead of the configuration's");
  add_path (klass, offsetof (Settings, labels), "labels", "Labels",
      "A file of class names: one on each line, or TI's JSON");
  add_path (klass, offsetof (Settings, trace_location), "trace-location",
      "Trace location",
      "A folder in which to write each layer's output and time");
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, preprocess),
      g_param_spec_enum ("preprocess", "Pre-processing",
          "How video becomes the network's input",
          gst_cl_register_enum ("GstCLTidlPreprocess", preprocessings),
          GST_TIDL_PREPROCESS_AUTO, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, top_k),
      g_param_spec_uint ("top-k", "Top k",
          "The most classes to report. A detector has its own limit for boxes",
          0, G_MAXUINT, 5, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, threshold),
      g_param_spec_double ("threshold", "Threshold",
          "The least score to report", 0, 1, 0, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, adapt_ranges),
      g_param_spec_boolean ("adapt-ranges", "Adapt ranges",
          "Let each layer's range follow the stream. Without it, frames are "
          "independent",
          TRUE, GST_CL_PARAM_READY));
}

static void
gst_cl_tidl_class_init (GstCLTidlClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL TIDL inference", "Filter/Analyzer/Video",
      "Classifies, detects or segments with a TIDL network", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (
      filter_class, GST_CL_VIDEO | GST_CL_TENSOR, GST_CL_VIDEO | GST_CL_TENSOR);
  add_settings (filter_class);
  gst_cl_results_register_meta ();

  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->sink_event = sink_event;
  filter_class->changes_format = TRUE;
  filter_class->transform_formats = transform_formats;
  filter_class->fixate_format = fixate_format;
  filter_class->configure = configure;
  filter_class->choose_output = choose_output;
  filter_class->process = process;
  filter_class->reset = reset;
}

static void
gst_cl_tidl_init (GstCLTidl *self)
{
}
