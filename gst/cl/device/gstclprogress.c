/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclprogress-private.h"

#include "gstclprocess-private.h"

#define PROGRESS_CODE "build"
#define FIRST_MESSAGE_MICROSECONDS G_USEC_PER_SEC
#define MESSAGE_INTERVAL_MICROSECONDS (5 * G_TIME_SPAN_SECOND)
#define STOP_CHECK_MICROSECONDS (50 * G_TIME_SPAN_MILLISECOND)

static _Thread_local GstCLProgress *current;

gboolean
gst_cl_element_is_stopping (GstElement *element)
{
  g_autoptr (GstObject) parent = NULL;

  GST_OBJECT_LOCK (element);
  gboolean stopping = GST_STATE_TARGET (element) <= GST_STATE_READY &&
      GST_STATE_PENDING (element) != GST_STATE_VOID_PENDING;
  if (GST_OBJECT_PARENT (element) && !GST_ELEMENT_IS_LOCKED_STATE (element))
    parent = gst_object_ref (GST_OBJECT_PARENT (element));
  GST_OBJECT_UNLOCK (element);

  /* A bin stops its sinks first, and they may be waiting for this element. */
  return stopping ||
      (GST_IS_ELEMENT (parent) &&
          gst_cl_element_is_stopping (GST_ELEMENT (parent)));
}

static void
post (GstCLProgress *progress, GstProgressType type, const gchar *text)
{
  gst_element_post_message (progress->element,
      gst_message_new_progress (
          GST_OBJECT (progress->element), type, PROGRESS_CODE, text));
}

void
gst_cl_progress_enter (GstCLProgress *progress, GstElement *element)
{
  progress->element = element;
  progress->outer = current;
  progress->waited_at_entry = progress->waited;
  current = progress;
}

void
gst_cl_progress_leave (GstCLProgress *progress)
{
  current = progress->outer;
  if (progress->waited == progress->waited_at_entry)
    progress->waited = 0;
  if (!progress->announced)
    return;

  progress->announced = 0;
  if (gst_cl_element_is_stopping (progress->element))
    post (progress, GST_PROGRESS_TYPE_CANCELED,
        "Stopped waiting for the kernels");
  else
    post (progress, GST_PROGRESS_TYPE_COMPLETE, "The build has ended");
}

gboolean
gst_cl_progress_is_watched (void)
{
  return current && (current->element || current->stop);
}

static void
announce (GstCLProgress *progress, const GstCLDeviceInfo *device)
{
  gboolean is_first = progress->announced == 0;

  if (progress->waited <
      (is_first ? FIRST_MESSAGE_MICROSECONDS
                : progress->announced + MESSAGE_INTERVAL_MICROSECONDS))
    return;

  g_autofree gchar *name = gst_element_get_name (progress->element);
  g_autofree gchar *text = g_strdup_printf (
      "Building the kernels of %s for %s, %d s so far; they will be cached",
      name, device ? device->name : "its device",
      (gint) (progress->waited / G_USEC_PER_SEC));
  progress->announced = progress->waited;
  post (progress,
      is_first ? GST_PROGRESS_TYPE_START : GST_PROGRESS_TYPE_CONTINUE, text);
}

gboolean
gst_cl_progress_wait (const GstCLDeviceInfo *device, GstCLWaitFunc wait,
    gpointer build, GError **error)
{
  GstCLProgress *progress = gst_cl_progress_is_watched () ? current : NULL;

  for (;;) {
    gint64 start = g_get_monotonic_time ();
    gboolean has_ended = wait (build, start + STOP_CHECK_MICROSECONDS);

    if (progress)
      progress->waited += g_get_monotonic_time () - start;
    if (has_ended)
      return TRUE;
    if (!progress)
      continue;
    if (progress->stop ? g_atomic_int_get (progress->stop)
                       : gst_cl_element_is_stopping (progress->element))
      break;
    if (progress->element)
      announce (progress, device);
  }

  gst_cl_process_wait_at_exit ();
  return gst_cl_fail (error, GST_CL_ERROR_STOPPED,
      "The element was stopped while its kernels were being built.");
}

gboolean
gst_cl_build_await (GstCLWaitFunc wait, gpointer build, GError **error)
{
  return gst_cl_progress_wait (NULL, wait, build, error);
}

gpointer
gst_cl_build_until_stopped (GThreadFunc func, gpointer data, const gint *stop)
{
  GstCLProgress progress = { .stop = stop };

  gst_cl_progress_enter (&progress, NULL);
  gpointer result = func (data);
  gst_cl_progress_leave (&progress);
  return result;
}
