/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Transforms the filters for winograd.cl, and cuts the layer into work units.
 */
#include <gst/common/gstclarithmetic.h>
#include <gst/nn/layers/gstnncpu.h>
#include <gst/nn/layers/gstnntuning.h>

#include <math.h>

#define TAPS 3
#define SIDE NN_WINOGRAD_SIDE
#define POINTS ((gint64) SIDE * SIDE)
/* This keeps each core's scratch space below 3 MB. */
#define MAX_DEPTH 512

G_STATIC_ASSERT (
    (2 * WINOGRAD_UNIT_TILES + 1) * NN_TILE_PIXELS <= NN_WINOGRAD_MAX_PATCHES);

static gboolean
is_plain (const GstNnWindowAxis *axis)
{
  return axis->n_taps == TAPS && axis->stride == 1 && axis->dilation == 1;
}

static const GstNnTensor *
get_weights (const GstNnLayer *layer)
{
  return layer->inputs[GST_NN_CONVOLUTION_WEIGHTS];
}

static gint64
count_image_patches (const GstNnLayer *layer)
{
  const gint64 *dims = layer->outputs[0]->shape.dims;

  return GST_CL_DIVIDE_UP (dims[2], NN_WINOGRAD_OUTPUTS) *
      GST_CL_DIVIDE_UP (dims[3], NN_WINOGRAD_OUTPUTS);
}

static gint64
get_transformed_size (const GstNnLayer *layer)
{
  const gint64 *dims = get_weights (layer)->shape.dims;

  return NN_WHOLE_BLOCKS (dims[0]) * dims[1] * POINTS *
      (gint64) sizeof (gfloat);
}

static gint64
count_extra_weights (const GstNnLayer *layer)
{
  return get_transformed_size (layer) -
      (gint64) gst_nn_tensor_get_size (get_weights (layer));
}

/* Fills in the number of units and of patches, and the size of the scratch. */
static void
divide (const GstNnPlan *plan, const GstNnLayer *layer, NnWinograd *winograd)
{
  gint64 depth = get_weights (layer)->shape.dims[1];
  gint64 n_patches =
      layer->outputs[0]->shape.dims[0] * count_image_patches (layer);
  gint64 n_tiles = n_patches / NN_TILE_PIXELS, n_cores = plan->schedule.n_cores;
  gint64 unit_tiles = (gint64) WINOGRAD_UNIT_TILES *
      (get_transformed_size (layer) > WINOGRAD_CACHED_BYTES ? 2 : 1);
  gint64 n_units = GST_CL_DIVIDE_UP (n_tiles, unit_tiles * n_cores) * n_cores;

  winograd->window.n_units = (gint) MIN (n_units, n_tiles);
  winograd->n_patches = (gint) n_patches;
  winograd->item_size = (gint) ((unit_tiles + 1) * NN_TILE_PIXELS *
      (NN_WINOGRAD_PATCH_SIZE (depth) +
          POINTS * NN_MAX_TILE_BLOCKS * NN_BLOCK));
}

static gboolean
fits (const GstNnPlan *plan, const GstNnLayer *layer, gint64 *scratch)
{
  const GstNnConvolution *convolution = layer->params;
  const gint64 *filters = get_weights (layer)->shape.dims;
  const gint64 *out = layer->outputs[0]->shape.dims;
  NnWinograd winograd;

  if (!gst_nn_plan_has_vectors (plan) || convolution->is_transposed ||
      convolution->n_groups != 1 || !is_plain (&convolution->x) ||
      !is_plain (&convolution->y) || filters[1] > MAX_DEPTH ||
      MIN (filters[0], filters[1]) < WINOGRAD_MIN_CHANNELS ||
      MIN (out[2], out[3]) < NN_WINOGRAD_OUTPUTS ||
      count_image_patches (layer) < WINOGRAD_MIN_PATCHES)
    return FALSE;
  divide (plan, layer, &winograd);
  *scratch = (gint64) plan->schedule.n_cores * winograd.item_size *
      (gint64) sizeof (gfloat);
  return TRUE;
}

/* Evaluates the polynomial of three taps at each point, and divides by the
 * product of that point's distances from the others. */
static void
transform_taps (const gfloat *taps, gint64 spacing, gfloat *values)
{
  const gfloat near = NN_WINOGRAD_NEAR, far = NN_WINOGRAD_FAR;
  const gfloat first = taps[0], middle = taps[spacing],
               last = taps[2 * spacing];
  const gfloat points[] = { near, -near, far, -far };

  values[0] = first;
  for (gint i = 0; i < 4; i++) {
    gfloat x = points[i], other = points[3 - i];

    values[1 + i] = (first + (middle + last * x) * x) *
        (1 / (2 * x * x * (x * x - other * other)));
  }
  values[SIDE - 1] = last;
}

static void
pack_filters (GstNnPlan *plan, const GstNnPhase *phase, NnWindow *window)
{
  gint64 depth = window->depth;
  g_autofree gfloat *terms = g_new (gfloat, depth * TAPS * TAPS * NN_BLOCK);
  gfloat *packed = gst_nn_plan_reserve_weights (
      plan, get_transformed_size (phase->layer), &window->filters);

  window->filters /= (gint) sizeof (gfloat);
  for (gint64 first = 0; packed && first < window->n_filters;
       first += NN_BLOCK) {
    gint64 count = MIN (window->n_filters - first, NN_BLOCK);
    gint64 spacing = depth * NN_BLOCK;

    for (gint64 i = 0; i < count; i++)
      gst_nn_phase_read_filter (phase, first + i, terms + i, NN_BLOCK);
    for (gint64 i = 0; i < spacing; i++) {
      gfloat rows[TAPS][SIDE], column[SIDE];

      if (i % NN_BLOCK >= count)
        continue;
      for (gint64 y = 0; y < TAPS; y++)
        transform_taps (terms + y * TAPS * spacing + i, spacing, rows[y]);
      for (gint64 x = 0; x < SIDE; x++) {
        transform_taps (&rows[0][0] + x, SIDE, column);
        for (gint64 y = 0; y < SIDE; y++)
          packed[(y * SIDE + x) * spacing + i] =
              fabsf (column[y]) < FLT_MIN ? 0 : column[y];
      }
    }
    packed += POINTS * spacing;
  }
}

static void
launch (GstNnPlan *plan, GstNnPhase *phase)
{
  NnWinograd winograd = { phase->window };
  NnWindow *window = &winograd.window;

  pack_filters (plan, phase, window);
  divide (plan, phase->layer, &winograd);
  window->padding = gst_nn_cpu_add_padding (plan, window->depth, 0);
  /* The scratch space has room for one item on each core. */
  gst_nn_program_launch (
      plan, "nn_winograd", window->n_units, &winograd, sizeof (winograd))
      ->n_groups = MIN (window->n_units, plan->schedule.n_cores);
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gst_nn_phases_emit (plan, layer, scratch, launch);
}

const GstNnMethod gst_nn_method_winograd = { "Winograd", fits, emit,
  count_extra_weights };
