/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclpusher-private.h"

#include <gst/cl/gstclerror.h>

/* One frame that downstream is reading, and two on their way back. */
#define MAX_UNPUSHED 3

struct _GstCLPusher {
  GstPad *pad;
  GThreadPool *thread;

  GMutex lock;
  GCond pushed;
  guint unpushed;
  GstFlowReturn flow;
  /* Then the frames behind it must not leave as if none were missing. */
  gint lost_a_frame;
};

typedef struct {
  GstBuffer *buffer;
  GstCLCompletion completion;
} Item;

void
gst_cl_completion_clear (GstCLCompletion *completion)
{
  if (completion->free)
    completion->free (completion->data);
  *completion = (GstCLCompletion){ NULL };
}

static gboolean
complete (GstElement *element, const Item *item)
{
  g_autoptr (GError) error = NULL;

  if (!item->completion.run ||
      item->completion.run (
          GST_CL_FILTER (element), item->buffer, item->completion.data, &error))
    return TRUE;
  gst_cl_element_post_error (element, error);
  return FALSE;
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
    flow = gst_pad_push (pusher->pad, item->buffer);
  } else {
    g_atomic_int_set (&pusher->lost_a_frame, TRUE);
    gst_buffer_unref (item->buffer);
  }

  g_mutex_lock (&pusher->lock);
  pusher->flow = MIN (pusher->flow, flow);
  pusher->unpushed--;
  g_cond_broadcast (&pusher->pushed);
  g_mutex_unlock (&pusher->lock);
}

GstCLPusher *
gst_cl_pusher_new (GstPad *pad)
{
  GstCLPusher *pusher = g_new0 (GstCLPusher, 1);

  pusher->pad = pad;
  g_mutex_init (&pusher->lock);
  g_cond_init (&pusher->pushed);
  return pusher;
}

void
gst_cl_pusher_free (GstCLPusher *pusher)
{
  if (pusher->thread)
    g_thread_pool_free (pusher->thread, FALSE, TRUE);
  g_mutex_clear (&pusher->lock);
  g_cond_clear (&pusher->pushed);
  g_free (pusher);
}

GstFlowReturn
gst_cl_pusher_push (
    GstCLPusher *pusher, GstBuffer *buffer, GstCLCompletion *completion)
{
  Item *item = g_new (Item, 1);

  *item = (Item){ buffer, *completion };
  *completion = (GstCLCompletion){ NULL };
  if (!pusher->thread)
    pusher->thread = g_thread_pool_new (push, pusher, 1, TRUE, NULL);

  g_mutex_lock (&pusher->lock);
  pusher->unpushed++;
  g_thread_pool_push (pusher->thread, item, NULL);
  while (pusher->unpushed >= MAX_UNPUSHED)
    g_cond_wait (&pusher->pushed, &pusher->lock);
  g_mutex_unlock (&pusher->lock);
  return gst_cl_pusher_take_flow (pusher);
}

void
gst_cl_pusher_drain (GstCLPusher *pusher)
{
  g_mutex_lock (&pusher->lock);
  while (pusher->unpushed > 0)
    g_cond_wait (&pusher->pushed, &pusher->lock);
  g_mutex_unlock (&pusher->lock);
}

GstFlowReturn
gst_cl_pusher_take_flow (GstCLPusher *pusher)
{
  g_mutex_lock (&pusher->lock);
  GstFlowReturn flow = pusher->flow;
  pusher->flow = GST_FLOW_OK;
  if (pusher->unpushed == 0)
    g_atomic_int_set (&pusher->lost_a_frame, FALSE);
  g_mutex_unlock (&pusher->lock);
  return flow;
}
