/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans the convolution of matrix.cl, which explains the layout. */
#include <gst/tidl/gsttidlmethod-private.h>

#define N_WARPS (TIDL_MATRIX_GROUP_SIZE / TIDL_WARP_SIZE)
#define STEP_WORDS 8
#define STEP_SIZE (TIDL_WARP_FILTERS * STEP_WORDS * TIDL_WORD_CHANNELS)
#define MAX_PACKED_SIZE (64 << 20)
/* A weight of 12 bits is a sum of up to 33 bytes. */
#define MAX_WEIGHT 4096
/* Local memory has this many banks. Planes that start a warp's width apart in
 * them are read together with no conflict. */
#define N_MEMORY_BANKS 32
/* A chain's kernel may have 48 KiB. */
#define CHAIN_PATCH_WORDS 12032
/* The sums that an item has in a row, and the columns that it stages at once.
 */
#define ROW_SUMS 4
#define BLOCK_WIDTH 4

/* The terms of estimate_time(), for a whole group. */
#define GROUP_WORK 400
#define BLOCK_WORK 90
#define STEP_WORK 48
#define STEP_ROW_WORK 16
#define OUTPUT_ROW_WORK 72
#define GROUP_WAIT 1000
#define BATCH_WAIT 700
#define STEP_WAIT 80
#define GROUPS_ON_A_CORE 3

static gint
count_taps (const TidlStep *step)
{
  return step->y.kernel_size * step->x.kernel_size;
}

static gint
count_quads (const TidlStep *step)
{
  return GST_CL_DIVIDE_UP (
      step->in.channels / step->groups, TIDL_WORD_CHANNELS);
}

static gint
count_groups (const TidlStep *step)
{
  const TidlTiling *tiling = &step->tiling;

  return tiling->n_banks / tiling->filter_warps * step->groups *
      tiling->tiles_across *
      GST_CL_DIVIDE_UP (
          step->y.length, tiling->warps_down * tiling->warp_height);
}

static gint
count_local_words (const TidlStep *step)
{
  const TidlTiling *tiling = &step->tiling;
  gint n_sums = TIDL_MATRIX_GROUP_SIZE * tiling->warp_height * ROW_SUMS;

  return MAX (
      step->side.channels * tiling->pitch, tiling->n_shares > 1 ? n_sums : 0);
}

/* Completes @step for the way that it shares out the warps, if a patch has
 * room. This counts each word of a filter once. */
static gboolean
lay_out (TidlStep *step, gint room)
{
  TidlTiling *tiling = &step->tiling;
  gint tile_width = tiling->warps_across * TIDL_WARP_WIDTH;

  tiling->n_banks = tiling->filter_warps *
      GST_CL_DIVIDE_UP (step->out.channels / step->groups,
          tiling->filter_warps * TIDL_WARP_FILTERS);
  tiling->tiles_across = GST_CL_DIVIDE_UP (step->x.length, tile_width);
  tiling->lead = step->in.width % BLOCK_WIDTH == 0
      ? (gint) ((guint) step->x.origin % BLOCK_WIDTH)
      : 0;

  step->side.width = GST_ROUND_UP_N (
      tiling->lead + get_reach (&step->x, tile_width), BLOCK_WIDTH);
  step->side.height =
      get_reach (&step->y, tiling->warps_down * tiling->warp_height);
  if ((gint64) step->side.width * step->side.height > room - N_MEMORY_BANKS)
    return FALSE;
  tiling->pitch = TIDL_WARP_WIDTH +
      GST_ROUND_UP_N (step->side.width * step->side.height - TIDL_WARP_WIDTH,
          N_MEMORY_BANKS);

  tiling->n_passes =
      GST_CL_DIVIDE_UP (count_quads (step), room / tiling->pitch);
  step->side.channels = GST_CL_DIVIDE_UP (count_quads (step), tiling->n_passes);
  tiling->n_steps = GST_CL_DIVIDE_UP (
      step->side.channels * count_taps (step), STEP_WORDS * tiling->n_shares);
  return count_local_words (step) <= room;
}

/* In cycles, roughly: the groups on a core take turns for its instructions and
 * its local memory, but wait for global memory together. */
