/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/decode/gstnndecoder-private.h>

#include <gst/nn/layers/gstnnvalues.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_NN)

#define MAX_LISTED_OUTPUTS 16

static GstNnMatch
match_anything (GstNnDecoding *decoding, const GstNnGraph *graph)
{
  return GST_NN_MATCH_POSSIBLE;
}

static const GstNnDecoder no_decoder = {
  .name = "none",
  .convention = { GST_NN_UNIT_RANGE, .is_assumed = TRUE,
      .fit = GST_CL_FIT_STRETCH },
  .match = match_anything,
};

static const GstNnDecoder *const decoders[] = {
  [GST_NN_DECODER_CLASSIFICATION] = &gst_nn_decoder_classification,
  [GST_NN_DECODER_YOLO] = &gst_nn_decoder_yolo,
  [GST_NN_DECODER_YOLOX] = &gst_nn_decoder_yolox,
  [GST_NN_DECODER_YUNET] = &gst_nn_decoder_yunet,
  [GST_NN_DECODER_BOXES_SCORES] = &gst_nn_decoder_boxes_scores,
  [GST_NN_DECODER_SEGMENTATION] = &gst_nn_decoder_segmentation,
  [GST_NN_DECODER_PICTURE] = &gst_nn_decoder_picture,
  [GST_NN_DECODER_NONE] = &no_decoder,
};

const GstNnDecoder *
gst_nn_decoder_get (GstNnDecoderId id)
{
  return decoders[id];
}

static gchar *
list_outputs (const GstNnGraph *graph)
{
  GString *list = g_string_new (NULL);

  for (guint i = 0; i < MIN (graph->outputs->len, MAX_LISTED_OUTPUTS); i++) {
    const GstNnTensor *output = gst_nn_get_output (graph, i);

    g_string_append_printf (list, "%s\"%s\" %s", i ? ", " : "", output->name,
        GST_NN_SHAPE_TEXT (&output->shape));
    if (!gst_nn_type_is_real (output->type))
      g_string_append_printf (
          list, " of %s", gst_nn_type_get_name (output->type));
  }
  if (graph->outputs->len > MAX_LISTED_OUTPUTS)
    g_string_append (list, " and more");
  return g_string_free (list, FALSE);
}

static GstNnMatch
try_decoder (
    GstNnDecoding *decoding, GstNnDecoderId id, const GstNnGraph *graph)
{
  *decoding =
      (GstNnDecoding){ decoders[id], decoding->input, decoding->n_names };

  GstNnMatch match = decoders[id]->match (decoding, graph);
  for (guint i = 0; match != GST_NN_MATCH_NONE && i < decoding->n_outputs;
       i++) {
    if (decoders[id]->needs_reals &&
        !gst_nn_type_is_real (
            gst_nn_get_output (graph, decoding->outputs[i])->type))
      return GST_NN_MATCH_NONE;
  }
  return match;
}

static gboolean
guess (GstNnDecoding *decoding, const GstNnGraph *graph, GError **error)
{
  g_autoptr (GString) candidates = g_string_new (NULL);
  g_autofree gchar *outputs = list_outputs (graph);
  GstNnDecoderId likely = GST_NN_DECODER_NONE;
  guint n_likely = 0;

  for (guint id = GST_NN_DECODER_AUTO + 1; id < GST_NN_DECODER_NONE; id++) {
    GstNnMatch match = try_decoder (decoding, id, graph);

    if (match != GST_NN_MATCH_NONE)
      g_string_append_printf (candidates, "%sdecoder=%s",
          candidates->len ? " or " : "", decoders[id]->name);
    if (match == GST_NN_MATCH_LIKELY) {
      likely = id;
      n_likely++;
    }
  }
  if (n_likely == 1) {
    GST_INFO (
        "the outputs %s suit decoder=%s", outputs, decoders[likely]->name);
    return try_decoder (decoding, likely, graph) != GST_NN_MATCH_NONE;
  }
  if (candidates->len > 0)
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The meaning of the outputs %s is ambiguous. If it fits, set %s. "
        "Otherwise set decoder=none, or ask for other/tensors downstream.",
        outputs, candidates->str);
  return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
      "No decoder knows the outputs %s. Set decoder=none, or ask for "
      "other/tensors downstream and decode them there.",
      outputs);
}

gboolean
gst_nn_decoding_choose (GstNnDecoding *decoding, GstNnDecoderId id,
    const GstNnGraph *graph, GError **error)
{
  g_autofree gchar *outputs = NULL;

  if (id == GST_NN_DECODER_AUTO)
    return guess (decoding, graph, error);
  if (try_decoder (decoding, id, graph) != GST_NN_MATCH_NONE)
    return TRUE;
  outputs = list_outputs (graph);
  return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
      "decoder=%s needs %s%s, but for an input of %dx%d the model gives %s.",
      decoders[id]->name, decoders[id]->needs,
      decoders[id]->needs_reals ? ", in floats" : "", decoding->input.width,
      decoding->input.height, outputs);
}
