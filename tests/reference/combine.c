/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "combine.h"

#include <math.h>
#include <string.h>

#define LARGER(a, b) ((a) > (b) ? (a) : (b))

static bool
is (const char *text, const char *name)
{
  return strcmp (text, name) == 0;
}

static int
batch_of (const RefFrame *frame)
{
  return frame->n_planes / frame->n_components;
}

/* A size of 1 repeats. */
static const RefPlane *
plane_of (const RefFrame *frame, int picture, int component)
{
  return &frame->planes[picture % batch_of (frame) * frame->n_components +
      component % frame->n_components];
}

static uint64_t
sample_of (const RefPlane *plane, int x, int y)
{
  return plane->samples[y % plane->height * plane->width + x % plane->width];
}

static uint64_t
subtract (long double a, long double b, const char *mode, bool is_chroma,
    RefType type)
{
  long double result = is (mode, "absolute") ? fabsl (a - b) : a - b;

  if (is_chroma)
    result += ldexpl (1, type.bits - 1);
  if (!is (mode, "wrap") || type.is_float || type.scale > 0)
    return ref_from_real (type, result);
  return (result < 0 ? -(uint64_t) -result : (uint64_t) result) &
      ref_all_ones (type);
}

bool
ref_combine (
    const RefFrame *a, const RefFrame *b, const char *operation, RefFrame *out)
{
  if (out->n_components != LARGER (a->n_components, b->n_components) ||
      batch_of (out) != LARGER (batch_of (a), batch_of (b)))
    return false;

  for (int p = 0; p < out->n_planes; p++) {
    RefPlane *plane = &out->planes[p];
    int c = plane->component;
    const RefPlane *first = plane_of (a, p / out->n_components, c);
    const RefPlane *second = plane_of (b, p / out->n_components, c);

    if (plane->width != LARGER (first->width, second->width) ||
        plane->height != LARGER (first->height, second->height))
      return false;
    for (int i = 0; i < plane->width * plane->height; i++) {
      uint64_t x = sample_of (first, i % plane->width, i / plane->width);
      uint64_t y = sample_of (second, i % plane->width, i / plane->width);

      if (c == out->alpha)
        plane->samples[i] = x;
      else if (is (operation, "and"))
        plane->samples[i] = x & y;
      else if (is (operation, "or"))
        plane->samples[i] = x | y;
      else if (is (operation, "xor"))
        plane->samples[i] = x ^ y;
      else if (is (operation, "not"))
        plane->samples[i] = ~x & ref_all_ones (out->type);
      else
        plane->samples[i] =
            subtract (ref_to_real (a->type, x), ref_to_real (b->type, y),
                operation, out->is_yuv && c > 0, out->type);
    }
  }
  return true;
}

static int
extent (const RefFrame *frame, int component, const char *axis)
{
  const RefPlane *plane = plane_of (frame, 0, component);

  if (is (axis, "width") || is (axis, "height"))
    return is (axis, "width") ? plane->width : plane->height;
  return is (axis, "depth") ? frame->n_components : batch_of (frame);
}

bool
ref_concat (
    RefFrame *const *inputs, int n_inputs, const char *axis, RefFrame *out)
{
  for (int p = 0; p < out->n_planes; p++) {
    RefPlane *plane = &out->planes[p];
    int total = 0;

    for (int k = 0; k < n_inputs; k++)
      total += extent (inputs[k], plane->component, axis);
    if (total != extent (out, plane->component, axis))
      return false;

    for (int i = 0; i < plane->width * plane->height; i++) {
      int x = i % plane->width, y = i / plane->width, c = plane->component;
      int picture = p / out->n_components, k = 0;
      int *along = is (axis, "width") ? &x
          : is (axis, "height")       ? &y
          : is (axis, "depth")        ? &c
                                      : &picture;

      while (*along >= extent (inputs[k], c, axis))
        *along -= extent (inputs[k++], plane->component, axis);

      uint64_t sample = sample_of (plane_of (inputs[k], picture, c), x, y);
      plane->samples[i] = out->type.scale > 0
          ? ref_from_real (out->type, ref_to_real (inputs[k]->type, sample))
          : sample;
    }
  }
  return true;
}
