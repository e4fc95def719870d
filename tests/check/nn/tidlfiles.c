/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The readers of users' files, and the planner. */
#include <support/tidlrig.h>

#include <gst/nn/plan/gstnnheap.h>

#include <gst/nn/tidl/read/gsttidlloader.h>
#include <gst/nn/tidl/read/gsttidlfiles.h>
#include <math.h>

#define SIZES "inWidth=1\ninHeight=1\ninNumChannels=1\n"
/* A field of a layer's record in a net file. */
#define FIELD(layer, offset) (32 + 1892 * (layer) + (offset))
#define OUTPUT 1044
#define INPUT 212

static GBytes *
to_utf16 (const gchar *text)
{
  gsize size;
  gchar *data = g_convert (text, -1, "UTF-16", "UTF-8", NULL, &size, NULL);

  return g_bytes_new_take (data, size);
}

GST_START_TEST (test_config_as_people_save_it)
{
  static const gchar *const texts[] = {
    SIZES "netBinFile = my net#1.bin\nparamsBinFile = \"p # q.bin\"\n"
          "preProcType = 2\nquantHistoryParam2 = 7\nenableTrace = true\n",
    "# caf\xe9\nnetBinFile = my net#1.bin\nparamsBinFile = \"p # q.bin\"\n"
    "preProcType = 2\nquantHistoryParam2 = 7",
    "\xef\xbb\xbfNETBINFILE\t=\tmy net#1.bin\t# café\r\n\r\n  # note\r\n"
    "paramsbinfile=\"p # q.bin\" # x\r\npreProcType=4\r\npreproctype=+2;\r\n"
    "inwidth=1 px\rinHeight=1\rinNumChannels=1\r\nquantHistoryParam2 = 7#\r\n"
    "inData =\r\nlayerIndex2LayerGroupId = { {12, 2}, {13,2} }\r\n"
    "inScaleF2Q = 0.5 128\r\noutIsSigned = 0 1\r\nenableTrace = True",
  };

  for (guint i = 0; i <= G_N_ELEMENTS (texts); i++) {
    g_autoptr (GError) error = NULL;
    g_autoptr (GBytes) bytes =
        i < G_N_ELEMENTS (texts) ? tidl_text (texts[i]) : to_utf16 (texts[0]);
    g_autoptr (GstTidlConfig) config = gst_tidl_config_parse (bytes, &error);

    TIDL_ASSERT_OK (config);
    fail_unless_equals_string (config->net_path, "my net#1.bin");
    fail_unless_equals_string (config->params_path, "p # q.bin");
    fail_unless_equals_int (config->preprocess_type, 2);
    fail_unless_equals_int (config->history.early_weight, 20);
    fail_unless_equals_int (config->history.late_weight, 7);
    fail_unless_equals_int (config->history.margin, 0);
  }
}
GST_END_TEST;

GST_START_TEST (test_config_errors_name_the_line)
{
  static const gchar *const lines[][2] = {
    { "inWidht = 3", "inWidht" },
    { "just words", "key = value" },
    { "inWidth = wide", "wide" },
    { "inWidth = 1.5", "1.5" },
    { "preProcType = 0x1", "0x1" },

    { "inWidth = 99999999999999999999", "inWidth" },
    { "preProcType = 5", "from 0 to 4" },
    { "quantHistoryParam1 = 101", "101" },
    { "enableTrace = yes", "true or false" },
    { "netBinFile = \"open", "closing quote" },
    { "netBinFile = # none", "a path" },
    { "layerIndex2LayerGroupId = { {1} }", "pairs" },
    { "inIsNCHW = x", "numbers" },
    { "\xff\x01 = 1", "key" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (lines); i++) {
    g_autoptr (GError) error = NULL;
    g_autofree gchar *text = g_strconcat (SIZES "\r\n", lines[i][0], NULL);
    g_autoptr (GBytes) bytes = tidl_text (text);

    fail_if (gst_tidl_config_parse (bytes, &error), "%s", lines[i][0]);
    test_assert_contains (error->message, "line 5: ");
    test_assert_contains (error->message, lines[i][1]);
    fail_unless (g_utf8_validate (error->message, -1, NULL));
  }
}
GST_END_TEST;

static void
assert_refused (GstTidlPaths paths, const gchar *file, const gchar *reason)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstTidlFiles) files = gst_tidl_files_load (&paths, &error);

  fail_if (files && gst_tidl_files_parse (files, &error));
  test_assert_contains (error->message, file);
  test_assert_contains (error->message, reason);
}

