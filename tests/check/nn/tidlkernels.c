/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fast kernels against the plain executor, on the shapes that break tiles.
 * Each case also checks that its layer got the kernel that it is meant for. */
#include <support/tidlcompare.h>

#define N_FRAMES 2
#define SPARSE "tidl_convolve_sparse"
#define BYTES "tidl_convolve_bytes"
#define MATRIX TIDL_MATRIX_KERNEL
#define GENERAL "tidl_convolve"

/* While the context is held, its programs serve every case. */
static GstCLContext *
enter_mode (TestMode mode)
{
  g_autoptr (GError) error = NULL;
  GstCLContext *context;

  test_set_mode (mode);
  TIDL_ASSERT_OK (context = gst_cl_context_obtain (NULL, &error));
  return context;
}

static void
check_schedule (TidlModel *model, const GstTidlFiles *files,
    const GstTidlSchedule *schedule, const gchar *kernel)
{
  g_autoptr (TidlRig) rig =
      tidl_rig_new (files, tidl_set_history (model, 20, 5, 0), schedule);
  const GstTidlDialect *dialect = gst_tidl_plan_get_dialect (rig->plan);
  const gchar *chosen = dialect->launches[model->net.n_layers - 2].kernel;

  /* A small device has no room for some patches, or for the groups. */
  if (!g_str_equal (kernel, MATRIX) ||
      (dialect->schedule.matrix_cores &&
          dialect->schedule.patch_words == TIDL_PATCH_WORDS))
    fail_unless_equals_string (chosen, kernel);
  tidl_compare_frames (model, rig, N_FRAMES);
}

/* Small layers also run as large ones do: with many units for each group, and
 * with the largest tiles. */
static void
check_kernels (TidlModel *model, RefTidlTensor *output, const gchar *on_cpu,
    const gchar *on_gpu)
{
  GstTidlSchedule cpu = gst_tidl_schedule_cpu, gpu = gst_tidl_schedule_gpu;
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  g_autoptr (GstTidlFiles) files = NULL;
  gboolean is_nvidia =
      gst_cl_context_get_device (context)->nvidia_capability > 0;

  tidl_model_finish (model, output);
  files = tidl_write_model (model, FALSE);
  cpu.max_groups = 3;
  cpu.byte_handicap = g_str_equal (on_cpu, BYTES) ? 0 : G_MAXINT;
  /* The portable mode has the same form of this kernel. */
  if (!g_str_equal (on_cpu, BYTES) ||
      !gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE))
    check_schedule (model, files, &cpu, on_cpu);

  /* Only NVIDIA has a second form of the GPU's kernels. */
  if (!is_nvidia && !test_is_long () &&
      gst_cl_context_has_trait (context, GST_CL_TRAIT_PORTABLE))
    return;
  check_schedule (model, files, &gpu, on_gpu);
  /* Its own schedule builds a program for each case. */
  if (is_nvidia && g_str_equal (on_gpu, MATRIX))
    check_schedule (model, files, NULL, on_gpu);
  gpu.max_groups = gpu.matrix_cores = 1;
  check_schedule (model, files, &gpu, on_gpu);
}

typedef struct {
  gint channels, height, width, filters, groups;
  gint kernel, stride, dilation, pad, pruned;
} Shape;

static const Shape convolutions[] = {
  { 3, 21, 67, 32, 1, 5, 2, 1, 2, 50 }, /* a first layer */
  { 32, 14, 14, 32, 4, 3, 1, 1, 1, 70 }, /* half a bank of filters */
  { 64, 7, 7, 80, 1, 3, 1, 1, 1, 80 }, /* shared beats */
  { 150, 9, 11, 34, 1, 3, 1, 4, 4, 90 }, /* several passes */
  { 301, 2, 3, 24, 1, 1, 1, 1, 0, 0 }, { 1, 33, 49, 1, 1, 3, 1, 1, 1, 0 },
  { 5, 17, 31, 5, 5, 3, 2, 2, 3, 30 }, /* depthwise */
  { 14, 19, 40, 38, 2, 2, 3, 1, 0, 60 },
  { 9, 8, 32, 17, 1, 3, 1, 1, 1, 100 }, /* only zeros */
  { 6, 5, 5, 70, 1, 7, 1, 3, 12, 40 }, /* mostly padding */
  { 2, 40, 3, 9, 1, 1, 2, 1, 0, 50 }, /* some filters only zeros */
};

