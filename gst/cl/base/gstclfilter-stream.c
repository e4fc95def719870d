/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCLFilter's buffers, events and queries. */
#include "gstclfilter-private.h"

#include <gst/cl/device/gstclcontext-private.h>
#include <gst/cl/gstclerror.h>
#include <gst/cl/memory/gstclmemory-private.h>
#include <gst/cl/memory/gstclqueue-private.h>

GstFlowReturn
gst_cl_filter_post_error (GstCLFilter *filter, const GError *error)
{
  gst_cl_pusher_drain (filter->priv->pusher);
  gst_cl_element_post_error (GST_ELEMENT (filter), error);
  return g_error_matches (error, GST_CL_ERROR, GST_CL_ERROR_STOPPED)
      ? GST_FLOW_FLUSHING
      : GST_FLOW_ERROR;
}

void
gst_cl_filter_hold (GstCLFilter *filter, GstBuffer *buffer)
{
  g_ptr_array_add (filter->priv->held, buffer);
}

void
gst_cl_filter_complete_later (GstCLFilter *filter, GstCLCompleteFunc func,
    gpointer data, GDestroyNotify free_data)
{
  gst_cl_completion_clear (&filter->priv->completion);
  filter->priv->completion =
      (GstCLCompletion){ (GstCLCompletionFunc) func, data, free_data };
}

/* Borrowed input goes back as soon as the kernels have read it. By waiting for
 * that only after the push, a chain of elements waits once, not once each. */
GstFlowReturn
gst_cl_filter_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstCLFilter *self = GST_CL_FILTER (parent);

  self->priv->has_output = FALSE;
  GstFlowReturn flow = self->priv->parent_chain (pad, parent, buffer);
  self->priv->has_dropped = !self->priv->has_output;

  gst_cl_completion_clear (&self->priv->completion);
  g_ptr_array_set_size (self->priv->held, 0);
  if (self->context &&
      g_atomic_int_compare_and_exchange (&self->context->pinning,
          GST_CL_PINNING_FAILED, GST_CL_PINNING_FAILURE_POSTED)) {
    GST_ELEMENT_WARNING (self, RESOURCE, NO_SPACE_LEFT,
        ("The OpenCL driver has no pinned memory left. Transfers go on, more "
         "slowly, from pageable memory."),
        (NULL));
  }
  return flow;
}

static GstFlowReturn
submit_input_buffer (
    GstBaseTransform *trans, gboolean discont, GstBuffer *input)
{
  GstCLFilter *self = GST_CL_FILTER (trans);

  if (trans->segment.format == GST_FORMAT_TIME &&
      GST_BUFFER_PTS_IS_VALID (input)) {
    GstClockTime time = gst_segment_to_stream_time (
        &trans->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (input));

    if (GST_CLOCK_TIME_IS_VALID (time))
      gst_object_sync_values (GST_OBJECT (self), time);
  }

  /* A setting may decide the output's format. */
  if (gst_cl_filter_latch_settings (self) && self->priv->importer) {
    GstCLFrameInfo wanted = gst_cl_filter_derive_output (self, &self->in_info);

    if (!gst_cl_frame_info_is_equal (&wanted, &self->priv->derived))
      gst_base_transform_reconfigure_src (trans);
    self->priv->derived = wanted;
  }

  GstFlowReturn flow =
      gst_cl_filter_base_class->submit_input_buffer (trans, discont, input);
  if (flow != GST_FLOW_OK || !trans->queued_buf || !self->priv->importer)
    return flow;

  g_autoptr (GError) error = NULL;
  trans->queued_buf =
      gst_cl_importer_admit (self->priv->importer, trans->queued_buf, &error);
  return trans->queued_buf ? flow : gst_cl_filter_post_error (self, error);
}

static gboolean
may_overwrite (GstCLFilter *self, GstBuffer *input)
{
  GstCLFrame frame;

  if (!gst_buffer_is_writable (input) ||
      !gst_cl_frame_init (&frame, &self->in_info, input, self->context))
    return FALSE;
  for (guint p = 0; p < self->in_info.n_planes; p++) {
    if (!gst_cl_memory_is_exclusive (frame.planes[p].memory))
      return FALSE;
  }
  return TRUE;
}

