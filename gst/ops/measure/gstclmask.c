/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclmask.h"

#include "kernels/measure/mask.cl.h"

#define GPU_LANES 16

gboolean
gst_cl_mask_check (const GstCLFrameInfo *info, GError **error)
{
  if (info->batch > 1) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "A mask is one picture, and the tensor is a batch of %u. Split the "
        "batch.",
        info->batch);
  }
  return gst_cl_grid_check_type (info, error);
}

gboolean
gst_cl_mask_init (GstCLMask *mask, GstCLContext *context,
    const GstCLFrameInfo *info, GError **error)
{
  mask->width = (gint) info->width;
  mask->height = (gint) info->height;
  mask->words = (gint) gst_cl_divide_up (info->width, WORD_BITS);
  return gst_cl_mask_check (info, error) &&
      (mask->bits = gst_cl_scratch_new (context,
           (gdouble) mask->words * GST_ROUND_UP_2 (mask->height) *
               sizeof (cl_uint),
           "The mask", error)) &&
      gst_cl_grid_kernel_init_mapping (&mask->pack, context, &info->sample,
          GPU_LANES, mask_cl, "pack", error);
}

void
gst_cl_mask_clear (GstCLMask *mask)
{
  gst_cl_grid_kernel_clear (&mask->pack);
  g_clear_pointer (&mask->bits, gst_memory_unref);
}

gboolean
gst_cl_mask_pack (
    GstCLMask *mask, GstCLQueue *queue, const GstCLFrame *frame, GError **error)
{
  const GstCLFrameInfo *info = frame->info;
  gint zero = gst_cl_get_zero (&info->sample);
  cl_int2 blank = { { zero,
      info->is_yuv ? (gint) gst_cl_get_black_and_white (info).s[0] : zero } };
  GstCLGrids all = info->kind == GST_CL_BAYER
      ? (GstCLGrids){ 1, { gst_cl_grid_of_plane (frame, 0) } }
      : gst_cl_grids_of_frame (
            frame, info->is_yuv ? 1 : gst_cl_count_colors (info));
  GstCLRange range = {
    .items = { mask->pack.is_gpu
            ? (gsize) mask->words * mask->height
            : gst_cl_divide_up (mask->height, CPU_BLOCK_ROWS) },
    .group = { mask->pack.group },
  };

  for (guint i = 0; i < all.count; i++) {
    if (!GST_CL_LAUNCH (queue, mask->pack.kernel, &range, error,
            GST_CL_ARGS_IN_GRID (&all.grids[i]), GST_CL_ARG_VALUE (blank),
            GST_CL_ARG_INT (i > 0), GST_CL_ARG_VALUE (mask->words),
            GST_CL_ARG_INOUT (mask->bits)))
      return FALSE;
  }
  return TRUE;
}
