/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every layer of TI's own models, against the tables of an independent
 * executor. */
#include <support/tidlrig.h>

#include <gst/nn/tidl/read/gsttidlfiles.h>
#include <gst/nn/tidl/run/gsttidlresults.h>
#include <math.h>

#define DIGIT_SIZE ((gsize) 28 * 28)

/* The columns of a table of layers. */
enum {
  LAYER,
  TYPE,
  ID,
  SIGN,
  CHANNELS,
  HEIGHT,
  WIDTH,
  Q,
  RANGE_MIN,
  RANGE_MAX,
  FACTOR,
  SEEN_MIN,
  SEEN_MAX,
  OUT_MIN,
  OUT_MAX,
  CHECKSUM,
  N_COLUMNS
};

static const struct {
  const gchar *name, *input, *table;

  gboolean both_schedules; /* the other device's is too slow for large ones */
  gsize input_size; /* if less than the network's; zeros follow */
} models[] = {
  { "j11_v2", "preproc_0_224x224", "j11_v2", TRUE },
  { "j11_bn", "preproc_0_224x224", "j11_bn" },
  { "j11_cifar", "preproc_3_32x32", "j11_cifar" },
  { "j11_controlLayers", "preproc_3_32x32", "j11_controlLayers", TRUE },
  { "j11_v2_lg2", "cat_224x224", "j11_v2_cat" },
  { "j11_v2_dense", "preproc_0_224x224", "j11_v2_dense" },
  { "mnist_lenet", "digits10_images_28x28", "mnist", TRUE, DIGIT_SIZE },
  { "smallRoi", "street_1024x512", "smallRoi", TRUE },
  { "jdetnet", "preproc_0_768x320", "jdetNet" },
  { "jseg21_tiscapes", "street_1024x512", "jsegnet21" },
};

static GstTidlFiles *
load_model (const gchar *name)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *path =
      tidl_data_path ("test/testvecs/config/infer/tidl_config_%s.txt", name);
  GstTidlFiles *files;

  TIDL_ASSERT_OK (
      files = gst_tidl_files_load (&(GstTidlPaths){ .config = path }, &error));
  return files;
}

/* A @length of 0 fills the network's input. */
static GBytes *
read_input (
    const GstNnGraph *graph, const gchar *name, gsize offset, gsize length)
{
  g_autoptr (GBytes) file =
      tidl_read (tidl_data_path ("test/testvecs/input/%s.y", name));
  gsize size = gst_nn_tensor_get_size (graph->inputs->pdata[0]);
  guint8 *input = g_malloc0 (size);

  length = length ? length : size;
  fail_unless (offset + length <= g_bytes_get_size (file));
  memcpy (
      input, (const guint8 *) g_bytes_get_data (file, NULL) + offset, length);
  return g_bytes_new_take (input, size);
}

/* Gives a GStrv for each row. */
static GPtrArray *
read_table (const gchar *name, const gchar *kind)
{
  g_autoptr (GBytes) file =
      tidl_read (tidl_data_path ("expected/%s_%s.txt", name, kind));
  g_auto (GStrv) lines = g_strsplit (g_bytes_get_data (file, NULL), "\n", -1);
  GPtrArray *rows =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);

  for (gchar **line = lines; *line; line++) {
    if (**line && **line != '#')
      g_ptr_array_add (
          rows, g_regex_split_simple ("[ |]+", g_strstrip (*line), 0, 0));
  }
  return rows;
}

static guint32
get_crc32 (GBytes *bytes)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (bytes, &size);
  guint32 crc = G_MAXUINT32;

  for (gsize i = 0; i < size; i++) {
    crc ^= data[i];
    for (gint bit = 0; bit < 8; bit++)
      crc = (crc >> 1) ^ (0xedb88320 & -(crc & 1));
  }
  return ~crc;
}

static void
check_cell (GStrv row, gint column, gint base, gint64 actual)
{
  if (!g_str_equal (row[column], "-"))
    fail_unless (g_ascii_strtoll (row[column], NULL, base) == actual,
        "row %s, column %d: got %" G_GINT64_FORMAT ", not %s", row[0], column,
        actual, row[column]);
}

