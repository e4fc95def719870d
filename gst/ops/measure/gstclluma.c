/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclluma.h"

#include "kernels/measure/color.cl.h"

#define GPU_LANES 4

gboolean
gst_cl_color_kernel_init (GstCLGridKernel *kernel, GstCLContext *context,
    const GstCLSample *sample, const gchar *name, GError **error)
{
  return gst_cl_grid_kernel_init_mapping (
      kernel, context, sample, GPU_LANES, color_cl, name, error);
}

GstCLColorGrids
gst_cl_color_grids_of_frame (const GstCLFrame *frame)
{
  return (GstCLColorGrids){ { gst_cl_grid_of_channel (frame, 0),
      gst_cl_grid_of_channel (frame, 1), gst_cl_grid_of_channel (frame, 2) } };
}

gboolean
gst_cl_luma_init (GstCLLuma *luma, GstCLContext *context,
    const GstCLFrameInfo *info, GError **error)
{
  return !gst_cl_is_rgb (info) ||
      (gst_cl_grid_allocate (
           &luma->scratch, context, info, info->batch, error) &&
          gst_cl_color_kernel_init (
              &luma->find, context, &info->sample, "find_luma", error));
}

void
gst_cl_luma_clear (GstCLLuma *luma)
{
  gst_cl_grid_kernel_clear (&luma->find);
  g_clear_pointer (&luma->scratch.memory, gst_memory_unref);
}

gboolean
gst_cl_luma_get (GstCLLuma *luma, GstCLQueue *queue, const GstCLFrame *frame,
    GstCLGrid *grid, GError **error)
{
  if (!luma->find.kernel) {
    *grid = frame->info->kind == GST_CL_BAYER
        ? gst_cl_grid_of_plane (frame, 0)
        : gst_cl_grid_of_channel (frame, 0);
    return TRUE;
  }

  GstCLColorGrids rgb = gst_cl_color_grids_of_frame (frame);
  GstCLRange range = gst_cl_grid_kernel_cover (&luma->find, &luma->scratch);

  *grid = luma->scratch;
  return GST_CL_LAUNCH (queue, luma->find.kernel, &range, error,
      GST_CL_ARGS_IN_COLOR (&rgb), GST_CL_ARGS_OUT_GRID (grid));
}
