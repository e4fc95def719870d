/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The point-wise elements against their references. */
#include <reference/pointwise.h>
#include <support/sweep.h>

#define EVERYTHING (SWEEP_EVERY_FORMAT | SWEEP_TENSORS | SWEEP_EVERY_VALUE)
#define SOME (SWEEP_VIDEO | SWEEP_TENSORS | SWEEP_EVERY_VALUE)

static const SweepRow rows[] = {
  { "clbitwise operation=xor scalar=85", EVERYTHING, ref_bitwise,
      &(RefBitwise){ '^', 1, { 85 } } },
  { "clbitwise operation=and scalar=-16", SOME, ref_bitwise,
      &(RefBitwise){ '&', 1, { -16 } } },
  { "clbitwise operation=not scalar=ignored", SOME, ref_bitwise,
      &(RefBitwise){ '~', 1 } },
  { "clbitwise operation=or scalar=0x70,0,15",
      SWEEP_COLOUR | SWEEP_ALPHA | SWEEP_TENSORS, ref_bitwise,
      &(RefBitwise){ '|', 3, { 0x70, 0, 15 } } },
  { "clbitwise operation=xor scalar=1,2,4,-8", SWEEP_ALPHA, ref_bitwise,
      &(RefBitwise){ '^', 4, { 1, 2, 4, -8 } } },
  { "clclz", SWEEP_EVERY_FORMAT | SWEEP_INTEGERS | SWEEP_EVERY_VALUE, ref_clz },
  { "clfloor", SOME, ref_floor, NULL, TEST_SAME_VALUE },
  { "clthreshold threshold=99.5", EVERYTHING, ref_threshold,
      &(RefThreshold){ "binary", 99.5 } },
  { "clthreshold threshold=-1 mode=binary-inverted", SOME, ref_threshold,
      &(RefThreshold){ "binary-inverted", -1 } },
  { "clthreshold threshold=2.7 mode=truncate", SOME, ref_threshold,
      &(RefThreshold){ "truncate", 2.7 } },
  { "clthreshold threshold=-200 mode=truncate", SOME, ref_threshold,
      &(RefThreshold){ "truncate", -200 } },
  { "clthreshold threshold=1.125 mode=to-zero", SOME, ref_threshold,
      &(RefThreshold){ "to-zero", 1.125 } },
  { "clthreshold threshold=300 mode=to-zero-inverted", SOME, ref_threshold,
      &(RefThreshold){ "to-zero-inverted", 300 } },
};

GST_START_TEST (test_sweep)
{
  sweep_run (&rows[__i__ / TEST_N_MODES], __i__ % TEST_N_MODES);
}
GST_END_TEST;

static Suite *
pointwise_suite (void)
{
  Suite *suite = suite_create ("pointwise");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_loop_test (
      tcase, test_sweep, 0, G_N_ELEMENTS (rows) * TEST_N_MODES);
  return suite;
}

GST_CHECK_MAIN (pointwise)
