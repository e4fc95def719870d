/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clhistogram and clequalize, the latter with no smoothing. */
#pragma once

#include "frame.h"

typedef struct {
  unsigned count;
  unsigned nonzero;
  double min;
  double max;
  double mean;
  double deviation;
} RefStatistics;

/* Adds to @bins. */
RefStatistics ref_histogram (const RefFrame *frame, int channel, int n_bins,
    bool ignore_zero, unsigned *bins);

typedef struct {
  char method; /* the first letter of its name */
  bool per_component;
  bool ignore_zero;
  double low;
  double high;
  double clip_limit;
  int tiles;
} RefEqualize;

/* @out starts as a copy of @in. */
void ref_equalize (const RefFrame *in, RefFrame *out, const void *params);
