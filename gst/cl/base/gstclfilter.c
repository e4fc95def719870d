/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclfilter-private.h"

#include <gst/cl/format/gstclcaps.h>
#include <gst/cl/device/gstcldiscovery-private.h>
#include <gst/cl/gstclerror.h>
#include "gstclsettings-private.h"

/* Downstream may be waiting for the thread that unlinks. */
#define SETTLE_PATIENCE (5 * G_TIME_SPAN_SECOND)

enum {
  PROP_DEVICE = 1,
  PROP_DEVICE_NAME,
  PROP_STATS,
};

GstBaseTransformClass *gst_cl_filter_base_class;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstCLFilter, gst_cl_filter, GST_TYPE_BASE_TRANSFORM)

static GstStructure *
stats_structure (GstCLFilter *self)
{
  GstCLStats stats = self->priv->final_stats;

  if (self->queue)
    gst_cl_queue_get_stats (self->queue, &stats);
  return gst_structure_new ("application/x-opencl-stats", "launches",
      G_TYPE_UINT64, stats.launches, "kernel-time", G_TYPE_UINT64,
      stats.kernel_time, "bytes-uploaded", G_TYPE_UINT64, stats.bytes_uploaded,
      "bytes-downloaded", G_TYPE_UINT64, stats.bytes_downloaded, "bytes-staged",
      G_TYPE_UINT64, stats.bytes_staged, NULL);
}

static void
gst_cl_filter_get_property (
    GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstCLFilter *self = GST_CL_FILTER (object);

  GST_OBJECT_LOCK (self);
  if (id == PROP_DEVICE)
    g_value_set_string (
        value, self->priv->device ? self->priv->device : "auto");
  else if (id == PROP_STATS)
    g_value_take_boxed (value, stats_structure (self));
  else if (self->context)
    g_value_set_string (value, gst_cl_context_get_device (self->context)->name);
  GST_OBJECT_UNLOCK (self);
}

static void
gst_cl_filter_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCLFilter *self = GST_CL_FILTER (object);

  GST_OBJECT_LOCK (self);
  g_free (self->priv->device);
  self->priv->device = g_value_dup_string (value);
  GST_OBJECT_UNLOCK (self);
}

static void
get_setting (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cl_setting_get (pspec, GST_CL_FILTER (object)->next_settings, value);
  GST_OBJECT_UNLOCK (object);
}

static void
set_setting (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCLFilter *self = GST_CL_FILTER (object);

  GST_OBJECT_LOCK (self);
  self->priv->settings_changed |=
      gst_cl_setting_set (pspec, self->next_settings, value);
  GST_OBJECT_UNLOCK (self);
}

void
gst_cl_filter_class_add_setting (
    GstCLFilterClass *klass, gsize offset, GParamSpec *pspec)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = get_setting;
  object_class->set_property = set_setting;
  gst_cl_setting_bind (pspec, offset);
  g_object_class_install_property (object_class, offset + 1, pspec);
}

GType
gst_cl_register_enum (const gchar *name, const GEnumValue *values)
{
  GType type = g_enum_register_static (name, values);

  gst_type_mark_as_plugin_api (type, 0);
  return type;
}

gboolean
gst_cl_filter_latch_settings (GstCLFilter *self)
{
  GObjectClass *klass = G_OBJECT_GET_CLASS (self);

  GST_OBJECT_LOCK (self);
  gboolean changed = self->priv->settings_changed;
  if (changed) {
    gst_cl_settings_free (klass, self->settings);
    self->settings = gst_cl_settings_copy (
        klass, GST_CL_FILTER_CLASS (klass)->settings_size, self->next_settings);
    self->priv->settings_changed = FALSE;
    self->priv->needs_update = TRUE;
  }
  GST_OBJECT_UNLOCK (self);
  return changed;
}

gboolean
gst_cl_filter_update (GstCLFilter *self, GError **error)
{
  GstCLFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);
  GstCLStep *step = &self->priv->step;

  if (!self->priv->needs_update)
    return TRUE;
  *step = (GstCLStep){ 0 };
  if ((klass->update && !klass->update (self, error)) ||
      (klass->describe_step && !klass->describe_step (self, step, error)))
    return FALSE;

  gst_cl_filter_update_geometry (self);

  /* The first kernel is built now, so that a fault shows with the caps. A later
   * update leaves the fuser alone, since its kernel may be a fused one. */
  if (step->source && !step->is_identity && !self->priv->fuser) {
    self->priv->fuser = gst_cl_fuser_new (self->queue);
    if (!gst_cl_fuser_prepare (self->priv->fuser, step, &self->in_info, error))
      return FALSE;
  }
  self->priv->needs_update = FALSE;
  return TRUE;
}

