/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclmultifilter-private.h"

#define SIDE_PREFIX "sink_"

enum {
  PROP_EOS_ACTION = 1,
  PROP_LATENCY,
};

GstBaseTransformClass *gst_cl_multi_filter_base_class;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstCLMultiFilter, gst_cl_multi_filter, GST_TYPE_CL_FILTER)

void
gst_cl_multi_filter_wake (GstCLMultiFilter *self)
{
  g_cond_broadcast (&self->priv->changed);
  if (self->priv->deadline)
    gst_clock_id_unschedule (self->priv->deadline);
}

gboolean
gst_cl_multi_filter_has_same_stream (GstCLMultiFilter *self, GstCLSidePad *side)
{
  return side->stream_id &&
      g_strcmp0 (side->stream_id, self->priv->stream_id) == 0;
}

GPtrArray *
gst_cl_multi_filter_get_sides (GstCLMultiFilter *self)
{
  GPtrArray *sides = g_ptr_array_new_with_free_func (gst_object_unref);

  g_mutex_lock (&self->priv->lock);
  for (GList *item = self->priv->sides; item; item = item->next)
    g_ptr_array_add (sides, gst_object_ref (item->data));
  g_mutex_unlock (&self->priv->lock);
  return sides;
}

void
gst_cl_multi_filter_class_add_pads (GstCLMultiFilterClass *klass,
    GstCLKind kinds, guint min_sides, guint max_sides)
{
  klass->min_sides = min_sides;
  klass->max_sides = max_sides;
  /* A link to an unnamed pad tries only the first template that fits, and a
   * tee's only one that takes anything. Queries get the caps of "sink". */
  gst_element_class_add_pad_template (GST_ELEMENT_CLASS (klass),
      gst_pad_template_new (
          SIDE_PREFIX "%u", GST_PAD_SINK, GST_PAD_REQUEST, GST_CAPS_ANY));
  gst_cl_filter_class_add_pads (GST_CL_FILTER_CLASS (klass), kinds, kinds);
}

static gint
compare_sides (gconstpointer a, gconstpointer b)
{
  return (gint) ((const GstCLSidePad *) a)->number -
      (gint) ((const GstCLSidePad *) b)->number;
}

/* The number in @name, or with no name the lowest free one; 0 if it is taken
 * or there may be no more. */
static guint
choose_number (GstCLMultiFilter *self, const gchar *name)
{
  gboolean any = !name || g_str_equal (name, SIDE_PREFIX "%u");
  guint64 number = 1;

  if (g_list_length (self->priv->sides) >=
          GST_CL_MULTI_FILTER_GET_CLASS (self)->max_sides ||
      (!any &&
          !(g_str_has_prefix (name, SIDE_PREFIX) &&
              g_ascii_string_to_unsigned (name + sizeof SIDE_PREFIX - 1, 10, 1,
                  G_MAXINT, &number, NULL))))
    return 0;
  for (GList *item = self->priv->sides; item; item = item->next) {
    if (GST_CL_SIDE_PAD (item->data)->number != number)
      continue;
    if (!any)
      return 0;
    number++;
  }
  return number;
}

static GstPad *
request_new_pad (GstElement *element, GstPadTemplate *template,
    const gchar *name, const GstCaps *caps)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (element);
  GstCLMultiFilterPrivate *priv = self->priv;
  GstCLSidePad *side = NULL;

  g_mutex_lock (&priv->lock);
  guint number = choose_number (self, name);
  if (number > 0) {
    side = gst_cl_side_pad_new (template, number);
    priv->sides = g_list_insert_sorted (priv->sides, side, compare_sides);
  }
  g_mutex_unlock (&priv->lock);

  if (side)
    gst_element_add_pad (element, GST_PAD (side));
  return GST_PAD (side);
}

static void
release_pad (GstElement *element, GstPad *pad)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (element);

  g_mutex_lock (&self->priv->lock);
  self->priv->sides = g_list_remove (self->priv->sides, pad);
  GST_CL_SIDE_PAD (pad)->flushing = TRUE;
  gst_cl_side_pad_reset (GST_CL_SIDE_PAD (pad));
  gst_cl_multi_filter_wake (self);
  g_mutex_unlock (&self->priv->lock);

  gst_pad_set_active (pad, FALSE);
  gst_element_remove_pad (element, pad);
}

/* Narrows the range to what the peer of @pad allows, if that is live. */
static gboolean
add_latency (GstPad *pad, gboolean *live, GstClockTime *min, GstClockTime *max)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime peer_min, peer_max;

  *live = FALSE;
  if (!gst_pad_peer_query (pad, query))
    return !gst_pad_is_linked (pad);
  gst_query_parse_latency (query, live, &peer_min, &peer_max);
  if (*live) {
    *min = MAX (*min, peer_min);
    *max = MIN (*max, peer_max);
  }
  return TRUE;
}

gboolean
gst_cl_multi_filter_query_latency (GstCLMultiFilter *self, gboolean *live,
    GstClockTime *min, GstClockTime *max)
{
  g_autoptr (GPtrArray) sides = gst_cl_multi_filter_get_sides (self);

  *min = 0;
  *max = GST_CLOCK_TIME_NONE;
  if (!add_latency (GST_BASE_TRANSFORM_SINK_PAD (self), live, min, max))
    return FALSE;

  gboolean sink_is_live = *live;
  for (guint i = 0; i < sides->len; i++) {
    gboolean side_is_live;

    /* A side that cannot answer yet must not take the deadline away. */
    if (!add_latency (sides->pdata[i], &side_is_live, min, max))
      continue;
    *live |= side_is_live;
    g_mutex_lock (&self->priv->lock);
    GST_CL_SIDE_PAD (sides->pdata[i])->is_live = side_is_live;
    g_mutex_unlock (&self->priv->lock);
  }

  g_mutex_lock (&self->priv->lock);
  GstClockTime own = *live && sides->len > 0 ? self->priv->latency : 0;
  self->priv->sink_is_live = sink_is_live;
  self->priv->total_latency = *min + own;
  g_mutex_unlock (&self->priv->lock);
  *min += own;
  if (GST_CLOCK_TIME_IS_VALID (*max))
    *max += own;
  return TRUE;
}

