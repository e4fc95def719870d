/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeded networks, written in TI's format, against the plain executor. Every
 * tensor, scale and range is compared, under each schedule. */
#include <support/tidlcompare.h>

#define N_RANDOM_NETWORKS 60

static gint
pick (GRand *random, gint low, gint high)
{
  return g_rand_int_range (random, low, high + 1);
}

static RefTidlPair
pick_pair (GRand *random, gint low, gint high)
{
  gint x = pick (random, low, high);

  return (RefTidlPair){ x, pick (random, low, high) };
}

/* At least @least in each direction, with either sign. */
static TidlModel *
start_random_model (GRand *random, gint channels, RefTidlPair least)
{
  RefTidlTensor input = { .channels = channels };
  gint weight_size = pick (random, 1, 2);

  input.height = MAX (least.y, 1) + pick (random, 0, 12);
  input.width = MAX (least.x, 1) + pick (random, 0, 70);
  input.is_signed = g_rand_boolean (random);
  return tidl_model_new (g_rand_int (random), weight_size, input);
}

static void
check_random_filters (GRand *random, RefTidlLayer layer, RefTidlPair least)
{
  RefTidlTensor output = { 0 };
  g_autoptr (TidlModel) model = NULL;

  layer.groups = pick (random, 1, 3);
  layer.has_bias = g_rand_boolean (random);
  layer.has_relu = g_rand_boolean (random);
  layer.relu_type = pick (random, 0, 3) ? REF_RELU_PLAIN : REF_RELU_SIX;
  output.channels = layer.groups * pick (random, 1, 3);
  output.is_signed = g_rand_boolean (random);

  model =
      start_random_model (random, layer.groups * pick (random, 1, 4), least);
  model->pruned = 25 * pick (random, 0, 4);
  if (layer.relu_type == REF_RELU_SIX)
    model->net.tensors[0].q = 4000;
  layer.inputs[0] = model->net.tensors;
  tidl_model_finish (model, tidl_model_add (model, layer, output));
  tidl_compare_model (model);
}

GST_START_TEST (test_convolution)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (gint i = 0; i < N_RANDOM_NETWORKS; i++) {
    RefTidlLayer layer = { REF_CONVOLUTION, .centered = i % 4 == 0,
      .has_pooling = i % 3 == 0, .pool_type = i % 2 };
    RefTidlPair least;

    layer.kernel = pick_pair (random, 1, 5);
    layer.stride = pick_pair (random, 1, 3);
    layer.dilation = pick_pair (random, 1, i % 5 ? 1 : 4);
    layer.pad = pick_pair (random, 0, 4);
    least.x =
        layer.kernel.x * layer.dilation.x + layer.stride.x - 2 * layer.pad.x;
    least.y =
        layer.kernel.y * layer.dilation.y + layer.stride.y - 2 * layer.pad.y;
    check_random_filters (random, layer, least);
  }
}
GST_END_TEST;

GST_START_TEST (test_deconvolution)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);

  for (gint i = 0; i < N_RANDOM_NETWORKS / 3; i++) {
    RefTidlLayer layer = { REF_DECONVOLUTION };

    layer.kernel = pick_pair (random, 1, 5);
    layer.stride = pick_pair (random, 1, 3);
    layer.pad = pick_pair (random, 0, 2);
    check_random_filters (random, layer, (RefTidlPair){ 5, 5 });
  }
}
GST_END_TEST;

/* Sums that pass 32 bits on the way or at the end, and weights of 9 bits. */
GST_START_TEST (test_extreme_weights)
{
  static const struct {
    gint weight_size, zero_weight, weight_q;
  } cases[] = { { 2, 32768, 0 }, { 2, 1, 0 }, { 2, 65535, 0 }, { 1, -256, 0 },
    { 1, 511, G_MAXINT32 }, { 1, 128, 1 } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TidlModel) model =
        tidl_model_new (i, cases[i].weight_size, TIDL_UNSIGNED (96, 5, 19));

    model->pruned = 0;
    tidl_model_finish (model,
        TIDL_ADD (model, TIDL_SIGNED (3), REF_CONVOLUTION,
            .inputs = { model->net.tensors }, .kernel = { 3, 3 },
            .pad = { 1, 1 }, .zero_weight = cases[i].zero_weight,
            .weight_q = cases[i].weight_q, .has_bias = TRUE));
    tidl_compare_model (model);
  }
}
GST_END_TEST;