GST_START_TEST (test_finding_files)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (TidlFolder) folder = tidl_folder_new ();
  g_autoptr (TidlModel) written =
      tidl_model_new_classifier (1, TIDL_UNSIGNED (3, 8, 8));
  g_autofree gchar *config = tidl_folder_write_model (folder, written, "");
  g_autofree gchar *net = g_build_filename (folder, "net.bin", NULL);
  g_autofree gchar *params = g_build_filename (folder, "params.bin", NULL);
  g_autofree gchar *lost = tidl_folder_write (
      folder, "lost.txt", tidl_text (SIZES "netBinFile = no such.bin"));
  g_autofree gchar *empty =
      tidl_folder_write (folder, "empty.txt", tidl_text (""));
  g_autofree gchar *onnx = tidl_folder_write (
      folder, "model.bin", g_bytes_new ("\x08\x07\x12\x07pytorch\x28", 13));
  const GstTidlPaths good[] = { { config }, { NULL, net, params },
    { lost, net, params } };

  for (guint i = 0; i < G_N_ELEMENTS (good); i++) {
    g_autoptr (GstTidlFiles) files = gst_tidl_files_load (&good[i], &error);

    TIDL_ASSERT_OK (files);

    g_autoptr (GstNnGraph) graph = tidl_parse (files);
    fail_unless_equals_int (graph->layers->len, written->net.n_layers);
  }
  assert_refused (
      (GstTidlPaths){ lost }, "lost.txt", "\"no such.bin\" is not in");
  assert_refused ((GstTidlPaths){ lost, net }, "lost.txt", "paramsBinFile");
  assert_refused ((GstTidlPaths){ empty }, "empty.txt", "netBinFile");
  assert_refused ((GstTidlPaths){ NULL, net }, "\"config\"", "\"parameters\"");
  assert_refused ((GstTidlPaths){ folder }, folder, "not a regular file");
  assert_refused ((GstTidlPaths){ net }, "net.bin", "not a text file");
  assert_refused ((GstTidlPaths){ NULL, params, net }, "params.bin", "swapped");
  assert_refused ((GstTidlPaths){ onnx }, "model.bin", "clonnx");
  assert_refused ((GstTidlPaths){ NULL, onnx }, "model.bin", "clonnx");
}
GST_END_TEST;

/* These two take @bytes. */
static GBytes *
resize (GBytes *bytes, gint change)
{
  GByteArray *array = g_bytes_unref_to_array (bytes);

  return g_byte_array_free_to_bytes (
      g_byte_array_set_size (array, array->len + change));
}

static GBytes *
patch (GBytes *bytes, gint offset, gint32 value)
{
  GByteArray *array = g_bytes_unref_to_array (bytes);

  GST_WRITE_UINT32_LE (array->data + offset, value);
  return g_byte_array_free_to_bytes (array);
}

/* Takes both files. */
static void
assert_damaged (
    GBytes *net, GBytes *params, const gchar *place, const gchar *reason)
{
  g_autoptr (GError) error = NULL;

  fail_if (gst_tidl_loader_parse (net, "n.bin", params, "p.bin", &error), "%s",
      reason);
  test_assert_contains (error->message, place);
  test_assert_contains (error->message, reason);
  g_bytes_unref (net);
  g_bytes_unref (params);
}

