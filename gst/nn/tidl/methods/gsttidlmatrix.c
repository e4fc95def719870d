/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans the convolution of matrix.cl, which explains the layout. */
#include <gst/nn/tidl/methods/gsttidlmethods.h>

#define N_WARPS (TIDL_MATRIX_GROUP_SIZE / TIDL_WARP_SIZE)

#define BEAT_SIZE (TIDL_WARP_FILTERS * TIDL_BEAT_WORDS * TIDL_WORD_CHANNELS)
#define MAX_PACKED_SIZE (64 << 20)
/* A weight of 12 bits is a sum of up to 33 bytes. */
#define MAX_WEIGHT 4096
/* Local memory has this many banks. Planes that start a warp's width apart in
 * them are read together with no conflict. */
#define N_MEMORY_BANKS 32
/* A joint kernel may have 48 KiB. */
#define JOINT_PATCH_WORDS 12032
/* The sums that an item has in a row, and the columns that it stages at once.
 */
#define ROW_SUMS 4
#define BLOCK_WIDTH 4

/* The terms of estimate_time(), for a whole group. */
#define GROUP_WORK 400
#define BLOCK_WORK 90
#define BEAT_WORK 48
#define BEAT_ROW_WORK 16
#define OUTPUT_ROW_WORK 72
#define GROUP_WAIT 1000
#define BURST_WAIT 700
#define BEAT_WAIT 80
#define GROUPS_ON_A_CORE 3

static gint
count_taps (const TidlArgs *args)
{
  return args->y.kernel_size * args->x.kernel_size;
}

static gint
count_quads (const TidlArgs *args)
{
  return GST_CL_DIVIDE_UP (
      args->in.channels / args->groups, TIDL_WORD_CHANNELS);
}

static gint
count_groups (const TidlArgs *args)
{
  const TidlTiling *tiling = &args->tiling;

  return tiling->n_banks / tiling->filter_warps * args->groups *
      tiling->tiles_across *
      GST_CL_DIVIDE_UP (
          args->y.length, tiling->warps_down * tiling->warp_height);
}

static gint
count_local_words (const TidlArgs *args)
{
  const TidlTiling *tiling = &args->tiling;
  gint n_sums = TIDL_MATRIX_GROUP_SIZE * tiling->warp_height * ROW_SUMS;

  return MAX (
      args->side.channels * tiling->pitch, tiling->n_shares > 1 ? n_sums : 0);
}

/* Completes @args for the way that it shares out the warps, if a patch has
 * room. This counts each word of a filter once. */
static gboolean
lay_out (TidlArgs *args, gint room)
{
  TidlTiling *tiling = &args->tiling;
  gint tile_width = tiling->warps_across * TIDL_WARP_WIDTH;

  tiling->n_banks = tiling->filter_warps *
      GST_CL_DIVIDE_UP (args->out.channels / args->groups,
          tiling->filter_warps * TIDL_WARP_FILTERS);
  tiling->tiles_across = GST_CL_DIVIDE_UP (args->x.length, tile_width);
  tiling->lead = args->in.width % BLOCK_WIDTH == 0
      ? (gint) ((guint) args->x.origin % BLOCK_WIDTH)
      : 0;

  args->side.width = GST_ROUND_UP_N (
      tiling->lead + get_reach (&args->x, tile_width), BLOCK_WIDTH);
  args->side.height =
      get_reach (&args->y, tiling->warps_down * tiling->warp_height);
  if ((gint64) args->side.width * args->side.height > room - N_MEMORY_BANKS)
    return FALSE;
  tiling->pitch = TIDL_WARP_WIDTH +
      GST_ROUND_UP_N (args->side.width * args->side.height - TIDL_WARP_WIDTH,
          N_MEMORY_BANKS);

  tiling->n_passes =
      GST_CL_DIVIDE_UP (count_quads (args), room / tiling->pitch);
  args->side.channels = GST_CL_DIVIDE_UP (count_quads (args), tiling->n_passes);
  tiling->n_beats = GST_CL_DIVIDE_UP (args->side.channels * count_taps (args),
      TIDL_BEAT_WORDS * tiling->n_shares);
  return count_local_words (args) <= room;
}

