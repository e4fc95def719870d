/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells a deadlock behind a tee from an input that is only slow or paused. A
 * tee has one thread: while that is stuck in one branch, another branch in
 * which nothing is at work will never deliver again. */
#include "gstclmultifilter-private.h"

#include <gst/cl/gstclerror.h>

/* Links may form a loop. */
#define LONGEST_PATH 256
#define LOOK_INTERVAL (250 * G_TIME_SPAN_MILLISECOND)
/* An element that works in a thread of its own looks idle meanwhile. */
#define SIGHTINGS_NEEDED 12

/* The pad that feeds @pad, or NULL if there is none or more than one. */
static GstPad *
pad_before (GstPad *pad)
{
  if (GST_PAD_IS_SINK (pad))
    return gst_pad_get_peer (pad);

  GstIterator *links = gst_pad_iterate_internal_links (pad);
  g_auto (GValue) first = G_VALUE_INIT;
  g_auto (GValue) second = G_VALUE_INIT;

  if (!links)
    return NULL;
  gboolean is_single = gst_iterator_next (links, &first) == GST_ITERATOR_OK &&
      gst_iterator_next (links, &second) == GST_ITERATOR_DONE;
  gst_iterator_free (links);
  return is_single ? g_value_dup_object (&first) : NULL;
}

static GPtrArray *
path_from (GstPad *start)
{
  GPtrArray *path = g_ptr_array_new_with_free_func (gst_object_unref);

  g_ptr_array_add (path, gst_object_ref (start));
  for (GstPad *pad = start;
       path->len < LONGEST_PATH && (pad = pad_before (pad));)
    g_ptr_array_add (path, pad);
  return path;
}

static gboolean
belongs_to_tee (GstPad *pad)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (pad);

  return element && g_str_equal (G_OBJECT_TYPE_NAME (element), "GstTee");
}

/* Cuts both paths off where they meet; FALSE unless that is in a tee. A
 * demuxer may have a thread for each stream. */
static gboolean
cut_at_tee (GPtrArray *a, GPtrArray *b)
{
  for (guint i = 0, j; i < a->len; i++) {
    if (!g_ptr_array_find (b, a->pdata[i], &j))
      continue;
    if (!belongs_to_tee (a->pdata[i]))
      return FALSE;
    g_ptr_array_set_size (a, (gint) i);
    g_ptr_array_set_size (b, (gint) j);
    return TRUE;
  }
  return FALSE;
}

/* Whether another thread is delivering to the sink pad @pad. */
static gboolean
is_busy (GstPad *pad)
{
  if (!GST_PAD_STREAM_TRYLOCK (pad))
    return TRUE;
  GST_PAD_STREAM_UNLOCK (pad);
  return FALSE;
}

static gboolean
is_idle (GPtrArray *branch)
{
  for (guint i = 0; i < branch->len; i++) {
    GstPad *pad = branch->pdata[i];

    if (GST_PAD_IS_SINK (pad) ? is_busy (pad) : gst_pad_is_blocking (pad))
      return FALSE;
  }
  return TRUE;
}

static gpointer
is_jammed (gpointer data)
{
  GPtrArray *branch = data;

  for (guint i = 0; i < branch->len; i++) {
    if (GST_PAD_IS_SINK (branch->pdata[i]) && !is_busy (branch->pdata[i]))
      return NULL;
  }
  return branch;
}

static gboolean
starves (GstPad *full, GstPad *empty)
{
  g_autoptr (GPtrArray) full_branch = path_from (full);
  g_autoptr (GPtrArray) empty_branch = path_from (empty);

  /* The caller may hold these locks, which are recursive: only another thread
   * sees them as taken. */
  return cut_at_tee (full_branch, empty_branch) && is_idle (empty_branch) &&
      g_thread_join (g_thread_new ("cl-stall", is_jammed, full_branch));
}

/* An element that refuses more frames relies on the source to send EOS, which
 * a tee that is held up cannot pass on. */
static gboolean
has_refused_frames (GstPad *input)
{
  g_autoptr (GPtrArray) path = path_from (input);

  for (guint i = 0; i < path->len; i++) {
    if (GST_PAD_IS_SRC (path->pdata[i]) &&
        gst_pad_get_last_flow_return (path->pdata[i]) == GST_FLOW_EOS)
      return TRUE;
  }
  return FALSE;
}

GstFlowReturn
gst_cl_multi_filter_watch (GstCLMultiFilter *self, GstCLWatch *watch,
    GstPad *full, GstPad *empty, GError **error)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  g_autofree gchar *full_name = NULL;
  g_autoptr (GstPad) starved = gst_object_ref (empty);

  if (watch->next_look == 0)
    watch->next_look = g_get_monotonic_time () + LOOK_INTERVAL;
  if (g_cond_wait_until (&priv->changed, &priv->lock, watch->next_look))
    return GST_FLOW_OK;
  watch->next_look = 0;

  /* The caller checks its condition again, so it misses no wake-up. */
  g_mutex_unlock (&priv->lock);
  g_autoptr (GPtrArray) suspects = gst_cl_multi_filter_get_sides (self);
  g_ptr_array_add (
      suspects, gst_object_ref (GST_BASE_TRANSFORM_SINK_PAD (self)));
  for (guint i = 0; i < suspects->len && !full_name; i++) {
    GstPad *pad = suspects->pdata[i];

    if (pad != starved && (!full || pad == full) && starves (pad, starved))
      full_name = gst_pad_get_name (pad);
  }
  gboolean has_ended = full_name && has_refused_frames (starved);
  g_mutex_lock (&priv->lock);

  /* With a frame in the waiter, "sink" looks idle and is not. */
  gboolean stalled = full_name && !(full && priv->deferring);
  watch->sightings = stalled ? watch->sightings + 1 : 0;
  if (watch->sightings < (has_ended ? 2 : SIGHTINGS_NEEDED))
    return GST_FLOW_OK;
  if (has_ended && GST_IS_CL_SIDE_PAD (starved))
    GST_CL_SIDE_PAD (starved)->ended = TRUE;
  if (has_ended)
    return GST_FLOW_EOS;
  gst_cl_fail (error, GST_CL_ERROR_FORMAT,
      "Pad %s gets no frame, because the tee that feeds it is held up by pad "
      "%s. Put a queue before pad %s, or enlarge the one that is there.",
      GST_PAD_NAME (starved), full_name, full_name);
  return GST_FLOW_ERROR;
}
