/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers that turn scores into classes, or into probabilities. */
#include <gst/nn/tidl/plan/gsttidlplan.h>

#define PROBABILITY_Q (G_MAXUINT8 * TIDL_UNIT_Q)

static gboolean
check_argmax (GstNnLayer *layer, GError **error)
{
  TidlView in = gst_tidl_view_of (layer->inputs[0]);

  return gst_nn_check_range ("the number of channels", in.channels, 1,
             TIDL_MAP_CLASSES, error) &&
      gst_tidl_check_shape (layer->outputs[0], 1, in.height, in.width, error);
}

static gboolean
runs_fit (const GstNnPlan *plan, const GstNnLayer *layer, gint64 *scratch_size)
{
  return gst_nn_tensor_count (layer->outputs[0]) % TIDL_RUN == 0;
}

static void
emit_runs (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gst_tidl_plan_launch_over_output (plan, layer, "tidl_argmax_runs", TIDL_RUN);
}

static void
emit_argmax (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gst_tidl_plan_launch_over_output (plan, layer, "tidl_argmax", 1);
}

static const GstNnMethod runs = { "in runs", runs_fit, emit_runs };
static const GstNnMethod pixels = { "general", NULL, emit_argmax };

const GstTidlKind gst_tidl_argmax = {
  { "argmax", 1, 1, sizeof (GstTidlCommon), .infer = check_argmax,
      .methods = GST_NN_METHODS (&runs, &pixels) },
  .max_outputs = 1,
  .rule = TIDL_RULE_FIXED,
};

/* The output is 0 to 255, whatever sign the file states. */
static gboolean
infer_softmax (GstNnLayer *layer, GError **error)
{
  GstNnTensor *out = layer->outputs[0];

  ((GstTidlCommon *) layer->params)->q = PROBABILITY_Q;
  out->type = out->storage = GST_NN_UINT8;
  return gst_tidl_check_size (
      out, gst_nn_tensor_count (layer->inputs[0]), error);
}

static void
emit_softmax (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gst_tidl_plan_launch_over_output (plan, layer, "tidl_softmax", 1)->n_groups =
      1;
}

static const GstNnMethod one_group = { "general", NULL, emit_softmax };

const GstTidlKind gst_tidl_softmax = {
  { "softmax", 1, 1, sizeof (GstTidlCommon), .infer = infer_softmax,
      .methods = GST_NN_METHODS (&one_group) },
  .max_outputs = 1,
  .rule = TIDL_RULE_FIXED,
};
