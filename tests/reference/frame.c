/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

RefFrame *
ref_frame_new (RefType type, int n_components, int batch)
{
  RefFrame *frame = calloc (1, sizeof *frame);

  frame->type = type;
  frame->n_components = n_components;
  frame->alpha = -1;
  frame->n_planes = n_components * batch;
  frame->planes = calloc (frame->n_planes, sizeof (RefPlane));
  for (int p = 0; p < frame->n_planes; p++)
    frame->planes[p].component = p % n_components;
  return frame;
}

void
ref_plane_allocate (RefPlane *plane, int width, int height)
{
  plane->width = width;
  plane->height = height;
  plane->samples = calloc ((size_t) width * height, sizeof (uint64_t));
}

RefFrame *
ref_frame_copy (const RefFrame *frame)
{
  RefFrame *copy = malloc (sizeof *copy);

  *copy = *frame;
  copy->planes = calloc (frame->n_planes, sizeof (RefPlane));
  for (int p = 0; p < frame->n_planes; p++) {
    const RefPlane *plane = &frame->planes[p];

    copy->planes[p] = *plane;
    ref_plane_allocate (&copy->planes[p], plane->width, plane->height);
    memcpy (copy->planes[p].samples, plane->samples,
        sizeof (uint64_t) * plane->width * plane->height);
  }
  return copy;
}

void
ref_frame_free (RefFrame *frame)
{
  for (int p = 0; p < frame->n_planes; p++)
    free (frame->planes[p].samples);
  free (frame->planes);
  free (frame);
}

uint64_t
ref_all_ones (RefType type)
{
  return UINT64_MAX >> (64 - type.bits);
}

typedef union {
  float real;
  uint32_t bits;
} Float;

static long double
half_to_real (uint64_t half)
{
  int exponent = (int) (half >> 10 & 31), fraction = (int) (half & 1023);
  long double size = ldexpl (fraction + 1024, exponent - 25);

  if (exponent == 0)
    size = ldexpl (fraction, -24);
  else if (exponent == 31)
    size = fraction ? NAN : INFINITY;
  return half & 0x8000 ? -size : size;
}

static uint64_t
real_to_half (long double real)
{
  uint64_t sign = signbit (real) ? 0x8000 : 0;
  long double size = fabsl (real);

  if (isnan (real))
    return 0x7e00;
  if (size >= 65520)
    return sign | 0x7c00;

  int exponent = size < 0x1p-14L ? -14 : ilogbl (size);
  return sign |
      (((uint64_t) (exponent + 14) << 10) +
          (uint64_t) nearbyintl (ldexpl (size, 10 - exponent)));
}

long double
ref_to_real (RefType type, uint64_t sample)
{
  if (type.is_float && type.bits == 16)
    return half_to_real (sample);
  if (type.is_float)
    return (Float){ .bits = (uint32_t) sample }.real;

  long double value = (long double) sample;
  if (type.is_signed && sample >> (type.bits - 1))
    value -= ldexpl (1, type.bits);
  return type.scale > 0 ? type.scale * (double) (value - type.zero_point)
                        : value;
}

uint64_t
ref_from_real (RefType type, long double real)
{
  if (type.is_float && type.bits == 16)
    return real_to_half (real);
  if (type.is_float)
    return (Float){ .real = (float) real }.bits;

  long double low = type.is_signed ? -ldexpl (1, type.bits - 1) : 0;
  long double high = low + (long double) ref_all_ones (type);
  if (isnan (real))
    real = 0;
  if (type.scale > 0)
    real /= type.scale;

  long double value =
      fminl (fmaxl (nearbyintl (real) + type.zero_point, low), high);
  return (value < 0 ? (uint64_t) (int64_t) value : (uint64_t) value) &
      ref_all_ones (type);
}
