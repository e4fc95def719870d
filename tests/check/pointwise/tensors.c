/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The spellings of tensor caps. */
#include <support/rig.h>

#define TENSORS "other/tensors,format=static,num_tensors=1,types=uint8,"

static const struct {
  const gchar *input;
  const gchar *downstream;
  const gchar *output;
} spellings[] = {
  { TENSORS "dimensions=(string)2:3", "ANY",
      TENSORS "dimensions=(string)2:3:1:1" },
  { TENSORS "dimensions=(string)2:3:1:1:1:1:1:1", "ANY",
      TENSORS "dimensions=(string)2:3:1:1" },
  { TENSORS "dimensions=6,framerate=5/1", "ANY",
      TENSORS "dimensions=(string)6:1:1:1,framerate=5/1" },
  { "other/tensor,type=uint8,dimension=(string)1:2:3", "ANY",
      TENSORS "dimensions=(string)1:2:3:1" },
  { TENSORS "dimensions=6,layout=nchw,scale=2", "ANY",
      TENSORS "dimensions=(string)6:1:1:1,layout=nchw,scale=2.0,zero-point=0" },
  { TENSORS "dimensions=(string)2:3:1:1", TENSORS "dimensions=(string)2:3",
      TENSORS "dimensions=(string)2:3" },
  { TENSORS "dimensions=6", "other/tensor",
      "other/tensor,type=uint8,dimension=(string)6:1:1:1" },
  { TENSORS "dimensions=6", "other/tensors,layout={nchw,nhwc}",
      TENSORS "dimensions=(string)6:1:1:1,layout=nhwc" },
  { TENSORS "dimensions=6",
      "other/tensors,types=int8;other/tensors,types=uint8",
      TENSORS "dimensions=(string)6:1:1:1" },
};

GST_START_TEST (test_spellings)
{
  const guint8 input[] = { 1, 2, 3, 4, 5, 6 },
               expected[] = { 0, 3, 2, 5, 4, 7 };
  g_autoptr (GstHarness) harness =
      test_harness_new ("clupload ! clbitwise operation=xor scalar=1");
  g_autoptr (GstCaps) caps = gst_caps_from_string (spellings[__i__].input);
  g_autoptr (GstCaps) wanted = gst_caps_from_string (spellings[__i__].output);

  gst_harness_set_sink_caps_str (harness, spellings[__i__].downstream);
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_buffer_of (input));
  g_autoptr (GstCaps) actual = gst_pad_get_current_caps (harness->sinkpad);
  gst_check_caps_equal (actual, wanted);
  gst_check_buffer_data (output, expected, sizeof expected);
}
GST_END_TEST;

GST_START_TEST (test_several_tensors_are_refused)
{
  g_autoptr (GstHarness) harness = test_harness_new ("clupload");
  g_autoptr (GstCaps) caps =
      gst_caps_from_string ("other/"
                            "tensors,format=static,num_tensors=2,types=uint8."
                            "uint8,dimensions=(string)3.3");

  fail_unless_equals_int (
      test_push (harness, caps, gst_buffer_new_allocate (NULL, 6, NULL)),
      GST_FLOW_NOT_NEGOTIATED);
}
GST_END_TEST;

static Suite *
tensors_suite (void)
{
  Suite *suite = suite_create ("tensors");
  TCase *tcase = test_case_new_shared (suite, "general");

  tcase_add_loop_test (tcase, test_spellings, 0, G_N_ELEMENTS (spellings));
  tcase_add_test (tcase, test_several_tensors_are_refused);
  return suite;
}

GST_CHECK_MAIN (tensors)