static gdouble
estimate_time (const TidlStep *step, gint n_cores)
{
  const TidlTiling *tiling = &step->tiling;
  gint n_blocks =
      step->side.channels * step->side.height * step->side.width / BLOCK_WIDTH;
  gint n_rounds = GST_CL_DIVIDE_UP (n_blocks, TIDL_MATRIX_GROUP_SIZE);
  gint n_groups = GST_CL_DIVIDE_UP (count_groups (step), n_cores);
  gint n_batches = GST_CL_DIVIDE_UP (n_rounds, TIDL_STAGING_BATCH);
  gint n_waves = GST_CL_DIVIDE_UP (n_groups, GROUPS_ON_A_CORE);
  gdouble n_passes = tiling->n_passes, n_steps = n_passes * tiling->n_steps;
  gdouble work = GROUP_WORK + n_passes * n_rounds * BLOCK_WORK +
      n_steps * (STEP_WORK + tiling->warp_height * STEP_ROW_WORK) +
      (gdouble) tiling->warp_height * OUTPUT_ROW_WORK / tiling->n_shares;
  gdouble wait =
      GROUP_WAIT + n_steps * STEP_WAIT + n_passes * n_batches * BATCH_WAIT;

  return n_groups * work + n_waves * wait;
}

/* Tries every way to share out the warps, each in a power of two. */
static gboolean
choose_tiling (TidlStep *step, const GstTidlSchedule *schedule)
{
  gint room = schedule->compiles_chains ? CHAIN_PATCH_WORDS : TIDL_PATCH_WORDS;
  gdouble best = G_MAXDOUBLE;
  TidlStep tried = *step;

  for (gint rows = 2; rows <= TIDL_MAX_WARP_HEIGHT; rows *= 2) {
    for (gint shares = 1; shares <= N_WARPS; shares *= 2) {
      for (gint banks = 1; shares * banks <= N_WARPS; banks *= 2) {
        for (gint down = 1; shares * banks * down <= N_WARPS; down *= 2) {
          gdouble time;

          tried.tiling = (TidlTiling){ .warp_height = rows,
            .warps_across = N_WARPS / (shares * banks * down),
            .warps_down = down,
            .filter_warps = banks,
            .n_shares = shares };
          if (!lay_out (&tried, room))
            continue;
          time = estimate_time (&tried, schedule->matrix_cores);
          if (time < best) {
            best = time;
            *step = tried;
          }
        }
      }
    }
  }
  return best < G_MAXDOUBLE;
}

static gint64
get_packed_size (const TidlStep *step)
{
  const TidlTiling *tiling = &step->tiling;

  return (gint64) step->groups * tiling->n_banks * tiling->n_passes *
      tiling->n_shares * tiling->n_steps * (gint64) STEP_SIZE;
}

/* The signed bytes that it takes to add up to @weight. */
static gint
count_bytes (gint weight)
{
  return weight < 0 ? GST_CL_DIVIDE_UP (-weight, -G_MININT8)
                    : MAX (GST_CL_DIVIDE_UP (weight, G_MAXINT8), 1);
}

static gboolean
matrix_fits (const GstTidlLayer *layer, const TidlStep *step,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  TidlStep tiled = *step;
  gint64 least, greatest;

  if (schedule->matrix_cores == 0 ||
      layer->type == GST_TIDL_LAYER_DECONVOLUTION ||
      layer->type == GST_TIDL_LAYER_BATCH_NORM)
    return FALSE;
  gst_tidl_method_measure_weights (layer, &least, &greatest);
  return least >= -MAX_WEIGHT && greatest <= MAX_WEIGHT &&
      choose_tiling (&tiled, schedule) &&
      get_packed_size (&tiled) *
          MAX (count_bytes ((gint) least), count_bytes ((gint) greatest)) <=
      MAX_PACKED_SIZE;
}

/* A filter's words in a pass go by tap, and within a tap by plane. */
static gint
find_word (const TidlStep *step, gint input, gint tap)
{
  return tap * step->side.channels +
      input / TIDL_WORD_CHANNELS % step->side.channels;
}

/* Gives where each word's repeats start, after all the words; and then where
 * the last one's end. */
static gint *
place_repeats (const GstTidlLayer *layer, const TidlStep *step)
{
  gint n_words = step->side.channels * count_taps (step);
  gint *starts = g_new0 (gint, n_words + 1);
  const gint32 *weight = layer->weights;

  for (gint channel = 0; channel < layer->out_channels; channel++) {
    for (gint input = 0; input < layer->in_channels / layer->groups; input++) {
      for (gint tap = 0; tap < count_taps (step); tap++, weight++) {
        if (*weight != (gint8) *weight) {
          gint *n_repeats = &starts[find_word (step, input, tap) + 1];

          *n_repeats = MAX (*n_repeats, count_bytes (*weight) - 1);
        }
      }
    }
  }
  starts[0] = n_words;
  for (gint i = 0; i < n_words; i++)
    starts[i + 1] += starts[i];
  return starts;
}

