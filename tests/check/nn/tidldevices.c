/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TIDL's models on devices: with small limits, and shared by several runs. */
#include <support/tidlcompare.h>

static const gchar *const disguises[] = { "small", "small-kernels" };

GST_START_TEST (test_network_fits_the_device)
{
  g_autoptr (TidlModel) model =
      tidl_model_new_detector (1, TIDL_UNSIGNED (3, 14, 22));
  g_autoptr (GstTidlFiles) files = tidl_write_model (model, FALSE);

  test_disguise_driver (disguises[__i__]);
  test_set_mode (TEST_MODE_LIKE_A_GPU);

  g_autoptr (TidlRig) rig =
      tidl_rig_new (files, tidl_set_history (model, 20, 5, 0), NULL);
  fail_unless_equals_int (
      gst_tidl_plan_get_dialect (rig->plan)->schedule.matrix_cores, 0);
  tidl_compare_frames (model, rig, 2);
}
GST_END_TEST;

/* This is the patch of a device with groups of 256 and 16 KB of local memory.
 */
GST_START_TEST (test_matrix_convolution_in_a_small_patch)
{
  g_autoptr (TidlModel) model = tidl_model_new (1, 1, TIDL_SIGNED (150, 9, 11));
  GstTidlSchedule schedule = gst_tidl_schedule_gpu;

  tidl_model_finish (model,
      TIDL_ADD (model, TIDL_SIGNED (34), REF_CONVOLUTION,
          .inputs = { model->net.tensors }, .kernel = { 3, 3 },
          .pad = { 1, 1 }));
  schedule.patch_words = 3840;

  g_autoptr (GstTidlFiles) files = tidl_write_model (model, FALSE);
  g_autoptr (TidlRig) rig =
      tidl_rig_new (files, tidl_set_history (model, 20, 5, 0), &schedule);
  const GstTidlDialect *dialect = gst_tidl_plan_get_dialect (rig->plan);

  if (!dialect->schedule.matrix_cores) {
    test_skip ("the device's groups are too small for the matrix convolution");
    return;
  }
  fail_unless_equals_string (dialect->launches[1].kernel, TIDL_MATRIX_KERNEL);
  fail_unless (dialect->launches[1].local_words <= schedule.patch_words);
  tidl_compare_frames (model, rig, 2);
}
GST_END_TEST;

/* Two runs of one model keep their own ranges. */
GST_START_TEST (test_runs_share_a_model)
{
  g_autoptr (TidlModel) first =
      tidl_model_new_segmenter (1, TIDL_UNSIGNED (3, 14, 22));
  g_autoptr (TidlModel) second =
      tidl_model_new_segmenter (1, TIDL_UNSIGNED (3, 14, 22));
  g_autoptr (TidlModel) other =
      tidl_model_new_segmenter (2, TIDL_UNSIGNED (3, 14, 22));
  g_autoptr (GstTidlFiles) files = tidl_write_model (first, FALSE);
  g_autoptr (GstTidlFiles) other_files = tidl_write_model (other, FALSE);
  g_autoptr (TidlRig) a =
      tidl_rig_new (files, tidl_set_history (first, 90, 5, 30), NULL);
  g_autoptr (TidlRig) b =
      tidl_rig_new (files, tidl_set_history (second, 0, 0, 0), NULL);
  g_autoptr (TidlRig) c =
      tidl_rig_new (other_files, (GstTidlHistory){ 0 }, NULL);

  fail_unless (a->plan == b->plan && a->plan != c->plan);
  tidl_compare_frames (first, a, 3);
  tidl_compare_frames (second, b, 2);
}
GST_END_TEST;

static Suite *
tidldevices_suite (void)
{
  Suite *suite = suite_create ("tidldevices");
  TCase *tests = test_case_new (suite, "general");

  tcase_add_loop_test (
      tests, test_network_fits_the_device, 0, G_N_ELEMENTS (disguises));
  tcase_add_test (tests, test_matrix_convolution_in_a_small_patch);
  tcase_add_test (tests, test_runs_share_a_model);
  return suite;
}

GST_CHECK_MAIN (tidldevices);
