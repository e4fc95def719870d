/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclnetwork.h"
#include "gstclreport.h"

#include <gst/common/gstclchoice.h>

struct _GstCLNetworkStream {
  /* These belong to the streaming thread. */
  gboolean overlaps_frames;
  guint n_carried; /* frames since the last that was inferred on */
  gboolean has_inferred; /* since the last restart or caps */
  gboolean has_told_of_turn;

  /* These belong to whichever thread completes the frames, in their order. */
  GstCLReport *latest;
  GBytes *latest_output;
};

typedef struct {
  GstCLNetworkJob job;
  gint region; /* its place among the frame's regions, or -1 for the frame */
} Work;

/* A frame whose kernels are queued. */
typedef struct {
  GArray *works; /* NULL if it carries the latest results */
  guint width, height;
  gboolean annotates;
  gboolean will_repeat; /* whether later frames may carry its results */
} Pending;

G_DEFINE_ABSTRACT_TYPE (GstCLNetwork, gst_cl_network, GST_TYPE_CL_FILTER)

void
gst_cl_network_take_input_caps (GstCLNetwork *self, GstCaps *caps)
{
  GST_OBJECT_LOCK (self);
  gst_caps_take (&self->input_caps, caps);
  GST_OBJECT_UNLOCK (self);
}

static gboolean
load_labels (GstCLNetwork *self, GError **error)
{
  const GstCLNetworkSettings *settings = self->parent.settings;

  if (settings->labels) {
    g_clear_pointer (&self->labels, gst_nn_labels_free);
    self->labels = gst_nn_labels_load (settings->labels, error);
    if (!self->labels)
      return FALSE;
  }
  if (self->labels && self->n_classes > 0 &&
      !gst_nn_labels_fit (
          self->labels, self->n_classes, self->has_background) &&
      (gst_nn_labels_count (self->labels) > self->n_classes ||
          gst_nn_labels_count (self->labels) <
              self->n_classes - self->n_padding)) {
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
        ("There are %u labels for the network's %u classes, so names may be "
         "wrong. Set \"labels\" to a file with one name for each class.",
            gst_nn_labels_count (self->labels), self->n_classes),
        (NULL));
  }
  return TRUE;
}

/* A program can tell a damaged file, an unsupported one and a large one from
 * each other, and from a missing file or a failing device. */
static void
post_load_error (GstCLNetwork *self, const GError *error)
{
  GQuark domain = GST_STREAM_ERROR;
  gint code = GST_STREAM_ERROR_DECODE;

  if (g_error_matches (error, GST_NN_ERROR, GST_NN_ERROR_UNSUPPORTED)) {
    code = GST_STREAM_ERROR_NOT_IMPLEMENTED;
  } else if (g_error_matches (error, GST_NN_ERROR, GST_NN_ERROR_TOO_LARGE)) {
    domain = GST_RESOURCE_ERROR;
    code = GST_RESOURCE_ERROR_NO_SPACE_LEFT;
  } else if (error->domain == G_FILE_ERROR) {
    domain = GST_RESOURCE_ERROR;
    code =
        error->code == G_FILE_ERROR_NOENT || error->code == G_FILE_ERROR_NOTDIR
        ? GST_RESOURCE_ERROR_NOT_FOUND
        : GST_RESOURCE_ERROR_OPEN_READ;
  } else if (error->domain != GST_NN_ERROR &&
      error->domain != G_CONVERT_ERROR) {
    gst_cl_element_post_error (GST_ELEMENT (self), error);
    return;
  }
  gst_element_message_full (GST_ELEMENT (self), GST_MESSAGE_ERROR, domain, code,
      g_utf8_make_valid (error->message, -1), NULL, __FILE__, GST_FUNCTION,
      __LINE__);
}