/* An item reads its two places together. */
static gint
locate_place (gint word)
{
  const gint half_step = STEP_WORDS / 2, in_step = word % STEP_WORDS;

  return word - in_step + in_step % half_step * 2 + in_step / half_step;
}

static gint
add_places (GstTidlPlan *plan, const TidlStep *step, const gint *repeats)
{
  gsize n_places =
      (gsize) step->tiling.n_shares * step->tiling.n_steps * STEP_WORDS;
  g_autofree gint32 *places = g_new0 (gint32, n_places);

  for (gint word = 0; word < repeats[0]; word++) {
    gint quad = word % step->side.channels, tap = word / step->side.channels;
    gint place = quad * step->tiling.pitch +
        tap / step->x.kernel_size * step->y.dilation * step->side.width +
        tap % step->x.kernel_size * step->x.dilation;

    places[locate_place (word)] = place;
    for (gint i = repeats[word]; i < repeats[word + 1]; i++)
      places[locate_place (i)] = place;
  }
  return gst_tidl_plan_add_constant (plan, places, n_places * sizeof (gint32));
}

/* Where a word of a filter lies in a pass of its bank, in bytes. */
static gsize
locate_word (gint filter, gint word)
{
  const gint half_step = STEP_WORDS / 2, half_bank = TIDL_WARP_FILTERS / 2;
  gint lane = filter % half_bank * half_step + word % half_step;
  gint slot = word % STEP_WORDS / half_step * 2 + filter / half_bank;

  return (((gsize) word / STEP_WORDS * TIDL_WARP_SIZE + lane) * 4 + slot) *
      TIDL_WORD_CHANNELS;
}

/* Gives the sum of the weights. */
static gint32
pack_filter (const GstTidlLayer *layer, const TidlStep *step,
    const gint *repeats, gint channel, gint8 *packed)
{
  const TidlTiling *tiling = &step->tiling;
  const gint32 *weight =
      layer->weights + channel * gst_tidl_layer_get_filter_size (layer);
  gint n_filters = layer->out_channels / layer->groups;
  gint filter = channel % n_filters;
  gsize bank =
      channel / n_filters * tiling->n_banks + filter / TIDL_WARP_FILTERS;
  gsize pass_size = (gsize) tiling->n_shares * tiling->n_steps * STEP_SIZE;
  gint32 sum = 0;

  for (gint input = 0; input < layer->in_channels / layer->groups; input++) {
    gint pass = input / TIDL_WORD_CHANNELS / step->side.channels;
    gint8 *bytes = packed + (bank * tiling->n_passes + pass) * pass_size +
        input % TIDL_WORD_CHANNELS;

    for (gint tap = 0; tap < count_taps (step); tap++, weight++) {
      gint word = find_word (step, input, tap), repeat = repeats[word];

      for (gint rest = *weight; rest != 0; word = repeat++) {
        gint part = CLAMP (rest, G_MININT8, G_MAXINT8);

        bytes[locate_word (filter % TIDL_WARP_FILTERS, word)] = (gint8) part;
        rest -= part;
      }
      sum += *weight;
    }
  }
  return sum;
}

static void
matrix_add (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step)
{
  g_autofree gint32 *corrections = g_new (gint32, layer->out_channels);
  g_autofree gint *repeats = NULL;
  g_autofree gint8 *packed = NULL;
  GstTidlLaunch *launch;
  gsize size;

  choose_tiling (&step, &plan->schedule);
  repeats = place_repeats (layer, &step);
  step.tiling.n_steps =
      GST_CL_DIVIDE_UP (repeats[repeats[0]], STEP_WORDS * step.tiling.n_shares);

  /* Whatever only fills up a word, a step or a bank has a weight of zero. */
  size = get_packed_size (&step);
  packed = g_malloc0 (size);
  for (gint channel = 0; channel < layer->out_channels; channel++)
    corrections[channel] =
        pack_filter (layer, &step, repeats, channel, packed) * G_MININT8;

  step.weights = gst_tidl_plan_add_constant (plan, packed, size);
  step.taps = add_places (plan, &step, repeats);
  step.tiling.corrections = gst_tidl_plan_add_constant (
      plan, corrections, layer->out_channels * sizeof (gint32));
  launch = gst_tidl_plan_add_launch (
      plan, TIDL_MATRIX_KERNEL, &step, count_groups (&step));
  launch->n_groups = launch->step.count;
  launch->group_size = TIDL_MATRIX_GROUP_SIZE;
  launch->part = "convolve_matrix";
  launch->local_words = count_local_words (&step);
}

const GstTidlMethod gst_tidl_method_matrix = { matrix_fits, matrix_add };
