/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl-prelude.h>
#include <gst/gst.h>

G_BEGIN_DECLS

/**
 * GstCLWaitFunc:
 * @build: what to wait for
 * @deadline: the monotonic time at which to return at the latest
 *
 * Returns: whether the build has ended
 */
typedef gboolean (*GstCLWaitFunc) (gpointer build, gint64 deadline);

/**
 * gst_cl_build_await: (skip)
 * @wait: is called until it returns %TRUE
 * @build: its first argument
 * @error: %GST_CL_ERROR_STOPPED
 *
 * Waits for kernels that another thread is building. As in gst_cl_kernel_new(),
 * a long wait posts progress messages, and ends if the element is stopped.
 *
 * Returns: whether the build has ended
 */
GST_CL_API gboolean gst_cl_build_await (
    GstCLWaitFunc wait, gpointer build, GError **error);

/**
 * gst_cl_build_until_stopped: (skip)
 * @func: builds kernels, on a thread that belongs to no element
 * @data: its argument
 * @stop: an atomic flag
 *
 * Calls @func, whose builds fail with %GST_CL_ERROR_STOPPED once @stop is set.
 *
 * Returns: the result of @func
 */
GST_CL_API gpointer gst_cl_build_until_stopped (
    GThreadFunc func, gpointer data, const gint *stop);

G_END_DECLS