/* In cycles, roughly: the groups on a core take turns for its instructions and
 * its local memory, but wait for global memory together. */
static gdouble
estimate_time (const TidlArgs *args, gint n_cores)
{
  const TidlTiling *tiling = &args->tiling;
  gint n_blocks =
      args->side.channels * args->side.height * args->side.width / BLOCK_WIDTH;
  gint n_rounds = GST_CL_DIVIDE_UP (n_blocks, TIDL_MATRIX_GROUP_SIZE);
  gint n_groups = GST_CL_DIVIDE_UP (count_groups (args), n_cores);
  gint n_bursts = GST_CL_DIVIDE_UP (n_rounds, TIDL_STAGING_BURST);
  gint n_waves = GST_CL_DIVIDE_UP (n_groups, GROUPS_ON_A_CORE);
  gdouble n_passes = tiling->n_passes, n_beats = n_passes * tiling->n_beats;
  gdouble work = GROUP_WORK + n_passes * n_rounds * BLOCK_WORK +
      n_beats * (BEAT_WORK + tiling->warp_height * BEAT_ROW_WORK) +
      (gdouble) tiling->warp_height * OUTPUT_ROW_WORK / tiling->n_shares;
  gdouble wait =
      GROUP_WAIT + n_beats * BEAT_WAIT + n_passes * n_bursts * BURST_WAIT;

  return n_groups * work + n_waves * wait;
}

/* Tries every way to share out the warps, each in a power of two. */
static gboolean
choose_tiling (TidlArgs *args, const GstTidlSchedule *schedule)
{
  gint room =
      schedule->joins_launches ? JOINT_PATCH_WORDS : schedule->patch_words;
  gdouble best = G_MAXDOUBLE;
  TidlArgs tried = *args;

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
            *args = tried;
          }
        }
      }
    }
  }
  return best < G_MAXDOUBLE;
}

static gint64
get_packed_size (const TidlArgs *args)
{
  const TidlTiling *tiling = &args->tiling;

  return (gint64) args->groups * tiling->n_banks * tiling->n_passes *
      tiling->n_shares * tiling->n_beats * (gint64) BEAT_SIZE;
}

/* The signed bytes that it takes to add up to @weight. */
static gint
count_bytes (gint weight)
{
  return weight < 0 ? GST_CL_DIVIDE_UP (-weight, -G_MININT8)
                    : MAX (GST_CL_DIVIDE_UP (weight, G_MAXINT8), 1);
}

static gboolean
matrix_fits (const GstTidlFilters *filters, const TidlArgs *args,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  TidlArgs tiled = *args;
  gint least = filters->least_weight, greatest = filters->greatest_weight;

  return schedule->matrix_cores > 0 && least >= -MAX_WEIGHT &&
      greatest <= MAX_WEIGHT && choose_tiling (&tiled, schedule) &&
      get_packed_size (&tiled) *
          MAX (count_bytes (least), count_bytes (greatest)) <=
      MAX_PACKED_SIZE;
}

/* A filter's words in a pass go by tap, and within a tap by plane. */
static gint
find_word (const TidlArgs *args, gint input, gint tap)
{
  return tap * args->side.channels +
      input / TIDL_WORD_CHANNELS % args->side.channels;
}

/* Gives where each word's repeats start, after all the words; and then where
 * the last one's end. */