GST_START_TEST (test_damaged_models)
{
  static const struct {
    gint offset, value;
    const gchar *place, *reason;
  } faults[] = {
    { 0, 257, "n.bin", "numLayers is 257" },
    { 0, 4, "layer 3", "no output" },
    { 4, 2, "p.bin", "ends inside layer 2" },
    { 24, 0, "n.bin", "quantizationStyle is 0" },
    { FIELD (2, 200), 25, "n.bin\": layer 2", "25, is unknown" },
    { FIELD (2, 200), REF_SCALE, "layer 2", "scale layer" },
    { FIELD (1, 204), 17, "layer 1", "numInBufs is 17" },
    { FIELD (1, 204), 0, "layer 1", "number of inputs is 0" },
    { FIELD (1, 208), -1, "layer 1", "number of outputs is 0" },
    { FIELD (1, INPUT), 4, "layer 1", "no earlier layer" },
    { FIELD (1, 44), 0, "layer 1", "groups is 0" },
    { FIELD (1, 44), 2, "layer 1", "do not divide" },
    { FIELD (1, 56), 0, "layer 1", "stride is 0" },
    { FIELD (1, 48), G_MAXINT32, "layer 1", "kernel size" },
    { FIELD (1, 88), 0, "layer 1", "biases is 0" },
    { FIELD (1, 84), G_MININT32, "layer 1", "zeroWeight" },
    { FIELD (1, OUTPUT + 48), 5, "layer 1", "4x4x5 but must be 4x4x4" },
    { FIELD (1, OUTPUT + 4), 3, "layer 1", "elementType is 3" },
    { FIELD (0, OUTPUT + 36), 2, "layer 0", "batch size is 2" },
    { FIELD (0, OUTPUT + 12), 0, "layer 0", "scale is 0" },
    { FIELD (0, OUTPUT + 44), G_MAXINT32, "layer 0", "268435456" },
    { FIELD (2, 36), 65, "layer 2", "64 values but must have 65" },
  };
  g_autoptr (TidlModel) model =
      tidl_model_new_classifier (1, TIDL_UNSIGNED (3, 8, 8));

  for (guint i = 0; i < G_N_ELEMENTS (faults); i++)
    assert_damaged (patch (tidl_model_write_net (model, FALSE),
                        faults[i].offset, faults[i].value),
        tidl_model_write_params (model), faults[i].place, faults[i].reason);

  for (gint change = -16; change <= 16; change += 32) {
    assert_damaged (resize (tidl_model_write_net (model, FALSE), change),
        tidl_model_write_params (model), "Net file \"n.bin\"",
        "cut short or grown");
    assert_damaged (tidl_model_write_net (model, FALSE),
        resize (tidl_model_write_params (model), change),
        "Params file \"p.bin\"",
        change < 0 ? "ends inside layer 2" : "goes on after layer 2");
  }
}
GST_END_TEST;

GST_START_TEST (test_largest_global_average)
{
  for (gint height = 64; height <= 65; height++) {
    g_autoptr (TidlModel) model =
        tidl_model_new (1, 1, TIDL_UNSIGNED (1, height, 64));

    tidl_model_finish (model,
        TIDL_ADD (model, TIDL_UNSIGNED (0), REF_POOLING,
            .inputs = { model->net.tensors }, .pool_type = REF_POOL_AVERAGE));

    g_autoptr (GstTidlFiles) files = tidl_write_model (model, FALSE);
    if (height == 64)
      gst_nn_graph_free (tidl_parse (files));
    else
      assert_damaged (tidl_model_write_net (model, FALSE),
          tidl_model_write_params (model), "layer 1",
          "area to average|4160|4096");
  }
}
GST_END_TEST;

GST_START_TEST (test_softmax_is_unsigned)
{
  g_autoptr (TidlModel) model = tidl_model_new (1, 1, TIDL_SIGNED (1, 1, 9));

  tidl_model_finish (model,
      TIDL_ADD (model, TIDL_SIGNED (0), REF_SOFTMAX,
          .inputs = { model->net.tensors }));
  fail_unless (model->net.tensors[1].is_signed);

  g_autoptr (GstTidlFiles) files = tidl_write_model (model, FALSE);
  g_autoptr (GstNnGraph) graph = tidl_parse (files);
  fail_unless_equals_int (
      gst_tidl_graph_get_last_output (graph)->type, GST_NN_UINT8);
}
GST_END_TEST;