void
gst_cl_filter_request_update (GstCLFilter *filter)
{
  GST_OBJECT_LOCK (filter);
  filter->priv->settings_changed = TRUE;
  GST_OBJECT_UNLOCK (filter);
}

void
gst_cl_filter_reset (GstCLFilter *self)
{
  GstCLFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);

  if (klass->reset)
    klass->reset (self);
  g_clear_pointer (&self->priv->importer, gst_cl_importer_free);
  g_clear_pointer (&self->priv->fuser, gst_cl_fuser_free);
  self->priv->needs_update = TRUE;
}

static void
add_pad_template (GstElementClass *klass, const gchar *name,
    GstPadDirection direction, GstCLKind kinds)
{
  g_autoptr (GstCaps) formats = gst_cl_caps_new (kinds);
  g_autoptr (GstCaps) caps = gst_cl_caps_for_pad (formats, direction);

  gst_element_class_add_pad_template (
      klass, gst_pad_template_new (name, direction, GST_PAD_ALWAYS, caps));
}

void
gst_cl_filter_class_add_pads (
    GstCLFilterClass *klass, GstCLKind sink_kinds, GstCLKind src_kinds)
{
  add_pad_template (
      GST_ELEMENT_CLASS (klass), "sink", GST_PAD_SINK, sink_kinds);
  add_pad_template (GST_ELEMENT_CLASS (klass), "src", GST_PAD_SRC, src_kinds);
}

static gchar *
dup_device_request (GstCLFilter *self)
{
  GST_OBJECT_LOCK (self);
  gchar *request = g_strdup (self->priv->device);
  GST_OBJECT_UNLOCK (self);
  return request;
}

gboolean
gst_cl_filter_answer_context_query (GstCLFilter *filter, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_CONTEXT)
    return FALSE;

  g_autofree gchar *request = dup_device_request (filter);
  GST_OBJECT_LOCK (filter);
  g_autoptr (GstCLContext) context =
      filter->context ? gst_object_ref (filter->context) : NULL;
  GST_OBJECT_UNLOCK (filter);
  return gst_cl_answer_context_query (
      GST_ELEMENT (filter), request, context, query);
}

static gboolean
gst_cl_filter_start (GstBaseTransform *trans)
{
  GstCLFilter *self = GST_CL_FILTER (trans);
  g_autofree gchar *request = dup_device_request (self);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCLContext) context =
      gst_cl_discover_context (GST_ELEMENT (self), request, &error);
  GstCLQueue *queue =
      context ? gst_cl_queue_new (context, GST_ELEMENT (self), &error) : NULL;

  if (!queue) {
    gst_cl_element_post_error (GST_ELEMENT (self), error);
    return FALSE;
  }

  gst_cl_filter_latch_settings (self);
  GST_OBJECT_LOCK (self);
  self->context = g_steal_pointer (&context);
  self->queue = queue;
  GST_OBJECT_UNLOCK (self);
  g_object_notify (G_OBJECT (self), "device-name");
  return TRUE;
}

