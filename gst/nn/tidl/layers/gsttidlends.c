/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers that mark a network's input and its outputs. */
#include <gst/nn/tidl/graph/gsttidlgraph.h>

static gboolean
check_input (GstNnLayer *layer, GError **error)
{
  const GstTidlCommon *common = layer->params;

  return gst_nn_check_range (
      "the input's scale", common->q, 1, G_MAXINT32, error);
}

const GstTidlKind gst_tidl_input = {
  { "input", 0, 0, sizeof (GstTidlCommon), .infer = check_input },
  .max_outputs = 1,
  .rule = TIDL_RULE_FIXED,
};

static gboolean
accept_output (GstNnLayer *layer, GError **error)
{
  return TRUE;
}

const GstTidlKind gst_tidl_output = {
  { "output", 1, TIDL_MAX_OPERANDS, sizeof (GstTidlCommon),
      .infer = accept_output },
  .rule = TIDL_RULE_FIXED,
};
