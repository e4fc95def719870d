/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a convolution into work units for tiles.cl. */
#include <gst/common/gstclarithmetic.h>
#include <gst/nn/layers/gstnncpu.h>
#include <gst/nn/layers/gstnntuning.h>

gint
gst_nn_cpu_add_padding (GstNnPlan *plan, gint n_channels, gfloat value)
{
  gsize count = NN_WHOLE_BLOCKS (n_channels);
  gint offset = gst_nn_plan_add_state (plan, NULL, count * sizeof (gfloat));
  gfloat *values = gst_nn_plan_get_state (plan, offset);

  for (gsize i = 0; values && i < count; i++)
    values[i] = value;
  return offset / (gint) sizeof (gfloat);
}

static gboolean
has_vectors (const GstNnPlan *plan, const GstNnLayer *layer, gint64 *scratch)
{
  return gst_nn_plan_has_vectors (plan);
}

static gboolean
reads_padding (const NnAxis *axis)
{
  return axis->origin < 0 ||
      axis->origin + (gint64) (axis->out_size - 1) * axis->stride +
          (gint64) (axis->n_taps - 1) * axis->dilation >=
      axis->in_size;
}

void
gst_nn_tiles_launch (GstNnPlan *plan, NnWindow *window)
{
  gint64 n_pixels =
      (gint64) window->n_images * window->y.out_size * window->x.out_size;
  gint64 n_tiles = GST_CL_DIVIDE_UP (n_pixels, NN_TILE_PIXELS);
  gint64 n_blocks = GST_CL_DIVIDE_UP (window->n_filters, NN_BLOCK);
  gint64 pixel_size = window->depth * (gint64) sizeof (gfloat);
  gint64 weights_size =
      n_blocks * NN_BLOCK * window->x.n_taps * window->y.n_taps * pixel_size;
  gint64 min_tiles = MIN_BAND_TILES, max_tiles, n_shares, n_bands;

  window->unit_blocks = (gint) n_blocks;
  window->keeps_filters =
      weights_size > MIN (n_pixels * pixel_size, CACHED_WEIGHTS_BYTES);
  max_tiles = NN_MAX_BAND_PIXELS / NN_TILE_PIXELS;
  if (window->keeps_filters) {
    window->unit_blocks =
        n_blocks % NN_MAX_TILE_BLOCKS == 0 ? NN_MAX_TILE_BLOCKS : 2;
    min_tiles = MIN_BAND_TILES_OF_LARGE_WEIGHTS;
  } else {
    max_tiles = CLAMP (BAND_INPUT_BYTES / (pixel_size * NN_TILE_PIXELS),
        MIN_BAND_TILES_OF_LARGE_WEIGHTS, max_tiles);
  }
  n_shares =
      window->n_groups * GST_CL_DIVIDE_UP (n_blocks, window->unit_blocks);
  n_bands =
      GST_CL_DIVIDE_UP (plan->schedule.n_cores * UNITS_PER_CORE, n_shares);
  n_bands = MAX (MIN (n_bands, n_tiles / min_tiles),
      GST_CL_DIVIDE_UP (n_tiles, max_tiles));

  window->unit_pixels =
      (gint) GST_CL_DIVIDE_UP (n_tiles, n_bands) * NN_TILE_PIXELS;
  window->n_units =
      (gint) (n_shares * GST_CL_DIVIDE_UP (n_pixels, window->unit_pixels));
  if (reads_padding (&window->x) || reads_padding (&window->y))
    window->padding = gst_nn_cpu_add_padding (plan, window->depth, 0);
  gst_nn_program_launch (
      plan, "nn_convolve", window->n_units, window, sizeof (*window));
}

static void
launch (GstNnPlan *plan, GstNnPhase *phase)
{
  gst_nn_tiles_launch (plan, gst_nn_phase_pack_blocks (plan, phase));
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gst_nn_phases_emit (plan, layer, scratch, launch);
}

const GstNnMethod gst_nn_method_register_tiles = { "register tiles",
  has_vectors, emit };
