/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers that pass values on at their input's scale. Slices and reshaped
 * tensors are parts of their input, and need no kernel. */
#include <gst/nn/tidl/plan/gsttidlplan.h>

#define CHECK(name, value, min, max) \
  gst_nn_check_range (name, value, min, max, error)

static gboolean
place_slices (GstNnLayer *layer, GError **error)
{
  for (guint i = 0; i < layer->n_outputs; i++) {
    layer->outputs[i]->parent = layer->inputs[0];
    layer->outputs[i]->offset = gst_tidl_add_sizes (layer->outputs, i);
  }
  return gst_tidl_check_size (layer->inputs[0],
      gst_tidl_add_sizes (layer->outputs, layer->n_outputs), error);
}

const GstTidlKind gst_tidl_slice = {
  { "slice", 1, 1, sizeof (GstTidlCommon), .infer = place_slices },
  .max_outputs = TIDL_MAX_OPERANDS,
  .rule = TIDL_RULE_KEEP,
};

static gboolean
place_reshaped (GstNnLayer *layer, GError **error)
{
  for (guint i = 0; i < layer->n_outputs; i++) {
    if (!gst_tidl_check_size (
            layer->outputs[i], gst_nn_tensor_count (layer->inputs[0]), error))
      return FALSE;
    layer->outputs[i]->parent = layer->inputs[0];
  }
  return TRUE;
}

const GstTidlKind gst_tidl_reshape = {
  { "reshape", 1, 1, sizeof (GstTidlCommon), .infer = place_reshaped },
  .max_outputs = TIDL_MAX_OPERANDS,
  .rule = TIDL_RULE_KEEP,
};

/* A second input only lends its size, which the output already has. */
static gboolean
check_crop (GstNnLayer *layer, GError **error)
{
  const GstTidlCrop *crop = layer->params;
  TidlView in = gst_tidl_view_of (layer->inputs[0]),
           out = gst_tidl_view_of (layer->outputs[0]);

  return CHECK ("the cropped depth", out.channels, 1, in.channels) &&
      CHECK ("the cropped height", out.height, 1, in.height) &&
      CHECK ("the cropped width", out.width, 1, in.width) &&
      CHECK ("the crop's top", crop->top, 0, in.height - out.height) &&
      CHECK ("the crop's left", crop->left, 0, in.width - out.width);
}

static void
emit_crop (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  const GstTidlCrop *crop = layer->params;
  TidlArgs *args =
      &gst_tidl_plan_launch_over_output (plan, layer, "tidl_copy_window", 1)
           ->args;

  args->x.origin = crop->left;
  args->y.origin = crop->top;
}

static const GstNnMethod cropping = { "general", NULL, emit_crop };

const GstTidlKind gst_tidl_crop = {
  { "crop", 1, 2, sizeof (GstTidlCrop), .infer = check_crop,
      .methods = GST_NN_METHODS (&cropping) },
  .max_outputs = 1,
  .rule = TIDL_RULE_KEEP,
};

static gboolean
check_relu (GstNnLayer *layer, GError **error)
{
  return gst_tidl_check_size (
      layer->outputs[0], gst_nn_tensor_count (layer->inputs[0]), error);
}

/* The copy applies the activation. Its window is the whole input. */
static void
emit_relu (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  TidlArgs *args =
      &gst_tidl_plan_launch_over_output (plan, layer, "tidl_copy_window", 1)
           ->args;
  gint offset = args->out.offset;

  args->out = args->in;
  args->out.offset = offset;
}

static const GstNnMethod rectifying = { "general", NULL, emit_relu };

const GstTidlKind gst_tidl_relu = {
  { "relu", 1, 1, sizeof (GstTidlCommon), .infer = check_relu,
      .methods = GST_NN_METHODS (&rectifying) },
  .max_outputs = 1,
  .rule = TIDL_RULE_KEEP,
};
