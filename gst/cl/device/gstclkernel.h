/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/device/gstclcontext.h>
#include <gst/cl/device/gstclsource.h>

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
 * `PORTABLE`, 0 or 1 as the context's #GstCLTraits say; `NVIDIA_CAPABILITY`,
 * which is 0 when `PORTABLE` is 1; and the device's limits `DEVICE_MAX_GROUP`
 * and `DEVICE_LOCAL_MEMORY`. A source that includes a file is built each time.
 *
 * In an element's method, a long build posts progress messages, and fails with
 * %GST_CL_ERROR_STOPPED if the element is stopped.
 *
 * Returns: (transfer full): the kernel
 */
GST_CL_API GstCLKernel *gst_cl_kernel_new (GstCLContext *context,
    const gchar *source, const gchar *name, GError **error);

/**
 * gst_cl_kernel_prepare: (skip)
 * @context: where it will run
 * @source: as for gst_cl_kernel_new()
 * @name: a kernel in @source, for the log
 *
 * Starts to build @source and returns. An element with several programs calls
 * this for each and then gst_cl_kernel_new() for each, so that they are built
 * side by side where the driver can do that.
 */
GST_CL_API void gst_cl_kernel_prepare (
    GstCLContext *context, const gchar *source, const gchar *name);

/**
 * gst_cl_kernel_free: (skip)
 * @kernel: (transfer full): a kernel; launches of it need not have finished
 */
GST_CL_API void gst_cl_kernel_free (GstCLKernel *kernel);

/**
 * gst_cl_kernel_get_max_group_size: (skip)
 * @kernel: a kernel
 *
 * Returns: work-items in the largest work-group that it can run in
 */
GST_CL_API gsize gst_cl_kernel_get_max_group_size (GstCLKernel *kernel);

/**
 * gst_cl_kernel_check_group: (skip)
 * @kernel: a kernel
 * @group: (array fixed-size=3): work-items of a group in each dimension; 0
 *   counts as 1
 * @local_bytes: local memory in its arguments, besides what it declares
 * @error: names the device, the limit and the remedy
 *
 * Lets a schedule try a smaller group, or another kernel, before it launches.
 * A driver may refuse even to build a kernel that declares too much local
 * memory, so size that by #GstCLDeviceInfo.local_memory.
 *
 * Returns: whether the device can run @kernel in such groups
 */
GST_CL_API gboolean gst_cl_kernel_check_group (
    GstCLKernel *kernel, const gsize *group, gsize local_bytes, GError **error);

/**
 * gst_cl_context_get_byte_lanes:
 * @context: a context
 *
 * Returns: the lanes of its widest vector of bytes: 32 where
 * `kernels/common.cl` has such a type, else 16
 */
GST_CL_API guint gst_cl_context_get_byte_lanes (GstCLContext *context);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLKernel, gst_cl_kernel_free)

G_END_DECLS