static void
check_layers (
    const GstNnGraph *graph, const GstTidlTrace *trace, const gchar *table)
{
  g_autoptr (GPtrArray) rows = read_table (table, "layers");

  fail_unless_equals_int (rows->len, graph->tensors->len);
  for (guint i = 0; i < rows->len; i++) {
    GStrv row = rows->pdata[i];
    const TidlState *state =
        &trace->states[g_ascii_strtoll (row[LAYER], NULL, 10)];

    fail_unless_equals_int (g_strv_length (row), N_COLUMNS);
    fail_unless_equals_string (
        ((GstNnTensor *) graph->tensors->pdata[i])->name, row[ID]);
    check_cell (row, Q, 10, state->q);
    check_cell (row, RANGE_MIN, 10, state->range_min);
    check_cell (row, RANGE_MAX, 10, state->range_max);
    check_cell (row, FACTOR, 10, state->scale.factor);
    check_cell (row, SEEN_MIN, 10, state->seen_min);
    check_cell (row, SEEN_MAX, 10, state->seen_max);
    check_cell (row, CHECKSUM, 16, get_crc32 (trace->tensors->pdata[i]));
  }
}

static void
check_boxes (GBytes *output, const gchar *table)
{
  g_autoptr (GPtrArray) rows = read_table (table, "detections");
  const gfloat *record = g_bytes_get_data (output, NULL);

  fail_unless_equals_int (rows->len, 8);
  for (guint i = 0; i < rows->len; i++, record += GST_TIDL_RECORD_LENGTH) {
    GStrv row = rows->pdata[i];

    fail_unless (record[0] == 0);
    for (gint j = 1; j < GST_TIDL_RECORD_LENGTH; j++)
      fail_unless (fabs (record[j] - g_ascii_strtod (row[j - 1], NULL)) < 1e-4,
          "box %u has %g, not %s", i, record[j], row[j - 1]);
  }
  fail_unless (record[0] < 0);
}

static void
check_model (gint index, const GstTidlSchedule *schedule)
{
  g_autoptr (GstTidlFiles) files = load_model (models[index].name);
  g_autoptr (TidlRig) rig =
      tidl_rig_new (files, (GstTidlHistory){ 0 }, schedule);
  g_autoptr (GstTidlTrace) trace = gst_tidl_trace_new (rig->graph);
  g_autoptr (GBytes) input =
      read_input (rig->graph, models[index].input, 0, models[index].input_size);
  g_autoptr (GBytes) traced = tidl_rig_run (rig, input, trace);
  g_autoptr (GBytes) output = tidl_rig_run (rig, input, NULL);

  check_layers (rig->graph, trace, models[index].table);
  tidl_assert_bytes (output, traced, 0, "a second frame, with no trace");
  if (gst_tidl_results_get_task (rig->graph) == GST_TIDL_TASK_DETECTION)
    check_boxes (output, models[index].table);
}

GST_START_TEST (test_model)
{
  if (models[__i__].both_schedules) {
    check_model (__i__, &gst_tidl_schedule_cpu);
    check_model (__i__, &gst_tidl_schedule_gpu);
  }
  check_model (__i__, NULL);
}
GST_END_TEST;

GST_START_TEST (test_segmentation_memory)
{
  g_autoptr (GstTidlFiles) files = load_model ("jseg21_tiscapes");

  for (gint gpu = 0; gpu < 2; gpu++) {
    g_autoptr (GstNnPlan) plan = gst_tidl_plan_new (tidl_parse (files),
        gpu ? &gst_tidl_schedule_gpu : &gst_tidl_schedule_cpu, NULL);
    gsize size = gst_nn_plan_get_heap_size (plan) + plan->weights->len;

    g_print ("JSegNet21's heap and weights on a %s: %" G_GSIZE_FORMAT
             " bytes\n",
        gpu ? "GPU" : "CPU", size);
    fail_unless (size +
            gst_nn_tensor_get_size (
                gst_tidl_graph_get_last_output (plan->graph)) <
        64000000);
  }
}
GST_END_TEST;

int
main (int argc, char **argv)
{
  Suite *suite;
  TCase *tests;

  if (!tidl_data_has ((const gchar *[]){ "test/testvecs", "expected", NULL }))
    return TIDL_EXIT_SKIP;

  gst_check_init (&argc, &argv);
  suite = suite_create ("tidlmodels");
  tests = test_case_new_shared (suite, "general");
  tcase_add_loop_test (tests, test_model, 0, G_N_ELEMENTS (models));

  tcase_add_test (tests, test_segmentation_memory);
  return gst_check_run_suite (suite, "tidlmodels", __FILE__);
}