static gint *
place_repeats (const GstTidlFilters *filters, const TidlArgs *args)
{
  gint n_words = args->side.channels * count_taps (args);
  gint *starts = g_new0 (gint, n_words + 1);
  const gint32 *weight = filters->weights;

  for (gint channel = 0; channel < filters->out_channels; channel++) {
    for (gint input = 0; input < filters->in_channels / filters->groups;
         input++) {
      for (gint tap = 0; tap < count_taps (args); tap++, weight++) {
        if (*weight != (gint8) *weight) {
          gint *n_repeats = &starts[find_word (args, input, tap) + 1];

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
  const gint half_beat = TIDL_BEAT_WORDS / 2, in_beat = word % TIDL_BEAT_WORDS;

  return word - in_beat + in_beat % half_beat * 2 + in_beat / half_beat;
}

static gint
add_places (GstNnPlan *plan, const TidlArgs *args, const gint *repeats)
{
  gsize n_places =
      (gsize) args->tiling.n_shares * args->tiling.n_beats * TIDL_BEAT_WORDS;
  g_autofree gint32 *places = g_new0 (gint32, n_places);

  for (gint word = 0; word < repeats[0]; word++) {
    gint quad = word % args->side.channels, tap = word / args->side.channels;
    gint place = quad * args->tiling.pitch +
        tap / args->x.kernel_size * args->y.dilation * args->side.width +
        tap % args->x.kernel_size * args->x.dilation;

    places[locate_place (word)] = place;
    for (gint i = repeats[word]; i < repeats[word + 1]; i++)
      places[locate_place (i)] = place;
  }
  return gst_nn_plan_add_weights (plan, places, n_places * sizeof (gint32));
}

/* Where a word of a filter lies in a pass of its bank, in bytes. */
static gsize
locate_word (gint filter, gint word)
{
  const gint half_beat = TIDL_BEAT_WORDS / 2, half_bank = TIDL_WARP_FILTERS / 2;
  gint seat = filter % half_bank * half_beat + word % half_beat;
  gint slot = word % TIDL_BEAT_WORDS / half_beat * 2 + filter / half_bank;

  return (((gsize) word / TIDL_BEAT_WORDS * TIDL_WARP_SIZE + seat) * 4 + slot) *
      TIDL_WORD_CHANNELS;
}

/* Gives the sum of the weights. */
static gint32
pack_filter (const GstTidlFilters *filters, const TidlArgs *args,
    const gint *repeats, gint channel, gint8 *packed)
{
  const TidlTiling *tiling = &args->tiling;
  const gint32 *weight =
      filters->weights + channel * gst_tidl_filters_get_size (filters);
  gint n_filters = filters->out_channels / filters->groups;
  gint filter = channel % n_filters;
  gsize bank =
      channel / n_filters * tiling->n_banks + filter / TIDL_WARP_FILTERS;
  gsize pass_size = (gsize) tiling->n_shares * tiling->n_beats * BEAT_SIZE;
  gint32 sum = 0;

  for (gint input = 0; input < filters->in_channels / filters->groups;
       input++) {
    gint pass = input / TIDL_WORD_CHANNELS / args->side.channels;
    gint8 *bytes = packed + (bank * tiling->n_passes + pass) * pass_size +
        input % TIDL_WORD_CHANNELS;

    for (gint tap = 0; tap < count_taps (args); tap++, weight++) {
      gint word = find_word (args, input, tap), repeat = repeats[word];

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
matrix_add (GstNnPlan *plan, const GstTidlFilters *filters, TidlArgs args)
{
  g_autofree gint32 *corrections = g_new (gint32, filters->out_channels);
  g_autofree gint *repeats = NULL;
  g_autofree gint8 *packed = NULL;
  GstTidlLaunch *launch;
  gsize size;

  choose_tiling (&args, &gst_tidl_plan_get_dialect (plan)->schedule);
  repeats = place_repeats (filters, &args);
  args.tiling.n_beats = GST_CL_DIVIDE_UP (
      repeats[repeats[0]], TIDL_BEAT_WORDS * args.tiling.n_shares);

  /* Whatever only fills up a word, a beat or a bank has a weight of zero. */
  size = get_packed_size (&args);
  packed = g_malloc0 (size);
  for (gint channel = 0; channel < filters->out_channels; channel++)
    corrections[channel] =
        pack_filter (filters, &args, repeats, channel, packed) * G_MININT8;

  args.weights = gst_nn_plan_add_weights (plan, packed, size);
  args.taps = add_places (plan, &args, repeats);
  args.tiling.corrections = gst_nn_plan_add_weights (
      plan, corrections, filters->out_channels * sizeof (gint32));
  launch = gst_tidl_plan_add_launch (
      plan, TIDL_MATRIX_KERNEL, &args, count_groups (&args));
  launch->n_groups = launch->args.count;
  launch->group_size = TIDL_MATRIX_GROUP_SIZE;
  launch->part = "convolve_matrix";
  launch->local_words = count_local_words (&args);
}

GST_TIDL_DEFINE_FAST_METHOD (matrix, matrix_fits, matrix_add);
