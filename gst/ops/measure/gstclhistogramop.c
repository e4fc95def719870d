/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclhistogramop.h"

#include "gstclcounter.h"

#include <gst/ops/readback/gstclreadback.h>
#include <math.h>

#include "kernels/measure/collect.cl.h"

/* Up to this depth the device counts each level, and the host does the rest. */
#define MAX_COUNTED_DEPTH 10
/* A message holds a GValue for each bin. */
#define MAX_NUMBERS (1 << 22)
#define NUMBERS_PER_CHANNEL 8
#define SIGN_BIT 0x80000000u

/* What the host needs to read the results. */
typedef struct {
  GstCLSample sample;
  guint n_channels;
  guint n_bins;
  gint mode;
  guint n_counts;
} Shape;

struct _GstCLHistogramOp {
  Shape shape;
  GstCLCounter counter;
  GstCLReadbacks *pool;
};

struct _GstCLHistograms {
  Shape shape;
  GstBuffer *buffer;
};

GstCLHistogramOp *
gst_cl_histogram_op_new (GstCLContext *context, const GstCLFrameInfo *info,
    guint n_bins, GError **error)
{
  g_autoptr (GstCLHistogramOp) op = g_new0 (GstCLHistogramOp, 1);
  const GstCLSample *sample = &info->sample;
  gboolean by_level = !sample->is_float && sample->depth <= MAX_COUNTED_DEPTH;
  Shape shape = { *sample, gst_cl_count_channels (info), n_bins,
    by_level ? COUNT_LEVELS : COUNT_BINS,
    by_level ? 1u << sample->depth : MAX (n_bins, 1) };
  Tables tables = { .pool = 1,
    .n_sets = (gint) shape.n_channels,
    .tiles = 1,
    .n_bins = (gint) shape.n_counts };

  op->shape = shape;
  if (!gst_cl_grid_check_type (info, error))
    return NULL;
  if ((guint64) shape.n_channels * (n_bins + NUMBERS_PER_CHANNEL) >
      MAX_NUMBERS) {
    gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "%u channels of %u bins make a message of more than %d numbers. Lower "
        "the property bins, or check the tensor's layout.",
        shape.n_channels, n_bins, MAX_NUMBERS);
    return NULL;
  }
  if (!gst_cl_counter_init (
          &op->counter, context, sample, shape.mode, tables, collect_cl, error))
    return NULL;
  op->pool = gst_cl_readbacks_new (context,
      shape.n_channels * (sizeof (Totals) + shape.n_counts * sizeof (cl_uint)),
      error);
  return op->pool ? g_steal_pointer (&op) : NULL;
}

void
gst_cl_histogram_op_free (GstCLHistogramOp *op)
{
  gst_cl_counter_clear (&op->counter);
  g_clear_pointer (&op->pool, gst_cl_readbacks_free);
  g_free (op);
}

GstCLHistograms *
gst_cl_histogram_op_run (GstCLHistogramOp *op, GstCLQueue *queue,
    const GstCLFrame *frame, gboolean ignore_zero, GError **error)
{
  g_autoptr (GstCLHistograms) histograms = g_new0 (GstCLHistograms, 1);
  GstCLCounter *counter = &op->counter;
  GstCLGrids grids = gst_cl_grids_of_frame (frame, op->shape.n_channels);

  counter->tables.ignore_zero = ignore_zero;
  histograms->shape = op->shape;
  histograms->buffer = gst_cl_readback_acquire (op->pool, error);
  if (!histograms->buffer ||
      !gst_cl_counter_run (counter, queue, &grids, (Goal){ 0 },
          gst_buffer_peek_memory (histograms->buffer, 0), error) ||
      !gst_cl_readback_start (histograms->buffer, queue, error))
    return NULL;
  return g_steal_pointer (&histograms);
}

void
gst_cl_histograms_free (GstCLHistograms *histograms)
{
  gst_clear_buffer (&histograms->buffer);
  g_free (histograms);
}

static void
split (guint64 value, guint *words)
{
  words[0] = (guint32) value;
  words[1] = (guint32) (value >> 32);
}

static guint64
join (const guint *words)
{
  return (guint64) words[1] << 32 | words[0];
}

