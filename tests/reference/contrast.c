/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "contrast.h"

#include "channel.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* The samples that count, in order. */
typedef struct {
  double *values;
  int count;
} Sorted;

static int
compare (const void *a, const void *b)
{
  return (*(double *) a > *(double *) b) - (*(double *) a < *(double *) b);
}

/* @hole is NaN if there are none. */
static Sorted
sort_channels (const RefChannel *channels, int count, double hole)
{
  size_t room = 1;

  for (int c = 0; c < count; c++)
    room += (size_t) channels[c].width * channels[c].height;

  Sorted sorted = { malloc (room * sizeof (double)), 0 };
  for (int c = 0; c < count; c++) {
    REF_FOR_EACH (channels[c], x, y) {
      double value = ref_read (channels[c], x, y);

      if (isfinite (value) && value != hole)
        sorted.values[sorted.count++] = value;
    }
  }
  qsort (sorted.values, sorted.count, sizeof (double), compare);
  return sorted;
}

static double
limit (double value, double low, double high)
{
  return isnan (value) ? low : fmin (fmax (value, low), high);
}

/* Floats are first rounded to 30 bits of the largest magnitude. */
static int
find_bin (RefType type, Sorted sorted, double value, int n_bins)
{
  if (!type.is_float) {
    return (int) ldexp (
        (value + (type.is_signed ? ldexp (1, type.bits - 1) : 0)) * n_bins,
        -type.bits);
  }
  if (sorted.count == 0)
    return 0;

  double least = sorted.values[0], most = sorted.values[sorted.count - 1];
  int power = 29 - ilogb (fmax (fmax (-least, most), 0x1p-97));
  int64_t start = llrint (ldexp (least, power));
  int64_t length = llrint (ldexp (most, power)) - start;
  int64_t distance = llrint (ldexp (limit (value, least, most), power)) - start;

  if (length == 0)
    return 0;
  return distance == length ? n_bins - 1 : (int) (distance * n_bins / length);
}

RefStatistics
ref_histogram (const RefFrame *frame, int channel, int n_bins, bool ignore_zero,
    unsigned *bins)
{
  int n_pictures = ref_count_pictures (frame);
  RefChannel *channels = calloc (n_pictures, sizeof *channels);
  double zero = frame->type.zero_point;
  double scale = frame->type.scale > 0 ? frame->type.scale : 1;
  long double sum = 0, squares = 0;

  for (int n = 0; n < n_pictures; n++)
    channels[n] = ref_get_channel (frame, n, channel);

  Sorted all = sort_channels (channels, n_pictures, ignore_zero ? zero : NAN);
  RefStatistics result = { all.count };
  for (int i = 0; i < all.count; i++) {
    result.nonzero += all.values[i] != zero;
    sum += all.values[i];
    if (n_bins > 0)
      bins[find_bin (frame->type, all, all.values[i], n_bins)]++;
  }
  for (int i = 0; i < all.count; i++)
    squares += powl (all.values[i] - sum / all.count, 2);
  if (all.count > 0) {
    result.min = scale * (all.values[0] - zero);
    result.max = scale * (all.values[all.count - 1] - zero);
    result.mean = scale * (double) (sum / all.count - zero);
    result.deviation = scale * (double) sqrtl (squares / all.count);
  }
  free (all.values);
  free (channels);
  return result;
}

typedef struct {
  RefEqualize settings;
  double black;
  double white;
  double hole;
} Job;

static void
replace (const Job *job, RefChannel channel, int x, int y, double value)
{
  RefType type = channel.type;

  if (ref_read (channel, x, y) == job->hole) {
    ref_write (channel, x, y, job->hole);
    return;
  }
  ref_write (channel, x, y, value);
  if (ref_read (channel, x, y) != job->hole)
    return;
  if (type.is_float)
    ref_write (channel, x, y, type.bits == 16 ? 0x1p-14 : FLT_MIN);
  else
    ref_write (channel, x, y, job->hole + 1);
}