GST_START_TEST (test_pooling)
{
  for (gint is_signed = 0; is_signed < 2; is_signed++) {
    g_autoptr (TidlModel) model =
        tidl_model_new (3, 1, (RefTidlTensor){ 3, 11, 21, is_signed });
    RefTidlTensor *in = model->net.tensors,
                  natural = { .is_signed = is_signed };
    RefTidlTensor rounded_up = { 3, 6, 11, is_signed }, *last = NULL;

    for (gint type = REF_POOL_MAX; type <= REF_POOL_AVERAGE; type++) {
      TIDL_ADD (model, natural, REF_POOLING, .inputs = { in },
          .pool_type = type, .kernel = { 1, 1 });
      TIDL_ADD (model, natural, REF_POOLING, .inputs = { in },
          .pool_type = type, .kernel = { 3, 4 }, .stride = { 2, 3 },
          .pad = { 1, 2 });
      TIDL_ADD (model, rounded_up, REF_POOLING, .inputs = { in },
          .pool_type = type, .kernel = { 2, 2 }, .stride = { 2, 2 });
      TIDL_ADD (model, rounded_up, REF_CONVOLUTION, .inputs = { in },
          .kernel = { 1, 1 }, .has_pooling = TRUE, .pool_type = type);
      last = TIDL_ADD (
          model, natural, REF_POOLING, .inputs = { in }, .pool_type = type);
    }
    tidl_model_finish (model, last);
    tidl_compare_model (model);
  }
}
GST_END_TEST;

GST_START_TEST (test_channel_layers)
{
  for (gint size = 1; size <= 2; size++) {
    g_autoptr (TidlModel) model =
        tidl_model_new (4, size, TIDL_SIGNED (5, 7, 9));
    RefTidlTensor *in = model->net.tensors, *last;

    in->q = 3000;
    for (gint type = REF_RELU_PLAIN; type <= REF_RELU_SIX; type++) {
      TIDL_ADD (model, TIDL_SIGNED (0), REF_BATCH_NORM, .inputs = { in },
          .relu_type = type);
      TIDL_ADD (model, TIDL_SIGNED (0), REF_BATCH_NORM, .inputs = { in },
          .relu_type = type, .has_relu = TRUE);
    }
    TIDL_ADD (model, TIDL_UNSIGNED (0), REF_RELU, .inputs = { in });
    TIDL_ADD (model, TIDL_UNSIGNED (0), REF_RELU, .inputs = { in },
        .relu_type = REF_RELU_SIX);
    last = TIDL_ADD (model, TIDL_SIGNED (0), REF_PRELU, .inputs = { in });
    last = TIDL_ADD (model, TIDL_SIGNED (0), REF_BIAS, .inputs = { last });
    last = TIDL_ADD (model, TIDL_UNSIGNED (1, 1, 131), REF_INNER_PRODUCT,
        .inputs = { last }, .has_relu = TRUE);
    last =
        TIDL_ADD (model, TIDL_SIGNED (0), REF_BATCH_NORM, .inputs = { last });
    last = TIDL_ADD (
        model, TIDL_SIGNED (1, 1, 70), REF_INNER_PRODUCT, .inputs = { last });
    tidl_model_finish (model,
        TIDL_ADD (model, TIDL_UNSIGNED (0), REF_SOFTMAX, .inputs = { last }));
    tidl_compare_model (model);
  }
}
GST_END_TEST;

/* Branches also keep several tensors alive at once, parts of others included.
 */
