/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Posts the messages that come with every frame.
 *
 * In GStreamer 1.22, a thread that posts on a bus spins until those before it
 * have finished. Once more threads do so than there are cores, each message
 * takes a time slice, and that never ends. The streams of a batch all post at
 * the same moment, so they take turns here, and sleep meanwhile. */
#pragma once

#include <gst/gst.h>

/* One element's state. It starts as zeros, and one thread at a time uses it. */
typedef struct {
  guint n_slow; /* of its latest posts in a row */
} GstCLPoster;

/* Takes @message. */
void gst_cl_poster_post (
    GstCLPoster *poster, GstElement *element, GstMessage *message);
