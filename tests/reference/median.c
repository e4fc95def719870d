/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "median.h"

#include "window.h"

#include <math.h>
#include <stdlib.h>

/* The tests give percentiles to at most six decimal places. */
#define MILLION 1000000

static bool
sorts_before (RefType type, uint64_t a, uint64_t b)
{
  if (!type.is_float) {
    uint64_t sign = type.is_signed ? (uint64_t) 1 << (type.bits - 1) : 0;

    return (a & sign) != (b & sign) ? (a & sign) != 0 : a < b;
  }

  long double x = ref_to_real (type, a), y = ref_to_real (type, b);
  if (isnan (x) || isnan (y))
    return !isnan (x);
  return x < y || (x == y && signbit (x) && !signbit (y));
}

/* Hoare's selection. */
static uint64_t
select_rank (RefType type, uint64_t *samples, int count, int rank)
{
  for (int low = 0, high = count - 1; low < high;) {
    uint64_t pivot = samples[rank];
    int i = low, j = high;

    while (i <= j) {
      while (sorts_before (type, samples[i], pivot))
        i++;
      while (sorts_before (type, pivot, samples[j]))
        j--;
      if (i <= j) {
        uint64_t swapped = samples[i];

        samples[i++] = samples[j];
        samples[j--] = swapped;
      }
    }
    if (j < rank)
      low = i;
    if (rank < i)
      high = j;
  }
  return samples[rank];
}

uint64_t
ref_pick_rank (RefType type, uint64_t *samples, int count, double percentile,
    bool ignore_zero)
{
  int kept = 0;

  type.scale = 0;
  for (int i = 0; i < count; i++) {
    if (!ignore_zero || ref_to_real (type, samples[i]) != 0)
      samples[kept++] = samples[i];
  }
  return kept ? select_rank (type, samples, kept,
                    (int) (llround (percentile * MILLION) * (kept - 1) /
                        (100LL * MILLION)))
              : 0;
}

uint64_t
ref_median_at (const RefFrame *frame, const RefPlane *in, int x, int y,
    const RefMedian *params)
{
  int radius = params->radius, side = 2 * radius + 1, count = 0;
  uint64_t centre = in->samples[y * in->width + x];
  RefType type = frame->type;

  if (ref_is_skipped (in, params->skipped))
    return centre;

  uint64_t *window = calloc ((size_t) side * side, sizeof (uint64_t));
  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++)
      window[count++] =
          in->samples[ref_neighbour (frame, in, y * in->width + x, dx, dy)];
  }
  uint64_t result = ref_pick_rank (
      type, window, count, params->percentile, params->ignore_zero);
  free (window);

  type.scale = 0;
  float difference =
      (float) fabsl (ref_to_real (type, result) - ref_to_real (type, centre));
  return params->threshold > 0 && difference <= params->threshold ? centre
                                                                  : result;
}

void
ref_median (const RefFrame *in, RefFrame *out, const void *params)
{
  for (int p = 0; p < in->n_planes; p++) {
    const RefPlane *plane = &in->planes[p];

    for (int i = 0; i < plane->width * plane->height; i++)
      out->planes[p].samples[i] =
          ref_median_at (in, plane, i % plane->width, i / plane->width, params);
  }
}
