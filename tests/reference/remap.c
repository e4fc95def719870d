/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "remap.h"

#include <math.h>

static void
distort (const RefRemap *remap, double *x, double *y)
{
  const double *k = remap->distortion;
  double u = *x, v = *y, r = hypot (u, v);

  if (remap->is_fisheye) {
    double angle = atan (r), bent = angle;

    for (int i = 0; i < 4; i++)
      bent += k[i] * pow (angle, 2 * i + 3);
    *x = r > 0 ? u * bent / r : 0;
    *y = r > 0 ? v * bent / r : 0;
    return;
  }

  double r2 = pow (r, 2), r4 = pow (r, 4), r6 = pow (r, 6);
  double radial = (1 + k[0] * r2 + k[1] * r4 + k[4] * r6) /
      (1 + k[5] * r2 + k[6] * r4 + k[7] * r6);
  double ray[3] = {
    u * radial + 2 * k[2] * u * v + k[3] * (r2 + 2 * u * u) + k[8] * r2 +
        k[9] * r4,
    v * radial + k[2] * (r2 + 2 * v * v) + 2 * k[3] * u * v + k[10] * r2 +
        k[11] * r4,
    1,
  };

  /* The ray and the optical axis turn about x and then about y. */
  double axis[3] = { 0, 0, 1 }, *both[] = { ray, axis };
  for (int i = 0; i < 2; i++) {
    double *p = both[i];
    double down = cos (k[12]) * p[1] + sin (k[12]) * p[2];
    double deep = cos (k[12]) * p[2] - sin (k[12]) * p[1];

    p[1] = down;
    p[2] = sin (k[13]) * p[0] + cos (k[13]) * deep;
    p[0] = cos (k[13]) * p[0] - sin (k[13]) * deep;
  }
  *x = axis[2] * ray[0] / ray[2] - axis[0];
  *y = axis[2] * ray[1] / ray[2] - axis[1];
}

void
ref_remap_locate (const RefRemap *remap, double *x, double *y)
{
  const double *m = remap->matrix, *camera = remap->camera;
  double u = *x, v = *y;

  if (camera[0] == 0) {
    *x = (m[0] * u + m[1] * v + m[2]) / (m[6] * u + m[7] * v + m[8]);
    *y = (m[3] * u + m[4] * v + m[5]) / (m[6] * u + m[7] * v + m[8]);
  } else {
    u = (u - camera[2]) / camera[0];
    v = (v - camera[3]) / camera[1];
    distort (remap, &u, &v);
    *x = u * camera[0] + camera[2];
    *y = v * camera[1] + camera[3];
  }
}

static void
read_map (const float *map, const RefPlane *size, double *x, double *y)
{
  double sums[2] = { 0, 0 };

  for (int i = 0; i < 8; i++) {
    int column = (int) fmin (i & 2 ? ceil (*x) : floor (*x), size->width - 1);
    int row = (int) fmin (i & 4 ? ceil (*y) : floor (*y), size->height - 1);

    sums[i & 1] += map[2 * (row * size->width + column) + (i & 1)];
  }
  *x = sums[0] / 4;
  *y = sums[1] / 4;
}

static double
weigh (int taps, double distance)
{
  const double a = -0.75, d = fabs (distance);

  if (taps < 4)
    return taps == 1 ? 1 : 1 - d;
  return d <= 1 ? (a + 2) * d * d * d - (a + 3) * d * d + 1
                : a * d * d * d - 5 * a * d * d + 8 * a * d - 4 * a;
}

/* Reads the rows @field, @field + @fields and so on. */
static double
interpolate (RefType type, const RefPlane *plane, int field, int fields,
    int taps, double x, double y, double border)
{
  double reach = taps == 4 ? 2 : 1, sum = 0;
  int height = (plane->height - field + fields - 1) / fields;

  if (!(x > -reach && x < plane->width - 1 + reach && y > -reach &&
          y < height - 1 + reach))
    return border;

  int left = (int) (taps == 1 ? nearbyint (x) : floor (x) - reach + 1);
  int top = (int) (taps == 1 ? nearbyint (y) : floor (y) - reach + 1);
  for (int row = top; row < top + taps; row++) {
    for (int column = left; column < left + taps; column++) {
      bool exists =
          row >= 0 && row < height && column >= 0 && column < plane->width;
      double value = exists
          ? (double) ref_to_real (type,
                plane->samples[(row * fields + field) * plane->width + column])
          : border;

      sum += value * weigh (taps, x - column) * weigh (taps, y - row);
    }
  }
  return sum;
}

/* Sides below 4 would leave the subsampling in doubt. */
static int
find_subsampling (int whole, int part)
{
  int sub = 1;

  while ((whole + sub - 1) / sub > part)
    sub *= 2;
  return sub;
}

void
ref_remap (const RefFrame *in, RefFrame *out, const void *params)
{
  const RefRemap *remap = params;
  int fields = in->is_interlaced ? 2 : 1;

  for (int p = 0; p < out->n_planes; p++) {
    const RefPlane *from = &in->planes[p];
    RefPlane *to = &out->planes[p];
    int sub_x = find_subsampling (in->planes[0].width, from->width);
    int sub_y = find_subsampling (in->planes[0].height, from->height);
    double site_x = remap->is_cosited[0] ? 0 : (sub_x - 1) / 2.0;
    double site_y = remap->is_cosited[1] ? 0 : (sub_y - 1) / 2.0;
    double border = from->component < 4 ? remap->border[from->component] : 0;

    for (int i = 0; i < to->width * to->height; i++) {
      int row = i / to->width, field = row % fields;
      double x = i % to->width * sub_x + site_x, y = row * sub_y + site_y;

      if (remap->map)
        read_map (remap->map, &out->planes[0], &x, &y);
      else
        ref_remap_locate (remap, &x, &y);
      to->samples[i] = ref_from_real (in->type,
          interpolate (in->type, from, field, fields, remap->taps,
              (x - site_x) / sub_x, ((y - site_y) / sub_y - field) / fields,
              border));
    }
  }
}
