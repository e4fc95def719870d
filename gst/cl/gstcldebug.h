/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl-prelude.h>

G_BEGIN_DECLS

/**
 * GstCLLog:
 * @GST_CL_LOG_DEVICE: `opencldevice`: the choice of a device, and builds
 * @GST_CL_LOG_MEMORY: `openclmemory`: how buffers reach the device
 * @GST_CL_LOG_FUSION: `openclfusion`: what is fused, or why it is not
 * @GST_CL_LOG_RESULTS: `openclresults`: results that move with the picture
 * @GST_CL_LOG_BASE: `openclbase`: caps, and the pairing of several inputs
 * @GST_CL_LOG_OPS: `openclops`: the method that an operation chooses
 * @GST_CL_LOG_NN: `openclnn`: how a network is loaded and planned
 *
 * The debug categories. What happens for each frame is logged at level 6 (LOG)
 * and above only.
 */
typedef enum {
  GST_CL_LOG_DEVICE,
  GST_CL_LOG_MEMORY,
  GST_CL_LOG_FUSION,
  GST_CL_LOG_RESULTS,
  GST_CL_LOG_BASE,
  GST_CL_LOG_OPS,
  GST_CL_LOG_NN,
} GstCLLog;

/**
 * gst_cl_log_category: (skip)
 * @log: a part of the code
 *
 * A file that logs defines `GST_CAT_DEFAULT` as a call to this.
 *
 * Returns: (transfer none): its category
 */
GST_CL_API GstDebugCategory *gst_cl_log_category (GstCLLog log);

G_END_DECLS
