/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans the kernel of bytes.cl. */
#include <gst/nn/tidl/methods/gsttidlmethods.h>

#include <string.h>

/* What a vector may reach past the last plane of a patch. */
#define PATCH_SLACK (2 * TIDL_VECTOR_BYTES)
#define NARROWEST_TILE 8
/* Beyond these weights, of one sign in a pair and of both in a series, some
 * bytes would overflow 16 bits. */
enum {
  PAIR_LIMIT = G_MAXINT16 / G_MAXUINT8,
  SERIES_LIMIT = G_MAXUINT16 / G_MAXUINT8,
};

/* The instructions for a pair of taps in a tile of the sparse convolution, or
 * in a whole one of this; those for a series, with the branch that ends it; and
 * those that finish a filter's tile in either. */
#define PAIR_COST 37
#define SERIES_COST 100
#define TILE_COST 350

typedef struct {
  gint position, weight;
} Tap;

/* Turns taps into entries. */
typedef struct {
  GArray *entries; /* TidlByteEntry */
  gint plane_size; /* of an input, with all its phases */
  Tap waiting; /* for a partner, unless its weight is 0 */
  guint series; /* the entry that began the current one */
  gint room; /* for more weight in it */
  guint32 correction;
} Lister;

/* Whether rows that follow each other at @pitch give each other's padding. */
static gboolean
rows_can_join (const TidlArgs *args, gint pitch)
{
  return args->x.stride == 1 && args->y.stride == 1 && args->x.origin <= 0 &&
      args->x.length <= pitch && args->in.width - args->x.origin <= pitch &&
      args->x.origin + get_reach (&args->x, args->x.length) <= pitch &&
      (args->pooling == TIDL_POOL_NONE || pitch > NARROWEST_TILE);
}

static void
lay_out (TidlArgs *args)
{
  TidlTiling *tiling = &args->tiling;
  gint width = NARROWEST_TILE;

  while (width < TIDL_VECTOR_BYTES && !rows_can_join (args, width))
    width *= 2;
  tiling->tile_width = width;
  tiling->tile_height = TIDL_MAX_VECTORS * TIDL_VECTOR_BYTES / width;
  if (width < TIDL_VECTOR_BYTES && args->y.length <= tiling->tile_height / 2)
    tiling->tile_height /= 2;
  tiling->tiles_across = GST_CL_DIVIDE_UP (args->x.length, width);

  args->side.channels = args->in.channels / args->groups * args->x.stride;
  args->side.height = get_reach (&args->y, tiling->tile_height);
  args->side.width = rows_can_join (args, width)
      ? width
      : width + (args->x.kernel_size - 1) * args->x.dilation / args->x.stride;
}

/* No two patches share a cache line. */
static gint64
get_patch_pitch (TidlView patch)
{
  return GST_ROUND_UP_N (
      (gint64) patch.channels * patch.height * patch.width + PATCH_SLACK,
      (gint64) GST_NN_ALIGNMENT);
}

static gint
count_tiles (const TidlArgs *args)
{
  return args->tiling.tiles_across *
      GST_CL_DIVIDE_UP (args->y.length, args->tiling.tile_height);
}

/* Large weights make short series, and wide tiles may be half empty. */
static gboolean
beats_sparse (
    const GstTidlFilters *filters, const TidlArgs *args, gdouble handicap)
{
  gint64 count = filters->out_channels * gst_tidl_filters_get_size (filters);
  gint64 n_taps = 0, total = 0;
  gdouble n_tiles = (gdouble) count_tiles (args) * args->tiling.tile_width *
      args->tiling.tile_height / (TIDL_MAX_VECTORS * TIDL_VECTOR_BYTES);
  gint n_sparse_tiles = GST_CL_DIVIDE_UP (args->x.length, TIDL_TILE_WIDTH) *
      GST_CL_DIVIDE_UP (args->y.length, TIDL_TILE_HEIGHT);
  gdouble common;

  for (gint64 i = 0; i < count; i++) {
    n_taps += filters->weights[i] != 0;
    total += ABS ((gint64) filters->weights[i]);
  }
  common = (gdouble) n_taps / 2 * PAIR_COST +
      (gdouble) filters->out_channels * TILE_COST;
  return total <= n_taps * PAIR_LIMIT &&
      handicap * n_tiles *
          (common + (gdouble) total / SERIES_LIMIT * SERIES_COST) <
      n_sparse_tiles * common;
}

static gboolean
bytes_fit (const GstTidlFilters *filters, const TidlArgs *args,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  TidlArgs tiled = *args;
  gint64 size;

  if (!schedule->vector_kernels || args->pooling == TIDL_POOL_AVERAGE ||
      args->x.stride > 2 || args->x.length * args->y.length < MIN_TILED_AREA)
    return FALSE;

  lay_out (&tiled);
  if ((gint64) args->x.stride * tiled.side.height * tiled.side.width >
      G_MAXUINT16 / 2)
    return FALSE;
  size = get_patch_pitch (tiled.side) *
      MIN (count_tiles (&tiled) * args->out.channels, schedule->max_groups);
  if (size > MAX_SCRATCH_SIZE ||
      !beats_sparse (filters, &tiled, schedule->byte_handicap))
    return FALSE;
  *scratch_size = size;
  return TRUE;
}

