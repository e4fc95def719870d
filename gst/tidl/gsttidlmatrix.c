/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans the kernel of matrix.cl, which explains the layout. */
#include <gst/tidl/gsttidlmethod-private.h>

#include <string.h>

#define N_WARPS (TIDL_MATRIX_GROUP_SIZE / TIDL_WARP_SIZE)
#define MAX_FILTER_WARPS (N_WARPS / TIDL_WARPS_DOWN)
#define STEP_WORDS 8
#define STEP_SIZE (TIDL_WARP_FILTERS * STEP_WORDS * TIDL_WORD_CHANNELS)
#define MAX_PACKED_SIZE (64 << 20)
/* Local memory has this many banks. Planes that start a warp's width apart in
 * them are read together with no conflict. */
#define N_MEMORY_BANKS 32

G_STATIC_ASSERT (
    TIDL_PATCH_WORDS >= TIDL_MATRIX_GROUP_SIZE * TIDL_WARP_HEIGHT * 4);

static gint
count_groups (const TidlStep *step)
{
  const TidlTiling *tiling = &step->tiling;

  return tiling->n_banks / tiling->filter_warps * step->groups *
      tiling->tiles_across *
      divide_up (step->y.length, TIDL_WARPS_DOWN * TIDL_WARP_HEIGHT);
}

/* Completes @step for one way to share out the warps, if a patch has room. */
static gboolean
lay_out (TidlStep *step, gint filter_warps, gint n_shares)
{
  TidlTiling *tiling = &step->tiling;
  gint n_quads =
      divide_up (step->in.channels / step->groups, TIDL_WORD_CHANNELS);
  gint tile_width, n_words;

  tiling->filter_warps = filter_warps;
  tiling->n_shares = n_shares;
  tiling->warps_across = MAX_FILTER_WARPS / (filter_warps * n_shares);
  tiling->n_banks = filter_warps *
      divide_up (
          step->out.channels / step->groups, filter_warps * TIDL_WARP_FILTERS);
  tile_width = tiling->warps_across * TIDL_WARP_WIDTH;
  tiling->tiles_across = divide_up (step->x.length, tile_width);

  step->side.width = get_reach (&step->x, tile_width);
  step->side.height = get_reach (&step->y, TIDL_WARPS_DOWN * TIDL_WARP_HEIGHT);
  if ((gint64) step->side.width * step->side.height >
      TIDL_PATCH_WORDS - N_MEMORY_BANKS)
    return FALSE;
  tiling->pitch = TIDL_WARP_WIDTH +
      GST_ROUND_UP_N (step->side.width * step->side.height - TIDL_WARP_WIDTH,
          N_MEMORY_BANKS);

  tiling->n_passes = divide_up (n_quads, TIDL_PATCH_WORDS / tiling->pitch);
  step->side.channels = divide_up (n_quads, tiling->n_passes);
  n_words = step->side.channels * step->y.kernel_size * step->x.kernel_size;
  tiling->n_steps =
      divide_up (n_words, STEP_WORDS * TIDL_STEP_BATCH) * TIDL_STEP_BATCH;
  return TRUE;
}

/* Warps go to filters first, since those share a patch. A layer with too few
 * groups to fill the device gets smaller tiles, whose warps share the steps. */
static gboolean
choose_tiling (TidlStep *step, const GstTidlSchedule *schedule)
{
  gint filter_warps = 1, n_shares = 1;

  while (filter_warps < MAX_FILTER_WARPS &&
      filter_warps * TIDL_WARP_FILTERS < step->out.channels / step->groups)
    filter_warps *= 2;

  for (;; n_shares *= 2) {
    gboolean has_room;

    filter_warps = MIN (filter_warps, MAX_FILTER_WARPS / n_shares);
    has_room = lay_out (step, filter_warps, n_shares);
    if (n_shares == MAX_FILTER_WARPS ||
        (has_room &&
            (count_groups (step) >= schedule->min_matrix_groups ||
                step->tiling.n_steps <= n_shares * TIDL_STEP_BATCH)))
      return has_room;
  }
}

static gint64
get_packed_size (const TidlStep *step)
{
  return (gint64) step->groups * step->tiling.n_banks * step->tiling.n_passes *
      step->tiling.n_steps * (gint64) STEP_SIZE;
}

/* Gives whether it, and each weight less it, fit in a signed byte. */
static gboolean
find_center (const GstTidlLayer *layer, gint *center)
{
  gint64 least, greatest;

  gst_tidl_method_measure_weights (layer, &least, &greatest);
  *center = (gint) CLAMP (least - G_MININT8, -G_MAXINT8, G_MAXINT8);
  return least - *center >= G_MININT8 && greatest - *center <= G_MAXINT8;
}