static gboolean
gst_cl_filter_stop (GstBaseTransform *trans)
{
  GstCLFilter *self = GST_CL_FILTER (trans);

  gst_cl_worker_stop (gst_cl_pusher_get_worker (self->priv->pusher));
  gst_cl_pusher_restart (self->priv->pusher);
  self->priv->uses_pusher = self->priv->has_dropped = FALSE;
  self->priv->has_passed_on = FALSE;
  self->priv->n_kept_downstream = self->priv->n_announced = 0;
  gst_cl_filter_reset (self);
  g_clear_pointer (&self->priv->exporter, gst_cl_exporter_free);
  if (!self->queue)
    return TRUE;
  gst_cl_queue_finish (self->queue, NULL);

  GST_OBJECT_LOCK (self);
  /* The queue still refers to it, so nothing is freed under the lock. */
  gst_clear_object (&self->context);
  g_autoptr (GstCLQueue) queue = g_steal_pointer (&self->queue);
  gst_cl_queue_get_stats (queue, &self->priv->final_stats);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

/* Whether the pipeline around @element plays on, so that downstream takes
 * frames. */
static gboolean
pipeline_is_playing (GstElement *element)
{
  g_autoptr (GstObject) parent = gst_element_get_parent (element);

  if (parent)
    return pipeline_is_playing (GST_ELEMENT (parent));
  GST_OBJECT_LOCK (element);
  gboolean playing = GST_STATE (element) == GST_STATE_PLAYING &&
      GST_STATE_TARGET (element) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK (element);
  return playing;
}

/* A stock transform is empty while upstream is idle, and applications swap
 * elements on that belief. Ours may have frames on its own threads, so they are
 * sent on before it is unlinked or stopped in a playing pipeline. */
static void
settle (GstCLFilter *self)
{
  GstPad *src = GST_BASE_TRANSFORM_SRC_PAD (self);

  if (!pipeline_is_playing (GST_ELEMENT (self)) || gst_pad_is_blocked (src))
    return;
  if (self->priv->waiter)
    gst_cl_worker_settle (self->priv->waiter, SETTLE_PATIENCE);
  gst_cl_worker_settle (
      gst_cl_pusher_get_worker (self->priv->pusher), SETTLE_PATIENCE);
}

static GstStateChangeReturn
gst_cl_filter_change_state (GstElement *element, GstStateChange transition)
{
  if (transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED)
    settle (GST_CL_FILTER (element));
  return GST_ELEMENT_CLASS (gst_cl_filter_parent_class)
      ->change_state (element, transition);
}

static void
gst_cl_filter_constructed (GObject *object)
{
  GstCLFilter *self = GST_CL_FILTER (object);

  G_OBJECT_CLASS (gst_cl_filter_parent_class)->constructed (object);
  self->next_settings = gst_cl_settings_new (
      G_OBJECT_GET_CLASS (self), GST_CL_FILTER_GET_CLASS (self)->settings_size);
  self->priv->settings_changed = TRUE;
}

static void
gst_cl_filter_finalize (GObject *object)
{
  GstCLFilter *self = GST_CL_FILTER (object);

  gst_cl_settings_free (G_OBJECT_GET_CLASS (self), self->settings);
  gst_cl_settings_free (G_OBJECT_GET_CLASS (self), self->next_settings);
  gst_cl_pusher_free (self->priv->pusher);
  g_ptr_array_unref (self->priv->held);
  g_free (self->priv->device);
  g_clear_pointer (&self->priv->geometry.data, g_bytes_unref);
  G_OBJECT_CLASS (gst_cl_filter_parent_class)->finalize (object);
}

static void
gst_cl_filter_class_init (GstCLFilterClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  gst_cl_filter_base_class = gst_cl_filter_parent_class;
  object_class->constructed = gst_cl_filter_constructed;
  object_class->finalize = gst_cl_filter_finalize;
  object_class->get_property = gst_cl_filter_get_property;
  object_class->set_property = gst_cl_filter_set_property;
  GST_ELEMENT_CLASS (klass)->change_state = gst_cl_filter_change_state;
  transform_class->start = gst_cl_filter_start;
  transform_class->stop = gst_cl_filter_stop;
  gst_cl_filter_init_negotiation (klass);
  gst_cl_filter_init_stream (klass);
  gst_cl_filter_init_results (klass);

  g_object_class_install_property (object_class, PROP_DEVICE,
      g_param_spec_string ("device", "Device",
          "The OpenCL device: auto, gpu, cpu, accelerator, an index or part of "
          "a name. Until it is set, GST_CL_DEVICE chooses",
          "auto", GST_CL_PARAM_READY));
  g_object_class_install_property (object_class, PROP_DEVICE_NAME,
      g_param_spec_string ("device-name", "Device name",
          "The name of the device in use, from the PAUSED state on", NULL,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  g_object_class_install_property (object_class, PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics",
          "Kernel launches, kernel time and bytes moved since the element "
          "started",
          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));

  gst_type_mark_as_plugin_api (GST_TYPE_CL_FILTER, 0);
}

static void
gst_cl_filter_init (GstCLFilter *self)
{
  GstBaseTransform *trans = GST_BASE_TRANSFORM (self);

  self->priv = gst_cl_filter_get_instance_private (self);
  self->priv->pusher = gst_cl_pusher_new (trans->srcpad);
  self->priv->held =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  gst_base_transform_set_qos_enabled (trans, TRUE);
  self->priv->parent_chain = GST_PAD_CHAINFUNC (trans->sinkpad);
  gst_pad_set_chain_function (trans->sinkpad, gst_cl_filter_chain);
  g_signal_connect_object (
      trans->sinkpad, "unlinked", G_CALLBACK (settle), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (
      trans->srcpad, "unlinked", G_CALLBACK (settle), self, G_CONNECT_SWAPPED);
}
