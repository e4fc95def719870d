/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclmediantiles.h"

#include "kernels/median/tile-keys.cl.h"
#include "kernels/median/tile.cl.h"

GstCLMedianTiling
gst_cl_median_tiling (const GstCLMedianPass *pass, gint side)
{
  gint width = GST_CL_DIVIDE_UP (pass->grid.row_samples, pass->grid.spacing);
  gint height = GST_CL_DIVIDE_UP (pass->grid.height, pass->grid.row_spacing);
  gint across = GST_CL_DIVIDE_UP (width, side);
  gint down = GST_CL_DIVIDE_UP (height, side);

  return (GstCLMedianTiling){
    .width = GST_CL_DIVIDE_UP (width, across),
    .height = GST_CL_DIVIDE_UP (height, down),
    .across = across,
    .down = down,
    .count = across * down * pass->grid.spacing * pass->grid.row_spacing *
        pass->grid.layers,
  };
}

GString *
gst_cl_median_tile_source_new (const GstCLMedianJob *job, gboolean with_keys)
{
  GString *source = gst_cl_median_source_new (job->ignore_zero);

  g_string_append (source, tile_cl);
  if (with_keys) {
    gst_cl_median_source_add_keys (source, "one", &job->sample, 1);
    g_string_append (source, tile_keys_cl);
  }
  return source;
}
