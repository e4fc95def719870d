/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations on several frames. Each fills @out, which brings its own shape
 * and type, and returns false if that shape is not the right one. */
#pragma once

#include "frame.h"

/* @operation is saturate, wrap, absolute, and, or, xor or not. */
bool ref_combine (
    const RefFrame *a, const RefFrame *b, const char *operation, RefFrame *out);

/* @axis is width, height, depth or batch. */
bool ref_concat (
    RefFrame *const *inputs, int n_inputs, const char *axis, RefFrame *out);
