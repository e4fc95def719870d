/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "user.h"

#include <math.h>

void
ref_expression (const RefFrame *in, RefFrame *out, const void *params)
{
  const RefExpression *expression = params;

  for (int p = 0; p < in->n_planes; p++) {
    const RefPlane *plane = &in->planes[p];

    if (plane->component == in->alpha && !expression->changes_alpha)
      continue;
    for (int i = 0; i < plane->width * plane->height; i++) {
      float x = (float) ref_to_real (in->type, plane->samples[i]);

      out->planes[p].samples[i] = ref_from_real (
          out->type, expression->evaluate (x, plane->component, expression->p));
    }
  }
}

static int
fold (int i, int size, RefBorder border)
{
  while (i < 0 || i >= size) {
    if (border == REF_WRAP)
      i += i < 0 ? size : -size;
    else if (border == REF_MIRROR && size > 1)
      i = i < 0 ? -i : 2 * (size - 1) - i;
    else
      i = i < 0 ? 0 : size - 1;
  }
  return i;
}

static float
read_at (const RefFrame *frame, int p, int x, int y, RefBorder border)
{
  const RefPlane *plane = &frame->planes[p];
  int column = fold (x, plane->width, border);
  int row = fold (y, plane->height, border);

  if (border == REF_SEVEN_OUTSIDE && (column != x || row != y))
    return 7;
  return (float) ref_to_real (
      frame->type, plane->samples[row * plane->width + column]);
}

static float
gradient (const RefFrame *in, int p, int x, int y)
{
  static const int weights[3][3] = { { -1, 0, 1 }, { -2, 0, 2 }, { -1, 0, 1 } };
  float across = 0, down = 0;

  for (int j = 0; j < 3; j++) {
    for (int i = 0; i < 3; i++) {
      float value = read_at (in, p, x + i - 1, y + j - 1, REF_REPLICATE);

      across += (float) weights[j][i] * value;
      down += (float) weights[i][j] * value;
    }
  }
  return hypotf (across, down);
}

void
ref_sobel (const RefFrame *in, RefFrame *out, const void *params)
{
  for (int p = 0; p < in->n_planes; p++) {
    RefPlane *plane = &out->planes[p];

    for (int i = 0; p != in->alpha && i < plane->width * plane->height; i++) {
      plane->samples[i] = in->is_yuv && p > 0
          ? UINT64_C (1) << (in->type.bits - 1)
          : ref_from_real (out->type,
                *(const float *) params *
                    gradient (in, p, i % plane->width, i / plane->width));
    }
  }
}

static double
interpolate (const RefFrame *from, int p, double x, double y)
{
  double sum = 0;

  for (int row = (int) floor (y); row <= (int) ceil (y); row++) {
    for (int column = (int) floor (x); column <= (int) ceil (x); column++) {
      sum += (1 - fabs (x - column)) * (1 - fabs (y - row)) *
          read_at (from, p, column, row, REF_REPLICATE);
    }
  }
  return sum;
}

static int
least (int a, int b)
{
  return a < b ? a : b;
}

void
ref_shift (
    const RefFrame *from, RefFrame *out, RefBorder border, float dx, float dy)
{
  for (int p = 0; p < out->n_planes; p++) {
    RefPlane *plane = &out->planes[p];
    int picture =
        least (p / out->n_components, from->n_planes / from->n_components - 1);
    int source = picture * from->n_components +
        least (plane->component, from->n_components - 1);

    for (int i = 0; i < plane->width * plane->height; i++) {
      int x = i % plane->width, y = i / plane->width;

      plane->samples[i] = ref_from_real (out->type,
          border == REF_LINEAR
              ? interpolate (from, source, x + (double) dx, y + (double) dy)
              : read_at (from, source, x + (int) dx, y + (int) dy, border));
    }
  }
}