static void
stretch (const Job *job, const RefChannel *channels, int count)
{
  Sorted all = sort_channels (channels, count, job->hole);
  double low = 0, high = 0;

  if (all.count > 0) {
    low = all.values[(int) (job->settings.low * (all.count - 1) / 100)];
    high = all.values[(int) (job->settings.high * (all.count - 1) / 100)];
  }
  if (low == high) {
    low = job->black;
    high = job->white;
  }
  for (int c = 0; c < count; c++) {
    REF_FOR_EACH (channels[c], x, y) {
      double part = (ref_read (channels[c], x, y) - low) / (high - low);

      replace (job, channels[c], x, y,
          job->black + limit (part, 0, 1) * (job->white - job->black));
    }
  }
  free (all.values);
}

static int
reflect (int position, int length)
{
  while (length > 1 && (position < 0 || position >= length))
    position = position < 0 ? -position : 2 * (length - 1) - position;
  return length > 1 ? position : 0;
}

static void
clip (int *counts, int n_levels, int most)
{
  int excess = 0;

  for (int i = 0; i < n_levels; i++) {
    if (counts[i] > most) {
      excess += counts[i] - most;
      counts[i] = most;
    }
  }
  for (int i = 0; i < n_levels; i++)
    counts[i] += excess / n_levels;
  excess %= n_levels;
  for (int i = 0; i < excess; i++)
    counts[i * (n_levels / excess)]++;
}

/* Replaces counts by the levels that they lead to, from @first to @last. */
static void
accumulate (const Job *job, int *counts, int n_levels, int first, int last)
{
  double clip_limit = job->settings.clip_limit;
  int total = 0, sum = 0;

  for (int i = 0; i < n_levels; i++)
    total += counts[i];
  if (job->settings.method == 'h' && total > 0) {
    int *lowest = counts;

    while (*lowest == 0)
      lowest++;
    total -= *lowest;
    *lowest = 0;
  } else if (clip_limit > 0) {
    clip (counts, n_levels, (int) fmax (clip_limit * total / n_levels, 1));
  }
  for (int i = 0; i < n_levels; i++) {
    sum += counts[i];
    counts[i] = total == 0 ? i
                           : first +
            (int) lrintf (
                (float) sum * ((float) (last - first) / (float) total));
  }
}

/* Sets the two tiles around @position, and returns the weight of the second. */
static float
locate (int position, int size, int tiles, int *pair)
{
  float place = (float) position * (1.0f / (float) size) - 0.5f;

  pair[0] = (int) limit (floorf (place), 0, tiles - 1);
  pair[1] = (int) limit (floorf (place) + 1, 0, tiles - 1);
  return place - floorf (place);
}

static void
equalize_levels (const Job *job, RefChannel channel)
{
  RefType type = channel.type;
  int n_levels = type.is_float ? 65536 : 1 << type.bits;
  int tiles = job->settings.method == 'c' ? job->settings.tiles : 1;
  bool divides = channel.width % tiles == 0 && channel.height % tiles == 0;
  int width = channel.width / tiles + !divides;
  int height = channel.height / tiles + !divides;
  double lowest = type.is_signed ? -n_levels / 2.0 : 0;
  double unit = type.is_float ? n_levels - 1 : 1;
  Sorted all = sort_channels (&channel, 1, job->hole);
  int *curves = calloc ((size_t) tiles * tiles * n_levels, sizeof (int));

  for (int y = 0; y < tiles * height; y++) {
    for (int x = 0; x < tiles * width; x++) {
      double value = ref_read (
          channel, reflect (x, channel.width), reflect (y, channel.height));

      if (isfinite (value) && value != job->hole) {
        curves[(y / height * tiles + x / width) * n_levels +
            find_bin (type, all, value, n_levels)]++;
      }
    }
  }
  for (int tile = 0; tile < tiles * tiles; tile++) {
    accumulate (job, curves + tile * n_levels, n_levels,
        (int) (job->black * unit - lowest), (int) (job->white * unit - lowest));
  }

  REF_FOR_EACH (channel, x, y) {
    int level = find_bin (type, all, ref_read (channel, x, y), n_levels);
    int columns[2], rows[2];
    float right = locate (x, width, tiles, columns), levels[2];
    float below = locate (y, height, tiles, rows);

    for (int i = 0; i < 2; i++) {
      const int *row = curves + rows[i] * tiles * n_levels + level;

      levels[i] = (float) row[columns[0] * n_levels] * (1 - right) +
          (float) row[columns[1] * n_levels] * right;
    }
    replace (job, channel, x, y,
        (rintf (levels[0] * (1 - below) + levels[1] * below) + lowest) / unit);
  }
  free (curves);
  free (all.values);
}

