/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/format/gstclframeinfo.h>

G_BEGIN_DECLS

/**
 * GST_CAPS_FEATURE_MEMORY_OPENCL:
 *
 * The caps feature for OpenCL memory. It is a preference, not a promise:
 * elements look at each buffer's memory.
 */
#define GST_CAPS_FEATURE_MEMORY_OPENCL "memory:OpenCLMemory"

/**
 * gst_cl_caps_new:
 * @kinds: one or more kinds of stream
 *
 * Returns: (transfer full): all that the elements take of @kinds, with no caps
 *   features
 */
GST_CL_API GstCaps *gst_cl_caps_new (GstCLKind kinds);

/**
 * gst_cl_caps_in_any_memory:
 * @caps: caps with any features
 *
 * Returns: (transfer full): @caps in system memory, then in OpenCL memory
 */
GST_CL_API GstCaps *gst_cl_caps_in_any_memory (const GstCaps *caps);

/**
 * gst_cl_caps_for_pad:
 * @caps: caps with any features
 * @direction: the direction of a filter's pad
 *
 * Returns: (transfer full): @caps in every memory that such a pad can carry:
 *   those of gst_cl_caps_in_any_memory(), and then video in CUDA memory and
 *   DMABuf as far as the library takes or gives them
 */
GST_CL_API GstCaps *gst_cl_caps_for_pad (
    const GstCaps *caps, GstPadDirection direction);

/**
 * gst_cl_caps_new_tensor:
 * @info: describes a tensor
 *
 * Returns: (transfer full): its caps, with four dimensions and no frame rate
 */
GST_CL_API GstCaps *gst_cl_caps_new_tensor (const GstCLFrameInfo *info);

/**
 * gst_cl_caps_fixate_tensor:
 * @candidates: (transfer full): what downstream accepts; the first is a tensor
 * @wanted: the tensor that the element would choose
 *
 * Returns: (transfer full): fixed caps that follow @wanted in every field that
 *   downstream leaves open. Its quantization is kept only with its type.
 */
GST_CL_API GstCaps *gst_cl_caps_fixate_tensor (
    GstCaps *candidates, const GstCLFrameInfo *wanted);

G_END_DECLS