/* Those that the convolution of bytes takes. */
static const Shape byte_convolutions[] = {
  { 3, 21, 127, 32, 1, 5, 2, 1, 2, 50 }, /* a first layer */
  { 32, 14, 14, 32, 4, 3, 1, 1, 1, 70 }, /* two rows in a vector */
  { 64, 7, 7, 20, 1, 3, 1, 1, 1, 80 }, /* four, with shared padding */
  { 9, 31, 5, 3, 1, 3, 1, 3, 3, 0 }, /* the widest shared padding */
  { 9, 15, 6, 3, 1, 3, 1, 3, 3, 0 }, /* one column too many for it */
  { 7, 3, 15, 5, 1, 3, 1, 1, 1, 20 }, /* half a tile */
  { 6, 8, 31, 9, 3, 3, 1, 1, 1, 40 }, /* a row of a vector, shared padding */
  { 5, 17, 57, 5, 5, 3, 1, 2, 0, 30 }, /* depthwise */
  { 1, 33, 97, 1, 1, 3, 1, 1, 1, 0 }, { 301, 2, 3, 24, 1, 1, 1, 1, 0, 0 },
  { 400, 4, 27, 3, 1, 3, 1, 4, 4, 99 }, /* taps far apart in a large patch */
  { 9, 8, 32, 17, 1, 3, 1, 1, 1, 100 }, /* only zeros */
  { 2, 5, 5, 7, 1, 3, 1, 1, 44, 40 }, /* mostly padding */
  { 2, 8, 15, 3, 1, 3, 1, 9, 17, 0 }, /* shared padding over half a vector */
};

/* @variant chooses the signs, and the pooling. */
static void
check_convolution (const Shape *shape, guint variant, gint n_poolings,
    gint spread, const gchar *on_cpu)
{
  g_autoptr (TidlModel) model = tidl_model_new (variant, 1,
      (RefTidlTensor){
          shape->channels, shape->height, shape->width, variant % 2 });
  RefTidlTensor output = { shape->filters, .is_signed = variant % 4 < 2 };
  guint pooling = variant % 3 % n_poolings;

  model->pruned = shape->pruned;
  model->spread = spread;
  check_kernels (model,
      TIDL_ADD (model, output, REF_CONVOLUTION,
          .inputs = { model->net.tensors }, .groups = shape->groups,
          .kernel = { shape->kernel, shape->kernel },
          .stride = { shape->stride, shape->stride },
          .dilation = { shape->dilation, shape->dilation },
          .pad = { shape->pad, shape->pad }, .has_bias = TRUE,
          .has_relu = !output.is_signed, .has_pooling = pooling != 0,
          .pool_type = pooling == 1 ? REF_POOL_MAX : REF_POOL_AVERAGE),
      on_cpu, MATRIX);
}

GST_START_TEST (test_convolution)
{
  G_GNUC_UNUSED g_autoptr (GstCLContext) context = enter_mode (__i__);

  for (guint i = 0; i < G_N_ELEMENTS (convolutions) * 3; i++)
    check_convolution (&convolutions[i / 3], i, 3, 0, SPARSE);
}
GST_END_TEST;

GST_START_TEST (test_convolution_of_bytes)
{
  G_GNUC_UNUSED g_autoptr (GstCLContext) context = enter_mode (__i__);

  for (guint i = 0; i < G_N_ELEMENTS (byte_convolutions) * 3; i++)
    check_convolution (&byte_convolutions[i / 3], i, 2, 20, BYTES);
}
GST_END_TEST;

/* The widest weights that each kernel takes, the first that it does not, and
 * biases that saturate. */
GST_START_TEST (test_extreme_weights)
{
  static const struct {
    gint weight_size, zero_weight, bias_q;
    const gchar *on_cpu, *on_gpu;
  } cases[] = {
    { 1, 255, 0, SPARSE, MATRIX },
    { 1, 1, 0, SPARSE, MATRIX },
    { 1, 200, 1, BYTES, MATRIX },
    { 1, 50, 0, BYTES, MATRIX },
    { 1, 128, 1, SPARSE, MATRIX },
    { 1, -256, 0, SPARSE, MATRIX },
    { 2, 32768, 1, SPARSE, GENERAL },
    { 2, 1, 0, GENERAL, GENERAL },
  };
  G_GNUC_UNUSED g_autoptr (GstCLContext) context = enter_mode (__i__);

  for (guint i = 0; i < G_N_ELEMENTS (cases) * 2; i++) {
    g_autoptr (TidlModel) model = tidl_model_new (
        i, cases[i / 2].weight_size, (RefTidlTensor){ 20, 6, 19, i % 2 });

    model->pruned = 0;
    check_kernels (model,
        TIDL_ADD (model, TIDL_SIGNED (12), REF_CONVOLUTION,
            .inputs = { model->net.tensors }, .kernel = { 3, 3 },
            .pad = { 1, 1 }, .zero_weight = cases[i / 2].zero_weight,
            .weight_q = cases[i / 2].bias_q ? G_MAXINT32 : 0,
            .bias_q = cases[i / 2].bias_q, .has_bias = TRUE, .has_relu = i % 2),
        cases[i / 2].on_cpu, cases[i / 2].on_gpu);
  }
}
GST_END_TEST;

