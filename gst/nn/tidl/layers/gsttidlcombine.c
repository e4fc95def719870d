/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers that bring several inputs to one scale. A concat is among them, so
 * it cannot be done by placement. */
#include <gst/nn/tidl/plan/gsttidlplan.h>

static gboolean
check_same_shapes (GstNnLayer *layer, GError **error)
{
  TidlView out = gst_tidl_view_of (layer->outputs[0]);

  for (guint i = 0; i < layer->n_inputs; i++) {
    if (!gst_tidl_check_shape (
            layer->inputs[i], out.channels, out.height, out.width, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
adding_fits (
    const GstNnPlan *plan, const GstNnLayer *layer, gint64 *scratch_size)
{
  return layer->n_inputs == 2 &&
      gst_nn_tensor_count (layer->outputs[0]) % TIDL_RUN == 0;
}

static void
emit_adding (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gst_tidl_plan_launch_over_output (plan, layer, "tidl_add_runs", TIDL_RUN);
}

static void
emit_combining (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gst_tidl_plan_launch_over_output (plan, layer, "tidl_combine", 1);
}

static const GstNnMethod adding = { "adding in runs", adding_fits,
  emit_adding };
static const GstNnMethod combining = { "general", NULL, emit_combining };

const GstTidlKind gst_tidl_sum = {
  { "sum", 2, TIDL_MAX_OPERANDS, sizeof (GstTidlCommon),
      .infer = check_same_shapes,
      .methods = GST_NN_METHODS (&adding, &combining) },
  .max_outputs = 1,
  .rule = TIDL_RULE_SUM,
};

const GstTidlKind gst_tidl_maximum = {
  { "maximum", 2, TIDL_MAX_OPERANDS, sizeof (GstTidlCommon),
      .infer = check_same_shapes, .methods = GST_NN_METHODS (&combining) },
  .max_outputs = 1,
  .rule = TIDL_RULE_MAXIMUM,
};

const GstTidlKind gst_tidl_product = {
  { "product", 2, 2, sizeof (GstTidlCommon), .infer = check_same_shapes,
      .methods = GST_NN_METHODS (&combining) },
  .max_outputs = 1,
  .rule = TIDL_RULE_PRODUCT,
};

static gboolean
check_concat (GstNnLayer *layer, GError **error)
{
  return gst_tidl_check_size (layer->outputs[0],
      gst_tidl_add_sizes (layer->inputs, layer->n_inputs), error);
}

static void
emit_concat (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gst_tidl_plan_launch_over_output (plan, layer, "tidl_append", 1)->part =
      "append";
}

static const GstNnMethod appending = { "general", NULL, emit_concat };

const GstTidlKind gst_tidl_concat = {
  { "concat", 1, TIDL_MAX_OPERANDS, sizeof (GstTidlCommon),
      .infer = check_concat, .methods = GST_NN_METHODS (&appending) },
  .max_outputs = 1,
  .rule = TIDL_RULE_CONCAT,
};
