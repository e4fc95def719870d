/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bitwise operations with a scalar or with a second frame. */
#pragma once

#include "gstclbinaryop.h"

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

/* Says why @b cannot be the operand for @a, or gives the output. */
gboolean gst_cl_bitwise_validate (const GstCLFrameInfo *a,
    const GstCLFrameInfo *b, GstCLFrameInfo *out, GError **error);

/* Run the result with a GstCLBitwiseOperation. */
GstCLBinary *gst_cl_bitwise_configure (
    GstCLContext *context, const GstCLFrameInfo *info, GError **error);
