/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares clconvert with its reference over sizes and placements. */
#pragma once

#include "rig.h"

#include <reference/convert.h>

typedef struct {
  /* Short forms for test_caps(), where %s stands for the size. */
  const gchar *in;
  const gchar *out;
  RefConvertSettings settings;
  gboolean scales;
} Conversion;

void conversion_check (const Conversion *row);

/* The same at one size, which is that after the crop and before the turn. */
void conversion_check_at (const Conversion *row, gint width, gint height,
    gint out_width, gint out_height);

/* The same at two small sizes, for Oclgrind. */
void conversion_check_tiny (const Conversion *row);

/* Adds @function, whose __i__ is a row times TEST_N_MODES plus a mode. In the
 * short form, every third row runs natively and every fourth like a GPU. */
#define conversion_add_rows(tcase, function, n_rows) \
  for (gint turn = 0; turn < (gint) (n_rows) *TEST_N_MODES; turn++) { \
    if (test_is_long () || turn % (3 * TEST_N_MODES) == TEST_MODE_NATIVE || \
        turn % (4 * TEST_N_MODES) == TEST_MODE_LIKE_A_GPU) \
      tcase_add_loop_test (tcase, function, turn, turn + 1); \
  }