static void
equalize (const Job *job, RefChannel channel)
{
  if (job->settings.method == 's')
    stretch (job, &channel, 1);
  else if (channel.width > 0)
    equalize_levels (job, channel);
}

static void
equalize_through_luma (const Job *job, RefFrame *frame, int picture)
{
  RefFrame *luma = ref_find_luma (frame, picture);
  RefChannel wanted = ref_get_plane (luma, 0);

  equalize (job, wanted);
  REF_FOR_EACH (wanted, x, y) {
    double rgb[3], gain = 1, target = ref_read (wanted, x, y);

    for (int c = 0; c < 3; c++)
      rgb[c] = ref_read (ref_get_channel (frame, picture, c), x, y);

    double old = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
    for (int c = 0; c < 3; c++) {
      double room = (rgb[c] > old ? job->white : job->black) - target;

      if (fabs (rgb[c] - old) > 1e-9)
        gain = fmin (gain, room / (rgb[c] - old));
    }
    for (int c = 0; c < 3; c++) {
      ref_write (ref_get_channel (frame, picture, c), x, y,
          target + gain * (rgb[c] - old));
    }
  }
  ref_frame_free (luma);
}

static void
equalize_through_rgb (Job job, RefFrame *frame)
{
  RefFrame *scratch = ref_frame_new_like (frame, 3);
  RefChannel pixels = ref_get_plane (frame, 0);
  double rgb[3], yuv[3];

  job.black = 0;
  job.white = (double) ref_all_ones (frame->type);
  REF_FOR_EACH (pixels, x, y) {
    for (int c = 0; c < 3; c++) {
      RefChannel from = ref_get_plane (frame, c);

      yuv[c] = ref_read (from, x / from.across, y / from.down);
    }
    ref_yuv_to_rgb (frame, yuv, rgb);
    for (int c = 0; c < 3; c++)
      ref_write (ref_get_plane (scratch, c), x, y, rgb[c] * job.white);
  }
  for (int c = 0; c < 3; c++)
    equalize (&job, ref_get_plane (scratch, c));

  for (int c = 0; c < 3; c++) {
    RefChannel to = ref_get_plane (frame, c);

    REF_FOR_EACH (to, x, y) {
      double sum = 0, count = 0;

      for (int i = 0; i < to.across * to.down; i++) {
        int u = x * to.across + i % to.across, v = y * to.down + i / to.across;

        if (u >= pixels.width || v >= pixels.height)
          continue;
        for (int k = 0; k < 3; k++)
          rgb[k] = ref_read (ref_get_plane (scratch, k), u, v) / job.white;
        ref_rgb_to_yuv (frame, rgb, yuv);
        sum += yuv[c];
        count++;
      }
      ref_write (to, x, y, sum / count);
    }
  }
  ref_frame_free (scratch);
}

void
ref_equalize (const RefFrame *in, RefFrame *out, const void *params)
{
  const RefEqualize *settings = params;
  Job job = { *settings, ref_black (in), ref_white (in),
    settings->ignore_zero ? (double) in->type.zero_point : NAN };
  int n_colors = ref_count_colors (in);
  RefChannel *channels = calloc (n_colors, sizeof *channels);

  for (int n = 0; n < ref_count_pictures (in); n++) {
    for (int c = 0; c < n_colors; c++)
      channels[c] = ref_get_channel (out, n, c);

    if (settings->per_component && in->is_yuv) {
      equalize_through_rgb (job, out);
    } else if (!settings->per_component &&
        (in->is_yuv || in->n_components == 1)) {
      equalize (&job, ref_get_plane (out, n));
    } else if (!settings->per_component && settings->method == 's') {
      stretch (&job, channels, n_colors);
    } else if (!settings->per_component && n_colors == 3) {
      equalize_through_luma (&job, out, n);
    } else {
      for (int c = 0; c < n_colors; c++)
        equalize (&job, channels[c]);
    }
  }
  free (channels);
}