/* Does for a count of each level what the device does for wider samples. */
static Totals
sum_levels (const Shape *shape, const guint *counts, guint *bins)
{
  Totals totals = { .zeros = counts[gst_cl_get_zero (&shape->sample) -
                        gst_cl_sample_get_min (&shape->sample)] };
  guint64 sum = 0, squares = 0;

  memset (bins, 0, MAX (shape->n_bins, 1) * sizeof *bins);
  for (guint level = 0; level < shape->n_counts; level++) {
    if (counts[level] == 0)
      continue;
    totals.inverted_min_key = MAX (totals.inverted_min_key, ~level);
    totals.max_key = level;
    totals.count += counts[level];
    sum += (guint64) counts[level] * level;
    squares += (guint64) counts[level] * level * level;
    bins[level * shape->n_bins >> shape->sample.depth] += counts[level];
  }
  split (sum, totals.sum);
  split (squares, totals.squares_low);
  return totals;
}

typedef union {
  guint32 bits;
  gfloat value;
} Float;

static Float
float_of_key (guint32 key)
{
  return (Float){ key & SIGN_BIT ? key ^ SIGN_BIT : ~key };
}

/* The sum of the squared distances from @pivot, a whole number near the mean.
 * Its two halves are subtracted as integers, so that no digit is lost. */
static gdouble
sum_squares_about (const Totals *totals, guint64 pivot)
{
  guint64 count = totals->count, sum = join (totals->sum);
  /* The sum of (x - p)^2 is that of x^2, less p * (2 * sum - count * p). */
  guint64 factor = 2 * sum - count * pivot;
  gint64 high = (gint64) (join (totals->squares_high) - pivot * (factor >> 32));
  gint64 low = (gint64) (join (totals->squares_low) - pivot * (guint32) factor);

  return ldexp ((gdouble) (high + (low >> 32)), 32) + (guint32) low;
}

static void
describe (const GstCLSample *sample, const Totals *totals, GstCLStatistics *out)
{
  /* A distance d stands for origin + d * unit. */
  gdouble origin, unit;

  if (sample->is_float) {
    Float least = float_of_key (~totals->inverted_min_key);
    Float most = float_of_key (totals->max_key);
    gint exponent = (gint) (MAX (least.bits << 1, most.bits << 1) >> 24);

    unit = ldexp (1, -FIXED_POINT_POWER (exponent));
    origin = nearbyint (least.value / unit) * unit;
    out->min = least.value;
    out->max = most.value;
  } else {
    unit = sample->scale > 0 ? sample->scale : 1;
    origin = unit *
        (gdouble) (gst_cl_sample_get_min (sample) - gst_cl_get_zero (sample));
    out->min = origin + unit * ~totals->inverted_min_key;
    out->max = origin + unit * totals->max_key;
  }

  guint64 pivot = join (totals->sum) / totals->count;
  gdouble rest = (gdouble) (join (totals->sum) % totals->count) / totals->count;
  gdouble variance =
      sum_squares_about (totals, pivot) / totals->count - rest * rest;

  out->mean =
      CLAMP (origin + unit * (gdouble) pivot + unit * rest, out->min, out->max);
  out->deviation = unit * sqrt (MAX (variance, 0));
}

gboolean
gst_cl_histograms_read (GstCLHistograms *histograms, GstCLStatisticsFunc func,
    gpointer data, GError **error)
{
  const Shape *shape = &histograms->shape;
  g_autofree guint *bins = g_new (guint, MAX (shape->n_bins, 1));
  g_autoptr (GBytes) bytes = gst_cl_readback_await (histograms->buffer, error);

  if (!bytes)
    return FALSE;

  const Totals *all_totals = g_bytes_get_data (bytes, NULL);
  const guint *counts = (const guint *) (all_totals + shape->n_channels);
  for (guint c = 0; c < shape->n_channels; c++, counts += shape->n_counts) {
    gboolean by_level = shape->mode == COUNT_LEVELS;
    Totals totals = by_level ? sum_levels (shape, counts, bins) : all_totals[c];
    GstCLStatistics statistics = { .count = totals.count,
      .nonzero = totals.count - totals.zeros,
      .n_bins = shape->n_bins,
      .bins = by_level ? bins : counts };

    if (totals.count > 0)
      describe (&shape->sample, &totals, &statistics);
    func (c, &statistics, data);
  }
  return TRUE;
}
