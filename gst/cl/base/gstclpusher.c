/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclpusher-private.h"

#include <gst/cl/gstclerror.h>

struct _GstCLPusher {
  GstPad *pad;
  GstCLWorker *worker;

  GMutex lock;
  guint unpushed;
  GstFlowReturn flow;
  gboolean has_told_not_linked;
  /* After a frame has failed, those behind it must not leave as if none were
   * missing. */
  gint lost_a_frame;
};

typedef struct {
  GstBuffer *buffer;
  GstCLCompletion completion;
  /* The pad's outer peer when the element took the frame. */
  GstPad *peer;
} Item;

void
gst_cl_completion_clear (GstCLCompletion *completion)
{
  if (completion->free)
    completion->free (completion->data);
  gst_clear_buffer (&completion->input);
  *completion = (GstCLCompletion){ NULL };
}

static gboolean
complete (GstElement *element, const Item *item)
{
  g_autoptr (GError) error = NULL;

  if (!item->completion.run ||
      item->completion.run (
          element, item->buffer, item->completion.data, &error))
    return TRUE;
  gst_cl_element_post_error (element, error);
  return FALSE;
}

/* Returns the peer of @pad, or of the ghost pads by which it leaves its bins.
 * @is_blocked says whether a probe holds up a pad that has none. */
static GstPad *
find_outer_peer (GstPad *pad, gboolean *is_blocked)
{
  GstPad *peer = gst_pad_get_peer (pad);

  *is_blocked = !peer && gst_pad_is_blocked (pad);
  if (!peer || !GST_IS_PROXY_PAD (peer) || GST_IS_GHOST_PAD (peer))
    return peer;

  g_autoptr (GstPad) ghost =
      GST_PAD (gst_proxy_pad_get_internal (GST_PROXY_PAD (peer)));
  gst_object_unref (peer);
  return ghost ? find_outer_peer (ghost, is_blocked) : NULL;
}

/* An application that unlinks the pad while upstream is idle believes that the
 * element is empty, so the frames in it still go to the old peer. */
static GstFlowReturn
deliver (GstPad *pad, const Item *item)
{
  gboolean is_blocked;
  g_autoptr (GstPad) peer = find_outer_peer (pad, &is_blocked);

  if (!item->peer || peer || is_blocked)
    return gst_pad_push (pad, item->buffer);

  GstFlowReturn flow = gst_pad_chain (item->peer, item->buffer);
  return flow == GST_FLOW_FLUSHING ? GST_FLOW_OK : flow;
}

static void
push (gpointer item_data, gpointer data)
{
  GstCLPusher *pusher = data;
  g_autofree Item *item = item_data;
  gboolean is_complete = !g_atomic_int_get (&pusher->lost_a_frame) &&
      complete (GST_PAD_PARENT (pusher->pad), item);
  GstFlowReturn flow = GST_FLOW_ERROR;

  gst_cl_completion_clear (&item->completion);
  if (is_complete) {
    flow = deliver (pusher->pad, item);
  } else {
    g_atomic_int_set (&pusher->lost_a_frame, TRUE);
    gst_buffer_unref (item->buffer);
  }
  gst_clear_object (&item->peer);

  g_mutex_lock (&pusher->lock);
  pusher->flow = MIN (pusher->flow, flow);
  pusher->unpushed--;
  g_mutex_unlock (&pusher->lock);
}

GstCLPusher *
gst_cl_pusher_new (GstPad *pad)
{
  GstCLPusher *pusher = g_new0 (GstCLPusher, 1);

  pusher->pad = pad;
  g_mutex_init (&pusher->lock);
  pusher->worker = gst_cl_worker_new (pad, push, pusher);
  return pusher;
}

void
gst_cl_pusher_free (GstCLPusher *pusher)
{
  gst_cl_worker_free (pusher->worker);
  g_mutex_clear (&pusher->lock);
  g_free (pusher);
}

GstCLWorker *
gst_cl_pusher_get_worker (GstCLPusher *pusher)
{
  return pusher->worker;
}

GstFlowReturn
gst_cl_pusher_push (
    GstCLPusher *pusher, GstBuffer *buffer, GstCLCompletion *completion)
{
  Item *item = g_new (Item, 1);
  gboolean is_blocked;

  *item =
      (Item){ buffer, *completion, find_outer_peer (pusher->pad, &is_blocked) };
  *completion = (GstCLCompletion){ NULL };

  g_mutex_lock (&pusher->lock);
  pusher->unpushed++;
  g_mutex_unlock (&pusher->lock);
  gst_cl_worker_add (pusher->worker, item);
  gst_cl_worker_wait (pusher->worker, GST_CL_MAX_UNPUSHED - 1);
  return gst_cl_pusher_take_flow (pusher);
}

void
gst_cl_pusher_drain (GstCLPusher *pusher)
{
  gst_cl_worker_wait (pusher->worker, 0);
}

GstFlowReturn
gst_cl_pusher_take_flow (GstCLPusher *pusher)
{
  g_mutex_lock (&pusher->lock);
  GstFlowReturn flow = pusher->flow;
  pusher->flow = GST_FLOW_OK;
  pusher->has_told_not_linked |= flow == GST_FLOW_NOT_LINKED;
  if (pusher->unpushed == 0)
    g_atomic_int_set (&pusher->lost_a_frame, FALSE);
  g_mutex_unlock (&pusher->lock);
  return flow;
}

GstFlowReturn
gst_cl_pusher_take_last_flow (GstCLPusher *pusher)
{
  gboolean was_told = pusher->has_told_not_linked;
  GstFlowReturn flow = gst_cl_pusher_take_flow (pusher);

  return flow == GST_FLOW_NOT_LINKED && was_told ? GST_FLOW_OK : flow;
}

void
gst_cl_pusher_restart (GstCLPusher *pusher)
{
  gst_cl_pusher_take_flow (pusher);
  pusher->has_told_not_linked = FALSE;
}

void
gst_cl_pusher_forget_eos (GstCLPusher *pusher)
{
  g_mutex_lock (&pusher->lock);
  if (pusher->flow == GST_FLOW_EOS)
    pusher->flow = GST_FLOW_OK;
  g_mutex_unlock (&pusher->lock);
}
