/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clconvert on a small GPU: groups of 64, 16 KB of local memory and no doubles.
 */
#include <support/conversion.h>

/* Each row has four numbers and what becomes of them. */
static const struct {
  const gchar *properties, *in, *out;
  gint64 input[4], output[4];
} exact[] = {
  { "offset=1", "int32", "int32",
      { 123456789, G_MININT32, G_MAXINT32 - 1, G_MAXINT32 },
      { 123456790, G_MININT32 + 1, G_MAXINT32, G_MAXINT32 } },
  { "gain=0.5 offset=-1000000001", "uint32", "int32",
      { 4294967293, 4294967295, 3, 5 },
      { 1147483646, 1147483646, -1000000000, -999999998 } },
  { "gain=1000003", "int32", "uint64", { 123456789, -1, 1, 0 },
      { 123457159370367, 0, 1000003, 0 } },
  { "offset=-3", "int64", "int64",
      { G_MAXINT64, G_MININT64 + 4, G_MININT64, 2 },
      { G_MAXINT64 - 3, G_MININT64 + 1, G_MININT64, -1 } },
};

GST_START_TEST (test_wide_integers_stay_exact)
{
  guint row = __i__ / 2;

  test_disguise_driver (__i__ % 2 ? "" : "small");

  g_autoptr (GstHarness) harness =
      test_harness_new ("clconvert %s", exact[row].properties);
  g_autoptr (GstCaps) caps = test_caps ("%s 1:4:1:1", exact[row].in);
  gsize size = g_str_has_suffix (exact[row].in, "64") ? 8 : 4;
  GstBuffer *input = gst_buffer_new_allocate (NULL, 4 * size, NULL);

  for (guint i = 0; i < 4; i++)
    gst_buffer_fill (
        input, i * size, &(gint64){ GINT64_TO_LE (exact[row].input[i]) }, size);
  gst_harness_set_sink_caps (harness, test_caps ("%s 1:4:1:1", exact[row].out));

  g_autoptr (GstBuffer) output = test_process (harness, caps, input);
  g_autoptr (RefFrame) frame = test_read_output (harness, output);
  for (guint i = 0; i < 4; i++) {
    fail_unless_equals_uint64 (frame->planes[0].samples[i],
        exact[row].output[i] & ref_all_ones (frame->type));
  }
}
GST_END_TEST;

/* A flat area keeps every digit, or the element says why it cannot. */
GST_START_TEST (test_wide_integers_are_scaled)
{
  static const gint32 flat[] = { 123456789, 123456789, 123456789 };

  test_disguise_driver (__i__ ? "small" : "");

  g_autoptr (GstHarness) harness = test_harness_new ("clconvert");
  g_autoptr (GstCaps) caps = test_caps ("int32 1:3:1:1");

  gst_harness_set_sink_caps (harness, test_caps ("int32 1:1:1:1"));
  if (test_push (harness, caps, test_buffer_of (flat)) == GST_FLOW_OK) {
    g_autoptr (GstBuffer) output = gst_harness_pull (harness);

    fail_unless_equals_int (
        gst_buffer_memcmp (output, 0, flat, sizeof *flat), 0);
  } else {
    g_autofree gchar *error = test_pop_error (harness->element);

    test_assert_contains (error, "int32|doubles|method=nearest");
  }
}
GST_END_TEST;

static const Conversion rows[] = {
  { "RGBA %s", "RGBA %s", { 'l' }, TRUE },
  { "float32 3:%s:2", "uint64 3:%s:2", { 0, false, 1, { 1e6 }, { 3 } } },
  { "RGBA64_LE %s", "RGBA64_LE %s", { .direction = "90l" } },
  { "int64 3:%s:1", "float32 %s:3:1 layout=nchw",
      { 0, false, 1, { -0.3 }, { 7 } } },
  { "bayer:rggb %s", "I420 %s", { 'c', .direction = "90r" }, TRUE },
  { "uint32 %s:3:2 layout=nchw", "int16 %s:3:2 layout=nchw",
      { 0, false, 1, { 1e-3 }, { -9 } } },
};

GST_START_TEST (test_rows)
{
  test_disguise_driver ("small");
  conversion_check (&rows[__i__]);
}
GST_END_TEST;

static Suite *
convert_devices_suite (void)
{
  Suite *suite = suite_create ("convert-devices");
  TCase *tcase = test_case_new (suite, "general");

  test_add_some (
      tcase, test_wide_integers_stay_exact, 2 * G_N_ELEMENTS (exact), 3);
  tcase_add_loop_test (tcase, test_wide_integers_are_scaled, 0, 2);
  tcase_add_loop_test (
      tcase, test_rows, 0, test_is_long () ? G_N_ELEMENTS (rows) : 1);
  return suite;
}

GST_CHECK_MAIN (convert_devices)
