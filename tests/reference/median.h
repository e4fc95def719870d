/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The median by its definition: gather the window, sort it, pick one. */
#pragma once

#include "frame.h"

typedef struct {
  int radius;
  double percentile;
  bool ignore_zero;
  double threshold;
  /* Bit n is set if component n is copied. */
  unsigned skipped;
} RefMedian;

/* Picks among @count @samples, and reorders them. */
uint64_t ref_pick_rank (RefType type, uint64_t *samples, int count,
    double percentile, bool ignore_zero);

/* The result for one sample of @in, which is a plane of @frame. */
uint64_t ref_median_at (const RefFrame *frame, const RefPlane *in, int x, int y,
    const RefMedian *params);

/* @out starts as a copy of @in; @params is a RefMedian. */
void ref_median (const RefFrame *in, RefFrame *out, const void *params);