static gboolean
matrix_fits (const GstTidlLayer *layer, const TidlStep *step,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  TidlStep tiled = *step;

  if (schedule->min_matrix_groups == 0 ||
      layer->type == GST_TIDL_LAYER_DECONVOLUTION)
    return FALSE;
  return find_center (layer, &tiled.tiling.center) &&
      choose_tiling (&tiled, schedule) &&
      get_packed_size (&tiled) <= MAX_PACKED_SIZE;
}

/* A filter's words in a pass go by tap, and within a tap by plane. */
static gint
add_places (GstTidlPlan *plan, const TidlStep *step)
{
  gsize n_places = (gsize) step->tiling.n_steps * STEP_WORDS;
  g_autofree gint32 *places = g_new0 (gint32, n_places);
  gint word = 0;

  for (gint row = 0; row < step->y.kernel_size; row++) {
    for (gint column = 0; column < step->x.kernel_size; column++) {
      for (gint quad = 0; quad < step->side.channels; quad++, word++) {
        gint in_step = word % STEP_WORDS;

        places[word - in_step + in_step % (STEP_WORDS / 2) * 2 +
            in_step / (STEP_WORDS / 2)] = quad * step->tiling.pitch +
            row * step->y.dilation * step->side.width +
            column * step->x.dilation;
      }
    }
  }
  return gst_tidl_plan_add_constant (plan, places, n_places * sizeof (gint32));
}

/* Where a word of a filter lies in its bank, in words. */
static gsize
locate_word (gint filter, gint word)
{
  const gint half_step = STEP_WORDS / 2, half_bank = TIDL_WARP_FILTERS / 2;
  gint lane = filter % half_bank * half_step + word % half_step;
  gint slot = word % STEP_WORDS / half_step * 2 + filter / half_bank;

  return ((gsize) word / STEP_WORDS * TIDL_WARP_SIZE + lane) * 4 + slot;
}

/* Gives the sum of the weights. */
static gint32
pack_filter (const GstTidlLayer *layer, const TidlStep *step, gint channel,
    gint8 *packed)
{
  const TidlTiling *tiling = &step->tiling;
  const gint32 *weight =
      layer->weights + channel * gst_tidl_layer_get_filter_size (layer);
  gint n_filters = layer->out_channels / layer->groups;
  gint filter = channel % n_filters, n_quads = step->side.channels;
  gsize bank =
      channel / n_filters * tiling->n_banks + filter / TIDL_WARP_FILTERS;
  gint32 sum = 0;

  packed += bank * tiling->n_passes * tiling->n_steps * (gsize) STEP_SIZE;
  for (gint input = 0; input < layer->in_channels / layer->groups; input++) {
    gint quad = input / TIDL_WORD_CHANNELS;
    gint word = quad / n_quads * tiling->n_steps * STEP_WORDS + quad % n_quads;

    for (gint tap = 0; tap < layer->y.kernel * layer->x.kernel;
         tap++, weight++) {
      packed[locate_word (filter % TIDL_WARP_FILTERS, word + tap * n_quads) *
              TIDL_WORD_CHANNELS +
          input % TIDL_WORD_CHANNELS] = (gint8) (*weight - tiling->center);
      sum += *weight;
    }
  }
  return sum;
}

static void
matrix_add (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step)
{
  g_autofree gint32 *corrections = g_new (gint32, layer->out_channels);
  g_autofree gint8 *packed = NULL;
  GstTidlLaunch *launch;
  gsize size;

  choose_tiling (&step, &plan->schedule);
  find_center (layer, &step.tiling.center);

  /* Whatever only fills up a word, a step or a bank has a weight of zero. */
  size = get_packed_size (&step);
  packed = g_malloc (size);
  memset (packed, -step.tiling.center, size);
  for (gint channel = 0; channel < layer->out_channels; channel++)
    corrections[channel] = pack_filter (layer, &step, channel, packed) *
        (step.in.is_signed ? G_MININT8 : 0);

  step.weights = gst_tidl_plan_add_constant (plan, packed, size);
  step.taps = add_places (plan, &step);
  step.tiling.corrections = gst_tidl_plan_add_constant (
      plan, corrections, layer->out_channels * sizeof (gint32));
  launch = gst_tidl_plan_add_launch (
      plan, TIDL_MATRIX_KERNEL, &step, count_groups (&step));
  launch->n_groups = launch->step.count;
  launch->group_size = TIDL_MATRIX_GROUP_SIZE;
}

const GstTidlMethod gst_tidl_method_matrix = { matrix_fits, matrix_add };
