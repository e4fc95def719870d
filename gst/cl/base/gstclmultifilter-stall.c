/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element cannot know why a pad is silent, so it goes on waiting, and warns
 * with the likely cause. */
#include "gstclmultifilter-private.h"

#include "gstclupstream-private.h"

#include <gst/cl/device/gstclprocess-private.h>

/* How long a pad is silent before its branch is looked at. */
#define LOOK_PATIENCE (500 * G_TIME_SPAN_MILLISECOND)

void
gst_cl_multi_filter_warn (GstCLMultiFilter *self, GstCLWarned *warned,
    GstCLWarned kind, const gchar *format, ...)
{
  va_list args;

  if (*warned & kind)
    return;
  *warned |= kind;
  va_start (args, format);
  g_autofree gchar *text = g_strdup_vprintf (format, args);
  va_end (args);

  g_mutex_unlock (&self->priv->lock);
  GST_ELEMENT_WARNING (self, STREAM, FAILED, ("%s", text), (NULL));
  g_mutex_lock (&self->priv->lock);
}

gboolean
gst_cl_multi_filter_watch (
    GstCLMultiFilter *self, GstCLSidePad *side, GstPad *silent, gint64 since)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  gboolean awaits_side = silent == GST_PAD (side);
  G_GNUC_UNUSED g_autoptr (GstPad) kept = gst_object_ref (side);

  if (g_cond_wait_until (&priv->changed, &priv->lock,
          g_get_monotonic_time () + GST_CL_IDLE_TIME))
    return TRUE;
  if (!awaits_side)
    since = MAX (since, priv->idle_since);
  gint64 waited = g_get_monotonic_time () - since;
  if (waited < LOOK_PATIENCE)
    return TRUE;

  /* The caller checks its condition again, so it misses no wake-up. An input
   * that loops is refused frames at each loop's end, and goes on. */
  g_mutex_unlock (&priv->lock);
  gboolean refused = gst_cl_upstream_has_refused (silent);
  g_mutex_lock (&priv->lock);
  if (refused && !priv->timeline.loops)
    return FALSE;

  /* An element upstream may have been waiting for its kernels. */
  waited = MIN (
      waited, g_get_monotonic_time () - gst_cl_process_get_last_job_time ());

  gboolean is_live = awaits_side ? side->is_live : priv->sink_is_live;
  if (waited >= GST_CL_STALL_TIME && (priv->playing || !is_live)) {
    gst_cl_multi_filter_warn (self, &side->warned, GST_CL_WARNED_OF_STALL,
        "Pad %s is still waiting for a frame on pad %s. If a tee or a demuxer "
        "feeds both, put a queue before each, or enlarge the queue before pad "
        "%s.",
        awaits_side ? "sink" : GST_PAD_NAME (side), GST_PAD_NAME (silent),
        awaits_side ? "sink" : GST_PAD_NAME (side));
  }
  return TRUE;
}
