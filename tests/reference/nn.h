/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers of real-valued networks, on row-major arrays of four axes. */
#pragma once

#include <stdbool.h>

typedef struct {
  int dims[4];
  float *values;
} RefArray;

typedef struct {
  int taps, stride, dilation, pad_before, pad_after;
} RefWindow;

int ref_array_count (const RefArray *array);

/* Each of these fills @out, whose shape the caller has set. A window's axes are
 * y and then x. */
void ref_convolve (const RefArray *in, const RefArray *weights,
    const float *biases, const RefWindow *axes, int n_groups,
    bool is_transposed, RefArray *out);
void ref_pool (const RefArray *in, const RefWindow *axes, bool averages,
    bool counts_padding, RefArray *out);
void ref_multiply (const RefArray *left, const RefArray *right, RefArray *out);
/* Position i of @axis is the sum of @n_taps values, or of @fill outside. */
void ref_gather (const RefArray *in, int axis, const float *positions,
    const float *shares, int n_taps, float fill, RefArray *out);
/* This reduces the axes that have a size of 1 in @out. */
void ref_reduce (const RefArray *in, double (*combine) (double, double),
    double neutral, RefArray *out);
/* This repeats the inputs along their axes of size 1. */
void ref_map (const RefArray *x, const RefArray *y,
    double (*function) (double, double), RefArray *out);
