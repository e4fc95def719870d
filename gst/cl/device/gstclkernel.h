/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/device/gstclcontext.h>

G_BEGIN_DECLS

/**
 * GstCLKernel:
 *
 * One kernel of a built program. It holds its arguments, so only one thread
 * may use it at a time.
 */
typedef struct _GstCLKernel GstCLKernel;

/**
 * gst_cl_kernel_new: (skip)
 * @context: where it will run
 * @source: OpenCL C 1.2
 * @name: a kernel in @source
 * @error: carries the compiler's words
 *
 * Builds @source, unless @context has built the same text before. The source
 * is preceded by `kernels/common.cl` and by these macros: `GPU_SCHEDULE` and
 * `PORTABLE`, 0 or 1 as the context's #GstCLTraits say, and
 * `NVIDIA_CAPABILITY`, which is 0 when `PORTABLE` is 1.
 *
 * Returns: (transfer full): the kernel
 */
GST_CL_API GstCLKernel *gst_cl_kernel_new (GstCLContext *context,
    const gchar *source, const gchar *name, GError **error);

/**
 * gst_cl_kernel_free: (skip)
 * @kernel: (transfer full): a kernel; launches of it need not have finished
 */
GST_CL_API void gst_cl_kernel_free (GstCLKernel *kernel);

/**
 * gst_cl_kernel_get_handle: (skip)
 * @kernel: a kernel
 *
 * Returns: (transfer none): its OpenCL kernel
 */
GST_CL_API cl_kernel gst_cl_kernel_get_handle (GstCLKernel *kernel);

/**
 * gst_cl_kernel_get_max_group_size: (skip)
 * @kernel: a kernel
 *
 * Returns: work-items in the largest work-group that it can run in
 */
GST_CL_API gsize gst_cl_kernel_get_max_group_size (GstCLKernel *kernel);

/**
 * gst_cl_context_get_byte_lanes:
 * @context: a context
 *
 * Returns: the lanes of its widest vector of bytes: 32 where
 * `kernels/common.cl` has such a type, else 16
 */
GST_CL_API guint gst_cl_context_get_byte_lanes (GstCLContext *context);

/**
 * gst_cl_source_define: (skip)
 * @source: kernel source under construction
 * @name: a macro's name
 * @value: its value
 *
 * Appends a `#define`.
 */
GST_CL_API void gst_cl_source_define (
    GString *source, const gchar *name, gint64 value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLKernel, gst_cl_kernel_free)

G_END_DECLS
