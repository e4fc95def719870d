/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/device/gstcldeviceinfo.h>

G_BEGIN_DECLS

/**
 * GST_CL_CONTEXT_TYPE:
 *
 * The type of the #GstContext that carries a #GstCLContext.
 */
#define GST_CL_CONTEXT_TYPE "gst.opencl.context"

/**
 * GstCLTraits:
 * @GST_CL_TRAIT_DISCRETE: frames are copied to and from the device's memory
 * @GST_CL_TRAIT_COHERENT: kernels work on the host's memory itself, with no
 *   command to hand it over. With neither flag, the device shares the host's
 *   memory but must be told of each hand-over.
 * @GST_CL_TRAIT_GPU_SCHEDULE: kernels run as many small work-items in groups,
 *   instead of a few long ones with wide vectors
 * @GST_CL_TRAIT_PORTABLE: kernels use standard OpenCL C only
 * @GST_CL_TRAIT_DISK_CACHE: built programs are kept on disk by this library
 *
 * How a context works. They follow from the device, and the variable
 * `GST_CL_FORCE` overrides them.
 */
typedef enum {
  GST_CL_TRAIT_DISCRETE = 1 << 0,
  GST_CL_TRAIT_COHERENT = 1 << 1,
  GST_CL_TRAIT_GPU_SCHEDULE = 1 << 2,
  GST_CL_TRAIT_PORTABLE = 1 << 3,
  GST_CL_TRAIT_DISK_CACHE = 1 << 4,
} GstCLTraits;

/**
 * GstCLContext:
 *
 * An OpenCL context on one device, with the programs built for it. It may be
 * used from any thread.
 */
#define GST_TYPE_CL_CONTEXT (gst_cl_context_get_type ())
GST_CL_API
G_DECLARE_FINAL_TYPE (GstCLContext, gst_cl_context, GST, CL_CONTEXT, GstObject)

/**
 * gst_cl_context_obtain:
 * @request: (nullable): as for gst_cl_device_info_choose(); %NULL stands for
 *   `GST_CL_DEVICE`, or else `auto`
 * @error: why there is none
 *
 * Returns: (transfer full): the process's shared context for that device
 */
GST_CL_API GstCLContext *gst_cl_context_obtain (
    const gchar *request, GError **error);

/**
 * gst_cl_context_new_wrapped: (skip)
 * @handle: the application's context; it is retained
 * @device: one of its devices
 * @error: why it cannot be used
 *
 * Returns: (transfer full): a context that works in @handle
 */
GST_CL_API GstCLContext *gst_cl_context_new_wrapped (
    cl_context handle, cl_device_id device, GError **error);

/**
 * gst_cl_context_get_handle: (skip)
 * @context: a context
 *
 * Returns: (transfer none): its OpenCL context
 */
GST_CL_API cl_context gst_cl_context_get_handle (GstCLContext *context);

/**
 * gst_cl_context_get_device:
 * @context: a context
 *
 * Returns: (transfer none): its device
 */
GST_CL_API const GstCLDeviceInfo *gst_cl_context_get_device (
    GstCLContext *context);

/**
 * gst_cl_context_has_trait:
 * @context: a context
 * @trait: one flag
 *
 * Returns: whether @context works that way
 */
GST_CL_API gboolean gst_cl_context_has_trait (
    GstCLContext *context, GstCLTraits trait);

/**
 * gst_cl_context_check_size:
 * @context: a context
 * @size: bytes in one buffer
 * @what: what the buffer is for, to start a sentence: "A frame"
 * @error: names both sizes
 *
 * Returns: whether the device can hold such a buffer
 */
GST_CL_API gboolean gst_cl_context_check_size (
    GstCLContext *context, guint64 size, const gchar *what, GError **error);

/**
 * gst_cl_context_to_gst_context:
 * @context: a context
 * @persistent: whether elements keep it when they return to the NULL state
 *
 * Returns: (transfer full): @context packed for gst_element_set_context()
 */
GST_CL_API GstContext *gst_cl_context_to_gst_context (
    GstCLContext *context, gboolean persistent);

/**
 * gst_cl_context_from_gst_context:
 * @packed: (nullable): any #GstContext
 *
 * Returns: (transfer full) (nullable): the context in its field `context`
 */
GST_CL_API GstCLContext *gst_cl_context_from_gst_context (GstContext *packed);

G_END_DECLS
