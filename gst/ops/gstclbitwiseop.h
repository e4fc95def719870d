/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bitwise operations with a scalar. */
#pragma once

#include <gst/cl/cl.h>

typedef enum {
  GST_CL_BITWISE_AND,
  GST_CL_BITWISE_OR,
  GST_CL_BITWISE_XOR,
  GST_CL_BITWISE_NOT,
} GstCLBitwiseOperation;

/* Reads a value, or a list of up to GST_CL_MAX_COMPONENTS, as bit patterns of
 * @depth bits. Returns how many, or 0 with an error. */
guint gst_cl_bitwise_parse_scalar (
    const gchar *text, guint depth, guint64 *patterns, GError **error);

gboolean gst_cl_bitwise_step (GstCLStep *step, const GstCLFrameInfo *info,
    GstCLBitwiseOperation operation, const gchar *scalar, GError **error);
