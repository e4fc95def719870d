/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs elements for a test, in a harness or in a pipeline. */
#pragma once

#include "frames.h"

#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>

/* Also drops the messages on the element's bus, which refer to the element. */
void test_harness_free (GstHarness *harness);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstHarness, test_harness_free)

/* Values of GST_CL_FORCE that between them take every path on any device. */
typedef enum {
  TEST_MODE_NATIVE,
  TEST_MODE_LIKE_A_GPU,
  TEST_MODE_PORTABLE,
  TEST_N_MODES,
} TestMode;

/* Applies to the elements that start after it. */
void test_set_mode (TestMode mode);

/* Whether GST_CL_TEST_LONG asks for the long form of a test. */
gboolean test_is_long (void);

/* Whether the tests run on Mesa's emulation of a GPU. */
gboolean test_is_on_llvmpipe (void);

gboolean test_has_element (const gchar *name);

/* Has the running check counted as skipped, not as passed. Return after it. */
void test_skip (const gchar *reason);

/* Makes the driver look as the @words of tests/layer/disguise.c say. Call it
 * before the process first uses OpenCL, and so not in a shared case. */
void test_disguise_driver (const gchar *words);

/* Values of GST_CL_FORCE for each way that frames reach a device. Only the
 * last, which is for the long form, needs kernels of its own. */
extern const gchar *const test_paths[];
gint test_count_paths (void);

/* Adds a case for each path, with its name, in which @function runs @count
 * times: __i__ / @count is the path. */
#define test_add_on_paths(suite, function, count) \
  for (gint path = 0; path < test_count_paths (); path++) { \
    tcase_add_loop_test ( \
        test_case_new (suite, path ? test_paths[path] : "native"), function, \
        path *(count), (path + 1) * (count)); \
  }

/* A case with room for kernel builds in its timeout. */
TCase *test_case_new (Suite *suite, const gchar *name);

/* The same, but its tests share one process in which the driver stays loaded,
 * since a driver's start costs as much as a build. This affects the whole
 * program, so it is not for tests that set a driver's own variables. */
TCase *test_case_new_shared (Suite *suite, const gchar *name);

/* For a function that takes its TestMode from __i__. */
#define test_add_in_all_modes(tcase, function) \
  tcase_add_loop_test (tcase, function, 0, TEST_N_MODES)

/* These two are for tests in which each turn builds kernels. The long form runs
 * every turn; the short one, every @step-th, or the native mode and @forced. */
#define test_add_some(tcase, function, count, step) \
  for (gint turn = 0; turn < (gint) (count); \
       turn += test_is_long () ? 1 : (step)) \
  tcase_add_loop_test (tcase, function, turn, turn + 1)
#define test_add_in_two_modes(tcase, function, forced) \
  for (gint mode = 0; mode < TEST_N_MODES; mode++) { \
    if (test_is_long () || mode == TEST_MODE_NATIVE || mode == (forced)) \
      tcase_add_loop_test (tcase, function, mode, mode + 1); \
  }

/* A harness around a launch description, with a bus for test_pop_error(). */
GstHarness *test_harness_new (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* Pushes @caps if they are new, and then @buffer, which it takes. */
GstFlowReturn test_push (GstHarness *harness, GstCaps *caps, GstBuffer *buffer);

/* The same; the push must work, and this returns its output. */
GstBuffer *test_process (GstHarness *harness, GstCaps *caps, GstBuffer *buffer);

/* Drops the events that have come out. Returns whether one was of @type. */
gboolean test_pull_event (GstHarness *harness, GstEventType type);

/* Reads the harness's output under its current caps. */
RefFrame *test_read_output (GstHarness *harness, GstBuffer *buffer);

/* The text of the first error on the element's bus, or NULL. */
gchar *test_pop_error (GstElement *element);

/* Fails unless @text contains each of the @words, which | separates. */
void test_assert_contains (const gchar *text, const gchar *words);

GstElement *test_pipeline_new (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* Plays to the end and stops. Returns the text of the first error, or NULL. */
gchar *test_pipeline_run (GstElement *pipeline);

/* A field of the property "stats", summed over a bin's elements. */
guint64 test_stat (GstElement *element, const gchar *field);