static GstBuffer *
import_as_output (GstCLFilter *self, GstBuffer *input, GError **error)
{
  GstCLFrame frame;
  g_autoptr (GstBuffer) imported =
      gst_cl_importer_import (self->priv->importer, input, &frame, error);

  if (!imported ||
      !gst_cl_importer_upload (self->priv->importer, &frame, error))
    return NULL;
  return g_steal_pointer (&imported);
}

/* The output when it has the input's samples: @input itself, not a new
 * reference, or else a buffer with its metadata. */
static GstBuffer *
reuse_input (GstCLFilter *self, GstBuffer *input, gboolean placement_suits,
    GError **error)
{
  GstBaseTransform *trans = GST_BASE_TRANSFORM (self);
  GstBuffer *output = input;

  if (!placement_suits) {
    output = gst_cl_importer_stage (self->priv->importer, input, error);
  } else if (self->priv->output == GST_CL_OUTPUT_IMPORT) {
    output = import_as_output (self, input, error);
    if (output == input)
      gst_buffer_unref (output);
  } else if (self->priv->output == GST_CL_OUTPUT_ANNOTATE &&
      !gst_buffer_is_writable (input)) {
    return gst_buffer_copy (input);
  }

  if (output && output != input)
    GST_BASE_TRANSFORM_GET_CLASS (self)->copy_metadata (trans, input, output);
  return output;
}

static GstCLOutput
choose_output (GstCLFilter *self, GstBuffer *input)
{
  GstCLFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);
  const GstCLStep *step = &self->priv->step;

  if (!step->source)
    return klass->choose_output ? klass->choose_output (self, input)
                                : GST_CL_OUTPUT_NEW;
  if (step->is_identity)
    return GST_CL_OUTPUT_FORWARD;
  if (step->carrier)
    return GST_CL_OUTPUT_NEW;

  /* A video meta would go on naming the old format. */
  gboolean same_format =
      g_str_equal (self->in_info.format, self->out_info.format);
  return same_format && !self->priv->fuses && !gst_cl_buffer_is_deferred (input)
      ? GST_CL_OUTPUT_IN_PLACE
      : GST_CL_OUTPUT_NEW;
}

static gboolean
process (GstCLFilter *self, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  GstCLFilterPrivate *priv = self->priv;

  return priv->step.source
      ? gst_cl_fuser_process (
            priv->fuser, &priv->step, in, out, priv->fuses, error)
      : GST_CL_FILTER_GET_CLASS (self)->process (self, in, out, error);
}

static GstFlowReturn
prepare_output_buffer (
    GstBaseTransform *trans, GstBuffer *input, GstBuffer **output)
{
  GstCLFilter *self = GST_CL_FILTER (trans);
  GstCLFilterPrivate *priv = self->priv;
  g_autoptr (GError) error = NULL;
  GstCLPlacement placement;

  *output = NULL;
  if (!priv->importer)
    return gst_cl_element_is_stopping (GST_ELEMENT (self))
        ? GST_FLOW_FLUSHING
        : GST_FLOW_NOT_NEGOTIATED;
  if (gst_cl_buffer_is_gap (input)) {
    priv->output = GST_CL_OUTPUT_FORWARD;
    *output = input;
    return GST_FLOW_OK;
  }
  if (!gst_cl_filter_update (self, &error) ||
      !gst_cl_placement_init (&placement, &self->in_info, input, &error))
    return gst_cl_filter_post_error (self, error);

  gboolean placement_suits = placement.is_default || priv->takes_video_meta;
  priv->output = choose_output (self, input);
  if (priv->output == GST_CL_OUTPUT_IN_PLACE &&
      !(placement_suits && may_overwrite (self, input)))
    priv->output = GST_CL_OUTPUT_NEW;

  if (GST_CL_FILTER_GET_CLASS (self)->describe_geometry)
    gst_cl_filter_update_geometry (self);
  if (priv->output == GST_CL_OUTPUT_NEW)
    return gst_cl_filter_base_class->prepare_output_buffer (
        trans, input, output);
  if (priv->output != GST_CL_OUTPUT_IN_PLACE)
    gst_cl_filter_note_passing_on (self);
  *output = reuse_input (self, input, placement_suits, &error);
  return *output ? GST_FLOW_OK : gst_cl_filter_post_error (self, error);
}

