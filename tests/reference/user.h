/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clkernel makes of a user's code. @out starts as a copy of the first
 * input. */
#pragma once

#include "frame.h"

typedef struct {
  float (*evaluate) (float x, int c, const float *p);
  float p[4];
  bool changes_alpha;
} RefExpression;

/* @params points to a RefExpression. */
void ref_expression (const RefFrame *in, RefFrame *out, const void *params);

/* examples/sobel.cl; @params points to its gain, a float. */
void ref_sobel (const RefFrame *in, RefFrame *out, const void *params);

typedef enum {
  REF_REPLICATE,
  REF_MIRROR,
  REF_WRAP,
  REF_SEVEN_OUTSIDE,
  REF_LINEAR,
  REF_N_BORDERS,
} RefBorder;

/* Each sample of @out becomes that of @from which lies @dx and @dy further. */
void ref_shift (
    const RefFrame *from, RefFrame *out, RefBorder border, float dx, float dy);
