/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds the storm's pipelines, with the probes that follow each frame. */
#include "storm.h"

#include <support/onnxmodel.h>

#include <gst/base/base.h>

void
stage_begin_change (Stage *stage, guint variant)
{
  g_mutex_lock (&stage->lock);
  stage->variants[++stage->begun] = variant;
  g_mutex_unlock (&stage->lock);
}

void
stage_end_change (Stage *stage)
{
  g_mutex_lock (&stage->lock);
  stage->done = stage->begun;
  g_mutex_unlock (&stage->lock);
}

void
stage_update_pad (Stage *stage)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&stage->pad_lock);
  g_autoptr (GstElement) tee =
      gst_bin_get_by_name (GST_BIN (stage->bin), "spare");
  gboolean wanted = g_atomic_int_get (&stage->wants_pad);

  if (wanted == (stage->pad != NULL))
    return;
  stage_begin_change (stage, wanted);
  if (wanted) {
    stage->tee_pad = gst_element_request_pad_simple (tee, "src_%u");
    stage->pad = gst_element_request_pad_simple (stage->element, "sink_%u");
    fail_unless_equals_int (gst_pad_link_full (stage->tee_pad, stage->pad,
                                GST_PAD_LINK_CHECK_NOTHING),
        GST_PAD_LINK_OK);
  } else {
    gst_pad_unlink (stage->tee_pad, stage->pad);
    gst_element_release_request_pad (tee, stage->tee_pad);
    gst_element_release_request_pad (stage->element, stage->pad);
    gst_clear_object (&stage->tee_pad);
    gst_clear_object (&stage->pad);
  }
  stage_end_change (stage);
}

Passage *
stage_get_passage (Stage *stage, GstBuffer *buffer)
{
  return &stage->passages[GST_BUFFER_OFFSET (buffer) % N_PASSAGES];
}

static GstPadProbeReturn
enter (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Stage *stage = data;

  g_mutex_lock (&stage->lock);
  gboolean pad_is_due = (stage->kind->flags & STAGE_PAD) &&
      stage->variants[stage->begun] !=
          (guint) g_atomic_int_get (&stage->wants_pad);
  g_mutex_unlock (&stage->lock);

  /* The frame before must be through, or it might pair with this one. */
  if (pad_is_due) {
    g_autoptr (GstPad) sink =
        gst_element_get_static_pad (stage->element, "sink");
    g_autoptr (GstQuery) drain = gst_query_new_drain ();

    gst_pad_query (sink, drain);
    stage_update_pad (stage);
  }

  g_mutex_lock (&stage->lock);
  stage_get_passage (stage, GST_PAD_PROBE_INFO_BUFFER (info))->first_change =
      stage->kind->flags & STAGE_LAGS ? 0 : stage->done;
  g_mutex_unlock (&stage->lock);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
leave (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Stage *stage = data;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&stage->lock);

  if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
    Passage *passage =
        stage_get_passage (stage, GST_PAD_PROBE_INFO_BUFFER (info));

    passage->last_change = stage->begun;
    passage->age = stage->age++;
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_CAPS ||
      GST_EVENT_TYPE (info->data) == GST_EVENT_SEGMENT) {
    stage->age = 0;
  }
  return GST_PAD_PROBE_OK;
}

static gboolean
fits (const StageKind *kind, guint place, guint n_stages, StageFlags earlier)
{
  /* A seek that comes to the source by way of another sink would pass by the
   * stage that has to send it to a side. */
  return !((kind->flags & STAGE_FIRST) && place > 0) &&
      !((kind->flags & STAGE_LAST) && place < n_stages - 1) &&
      !((kind->flags & STAGE_SOURCE) && (earlier & STAGE_SINK)) &&
      !((kind->flags & STAGE_LONG) && !test_is_long ());
}

static void
configure_source (GstElement *source, const gchar *formats, guint period)
{
  g_object_set (source, "formats", formats, "period", period, "length",
      STREAM_LENGTH, NULL);
}

static void
give_model (Storm *storm, GstElement *element)
{
  TidlModel *model = tidl_model_new_classifier (1, TIDL_UNSIGNED (3, 14, 22));

  storm->model_folder = tidl_folder_new ();
  g_autofree gchar *config =
      tidl_folder_write_model (storm->model_folder, model, "");
  g_object_set (element, "config", config, NULL);
  tidl_model_free (model);
}