GST_START_TEST (test_branches)
{
  g_autoptr (TidlModel) model =
      tidl_model_new (5, 1, TIDL_SIGNED (6, 9, 13, .q = 20000));
  RefTidlTensor *in = model->net.tensors, *a, *b, *rest, *twin, *last;

  a = TIDL_ADD (model, TIDL_UNSIGNED (6), REF_CONVOLUTION, .inputs = { in },
      .kernel = { 1, 1 }, .has_relu = TRUE);
  b = TIDL_ADD (model, TIDL_SIGNED (0), REF_BATCH_NORM, .inputs = { in });
  TIDL_ADD (model, TIDL_SIGNED (2), REF_SLICE, .inputs = { b });
  rest = tidl_model_get_last_layer (model)->outputs[1];
  TIDL_ADD (model, TIDL_UNSIGNED (0), REF_SPLIT, .inputs = { a });
  twin = tidl_model_get_last_layer (model)->outputs[1];

  for (gint operation = REF_PRODUCT; operation <= REF_MAXIMUM; operation++) {
    TIDL_ADD (model, TIDL_SIGNED (0), REF_ELTWISE, .inputs = { a, b },
        .operation = operation);
    TIDL_ADD (model, TIDL_UNSIGNED (0), REF_ELTWISE, .inputs = { b, in },
        .operation = operation, .has_relu = TRUE);
  }
  last = TIDL_ADD (model, TIDL_SIGNED (0), REF_ELTWISE, .inputs = { a, b, in },
      .operation = REF_SUM);
  last = TIDL_ADD (model, TIDL_SIGNED (0), REF_DROPOUT, .inputs = { last });
  TIDL_ADD (model, TIDL_UNSIGNED (0), REF_CONCAT, .inputs = { a, twin });
  last = TIDL_ADD (
      model, TIDL_SIGNED (0), REF_CONCAT, .inputs = { last, rest, twin });
  last = TIDL_ADD (model, TIDL_SIGNED (14, 5, 7), REF_CROP,
      .inputs = { last, a }, .offset = { 6, 3 });
  TIDL_ADD (model, TIDL_UNSIGNED (0), REF_ARGMAX, .inputs = { last });
  TIDL_ADD (model, TIDL_UNSIGNED (0), REF_ARGMAX, .inputs = { twin });
  last = TIDL_ADD (model, TIDL_SIGNED (0), REF_FLATTEN, .inputs = { last });
  /* An output must outlive the layers after it. */
  TIDL_ADD (model, TIDL_SIGNED (0), REF_BATCH_NORM, .inputs = { rest });
  tidl_model_finish (model, last);
  tidl_compare_model (model);
}
GST_END_TEST;

GST_START_TEST (test_detection)
{
  for (guint32 seed = 0; seed < 4; seed++) {
    g_autoptr (TidlModel) model =
        tidl_model_new_detector (seed, TIDL_UNSIGNED (3, 14, 22));
    RefTidlLayer *detection = tidl_model_get_last_layer (model) - 1;

    detection->background = (gint) seed - 1;
    detection->top_k = seed == 1 ? 4 : 40;
    tidl_compare_model (model);
  }
}
GST_END_TEST;

/* A range so wide that the factor rounds to 0, and an empty one. */
GST_START_TEST (test_degenerate_ranges)
{
  static const gint ranges[] = { G_MININT32, 65025000, 0 };

  for (guint i = 0; i < G_N_ELEMENTS (ranges); i++) {
    g_autoptr (TidlModel) model =
        tidl_model_new_classifier (i, TIDL_UNSIGNED (3, 9, 9));

    model->net.layers[1].stored_min = MIN (ranges[i], 0);
    model->net.layers[1].stored_max = MAX (ranges[i], 0);
    tidl_compare_model (model);
  }
}
GST_END_TEST;

GST_START_TEST (test_history)
{
  g_autoptr (TidlModel) model =
      tidl_model_new_classifier (6, TIDL_SIGNED (2, 10, 17));
  g_autoptr (GstTidlFiles) files = tidl_write_model (model, FALSE);
  g_autoptr (TidlRig) rig =
      tidl_rig_new (files, tidl_set_history (model, 35, 7, 12), NULL);

  tidl_compare_frames (model, rig, 14);
  fail_if (model->net.layers[1].range_max == model->net.layers[1].stored_max);
  gst_tidl_run_restart (rig->run);
  tidl_compare_frames (model, rig, 2);
}
GST_END_TEST;

static Suite *
tidllayers_suite (void)
{
  Suite *suite = suite_create ("tidllayers");
  TCase *tests = test_case_new_shared (suite, "general");

  tcase_add_test (tests, test_convolution);
  tcase_add_test (tests, test_deconvolution);
  tcase_add_test (tests, test_extreme_weights);
  tcase_add_test (tests, test_pooling);
  tcase_add_test (tests, test_channel_layers);
  tcase_add_test (tests, test_branches);
  tcase_add_test (tests, test_detection);
  tcase_add_test (tests, test_degenerate_ranges);
  tcase_add_test (tests, test_history);
  return suite;
}

GST_CHECK_MAIN (tidllayers);
