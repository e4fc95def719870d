/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclpusher-private.h"

/* One frame that downstream is reading, and two on their way back. */
#define MAX_UNPUSHED 3

struct _GstCLPusher {
  GstPad *pad;
  GThreadPool *thread;

  GMutex lock;
  GCond pushed;
  guint unpushed;
  GstFlowReturn flow;
};

static void
push (gpointer buffer, gpointer data)
{
  GstCLPusher *pusher = data;
  GstFlowReturn flow = gst_pad_push (pusher->pad, buffer);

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
gst_cl_pusher_push (GstCLPusher *pusher, GstBuffer *buffer)
{
  if (!pusher->thread)
    pusher->thread = g_thread_pool_new (push, pusher, 1, TRUE, NULL);

  g_mutex_lock (&pusher->lock);
  pusher->unpushed++;
  g_thread_pool_push (pusher->thread, buffer, NULL);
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
  g_mutex_unlock (&pusher->lock);
  return flow;
}
