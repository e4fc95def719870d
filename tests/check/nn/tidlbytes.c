/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cltidl against the outputs of TI's hardware. It needs only what TI's tidl-api
 * holds in its folder "examples". */
#include <support/tidlrig.h>

static const struct {
  const gchar *name, *input;
  gint side;
} models[] = {
  { "j11_v2", "preproc_0_224x224", 224 },
  { "j11_bn", "preproc_0_224x224", 224 },
  { "j11_cifar", "preproc_3_32x32", 32 },
  { "j11_controlLayers", "preproc_3_32x32", 32 },
};

/* By default, the second frame is as exact as the first. */
GST_START_TEST (test_output_is_that_of_the_hardware)
{
  const gint side = models[__i__].side;
  g_autofree gchar *config = tidl_data_path (
      "test/testvecs/config/infer/tidl_config_%s.txt", models[__i__].name);
  g_autoptr (GBytes) file = tidl_read (
      tidl_data_path ("test/testvecs/input/%s.y", models[__i__].input));
  g_autoptr (GBytes) input =
      g_bytes_new_from_bytes (file, 0, 3UL * side * side);
  g_autoptr (GBytes) reference = tidl_read (tidl_data_path (
      "test/testvecs/reference/%s_ref.bin", models[__i__].name));
  g_autofree gchar *caps =
      g_strdup_printf ("other/tensors,format=static,num_tensors=1,framerate=0/"
                       "1,types=uint8,layout=nchw,dimensions=(string)%d:%d:3:1",
          side, side);
  g_autoptr (GstHarness) harness =
      test_harness_new ("cltidl config=\"%s\"", config);

  gst_harness_set_src_caps_str (harness, caps);
  for (gint frame = 0; frame < 2; frame++) {
    g_autoptr (GstBuffer) output = gst_harness_push_and_pull (
        harness, gst_buffer_new_wrapped_bytes (input));
    g_autoptr (GBytes) actual = tidl_read_bytes (output);

    tidl_assert_bytes (actual, reference, 0, models[__i__].name);
  }
}
GST_END_TEST;

int
main (int argc, char **argv)
{
  Suite *suite;

  if (!tidl_data_has ((const gchar *[]){ "test/testvecs/reference", NULL }))
    return TIDL_EXIT_SKIP;

  gst_check_init (&argc, &argv);
  suite = suite_create ("tidlbytes");
  tcase_add_loop_test (test_case_new_shared (suite, "general"),
      test_output_is_that_of_the_hardware, 0, G_N_ELEMENTS (models));
  return gst_check_run_suite (suite, "tidlbytes", __FILE__);
}