GST_START_TEST (test_damaged_priors)
{
  static const struct {
    gint index;
    gfloat value;
    const gchar *reason;
  } faults[] = { { 0, 3, "end too early" }, { 0, 1, "after the last prior" },
    { 1, 2.5f, "priors is 2.5" }, { 2, 12, "but must have" },
    { 4, 0, "width is 0" }, { 9, INFINITY, "inf" } };

  for (guint i = 0; i < G_N_ELEMENTS (faults); i++) {
    g_autoptr (TidlModel) model =
        tidl_model_new_detector (1, TIDL_UNSIGNED (3, 14, 22));

    (tidl_model_get_last_layer (model) - 1)->priors[faults[i].index] =
        faults[i].value;
    assert_damaged (tidl_model_write_net (model, FALSE),
        tidl_model_write_params (model), "layer 13 (detection)",
        faults[i].reason);
  }
}
GST_END_TEST;

/* Every field in use, at values that break arithmetic. What loads must run. */
GST_START_TEST (test_every_field)
{
  static const gint32 values[] = { 0, -1, 2, 4096, G_MAXINT32, G_MININT32 };
  static const gint spans[][2] = { { 0, INPUT + 52 }, { OUTPUT, OUTPUT + 52 } };
  g_autoptr (TidlModel) model =
      tidl_model_new_classifier (1, TIDL_UNSIGNED (3, 8, 8));
  g_autoptr (GBytes) params = tidl_model_write_params (model);
  g_autoptr (GBytes) input = tidl_model_make_input (model);
  g_autoptr (GstCLContext) keeps_programs = gst_cl_context_obtain (NULL, NULL);

  fail_unless (keeps_programs != NULL);
  for (gint i = 0; i < model->net.n_layers * 2; i++) {
    for (gint offset = spans[i % 2][0]; offset < spans[i % 2][1]; offset += 4) {
      for (guint j = 0; j < G_N_ELEMENTS (values); j++) {
        g_autoptr (GError) error = NULL;
        g_autoptr (GBytes) net = patch (tidl_model_write_net (model, FALSE),
            FIELD (i / 2, offset), values[j]);
        g_autoptr (GstNnGraph) graph =
            gst_tidl_loader_parse (net, "n", params, "p", &error);

        if (graph) {
          g_autoptr (TidlRig) rig =
              tidl_rig_new (&(GstTidlFiles){ NULL, net, params, "n", "p" },
                  (GstTidlHistory){ 0 }, NULL);
          g_autoptr (GBytes) output = tidl_rig_run (rig, input, NULL);

          fail_unless_equals_int (g_bytes_get_size (output), 11);
        } else {
          test_assert_contains (error->message, "layer ");
        }
      }
    }
  }
}
GST_END_TEST;

GST_START_TEST (test_heap)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  GstNnBlock blocks[200];
  gint64 size;

  for (guint i = 0; i < G_N_ELEMENTS (blocks); i++)
    blocks[i] = (GstNnBlock){ 1024, i, i + 1 };
  fail_unless_equals_int64 (
      gst_nn_heap_place (blocks, G_N_ELEMENTS (blocks)), 2048);

  for (guint i = 0; i < G_N_ELEMENTS (blocks); i++) {
    blocks[i].size = g_rand_int_range (random, 1, 5000);
    blocks[i].last = i + g_rand_int_range (random, 0, 20);
  }
  size = gst_nn_heap_place (blocks, G_N_ELEMENTS (blocks));
  for (GstNnBlock *a = blocks; a < blocks + G_N_ELEMENTS (blocks); a++) {
    fail_unless (
        a->offset % GST_NN_ALIGNMENT == 0 && a->offset + a->size <= size);
    for (GstNnBlock *b = blocks; b < a; b++)
      fail_unless (b->last < a->first || a->offset + a->size <= b->offset ||
          b->offset + b->size <= a->offset);
  }
}
GST_END_TEST;

static Suite *
tidlfiles_suite (void)
{
  Suite *suite = suite_create ("tidlfiles");
  TCase *tests = test_case_new_shared (suite, "general");

  tcase_add_test (tests, test_config_as_people_save_it);
  tcase_add_test (tests, test_config_errors_name_the_line);
  tcase_add_test (tests, test_finding_files);

  tcase_add_test (tests, test_damaged_models);
  tcase_add_test (tests, test_largest_global_average);
  tcase_add_test (tests, test_softmax_is_unsigned);
  tcase_add_test (tests, test_damaged_priors);
  tcase_add_test (tests, test_every_field);
  tcase_add_test (tests, test_heap);
  return suite;
}

GST_CHECK_MAIN (tidlfiles);
