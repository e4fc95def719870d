/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares the measuring elements with their references, frame by frame. Each
 * check takes its buffer. */
#pragma once

#include "rig.h"

#include <reference/regions.h>

/* Calls @check with a random frame of each of the @streams, which are short
 * forms for test_caps() separated by |, in changing placements. */
typedef void (*MeasuringCheck) (
    GstHarness *harness, GstCaps *caps, GstBuffer *buffer);
void measuring_sweep (
    const gchar *launch, const gchar *streams, MeasuringCheck check);

/* Returns the structure of the next element message, or NULL. */
GstStructure *measuring_pop_message (GstHarness *harness);
const GstStructure *measuring_get_result (
    const GstStructure *message, guint index);
guint measuring_count_results (const GstStructure *message);

/* The frame must be refused with these @words. */
void measuring_assert_refused (
    const gchar *launch, const gchar *stream, const gchar *words);

/* These take the settings from the harness's element. */
void measuring_check_histogram (
    GstHarness *harness, GstCaps *caps, GstBuffer *buffer);
void measuring_check_equalize (
    GstHarness *harness, GstCaps *caps, GstBuffer *buffer);
void measuring_check_colormap (
    GstHarness *harness, GstCaps *caps, GstBuffer *buffer);
void measuring_check_regions (
    GstHarness *harness, GstCaps *caps, GstBuffer *buffer);
/* It attaches boxes of its own, and needs margin=0. */
void measuring_check_redact (
    GstHarness *harness, GstCaps *caps, GstBuffer *buffer);
/* It gives masks of its own: a smaller, an equal and a larger one. */
void measuring_check_masked_redact (
    GstHarness *harness, GstCaps *caps, GstBuffer *buffer);

/* A row of a test's table. The short form of the test runs it in the modes that
 * it names, since each type of sample and each mode costs several builds. */
typedef struct {
  const gchar *launch;
  const gchar *streams;
  guint modes;
} MeasuringRow;

#define ON_CPU (1 << TEST_MODE_NATIVE)
#define ON_GPU (1 << TEST_MODE_LIKE_A_GPU)
#define ON_PORTABLE (1 << TEST_MODE_PORTABLE)

/* Adds @function, which passes its __i__ to measuring_run_row(). */
#define measuring_add_rows(tcase, function, rows) \
  for (gint turn = 0; turn < (gint) G_N_ELEMENTS (rows) * TEST_N_MODES; \
       turn++) { \
    if (test_is_long () || \
        (rows)[turn / TEST_N_MODES].modes >> turn % TEST_N_MODES & 1) \
      tcase_add_loop_test (tcase, function, turn, turn + 1); \
  }

void measuring_run_row (
    const MeasuringRow *rows, gint turn, MeasuringCheck check);
