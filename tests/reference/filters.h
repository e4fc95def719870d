/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blurs and convolution by their definitions, in doubles, one window at a time.
 */
#pragma once

#include "frame.h"

typedef enum {
  REF_GAUSSIAN,
  REF_BOX,
  REF_BILATERAL,
} RefBlurMethod;

typedef struct {
  RefBlurMethod method;
  int radius;
  double sigma;
  double sigma_color;
  /* Bit n is set if component n is copied. */
  unsigned skipped;
} RefBlur;

typedef struct {
  int columns;
  int rows;
  /* Row by row; NULL for the length of Sobel's gradient. */
  const double *weights;
  double gain;
  double offset;
  bool absolute;
  unsigned skipped;
} RefConvolve;

/* @out starts as a copy of @in; @params is a RefBlur, or a RefConvolve. */
void ref_blur (const RefFrame *in, RefFrame *out, const void *params);
void ref_convolve (const RefFrame *in, RefFrame *out, const void *params);