static gboolean
closes_valve (guint index)
{
  return index % 10 >= 3 && index % 10 < 7;
}

gboolean
storm_drops (const Storm *storm, guint index)
{
  return (storm->flags & STAGE_VALVE) && closes_valve (index);
}

/* A stock valve would drop flushes and seeks too, so a probe stands in for it.
 */
static GstPadProbeReturn
work_valve (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (info);

  if (!closes_valve (test_source_get_index (GST_BUFFER_PTS (buffer))))
    return GST_PAD_PROBE_OK;
  /* ThreadSanitizer would not see GStreamer drop it. */
  gst_buffer_unref (buffer);
  return GST_PAD_PROBE_HANDLED;
}

/* The latency is so long that no deadline passes on a busy machine. */
static GstPadProbeReturn
claim_to_be_live (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  if (GST_QUERY_TYPE (info->data) != GST_QUERY_LATENCY)
    return GST_PAD_PROBE_OK;
  gst_query_set_latency (
      info->data, TRUE, 600 * GST_SECOND, GST_CLOCK_TIME_NONE);
  return GST_PAD_PROBE_HANDLED;
}

static GstPadProbeReturn
relink (GstPad *src, GstPadProbeInfo *info, gpointer data)
{
  Stage *stage = data;

  if (!g_mutex_trylock (stage->links_lock))
    return GST_PAD_PROBE_OK;
  if (g_atomic_int_compare_and_exchange (&stage->wants_relink, TRUE, FALSE)) {
    g_autoptr (GstPad) sink = gst_pad_get_peer (src);

    gst_pad_unlink (src, sink);
    fail_unless_equals_int (
        gst_pad_link_full (src, sink, GST_PAD_LINK_CHECK_NOTHING),
        GST_PAD_LINK_OK);
  }
  g_mutex_unlock (stage->links_lock);
  return GST_PAD_PROBE_OK;
}

static gboolean
watch_input (GstElement *element, GstPad *sink, gpointer data)
{
  g_autoptr (GstPad) src = gst_pad_get_peer (sink);
  Stage *stage = data;

  gst_pad_add_probe (src, GST_PAD_PROBE_TYPE_BUFFER, relink, stage, NULL);
  if (stage->kind->flags & STAGE_LIVE) {
    gst_pad_add_probe (
        src, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, claim_to_be_live, NULL, NULL);
  }
  return TRUE;
}

static GstBusSyncReply
note_segment_done (GstBus *bus, GstMessage *message, gpointer data)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_SEGMENT_DONE)
    g_atomic_int_set (&((Storm *) data)->done_seqnum,
        (gint) gst_message_get_seqnum (message));
  return GST_BUS_PASS;
}

static void
stage_init (Stage *stage, const StageKind *kind)
{
  g_autoptr (GError) error = NULL;

  stage->kind = kind;
  stage->bin = gst_parse_bin_from_description (kind->launch, TRUE, &error);
  fail_unless (!error, "%s: %s", kind->launch, error ? error->message : "");
  stage->element = gst_bin_get_by_name (GST_BIN (stage->bin), "it");
  if (kind->property)
    gst_util_set_object_arg (
        G_OBJECT (stage->element), kind->property, kind->values[0]);
  if (stage->element)
    gst_element_foreach_sink_pad (stage->element, watch_input, stage);
  if (kind->flags & STAGE_VALVE) {
    g_autoptr (GstElement) valve =
        gst_bin_get_by_name (GST_BIN (stage->bin), "valve");

    gst_pad_add_probe (valve->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        work_valve, NULL, NULL);
  }
  gst_pad_add_probe (stage->bin->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      enter, stage, NULL);
  gst_pad_add_probe (stage->bin->srcpads->data,
      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, leave,
      stage, NULL);
}

/* In GStreamer 1.22, appsink aborts if it is paused during a drain query. */
static GstPadProbeReturn
answer_drain (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  return GST_QUERY_TYPE (info->data) == GST_QUERY_DRAIN ? GST_PAD_PROBE_HANDLED
                                                        : GST_PAD_PROBE_OK;
}