static gboolean
src_event (GstBaseTransform *trans, GstEvent *event)
{
  return GST_EVENT_TYPE (event) == GST_EVENT_SEEK
      ? gst_cl_multi_filter_seek (GST_CL_MULTI_FILTER (trans), event)
      : gst_cl_multi_filter_base_class->src_event (trans, event);
}

/* Stopping a pad waits for its thread, which must be woken first. */
static void
set_stopped (GstCLMultiFilter *self, gboolean stopped)
{
  g_mutex_lock (&self->priv->lock);
  self->priv->flushing = stopped;
  gst_clear_event (&self->priv->seek);
  self->priv->warned = 0;
  self->priv->idle_since = 0;
  if (!stopped)
    self->priv->ended = FALSE;
  for (GList *item = self->priv->sides; item; item = item->next) {
    GST_CL_SIDE_PAD (item->data)->flushing = stopped;
    gst_cl_side_pad_reset (item->data);
  }
  gst_cl_multi_filter_wake (self);
  g_mutex_unlock (&self->priv->lock);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (element);

  g_mutex_lock (&self->priv->lock);
  self->priv->playing =
      GST_STATE_TRANSITION_NEXT (transition) == GST_STATE_PLAYING;
  gst_cl_multi_filter_wake (self);
  g_mutex_unlock (&self->priv->lock);

  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED ||
      transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    set_stopped (self, transition == GST_STATE_CHANGE_PAUSED_TO_READY);
  return GST_ELEMENT_CLASS (gst_cl_multi_filter_parent_class)
      ->change_state (element, transition);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstCLMultiFilterPrivate *priv = GST_CL_MULTI_FILTER (object)->priv;

  g_mutex_lock (&priv->lock);
  if (id == PROP_EOS_ACTION)
    g_value_set_enum (value, (gint) priv->eos_action);
  else
    g_value_set_uint64 (value, priv->latency);
  g_mutex_unlock (&priv->lock);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCLMultiFilterPrivate *priv = GST_CL_MULTI_FILTER (object)->priv;

  g_mutex_lock (&priv->lock);
  if (id == PROP_EOS_ACTION)
    priv->eos_action = g_value_get_enum (value);
  else
    priv->latency = g_value_get_uint64 (value);
  g_mutex_unlock (&priv->lock);

  if (id == PROP_LATENCY) {
    gst_element_post_message (
        GST_ELEMENT (object), gst_message_new_latency (GST_OBJECT (object)));
  }
}

static void
finalize (GObject *object)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (object);

  gst_clear_event (&self->priv->seek);
  g_free (self->priv->stream_id);
  gst_cl_worker_free (self->priv->waiter);
  g_array_unref (self->priv->picks);
  g_array_unref (self->priv->imports);
  g_mutex_clear (&self->priv->lock);
  g_rec_mutex_clear (&self->priv->seek_lock);
  g_cond_clear (&self->priv->changed);
  g_free (self->inputs);
  G_OBJECT_CLASS (gst_cl_multi_filter_parent_class)->finalize (object);
}

static void
gst_cl_multi_filter_class_init (GstCLMultiFilterClass *klass)
{
  static const GEnumValue eos_actions[] = {
    { GST_CL_EOS_REPEAT, "Go on using its last frame", "repeat" },
    { GST_CL_EOS_END, "End the output", "end" },
    { 0 },
  };
  GType eos_action = gst_cl_register_enum ("GstCLEosAction", eos_actions);
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_cl_multi_filter_base_class = gst_cl_multi_filter_parent_class;
  object_class->get_property = get_property;
  object_class->set_property = set_property;
  object_class->finalize = finalize;
  element_class->request_new_pad = request_new_pad;
  element_class->release_pad = release_pad;
  element_class->change_state = change_state;
  GST_BASE_TRANSFORM_CLASS (klass)->src_event = src_event;
  gst_cl_multi_filter_class_init_inputs (klass);
  gst_cl_multi_filter_class_init_stream (klass);

  g_object_class_install_property (object_class, PROP_EOS_ACTION,
      g_param_spec_enum ("eos-action", "EOS action",
          "What follows the end of a side input", eos_action, GST_CL_EOS_REPEAT,
          GST_CL_PARAM_READY));
  g_object_class_install_property (object_class, PROP_LATENCY,
      g_param_spec_uint64 ("latency", "Latency",
          "How long a live pipeline waits for a late side input, in "
          "nanoseconds",
          0, G_MAXINT64, 0, GST_CL_PARAM_READY));

  gst_type_mark_as_plugin_api (GST_TYPE_CL_MULTI_FILTER, 0);
}

static void
gst_cl_multi_filter_init (GstCLMultiFilter *self)
{
  self->priv = gst_cl_multi_filter_get_instance_private (self);
  g_mutex_init (&self->priv->lock);
  g_rec_mutex_init (&self->priv->seek_lock);
  g_cond_init (&self->priv->changed);
  gst_cl_multi_filter_init_inputs (self);
  gst_cl_multi_filter_init_stream (self);
}