/* Large weights make series of a few taps, so among these inputs are those that
 * take each pair and each series to its limits. */
GST_START_TEST (test_limits_of_16_bits)
{
  G_GNUC_UNUSED g_autoptr (GstCLContext) context = enter_mode (__i__);

  for (guint i = 0; i < 4; i++) {
    g_autoptr (TidlModel) model =
        tidl_model_new (i, 1, (RefTidlTensor){ 64, 8, 8, i % 2 });

    model->pruned = 0;
    model->stark_inputs = TRUE;
    check_kernels (model,
        TIDL_ADD (model, TIDL_SIGNED (40), REF_CONVOLUTION,
            .inputs = { model->net.tensors }, .kernel = { 1, 1 },
            .zero_weight = i < 2 ? 100 : 156),
        BYTES, MATRIX);
  }
}
GST_END_TEST;

/* Weights that take many bytes each. */
GST_START_TEST (test_weights_of_12_bits)
{
  G_GNUC_UNUSED g_autoptr (GstCLContext) context = enter_mode (__i__);
  g_autoptr (TidlModel) model = tidl_model_new (1, 2, TIDL_SIGNED (10, 6, 19));
  RefTidlTensor *output = TIDL_ADD (model, TIDL_SIGNED (20), REF_CONVOLUTION,
      .inputs = { model->net.tensors }, .kernel = { 3, 3 },
      .zero_weight = 4096);
  RefTidlLayer *layer = tidl_model_get_last_layer (model);

  for (gint i = 0; i < layer->n_weights; i++)
    layer->weights[i] = i < 2 ? i * 8192 : layer->weights[i] % 8192;
  check_kernels (model, output, SPARSE, MATRIX);
}
GST_END_TEST;

/* Layers share a launch, whether or not they depend on each other. */
GST_START_TEST (test_joint_kernel)
{
  g_autoptr (TidlModel) model = tidl_model_new (3, 1, TIDL_SIGNED (6, 10, 12));
  GstTidlSchedule schedule = gst_tidl_schedule_gpu;
  RefTidlTensor *in = model->net.tensors, *a, *b, *c;
  GstCLStats before, after;

  a = TIDL_ADD (model, TIDL_UNSIGNED (0), REF_BATCH_NORM, .inputs = { in });
  a = TIDL_ADD (model, TIDL_SIGNED (0), REF_CONCAT, .inputs = { a, in });
  b = TIDL_ADD (model, TIDL_SIGNED (20), REF_CONVOLUTION, .inputs = { in },
      .kernel = { 3, 3 }, .pad = { 1, 1 }, .has_bias = TRUE);
  c = TIDL_ADD (model, TIDL_SIGNED (0), REF_POOLING, .inputs = { in },
      .pool_type = REF_POOL_MAX, .kernel = { 3, 3 }, .pad = { 1, 1 });
  tidl_model_finish (model,
      TIDL_ADD (model, TIDL_SIGNED (0), REF_CONCAT, .inputs = { a, b, c }));
  schedule.joins_launches = TRUE;

  g_autoptr (GstTidlFiles) files = tidl_write_model (model, FALSE);
  g_autoptr (TidlRig) rig =
      tidl_rig_new (files, tidl_set_history (model, 20, 5, 0), &schedule);
  tidl_compare_frames (model, rig, N_FRAMES);

  /* A trace runs the layers apart, so these frames have none. */
  for (gint frame = 0; frame < N_FRAMES; frame++) {
    g_autoptr (GBytes) input = tidl_model_make_input (model);
    gst_cl_queue_get_stats (rig->queue, &before);
    g_autoptr (GBytes) output = tidl_rig_run (rig, input, NULL);
    gst_cl_queue_get_stats (rig->queue, &after);
    ref_tidl_run (&model->net, g_bytes_get_data (input, NULL));
    g_autoptr (GBytes) expected =
        tidl_model_get_bytes (tidl_model_get_last_layer (model)->inputs[0]);
    tidl_assert_bytes (output, expected, 0, "the output");
    /* Two copies, the update, the batch-norm and the rest. */
    fail_unless_equals_uint64 (after.launches - before.launches,
        gst_tidl_plan_get_dialect (rig->plan)->schedule.joins_launches ? 5 : 8);
  }
}
GST_END_TEST;

