/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture as one bit for each pixel, which is set where any channel but alpha
 * is not zero, or where luma is above black. */
#pragma once

#include "gstclgrid.h"

G_BEGIN_DECLS

typedef struct {
  gint width;
  gint height;
  /* The words of a row. Bits past its end are clear, and a clear row follows
   * an odd number of them. */
  gint words;
  GstMemory *bits;
  GstCLGridKernel pack;
} GstCLMask;

gboolean gst_cl_mask_init (GstCLMask *mask, GstCLContext *context,
    const GstCLFrameInfo *info, GError **error);
void gst_cl_mask_clear (GstCLMask *mask);

gboolean gst_cl_mask_pack (GstCLMask *mask, GstCLQueue *queue,
    const GstCLFrame *frame, GError **error);

/* Refuses a frame that is no single picture of a supported type. */
gboolean gst_cl_mask_check (const GstCLFrameInfo *info, GError **error);

G_END_DECLS
