/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "filters.h"

#include "window.h"

#include <math.h>
#include <stdlib.h>

/* A frame with each sample's value at hand. Quantization plays no part. */
typedef struct {
  const RefFrame *frame;
  double **values;
} Input;

typedef double (*Filter) (const Input *in, int p, int i, const void *params);

static double
value_at (const Input *in, int p, int i, int dx, int dy)
{
  return in
      ->values[p][ref_neighbour (in->frame, &in->frame->planes[p], i, dx, dy)];
}

static void
apply (const RefFrame *frame, RefFrame *out, unsigned skipped, Filter filter,
    const void *params)
{
  Input in = { frame, calloc (frame->n_planes, sizeof (double *)) };
  RefType type = { frame->type.bits, frame->type.is_signed,
    frame->type.is_float };

  for (int p = 0; p < frame->n_planes; p++) {
    const RefPlane *plane = &frame->planes[p];

    in.values[p] =
        calloc ((size_t) plane->width * plane->height, sizeof (double));
    for (int i = 0; i < plane->width * plane->height; i++)
      in.values[p][i] = (double) ref_to_real (type, plane->samples[i]);
  }
  for (int p = 0; p < frame->n_planes; p++) {
    RefPlane *plane = &out->planes[p];

    if (ref_is_skipped (plane, skipped))
      continue;
    for (int i = 0; i < plane->width * plane->height; i++)
      plane->samples[i] = ref_from_real (type, filter (&in, p, i, params));
  }
  for (int p = 0; p < frame->n_planes; p++)
    free (in.values[p]);
  free (in.values);
}

static double
bell (double distance, double sigma)
{
  return exp (-distance * distance / (2 * sigma * sigma));
}

static double
sigma_of (const RefBlur *blur)
{
  int side = 2 * blur->radius + 1;

  return blur->sigma > 0 ? blur->sigma : 0.3 * ((side - 1) * 0.5 - 1) + 0.8;
}

/* As cv::getGaussianKernel, but not normalized. */
static double
gaussian_weight (const RefBlur *blur, int distance)
{
  static const double small[5][9] = { { 1 }, { 1, 2, 1 }, { 1, 4, 6, 4, 1 },
    { 2, 7, 14, 18, 14, 7, 2 }, { 4, 13, 30, 51, 60, 51, 30, 13, 4 } };

  return blur->sigma == 0 && blur->radius <= 4
      ? small[blur->radius][blur->radius + distance]
      : bell (distance, sigma_of (blur));
}

static double
weighted_mean (const Input *in, int p, int i, const void *params)
{
  const RefBlur *blur = params;
  int radius = blur->radius;
  double weights[255], sum = 0, total = 0;

  for (int d = -radius; d <= radius; d++)
    weights[radius + d] =
        blur->method == REF_BOX ? 1 : gaussian_weight (blur, d);
  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      double weight = weights[radius + dx] * weights[radius + dy];

      sum += weight * value_at (in, p, i, dx, dy);
      total += weight;
    }
  }
  return sum / total;
}

/* R, G and B, or a tensor's three channels, differ by the sum over all three.
 */
static double
difference_at (const Input *in, int p, int i, int dx, int dy)
{
  const RefFrame *frame = in->frame;
  int component = frame->planes[p].component;
  bool is_colour = !frame->is_yuv && component < 3 &&
      frame->n_components == (frame->alpha < 0 ? 3 : 4);
  int first = is_colour ? p - component : p;
  double sum = 0;

  for (int q = first; q < first + (is_colour ? 3 : 1); q++)
    sum += fabs (value_at (in, q, i, dx, dy) - in->values[q][i]);
  return sum;
}

static double
bilateral (const Input *in, int p, int i, const void *params)
{
  const RefBlur *blur = params;
  RefType type = in->frame->type;
  double range = type.is_float ? 1 : (double) ref_all_ones (type);
  double sigma_color = blur->sigma_color > 0 ? blur->sigma_color : range / 10;
  double sum = in->values[p][i], total = 1;

  for (int dy = -blur->radius; dy <= blur->radius; dy++) {
    for (int dx = -blur->radius; dx <= blur->radius; dx++) {
      double distance = sqrt (dx * dx + dy * dy);
      double weight = bell (distance, sigma_of (blur)) *
          bell (difference_at (in, p, i, dx, dy), sigma_color);

      /* The last test fails for a NaN too. */
      if (distance > 0 && distance <= blur->radius && weight > 0) {
        sum += weight * value_at (in, p, i, dx, dy);
        total += weight;
      }
    }
  }
  return sum / total;
}

void
ref_blur (const RefFrame *in, RefFrame *out, const void *params)
{
  const RefBlur *blur = params;

  apply (in, out, blur->skipped,
      blur->method == REF_BILATERAL ? bilateral : weighted_mean, blur);
}

static double
correlate (const Input *in, int p, int i, const RefConvolve *size,
    const double *weights, double zero)
{
  double sum = 0;

  for (int k = 0; k < size->columns * size->rows; k++) {
    int dx = k % size->columns - size->columns / 2;
    int dy = k / size->columns - size->rows / 2;

    if (weights[k] != 0)
      sum += weights[k] * (value_at (in, p, i, dx, dy) - zero);
  }
  return sum;
}

static double
convolve (const Input *in, int p, int i, const void *params)
{
  static const double across[] = { -1, 0, 1, -2, 0, 2, -1, 0, 1 };
  static const double down[] = { -1, -2, -1, 0, 0, 0, 1, 2, 1 };
  const RefConvolve *how = params;
  const RefFrame *frame = in->frame;
  int component = frame->planes[p].component;
  bool is_chroma = frame->is_yuv && (component == 1 || component == 2);
  double zero =
      is_chroma ? 1 << (frame->type.bits - 1) : frame->type.zero_point;

  if (is_chroma && (how->absolute || !how->weights))
    return zero;

  double sum = how->gain *
      (how->weights ? correlate (in, p, i, how, how->weights, zero)
                    : hypot (correlate (in, p, i, how, across, zero),
                          correlate (in, p, i, how, down, zero)));
  return zero + (how->absolute ? fabs (sum) : sum) +
      (is_chroma ? 0 : how->offset);
}

void
ref_convolve (const RefFrame *in, RefFrame *out, const void *params)
{
  const RefConvolve *how = params;

  apply (in, out, how->skipped | (in->alpha < 0 ? 0 : 1u << in->alpha),
      convolve, how);
}
