/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Waiting for a compiler on an element's behalf. A long wait is announced with
 * progress messages, and ends early if the element is being stopped. */
#pragma once

#include "gstclbuild.h"
#include "gstcldeviceinfo.h"

typedef struct _GstCLProgress GstCLProgress;

/* An element keeps one of these, which starts as zeros. */
struct _GstCLProgress {
  GstElement *element;
  /* In place of an element, a flag that stops the builds. */
  const gint *stop;
  GstCLProgress *outer;
  /* Microseconds waited since the element last got by without a build. */
  gint64 waited;
  gint64 waited_at_entry;
  /* The value of @waited at the last message, or 0 if none is outstanding. */
  gint64 announced;
};

/* Until gst_cl_progress_leave(), this thread's builds are for @element. With
 * NULL they are for no element, and so cannot be stopped. Push nothing in
 * between: gst-launch-1.0 does not play until it hears that the build ended. */
void gst_cl_progress_enter (GstCLProgress *progress, GstElement *element);
void gst_cl_progress_leave (GstCLProgress *progress);

/* Whether this thread's builds can be stopped. */
gboolean gst_cl_progress_is_watched (void);

/* Whether @element, or a bin that it follows, is on its way to READY. */
gboolean gst_cl_element_is_stopping (GstElement *element);

/* Calls @wait until @build ends. Fails with GST_CL_ERROR_STOPPED. @device may
 * be NULL. */
gboolean gst_cl_progress_wait (const GstCLDeviceInfo *device,
    GstCLWaitFunc wait, gpointer build, GError **error);
