/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/window/gstclwindow.h>
#include <gst/cl/window/gstclwindowspec.h>

G_BEGIN_DECLS

/**
 * GstCLWindowFilter:
 *
 * Runs a filter's arithmetic over any frame, on a CPU or a GPU. It handles
 * borders, planes, interleaved channels, Bayer sites, fields and components.
 */
typedef struct _GstCLWindowFilter GstCLWindowFilter;

/**
 * gst_cl_window_filter_new: (skip)
 * @context: where it will run
 * @info: its input and its output; this must outlive the result
 * @tells_chroma: whether the arithmetic relies on `filter.is_chroma`
 * @error: as for gst_cl_window_check()
 *
 * Returns: (transfer full): a filter that has no spec yet
 */
GST_CL_API GstCLWindowFilter *gst_cl_window_filter_new (GstCLContext *context,
    const GstCLFrameInfo *info, gboolean tells_chroma, GError **error);

/**
 * gst_cl_window_filter_free: (skip)
 * @filter: (transfer full): a filter
 */
GST_CL_API void gst_cl_window_filter_free (GstCLWindowFilter *filter);

/**
 * gst_cl_window_filter_configure: (skip)
 * @filter: a filter
 * @spec: what it does from now on; nothing of it is referred to later
 * @error: carries the compiler's words
 *
 * Builds the kernels for @spec, and keeps those that still suit.
 *
 * Returns: whether @filter can run
 */
GST_CL_API gboolean gst_cl_window_filter_configure (
    GstCLWindowFilter *filter, const GstCLWindowSpec *spec, GError **error);

/**
 * gst_cl_window_filter_run: (skip)
 * @filter: a configured filter
 * @queue: takes the launches
 * @in: the input
 * @out: the output, which is another frame
 * @error: why a launch failed
 *
 * Returns: whether it worked
 */
GST_CL_API gboolean gst_cl_window_filter_run (GstCLWindowFilter *filter,
    GstCLQueue *queue, const GstCLFrame *in, const GstCLFrame *out,
    GError **error);

G_END_DECLS
