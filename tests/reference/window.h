/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a neighbour is, for the references of all window filters. */
#pragma once

#include "frame.h"

/* Walks from @at towards @at + @distance * @spacing, but not out of the
 * picture. */
static inline int
ref_walk (int at, int distance, int spacing, int size)
{
  int before = at / spacing, after = (size - 1 - at) / spacing;

  if (distance < -before)
    distance = -before;
  return at + spacing * (distance > after ? after : distance);
}

/* The index in @plane of the neighbour (@dx, @dy) of the sample at @index. */
static inline int
ref_neighbour (
    const RefFrame *frame, const RefPlane *plane, int index, int dx, int dy)
{
  int x_spacing = frame->is_bayer ? 2 : 1;
  int y_spacing = frame->is_bayer || frame->is_interlaced ? 2 : 1;

  return ref_walk (index / plane->width, dy, y_spacing, plane->height) *
      plane->width +
      ref_walk (index % plane->width, dx, x_spacing, plane->width);
}

/* Whether @plane is left out by the bits of @skipped. */
static inline bool
ref_is_skipped (const RefPlane *plane, unsigned skipped)
{
  return plane->component <= 3 && (skipped >> plane->component & 1);
}