static TidlSeries *
get_series (Lister *lister)
{
  return &g_array_index (lister->entries, TidlByteEntry, lister->series).series;
}

/* @second may have a weight of 0. */
static void
add_pair (Lister *lister, Tap first, Tap second)
{
  gint size = ABS (first.weight) + ABS (second.weight);
  gint lift = G_MAXUINT8 * (MAX (-first.weight, 0) + MAX (-second.weight, 0));
  const gint8 weights[] = { (gint8) first.weight, (gint8) second.weight,
    (gint8) first.weight, (gint8) second.weight };
  TidlByteEntry entry;
  TidlSeries *series;

  if (size > lister->room ||
      MAX (first.position, second.position) - get_series (lister)->base >
          G_MAXUINT16) {
    entry.series =
        (TidlSeries){ first.position - first.position % lister->plane_size };
    lister->series = lister->entries->len;
    lister->room = SERIES_LIMIT;
    g_array_append_val (lister->entries, entry);
  }

  series = get_series (lister);
  series->n_pairs++;
  series->start += lift;
  lister->room -= size;
  lister->correction -= lift;
  entry.pair = (TidlBytePair){ { first.position - series->base,
      second.position - series->base } };
  memcpy (&entry.pair.weights, weights, sizeof (weights));
  g_array_append_val (lister->entries, entry);
}

static void
stop_waiting (Lister *lister)
{
  if (lister->waiting.weight != 0)
    add_pair (lister, lister->waiting, (Tap){ lister->waiting.position });
  lister->waiting.weight = 0;
}

/* Taps come plane by plane. */
static void
add_tap (Lister *lister, Tap tap)
{
  if (lister->waiting.weight == 0 ||
      ABS (lister->waiting.weight + tap.weight) > PAIR_LIMIT ||
      tap.position - lister->waiting.position > G_MAXUINT16 / 2) {
    stop_waiting (lister);
    lister->waiting = tap;
  } else {
    add_pair (lister, lister->waiting, tap);
    lister->waiting.weight = 0;
  }
}

/* A weight that is too large for a byte takes several taps. */
static guint32
list_filter (const GstTidlFilters *filters, const TidlArgs *args, gint channel,
    GArray *entries)
{
  const TidlView patch = args->side;
  const gint32 *weight =
      filters->weights + channel * gst_tidl_filters_get_size (filters);
  Lister lister = { entries, filters->x.stride * patch.height * patch.width };

  for (gint input = 0; input < filters->in_channels / filters->groups;
       input++) {
    for (gint row = 0; row < filters->y.kernel; row++) {
      for (gint column = 0; column < filters->x.kernel; column++, weight++) {
        gint x = column * filters->x.dilation, y = row * filters->y.dilation;

        for (gint rest = *weight; rest != 0;) {
          gint plane = input * filters->x.stride + x % filters->x.stride;
          Tap tap = { (plane * patch.height + y) * patch.width +
                x / filters->x.stride,
            CLAMP (rest, G_MININT8, G_MAXINT8) };

          add_tap (&lister, tap);
          rest -= tap.weight;
        }
        if (args->in.is_signed)
          lister.correction += (guint32) (*weight * G_MININT8);
      }
    }
  }
  stop_waiting (&lister);
  return lister.correction;
}

static void
bytes_add (GstNnPlan *plan, const GstTidlFilters *filters, TidlArgs args)
{
  g_autoptr (GArray) entries =
      g_array_new (FALSE, FALSE, sizeof (TidlByteEntry));
  g_autofree gint32 *starts = g_new0 (gint32, filters->out_channels + 1);
  g_autofree guint32 *corrections = g_new (guint32, filters->out_channels);

  lay_out (&args);
  args.tiling.pitch = (gint) get_patch_pitch (args.side);
  for (gint channel = 0; channel < filters->out_channels; channel++) {
    corrections[channel] = list_filter (filters, &args, channel, entries);
    starts[channel + 1] = (gint32) entries->len;
  }
  args.taps = gst_nn_plan_add_weights (
      plan, starts, (filters->out_channels + 1) * sizeof (gint32));
  args.tiling.corrections = gst_nn_plan_add_weights (
      plan, corrections, filters->out_channels * sizeof (guint32));
  if (entries->len > 0)
    args.weights = gst_nn_plan_add_weights (
        plan, entries->data, entries->len * sizeof (TidlByteEntry));
  gst_tidl_plan_add_launch (plan, "tidl_convolve_bytes", &args,
      count_tiles (&args) * args.out.channels);
}

GST_TIDL_DEFINE_FAST_METHOD (bytes, bytes_fit, bytes_add);
