/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnncpu.h>

#include <math.h>

static gboolean
infer (GstNnLayer *layer, GError **error)
{
  const GstNnPool *pool = layer->params;
  const GstNnTensor *in = layer->inputs[0];
  GstNnShape shape = in->shape;

  return gst_nn_window_check_input (in, error) &&
      gst_nn_window_count (
          &pool->x, pool->rounds_up, &shape.dims[shape.rank - 1], error) &&
      (shape.rank == 3 ||
          gst_nn_window_count (
              &pool->y, pool->rounds_up, &shape.dims[2], error)) &&
      gst_nn_values_describe (layer->outputs[0], in->type, &shape, error);
}

static void
arrange (GstNnLayer *layer)
{
  gst_nn_tensor_set_dense_axis (layer->outputs[0], 1);
}

static gint
get_dense_axis (const GstNnLayer *layer, guint input)
{
  return 1;
}

static gdouble
count_operations (const GstNnLayer *layer)
{
  const GstNnPool *pool = layer->params;

  return (gdouble) gst_nn_tensor_count (layer->outputs[0]) *
      (gdouble) (pool->x.n_taps * pool->y.n_taps);
}

static NnAxis
encode_axis (const GstNnPool *pool, const GstNnWindowAxis *axis, gint64 in_size,
    gint64 out_size)
{
  NnAxis encoded = gst_nn_window_encode_axis (axis, in_size, out_size);

  if (pool->counts_padding) {
    encoded.counted_start -= (gint) axis->pad_before;
    encoded.counted_end += (gint) axis->pad_after;
  }
  return encoded;
}

static NnWindow
describe_window (const GstNnPlan *plan, const GstNnLayer *layer)
{
  const GstNnPool *pool = layer->params;
  GstNnImages in = gst_nn_images_describe (layer->inputs[0], FALSE);
  GstNnImages out = gst_nn_images_describe (layer->outputs[0], FALSE);

  return (NnWindow){
    .n_images = (gint) in.n_images,
    .in = gst_nn_images_encode (plan, layer->inputs[0], FALSE),
    .out = gst_nn_images_encode (plan, layer->outputs[0], FALSE),
    .x = encode_axis (pool, &pool->x, in.width, out.width),
    .y = encode_axis (pool, &pool->y, in.height, out.height),
    .n_filters = (gint) in.channels,
    .low = -INFINITY,
    .high = INFINITY,
  };
}

static gboolean
fits_strips (const GstNnPlan *plan, const GstNnLayer *layer, gint64 *scratch)
{
  const GstNnPool *pool = layer->params;

  return gst_nn_strips_fit (
      plan, &pool->x, &pool->y, layer->inputs[0]->shape.dims[1]);
}

static void
emit_strips (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  NnWindow window = describe_window (plan, layer);

  if (((GstNnPool *) layer->params)->averages)
    gst_nn_strips_launch (plan, "nn_average_strips", &window, 0);
  else
    gst_nn_strips_launch (plan, "nn_max_strips", &window, -INFINITY);
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  const GstNnPool *pool = layer->params;
  NnWindow window = describe_window (plan, layer);

  gst_nn_window_launch (
      plan, pool->averages ? "nn_average_pool" : "nn_max_pool", &window);
}

const GstNnKind gst_nn_kind_pool = {
  .name = "pool",
  .min_inputs = 1,
  .max_inputs = 1,
  .params_size = sizeof (GstNnPool),
  .infer = infer,
  .arrange = arrange,
  .get_dense_axis = get_dense_axis,
  .count_operations = count_operations,
  .methods = GST_NN_METHODS (
      &(const GstNnMethod){ "strips", fits_strips, emit_strips },
      &(const GstNnMethod){ "channels", NULL, emit }),
};