GST_START_TEST (test_inner_product)
{
  static const gint lengths[] = { 1, 16, 531 };
  G_GNUC_UNUSED g_autoptr (GstCLContext) context = enter_mode (__i__);

  for (guint i = 0; i < G_N_ELEMENTS (lengths) * 2; i++) {
    g_autoptr (TidlModel) model =
        tidl_model_new (i, 1, (RefTidlTensor){ 1, 1, lengths[i / 2], i % 2 });

    check_kernels (model,
        TIDL_ADD (model, TIDL_SIGNED (1, 1, 75), REF_INNER_PRODUCT,
            .inputs = { model->net.tensors }),
        "tidl_multiply_dense", MATRIX);
  }
}
GST_END_TEST;

GST_START_TEST (test_runs)
{
  static const struct {
    RefTidlLayer layer;
    const gchar *kernel;
  } cases[] = {
    { { REF_BATCH_NORM, .has_relu = TRUE }, "tidl_scale_runs" },
    { { REF_BATCH_NORM }, "tidl_scale_runs" },
    { { REF_DECONVOLUTION, .kernel = { 4, 4 }, .stride = { 2, 2 },
          .pad = { 1, 1 }, .groups = 5, .has_bias = TRUE },
        "tidl_double_runs" },
    { { REF_POOLING, .pool_type = REF_POOL_MAX, .kernel = { 2, 2 },
          .stride = { 2, 2 } },
        "tidl_halve_runs" },
    { { REF_ARGMAX }, "tidl_argmax_runs" },
  };
  G_GNUC_UNUSED g_autoptr (GstCLContext) context = enter_mode (__i__);

  for (guint i = 0; i < G_N_ELEMENTS (cases) * 2; i++) {
    g_autoptr (TidlModel) model =
        tidl_model_new (i, 1, (RefTidlTensor){ 5, 6, 96, i % 2 });
    RefTidlLayer layer = cases[i / 2].layer;
    RefTidlTensor output = { layer.groups,
      .is_signed = i % 2 && layer.type != REF_ARGMAX };

    layer.inputs[0] = model->net.tensors;
    check_kernels (model, tidl_model_add (model, layer, output),
        cases[i / 2].kernel, cases[i / 2].kernel);
  }
}
GST_END_TEST;

/* Scales that are close, and so far apart that the sums pass 32 bits. */
GST_START_TEST (test_sum)
{
  G_GNUC_UNUSED g_autoptr (GstCLContext) context = enter_mode (__i__);

  for (gint far = 0; far < 2; far++) {
    g_autoptr (TidlModel) model =
        tidl_model_new (far, 1, TIDL_SIGNED (3, 4, 20, .q = far ? 1 : 20000));
    RefTidlTensor *in = model->net.tensors;
    RefTidlTensor *other =
        TIDL_ADD (model, TIDL_UNSIGNED (0), REF_BATCH_NORM, .inputs = { in },
            .weight_q = far ? G_MAXINT32 : 0, .bias_q = far ? G_MAXINT32 : 0);

    check_kernels (model,
        TIDL_ADD (model, TIDL_SIGNED (0), REF_ELTWISE, .inputs = { in, other },
            .operation = REF_SUM),
        "tidl_add_runs", "tidl_add_runs");
  }
}
GST_END_TEST;

/* More terms than are laid out at a time. */
GST_START_TEST (test_long_softmax)
{
  g_autoptr (TidlModel) model =
      tidl_model_new (1, 1, TIDL_SIGNED (1, 1, 2100, .q = 20));

  check_kernels (model,
      TIDL_ADD (model, TIDL_UNSIGNED (0), REF_SOFTMAX,
          .inputs = { model->net.tensors }),
      "tidl_softmax", "tidl_softmax");
}
GST_END_TEST;

static Suite *
tidlkernels_suite (void)
{
  Suite *suite = suite_create ("tidlkernels");
  TCase *tests = test_case_new_shared (suite, "general");

  test_add_in_two_modes (tests, test_convolution, TEST_MODE_PORTABLE);
  test_add_in_two_modes (tests, test_convolution_of_bytes, TEST_MODE_PORTABLE);
  test_add_in_two_modes (tests, test_extreme_weights, TEST_MODE_PORTABLE);
  test_add_in_two_modes (tests, test_limits_of_16_bits, TEST_MODE_PORTABLE);
  test_add_in_two_modes (tests, test_weights_of_12_bits, TEST_MODE_PORTABLE);
  tcase_add_test (tests, test_joint_kernel);
  test_add_in_two_modes (tests, test_inner_product, TEST_MODE_PORTABLE);
  test_add_in_two_modes (tests, test_runs, TEST_MODE_PORTABLE);
  test_add_in_two_modes (tests, test_sum, TEST_MODE_PORTABLE);
  tcase_add_test (tests, test_long_softmax);
  return suite;
}

GST_CHECK_MAIN (tidlkernels);
