/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans the kernel of bytes.cl. */
#include <gst/tidl/gsttidlheap.h>
#include <gst/tidl/gsttidlmethod-private.h>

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
rows_can_join (const TidlStep *step, gint pitch)
{
  return step->x.stride == 1 && step->y.stride == 1 && step->x.origin <= 0 &&
      step->x.length <= pitch && step->in.width - step->x.origin <= pitch &&
      step->x.origin + get_reach (&step->x, step->x.length) <= pitch &&
      (step->pooling == TIDL_POOL_NONE || pitch > NARROWEST_TILE);
}

static void
lay_out (TidlStep *step)
{
  TidlTiling *tiling = &step->tiling;
  gint width = NARROWEST_TILE;

  while (width < TIDL_VECTOR_BYTES && !rows_can_join (step, width))
    width *= 2;
  tiling->tile_width = width;
  tiling->tile_height = TIDL_MAX_VECTORS * TIDL_VECTOR_BYTES / width;
  if (width < TIDL_VECTOR_BYTES && step->y.length <= tiling->tile_height / 2)
    tiling->tile_height /= 2;
  tiling->tiles_across = GST_CL_DIVIDE_UP (step->x.length, width);

  step->side.channels = step->in.channels / step->groups * step->x.stride;
  step->side.height = get_reach (&step->y, tiling->tile_height);
  step->side.width = rows_can_join (step, width)
      ? width
      : width + (step->x.kernel_size - 1) * step->x.dilation / step->x.stride;
}

/* No two patches share a cache line. */
static gint64
get_patch_pitch (TidlView patch)
{
  return GST_ROUND_UP_N (
      (gint64) patch.channels * patch.height * patch.width + PATCH_SLACK,
      (gint64) GST_TIDL_HEAP_ALIGNMENT);
}

static gint
count_tiles (const TidlStep *step)
{
  return step->tiling.tiles_across *
      GST_CL_DIVIDE_UP (step->y.length, step->tiling.tile_height);
}

/* Large weights make short series, and wide tiles may be half empty. */
static gboolean
beats_sparse (const GstTidlLayer *layer, const TidlStep *step, gdouble handicap)
{
  gint64 count = layer->out_channels * gst_tidl_layer_get_filter_size (layer);
  gint64 n_taps = 0, total = 0;
  gdouble n_tiles = (gdouble) count_tiles (step) * step->tiling.tile_width *
      step->tiling.tile_height / (TIDL_MAX_VECTORS * TIDL_VECTOR_BYTES);
  gint n_sparse_tiles = GST_CL_DIVIDE_UP (step->x.length, TIDL_TILE_WIDTH) *
      GST_CL_DIVIDE_UP (step->y.length, TIDL_TILE_HEIGHT);
  gdouble common;

  for (gint64 i = 0; i < count; i++) {
    n_taps += layer->weights[i] != 0;
    total += ABS ((gint64) layer->weights[i]);
  }
  common = (gdouble) n_taps / 2 * PAIR_COST +
      (gdouble) layer->out_channels * TILE_COST;
  return total <= n_taps * PAIR_LIMIT &&
      handicap * n_tiles *
          (common + (gdouble) total / SERIES_LIMIT * SERIES_COST) <
      n_sparse_tiles * common;
}

static gboolean
bytes_fit (const GstTidlLayer *layer, const TidlStep *step,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  TidlStep tiled = *step;
  gint64 size;

  if (!schedule->vector_kernels || layer->type != GST_TIDL_LAYER_CONVOLUTION ||
      step->pooling == TIDL_POOL_AVERAGE || step->x.stride > 2 ||
      step->x.length * step->y.length < MIN_TILED_AREA)
    return FALSE;

  lay_out (&tiled);
  if ((gint64) step->x.stride * tiled.side.height * tiled.side.width >
      G_MAXUINT16 / 2)
    return FALSE;
  size = get_patch_pitch (tiled.side) *
      MIN (count_tiles (&tiled) * step->out.channels, schedule->max_groups);
  if (size > MAX_SCRATCH_SIZE ||
      !beats_sparse (layer, &tiled, schedule->byte_handicap))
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
list_filter (const GstTidlLayer *layer, const TidlStep *step, gint channel,
    GArray *entries)
{
  const TidlView patch = step->side;
  const gint32 *weight =
      layer->weights + channel * gst_tidl_layer_get_filter_size (layer);
  Lister lister = { entries, layer->x.stride * patch.height * patch.width };

  for (gint input = 0; input < layer->in_channels / layer->groups; input++) {
    for (gint row = 0; row < layer->y.kernel; row++) {
      for (gint column = 0; column < layer->x.kernel; column++, weight++) {
        gint x = column * layer->x.dilation, y = row * layer->y.dilation;

        for (gint rest = *weight; rest != 0;) {
          gint plane = input * layer->x.stride + x % layer->x.stride;
          Tap tap = { (plane * patch.height + y) * patch.width +
                x / layer->x.stride,
            CLAMP (rest, G_MININT8, G_MAXINT8) };

          add_tap (&lister, tap);
          rest -= tap.weight;
        }
        if (step->in.is_signed)
          lister.correction += (guint32) (*weight * G_MININT8);
      }
    }
  }
  stop_waiting (&lister);
  return lister.correction;
}

static void
bytes_add (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step)
{
  g_autoptr (GArray) entries =
      g_array_new (FALSE, FALSE, sizeof (TidlByteEntry));
  g_autofree gint32 *starts = g_new0 (gint32, layer->out_channels + 1);
  g_autofree guint32 *corrections = g_new (guint32, layer->out_channels);

  lay_out (&step);
  step.tiling.pitch = (gint) get_patch_pitch (step.side);
  for (gint channel = 0; channel < layer->out_channels; channel++) {
    corrections[channel] = list_filter (layer, &step, channel, entries);
    starts[channel + 1] = (gint32) entries->len;
  }
  step.taps = gst_tidl_plan_add_constant (
      plan, starts, (layer->out_channels + 1) * sizeof (gint32));
  step.tiling.corrections = gst_tidl_plan_add_constant (
      plan, corrections, layer->out_channels * sizeof (guint32));
  if (entries->len > 0)
    step.weights = gst_tidl_plan_add_constant (
        plan, entries->data, entries->len * sizeof (TidlByteEntry));
  gst_tidl_plan_add_launch (plan, "tidl_convolve_bytes", &step,
      count_tiles (&step) * step.out.channels);
}

const GstTidlMethod gst_tidl_method_bytes = { bytes_fit, bytes_add };