static gboolean
stop (GstBaseTransform *trans)
{
  GstCLNetwork *self = GST_CL_NETWORK (trans);
  /* This ends the frames in flight, which need the model. */
  gboolean stopped =
      GST_BASE_TRANSFORM_CLASS (gst_cl_network_parent_class)->stop (trans);

  gst_cl_pace_reset (&self->pace);
  if (!self->stream)
    return stopped;
  g_clear_pointer (&self->stream->latest, gst_cl_report_free);
  g_clear_pointer (&self->stream->latest_output, g_bytes_unref);
  g_clear_pointer (&self->stream, g_free);
  gst_cl_network_take_input_caps (self, NULL);
  GST_CL_NETWORK_GET_CLASS (self)->unload (self);
  g_clear_pointer (&self->labels, gst_nn_labels_free);
  self->n_classes = self->n_padding = 0;
  self->has_background = FALSE;
  return stopped;
}

static gboolean
start (GstBaseTransform *trans)
{
  GstCLNetwork *self = GST_CL_NETWORK (trans);
  g_autoptr (GError) error = NULL;

  if (!GST_BASE_TRANSFORM_CLASS (gst_cl_network_parent_class)->start (trans))
    return FALSE;
  self->stream = g_new0 (GstCLNetworkStream, 1);
  if (GST_CL_NETWORK_GET_CLASS (self)->load (self, &error) &&
      load_labels (self, &error))
    return TRUE;
  post_load_error (self, error);
  stop (trans);
  return FALSE;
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
  GstCLNetwork *self = GST_CL_NETWORK (filter);
  GstCaps *result = gst_caps_new_empty (), *tensors = gst_caps_new_empty ();
  g_autoptr (GstCaps) input = NULL;

  GST_OBJECT_LOCK (self);
  gst_caps_replace (&input, self->input_caps);
  GST_OBJECT_UNLOCK (self);

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *fields = gst_caps_get_structure (caps, i);
    gboolean is_video =
        g_str_has_prefix (gst_structure_get_name (fields), "video/");

    if (is_video) {
      result = gst_caps_merge_structure (result, gst_structure_copy (fields));
    } else if (direction == GST_PAD_SRC) {
      result = gst_caps_merge (result,
          at_rate_of (gst_cl_caps_new (GST_CL_VIDEO | GST_CL_BAYER), fields));
      if (input)
        tensors =
            gst_caps_merge (tensors, at_rate_of (gst_caps_ref (input), fields));
    }
    if (direction == GST_PAD_SINK || !is_video)
      tensors = gst_caps_merge (
          tensors, at_rate_of (gst_cl_caps_new (GST_CL_TENSOR), fields));
  }
  return gst_caps_merge (result, tensors);
}

static void
restart (GstCLFilter *filter)
{
  GST_CL_NETWORK (filter)->stream->has_inferred = FALSE;
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLNetwork *self = GST_CL_NETWORK (filter);

  self->annotates = filter->out_info.kind != GST_CL_TENSOR;
  self->width = filter->in_info.width;
  self->height = filter->in_info.height;
  /* A live frame has no successor to overlap with unless the device is behind,
   * and then overlapping would only make it wait in line. */
  self->stream->overlaps_frames = !gst_cl_pace_configure (&self->pace) &&
      gst_cl_context_has_trait (filter->context, GST_CL_TRAIT_DISCRETE);
  self->stream->has_inferred = FALSE;
  return TRUE;
}

static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  return GST_CL_NETWORK (filter)->annotates ? GST_CL_OUTPUT_ANNOTATE
                                            : GST_CL_OUTPUT_NEW;
}

static void
clear_work (gpointer data)
{
  gst_nn_request_clear (&((Work *) data)->job.request);
}

static void
pending_free (Pending *frame)
{
  g_clear_pointer (&frame->works, g_array_unref);
  g_free (frame);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Pending, pending_free)

