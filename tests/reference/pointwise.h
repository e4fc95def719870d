/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The point-wise operations. In each, @out starts as a copy of @in with the
 * output's type, and @params points to the struct that is named after it. */
#pragma once

#include "frame.h"

typedef struct {
  char operation; /* & | ^ ~ */
  int count;
  int64_t scalars[4];
} RefBitwise;

typedef struct {
  const char *mode;
  double threshold;
} RefThreshold;

typedef struct {
  const char *function;
  double a;
  double b;
} RefActivation;

void ref_bitwise (const RefFrame *in, RefFrame *out, const void *params);
void ref_clz (const RefFrame *in, RefFrame *out, const void *params);
void ref_floor (const RefFrame *in, RefFrame *out, const void *params);
void ref_threshold (const RefFrame *in, RefFrame *out, const void *params);
void ref_activation (const RefFrame *in, RefFrame *out, const void *params);