/* Unlike gst_buffer_copy() of a pool's buffer in newer versions of GStreamer,
 * the result does not refer to @buffer. */
static GstBuffer *
share_memory (GstBuffer *buffer)
{
  GstBuffer *copy = gst_buffer_new ();
  GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);

  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++)
    gst_buffer_append_memory (copy, gst_buffer_get_memory (buffer, i));
  if (meta) {
    gst_buffer_add_video_meta_full (copy, meta->flags, meta->format,
        meta->width, meta->height, meta->n_planes, meta->offset, meta->stride);
  }
  gst_buffer_copy_into (
      copy, buffer, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  return copy;
}

/* Takes @imported. In GStreamer 1.22 a buffer frees its metas before its
 * memory, so a parent that only a meta held would go back to its pool in use.
 */
static void
hold_input (GstCLFilter *self, GstBuffer *imported, GstBuffer *input)
{
  GstParentBufferMeta *meta = gst_buffer_get_parent_buffer_meta (input);

  gst_cl_filter_hold (self, imported);
  if (meta)
    gst_cl_filter_hold (self, gst_buffer_ref (meta->buffer));
}

static GstFlowReturn
transform (GstBaseTransform *trans, GstBuffer *input, GstBuffer *output)
{
  GstCLFilter *self = GST_CL_FILTER (trans);
  GstCLOutput mode = self->priv->output;
  GstCLFrame in, out = { &self->out_info, output };
  g_autoptr (GError) error = NULL;

  if (mode == GST_CL_OUTPUT_FORWARD || mode == GST_CL_OUTPUT_IMPORT)
    return GST_FLOW_OK;

  /* The output must stay writable, so no reference to it may be kept. A copy
   * of a buffer shares its memory. */
  g_autoptr (GstBuffer) copy = mode == GST_CL_OUTPUT_ANNOTATE && input == output
      ? share_memory (input)
      : NULL;
  if (!gst_cl_importer_import (
          self->priv->importer, copy ? copy : input, &in, &error))
    return gst_cl_filter_post_error (self, error);
  g_autoptr (GstBuffer) annotated =
      mode == GST_CL_OUTPUT_ANNOTATE ? in.buffer : NULL;
  if (mode == GST_CL_OUTPUT_IN_PLACE)
    gst_buffer_unref (in.buffer);
  else if (!annotated)
    hold_input (self, in.buffer, input);
  if (mode != GST_CL_OUTPUT_ANNOTATE)
    gst_cl_frame_init (&out, &self->out_info, output, self->context);

  if (!process (self, &in, &out, &error) ||
      !gst_cl_queue_submit (self->queue, &error)) {
    gst_cl_queue_cancel (self->queue);
    return gst_cl_filter_post_error (self, error);
  }
  if (self->priv->completion.run)
    self->priv->completion.input = g_steal_pointer (&annotated);
  return GST_FLOW_OK;
}

static GstFlowReturn
export_output (GstCLFilter *self, GstBuffer **output)
{
  g_autoptr (GstBuffer) frame = g_steal_pointer (output);
  g_autoptr (GError) error = NULL;
  GstFlowReturn flow =
      gst_cl_exporter_export (self->priv->exporter, frame, output, &error);

  return error ? gst_cl_filter_post_error (self, error) : flow;
}