static GstVideoRegionOfInterestMeta *
next_region (GstBuffer *buffer, gpointer *state)
{
  return (gpointer) gst_buffer_iterate_meta_filtered (
      buffer, state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
}

static GstCLReport *
finish_works (
    GstCLNetwork *self, const Pending *frame, GstBuffer *buffer, GError **error)
{
  g_autoptr (GstCLReport) report = gst_cl_report_new (
      self->labels, self->n_classes, frame->width, frame->height);
  GstVideoRegionOfInterestMeta *region = NULL;
  gpointer state = NULL;
  gint place = -1;

  for (guint i = 0; i < frame->works->len; i++) {
    Work *work = &g_array_index (frame->works, Work, i);
    g_auto (GstNnFindings) findings = { 0 };

    if (!GST_CL_NETWORK_GET_CLASS (self)->finish (
            self, &work->job, buffer, &findings, error))
      return NULL;
    for (; place < work->region; place++)
      region = next_region (buffer, &state);
    findings.class_map =
        gst_nn_request_keep (&work->job.request, findings.class_map);
    gst_cl_report_add (report, &findings, work->job.request.view, region);
  }
  return g_steal_pointer (&report);
}

/* A new output carries the latest results as a copy of the latest output. */
static gboolean
carry_output (GstCLNetworkStream *stream, const Pending *frame,
    GstBuffer *buffer, GError **error)
{
  gsize size = gst_buffer_get_size (buffer), copied;

  if (frame->works) {
    gpointer data;

    g_clear_pointer (&stream->latest_output, g_bytes_unref);
    gst_buffer_extract_dup (buffer, 0, size, &data, &copied);
    stream->latest_output = g_bytes_new_take (data, copied);
  } else {
    copied = stream->latest_output
        ? gst_buffer_fill (buffer, 0,
              g_bytes_get_data (stream->latest_output, NULL),
              g_bytes_get_size (stream->latest_output))
        : 0;
  }
  return copied == size ||
      gst_cl_fail (error, GST_CL_ERROR_DRIVER,
          "The network's output could not be copied to the frames that follow "
          "it.");
}

static gboolean
complete (GstCLFilter *filter, GstBuffer *buffer, gpointer data, GError **error)
{
  GstCLNetwork *self = GST_CL_NETWORK (filter);
  GstCLNetworkStream *stream = self->stream;
  const Pending *frame = data;

  if (frame->works) {
    g_clear_pointer (&stream->latest, gst_cl_report_free);
    stream->latest = finish_works (self, frame, buffer, error);
    if (!stream->latest)
      return FALSE;
    gst_cl_filter_post_results (filter, buffer,
        gst_cl_report_to_structure (
            stream->latest, GST_CL_NETWORK_GET_CLASS (self)->message_name));
  }
  if (frame->annotates && stream->latest)
    gst_cl_report_attach (stream->latest, buffer);
  return frame->annotates || !frame->will_repeat ||
      carry_output (stream, frame, buffer, error);
}

static void
add_work (
    GstCLNetwork *self, Pending *frame, GstVideoRectangle part, gint region)
{
  const GstCLNetworkSettings *settings = self->parent.settings;
  GstNnRequest request = { .part = part,
    { (gfloat) part.x, (gfloat) part.y, (gfloat) (part.x + part.w),
        (gfloat) (part.y + part.h) } };
  Work work = { { request, settings->top_k, settings->threshold,
                    settings->overlap, self->annotates },
    region };

  g_array_append_val (frame->works, work);
}

/* The regions are read from the output: an imported input has none. */
static gboolean
list_works (
    GstCLNetwork *self, Pending *frame, const GstCLFrame *out, GError **error)
{
  const GstCLNetworkSettings *settings = self->parent.settings;
  GstVideoRegionOfInterestMeta *region;
  gpointer state = NULL;

  frame->works = g_array_new (FALSE, FALSE, sizeof (Work));
  g_array_set_clear_func (frame->works, clear_work);
  if (!settings->regions || !*settings->regions) {
    add_work (self, frame,
        (GstVideoRectangle){ 0, 0, (gint) frame->width, (gint) frame->height },
        -1);
    return TRUE;
  }
  if (!self->annotates)
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "\"regions\" adds results to video that passes through, but the output "
        "here is the network's own. Unset it, or give the element video and "
        "accept the same after it.");

  for (gint place = 0; (region = next_region (out->buffer, &state)); place++) {
    GstCLResult result;

    gst_cl_result_from_region (&result, region, frame->width, frame->height);
    if (result.kind == GST_CL_RESULT_DETECTION && result.box.w > 0 &&
        result.box.h > 0 && gst_cl_choice_has (settings->regions, result.label))
      add_work (self, frame, result.box, place);
  }
  return TRUE;
}