/* A stopping appsink answers EOS, at which a queue drops the caps that it holds
 * and may still push the buffer after them. */
static GstFlowReturn
chain_without_eos (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  Storm *storm = pad->chaindata;
  GstFlowReturn flow = storm->sink_chain (pad, parent, buffer);

  return flow == GST_FLOW_EOS && g_atomic_int_get (&storm->is_stopping)
      ? GST_FLOW_FLUSHING
      : flow;
}

/* Keeps frames on their way for the next operation. It only slows them: an
 * appsink that blocks can deadlock a change of state. */
static GstPadProbeReturn
pace (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Storm *storm = data;

  g_atomic_int_inc (&storm->unpulled);
  for (gint i = 0; i < 10 && g_atomic_int_get (&storm->unpulled) > 1; i++)
    g_usleep (200);
  return GST_PAD_PROBE_OK;
}

void
storm_build (Storm *storm)
{
  static const gchar *const streams[] = { "GRAY8 36x10|GRAY8 7x5|I420 18x6",
    "I420 40x12|GRAY8 33x3|GRAY16_LE 9x4", "RGBA 9x4|NV12 20x6|RGBA 16x2" };
  const gchar *formats = streams[g_rand_int_range (
      storm->rand, 0, test_is_long () ? G_N_ELEMENTS (streams) : 1)];
  guint period = g_rand_int_range (storm->rand, 1, 12);

  storm->pipeline = gst_object_ref_sink (gst_pipeline_new (NULL));
  storm->source = gst_element_factory_make ("seededsrc", NULL);
  storm->sink = gst_element_factory_make ("appsink", NULL);
  gst_bus_set_sync_handler (
      GST_ELEMENT_BUS (storm->pipeline), note_segment_done, storm, NULL);
  configure_source (storm->source, formats, period);
  g_object_set (storm->sink, "sync", FALSE, "wait-on-eos", FALSE, NULL);
  gst_pad_add_probe (storm->sink->sinkpads->data,
      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer_drain, NULL, NULL);
  gst_pad_add_probe (storm->sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      pace, storm, NULL);
  storm->sink_chain = GST_PAD_CHAINFUNC (storm->sink->sinkpads->data);
  gst_pad_set_chain_function_full (
      storm->sink->sinkpads->data, chain_without_eos, storm, NULL);
  gst_bin_add_many (
      GST_BIN (storm->pipeline), storm->source, storm->sink, NULL);
  g_string_append_printf (storm->story, "%s, every %u frames", formats, period);

  storm->is_live = g_rand_int_range (storm->rand, 0, 4) == 0;
  if (storm->is_live) {
    g_string_append (storm->story, ", live");
    gst_base_src_set_live (GST_BASE_SRC (storm->source), TRUE);
    gst_pad_add_probe (storm->source->srcpads->data,
        GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, claim_to_be_live, NULL, NULL);
  }

  GstElement *last = storm->source;
  storm->n_stages = g_rand_int_range (storm->rand, 2, MAX_STAGES + 1);
  for (guint i = 0; i < storm->n_stages; i++) {
    Stage *stage = &storm->stages[i];
    const StageKind *kind;

    do
      kind = stage_kind_pick (storm->rand);
    while (!fits (kind, i, storm->n_stages, storm->flags));
    storm->flags |= kind->flags;
    g_string_append_printf (storm->story, "\n  %s", kind->launch);

    stage->links_lock = &storm->links_lock;
    stage_init (stage, kind);
    if (kind->flags & STAGE_MODEL)
      give_model (storm, stage->element);
#ifdef HAVE_ONNX
    if (kind->flags & STAGE_ONNX_MODEL) {
      storm->model_folder = tidl_folder_new ();
      onnx_model_give_classifier (stage->element, storm->model_folder);
    }
#endif
    g_autoptr (GstElement) side =
        gst_bin_get_by_name (GST_BIN (stage->bin), "side");
    if (side)
      configure_source (side, formats, period);
    gst_bin_add (GST_BIN (storm->pipeline), stage->bin);
    fail_unless (gst_element_link (last, stage->bin));
    last = stage->bin;
  }
  fail_unless (gst_element_link (last, storm->sink));
  g_string_append_c (storm->story, '\n');
}
