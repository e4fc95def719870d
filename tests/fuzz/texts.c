/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TIDL's configuration and labels files. */
#include "fuzz.h"

#include <gst/nn/tidl/read/gsttidlconfig.h>
#include <gst/nn/results/gstnnlabels.h>

#define N_CLASSES 20

static void
add_in_both_encodings (GPtrArray *seeds, const gchar *text)
{
  gsize size;
  gchar *wide = g_convert (text, -1, "UTF-16", "UTF-8", NULL, &size, NULL);

  fuzz_add_text (seeds, text);
  g_ptr_array_add (seeds, g_bytes_new_take (wide, size));
}

static void
add_configs (GPtrArray *seeds)
{
  add_in_both_encodings (seeds, "inWidth=1\ninHeight=1\ninNumChannels=1\n");
  add_in_both_encodings (seeds,
      "# note\r\nnetBinFile = a net#1.bin # x\r\nparamsBinFile = \"p # q\"\r\n"
      "inWidth = 224\rinHeight = 224 px\ninNumChannels = +3;\npreProcType = 2\n"
      "numFrames = -1\ninData =\noutData = o\nquantHistoryParam1 = 20\n"
      "quantHistoryParam2 = 5\nquantMargin = 999\nenableTrace = True\n"
      "layerIndex2LayerGroupId = { {12, 2}, {13,-2} }\ninScaleF2Q = 0.5 128\n");
}

static gboolean
run_config (const guint8 *data, gsize size)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  g_autoptr (GstTidlConfig) config = gst_tidl_config_parse (bytes, &error);

  fuzz_check_outcome (config != NULL, error);
  if (!config)
    return FALSE;
  g_assert_cmpuint (config->preprocess_type, <=, 4);
  g_assert_cmpuint (config->history.early_weight, <=, 100);
  g_assert_cmpuint (config->history.late_weight, <=, 100);
  g_assert_cmpuint (config->history.margin, <=, 1000);
  g_assert_cmpstr (config->net_path, !=, "");
  g_assert_cmpstr (config->params_path, !=, "");
  return TRUE;
}

static void
add_labels (GPtrArray *seeds)
{
  add_in_both_encodings (seeds, "[none]\r\n\n\tcafé, <b>bar</b>");
  add_in_both_encodings (seeds,
      "{\"objects\": [{\"label\": \"road\", \"color_bgr\": [1, 2.0, 255]},\n"
      "{\"label\": \"caf\\u00e9 \\ud83d\\ude00\\n\", \"x\": [null, true]}]}");
}

static gboolean
run_labels (const guint8 *data, gsize size)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  g_autoptr (GstNnLabels) labels = gst_nn_labels_parse (bytes, &error);

  if (!fuzz_check_outcome (labels != NULL, error))
    return FALSE;
  for (guint i = 0; i < N_CLASSES; i++) {
    g_autofree gchar *name = gst_nn_labels_dup_name (labels, i);

    g_assert_true (*name && g_utf8_validate (name, -1, NULL));
    g_assert_cmphex (gst_nn_labels_get_color (labels, i), <=, 0xffffff);
  }
  return TRUE;
}

const FuzzTarget fuzz_config = { "config", add_configs, run_config };
const FuzzTarget fuzz_labels = { "labels", add_labels, run_labels };