static gboolean
queue_works (GstCLNetwork *self, const Pending *frame, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  const GstCLNetworkSettings *settings = self->parent.settings;
  guint count = frame->works->len;
  g_autofree GstNnRequest **requests = g_new (GstNnRequest *, count);

  for (guint i = 0; i < count; i++) {
    requests[i] = &g_array_index (frame->works, Work, i).job.request;
    requests[i]->in = in;
    requests[i]->out = self->annotates ? NULL : out;
  }
  return gst_nn_member_run (self->member, self->parent.queue, requests, count,
      self->never_batches ? 1 : settings->batch_size, error);
}

static gboolean
infers_next (const GstCLNetwork *self)
{
  const GstCLNetworkSettings *settings = self->parent.settings;

  return !self->stream->has_inferred ||
      self->stream->n_carried + 1 >= settings->interval;
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  GstCLNetwork *self = GST_CL_NETWORK (filter);
  GstCLNetworkStream *stream = self->stream;
  const GstCLNetworkSettings *settings = filter->settings;
  g_autoptr (Pending) frame = g_new (Pending, 1);
  GstClockTime started = GST_CLOCK_TIME_NONE;

  *frame = (Pending){ NULL, self->width, self->height, self->annotates,
    settings->interval > 1 };
  if (infers_next (self)) {
    started = gst_cl_pace_now (&self->pace);
    stream->has_inferred = FALSE;
    if (!list_works (self, frame, out, error) ||
        !queue_works (self, frame, in, out, error))
      return FALSE;
    stream->has_inferred = frame->will_repeat;
    stream->n_carried = 0;
  } else {
    stream->n_carried++;
  }

  if (stream->overlaps_frames) {
    gst_cl_filter_complete_later (filter, complete, g_steal_pointer (&frame),
        (GDestroyNotify) pending_free);
    return TRUE;
  }
  if (!complete (filter, out->buffer, frame, error))
    return FALSE;
  gst_cl_pace_note_work (&self->pace, out->buffer, started);
  return TRUE;
}

static GstFlowReturn
submit_input_buffer (
    GstBaseTransform *trans, gboolean is_discont, GstBuffer *input)
{
  GstCLNetwork *self = GST_CL_NETWORK (trans);

  if (self->stream && infers_next (self) &&
      gst_cl_pace_skips (&self->pace, input)) {
    gst_buffer_unref (input);
    return GST_BASE_TRANSFORM_FLOW_DROPPED;
  }
  gst_cl_pace_note_idle (&self->pace);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_network_parent_class)
      ->submit_input_buffer (trans, is_discont, input);
}

/* The last call for a frame comes after its output was pushed. */
static GstFlowReturn
generate_output (GstBaseTransform *trans, GstBuffer **output)
{
  GstFlowReturn flow = GST_BASE_TRANSFORM_CLASS (gst_cl_network_parent_class)
                           ->generate_output (trans, output);

  gst_cl_pace_note_idle (&GST_CL_NETWORK (trans)->pace);
  return flow;
}

