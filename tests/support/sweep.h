/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares an element with its reference over formats, sizes and placements. */
#pragma once

#include "rig.h"

typedef void (*SweepReference) (
    const RefFrame *in, RefFrame *out, const void *params);

typedef enum {
  /* Each format of the pad template that sweep_takes_format(); in the forced
   * modes, a few. */
  SWEEP_EVERY_FORMAT = 1 << 0,
  /* A few of each packing. */
  SWEEP_GREY = 1 << 1,
  SWEEP_COLOUR = 1 << 2,
  SWEEP_ALPHA = 1 << 3,
  SWEEP_BAYER = 1 << 4,
  SWEEP_VIDEO = SWEEP_GREY | SWEEP_COLOUR | SWEEP_ALPHA | SWEEP_BAYER,
  /* Tensors, of three channels unless a row says otherwise. */
  SWEEP_SMALL_INTEGERS = 1 << 5,
  SWEEP_LARGE_INTEGERS = 1 << 6,
  SWEEP_FLOATS = 1 << 7,
  SWEEP_QUANTIZED = 1 << 8,
  SWEEP_INTEGERS = SWEEP_SMALL_INTEGERS | SWEEP_LARGE_INTEGERS,
  SWEEP_TENSORS = SWEEP_INTEGERS | SWEEP_FLOATS | SWEEP_QUANTIZED,
  /* Also every value of the 8-bit and 16-bit tensors among those. */
  SWEEP_EVERY_VALUE = 1 << 9,
} SweepStreams;

typedef struct {
  const gchar *launch;
  SweepStreams streams;
  SweepReference reference;
  const void *params;
  TestTolerance tolerance;
} SweepRow;

/* Whether the element that starts @launch is tried on the video format @name.
 * The long form takes all. The short one takes those of 8 bits, which share a
 * kernel, and a third of the packings of deeper samples. */
gboolean sweep_takes_format (const gchar *launch, const gchar *name);

void sweep_run (const SweepRow *row, TestMode mode);

/* Adds @function, whose __i__ is a row times TEST_N_MODES plus a mode. In the
 * short form, the rows take the forced modes by turns. */
#define sweep_add(tcase, function, n_rows) \
  for (gint turn = 0; turn < (gint) (n_rows) *TEST_N_MODES; turn++) { \
    if (test_is_long () || turn % TEST_N_MODES == TEST_MODE_NATIVE || \
        turn % 2 == 0) \
      tcase_add_loop_test (tcase, function, turn, turn + 1); \
  }

/* One comparison; takes @buffer. */
void sweep_check_buffer (
    GstHarness *harness, const SweepRow *row, GstCaps *caps, GstBuffer *buffer);

/* The same with a random buffer; takes @caps. */
void sweep_check (GstHarness *harness, const SweepRow *row, GstCaps *caps,
    GRand *rand, TestPlacement placement);