static GstFlowReturn
generate_output (GstBaseTransform *trans, GstBuffer **output)
{
  GstCLFilter *self = GST_CL_FILTER (trans);

  /* The parent class asks again after each output, until it gets none. */
  *output = NULL;
  if (!trans->queued_buf)
    return GST_FLOW_OK;

  gst_cl_progress_enter (&self->priv->progress, GST_ELEMENT (self));
  GstFlowReturn flow =
      gst_cl_filter_base_class->generate_output (trans, output);
  gst_cl_progress_leave (&self->priv->progress);
  if (flow == GST_FLOW_OK && *output && self->priv->exporter &&
      !gst_cl_buffer_is_gap (*output))
    flow = export_output (self, output);
  if (flow != GST_FLOW_OK || !*output)
    return flow;

  gboolean reads_back = self->priv->reads_on_host &&
      gst_cl_context_has_trait (self->context, GST_CL_TRAIT_DISCRETE);
  self->priv->has_output = TRUE;
  self->priv->uses_pusher |= reads_back || self->priv->completion.run;
  if (!self->priv->uses_pusher)
    return flow;

  for (guint i = 0; reads_back && i < gst_buffer_n_memory (*output); i++)
    gst_cl_memory_prefetch (gst_buffer_peek_memory (*output, i));
  /* The parent class does these only for the buffers that it pushes. */
  if (self->priv->has_dropped) {
    *output = gst_buffer_make_writable (*output);
    GST_BUFFER_FLAG_SET (*output, GST_BUFFER_FLAG_DISCONT);
  }
  if (trans->segment.format == GST_FORMAT_TIME &&
      GST_BUFFER_PTS_IS_VALID (*output))
    trans->segment.position = GST_BUFFER_PTS (*output);
  return gst_cl_pusher_push (
      self->priv->pusher, g_steal_pointer (output), &self->priv->completion);
}

/* Nothing may end a stream as if all were well while a frame can still fail. */
static void
finish_stream (GstCLFilter *self)
{
  GstFlowReturn flow = gst_cl_pusher_take_last_flow (self->priv->pusher);
  g_autoptr (GError) error = NULL;

  if (flow == GST_FLOW_NOT_LINKED || flow < GST_FLOW_EOS)
    GST_ELEMENT_FLOW_ERROR (self, flow);
  if (!gst_cl_queue_finish (self->queue, &error))
    gst_cl_filter_post_error (self, error);
}

/* A segment that only repeats the current one continues the stream. */
static gboolean
breaks_stream (GstCLFilter *self, GstEvent *event)
{
  GstSegment segment;

  if (GST_EVENT_TYPE (event) != GST_EVENT_SEGMENT) {
    return GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START ||
        GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP ||
        GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT_DONE;
  }
  gst_event_copy_segment (event, &segment);
  segment.position = self->parent.segment.position;
  return !gst_segment_is_equal (&segment, &self->parent.segment);
}

static gboolean
sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstCLFilter *self = GST_CL_FILTER (trans);

  if (GST_EVENT_IS_SERIALIZED (event))
    gst_cl_pusher_drain (self->priv->pusher);
  if (GST_CL_FILTER_GET_CLASS (self)->restart && breaks_stream (self, event) &&
      self->priv->importer)
    GST_CL_FILTER_GET_CLASS (self)->restart (self);

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS:
      gst_cl_filter_latch_settings (self);
      break;
    case GST_EVENT_FLUSH_STOP:
      gst_cl_pusher_restart (self->priv->pusher);
      break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
      gst_cl_pusher_forget_eos (self->priv->pusher);
      break;
    case GST_EVENT_EOS:
      finish_stream (self);
      break;
    default:
      break;
  }
  return gst_cl_filter_base_class->sink_event (trans, event);
}

static gboolean
handle_query (
    GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  GstCLFilter *self = GST_CL_FILTER (trans);

  if (direction == GST_PAD_SINK && GST_QUERY_IS_SERIALIZED (query)) {
    /* Unlike buffers and events, a query gets through a pad that has stopped,
     * and the parent class would negotiate with no context. */
    if (!gst_pad_is_active (trans->sinkpad))
      return FALSE;
    gst_cl_pusher_drain (self->priv->pusher);
  }
  return gst_cl_filter_answer_context_query (self, query) ||
      gst_cl_filter_base_class->query (trans, direction, query);
}

void
gst_cl_filter_init_stream (GstCLFilterClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  transform_class->submit_input_buffer = submit_input_buffer;
  transform_class->generate_output = generate_output;
  transform_class->prepare_output_buffer = prepare_output_buffer;
  transform_class->transform = transform;
  transform_class->sink_event = sink_event;
  transform_class->query = handle_query;
}