/* Few networks find what lies on its side. */
static gboolean
sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstCLNetwork *self = GST_CL_NETWORK (trans);
  GstVideoOrientationMethod orientation;
  GstTagList *tags = NULL;

  if (GST_EVENT_TYPE (event) == GST_EVENT_TAG)
    gst_event_parse_tag (event, &tags);
  if (tags && self->stream && !self->stream->has_told_of_turn &&
      gst_video_orientation_from_tag (tags, &orientation) &&
      orientation != GST_VIDEO_ORIENTATION_IDENTITY &&
      orientation != GST_VIDEO_ORIENTATION_HORIZ) {
    self->stream->has_told_of_turn = TRUE;
    GST_ELEMENT_WARNING (self, STREAM, FORMAT,
        ("The video's tag says that it is not upright, so the network will "
         "miss much. Put \"clconvert video-direction=auto\" before it."),
        (NULL));
  }
  return GST_BASE_TRANSFORM_CLASS (gst_cl_network_parent_class)
      ->sink_event (trans, event);
}

static gboolean
src_event (GstBaseTransform *trans, GstEvent *event)
{
  gst_cl_pace_note_event (&GST_CL_NETWORK (trans)->pace, event);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_network_parent_class)
      ->src_event (trans, event);
}

static gboolean
answer_query (
    GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  if (!GST_BASE_TRANSFORM_CLASS (gst_cl_network_parent_class)
           ->query (trans, direction, query))
    return FALSE;
  if (direction == GST_PAD_SRC && GST_QUERY_TYPE (query) == GST_QUERY_LATENCY)
    gst_cl_pace_add_latency (&GST_CL_NETWORK (trans)->pace, query);
  return TRUE;
}

void
gst_cl_network_class_add_settings (
    GstCLNetworkClass *klass, gsize settings_size, gdouble threshold)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  filter_class->settings_size = settings_size;
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (GstCLNetworkSettings, labels),
      g_param_spec_string ("labels", "Labels",
          "A file of class names: one on each line, or TI's JSON", NULL,
          GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (GstCLNetworkSettings, top_k),
      g_param_spec_uint ("top-k", "Top k",
          "The most classes to report. A detector has its own limit for boxes",
          0, G_MAXUINT, 5, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (GstCLNetworkSettings, threshold),
      g_param_spec_double ("threshold", "Threshold",
          threshold < 0
              ? "The least score to report; -1 leaves it to the decoder"
              : "The least score to report",
          MIN (threshold, 0), 1, threshold, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (GstCLNetworkSettings, interval),
      g_param_spec_uint ("interval", "Interval",
          "Infer on every n-th frame; those between carry the latest results",
          1, G_MAXUINT, 1, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (GstCLNetworkSettings, regions),
      g_param_spec_string ("regions", "Regions",
          "Infer on each attached region with one of these labels, or * for "
          "all, instead of on the frame",
          NULL, GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (GstCLNetworkSettings, batch_size),
      g_param_spec_uint ("batch-size", "Batch size",
          "The most waiting frames or regions to run together; 0 suits the "
          "device",
          0, G_MAXUINT, 0, GST_CL_PARAM_PLAYING));
}

static void
gst_cl_network_class_init (GstCLNetworkClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->submit_input_buffer = submit_input_buffer;
  transform_class->generate_output = generate_output;
  transform_class->sink_event = sink_event;
  transform_class->src_event = src_event;
  transform_class->query = answer_query;
  filter_class->changes_format = TRUE;
  filter_class->transform_formats = transform_formats;
  filter_class->configure = configure;
  filter_class->choose_output = choose_output;
  filter_class->process = process;
  filter_class->restart = restart;
  gst_type_mark_as_plugin_api (GST_TYPE_CL_NETWORK, 0);
}

static void
gst_cl_network_init (GstCLNetwork *self)
{
  gst_cl_filter_set_passes_frames_on (GST_CL_FILTER (self), TRUE);
  self->pace.element = GST_BASE_TRANSFORM (self);
  gst_cl_pace_reset (&self->pace);
}
