/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Recognises the functions that exporters spell as several operators. The last
 * map of a formula becomes the function, and pruning removes the others. */
#include <gst/nn/layers/gstnnlayers.h>
#include <gst/nn/layers/gstnnvalues.h>
#include <gst/nn/passes/gstnnpasses.h>
#include <gst/nn/passes/gstnnuses.h>

#include <math.h>

static const GstNnMap *
get_map (const GstNnLayer *layer)
{
  return layer->params;
}

/* Returns the layer that makes @tensor by @function, or NULL. This and the next
 * functions pass a NULL @tensor on, so that a formula reads as one expression.
 */
static const GstNnLayer *
find_map (const GstNnUse *uses, const GstNnTensor *tensor, NnFunction function)
{
  const GstNnLayer *writer =
      tensor ? gst_nn_uses_find_writer (uses, tensor, &gst_nn_kind_map) : NULL;

  return writer && get_map (writer)->function == function ? writer : NULL;
}

static GstNnTensor *
find_argument (
    const GstNnUse *uses, const GstNnTensor *tensor, NnFunction function)
{
  const GstNnLayer *layer = find_map (uses, tensor, function);

  return layer ? layer->inputs[0] : NULL;
}

/* Returns the one value of a constant, or else a NaN. */
static gdouble
get_number (const GstNnTensor *tensor)
{
  return tensor->data && gst_nn_tensor_count (tensor) == 1
      ? gst_nn_values_get_real (tensor, 0)
      : NAN;
}

static gboolean
is_near (gdouble value, gdouble wanted)
{
  return fabs (value - wanted) < 1e-6;
}

/* Returns x if @tensor is x combined with @number, in either order. */
static GstNnTensor *
find_operand (const GstNnUse *uses, const GstNnTensor *tensor,
    NnFunction function, gdouble number)
{
  const GstNnLayer *layer = find_map (uses, tensor, function);

  for (guint side = 0; layer && side < 2; side++) {
    if (is_near (get_number (layer->inputs[1 - side]), number))
      return layer->inputs[side];
  }
  return NULL;
}

/* Returns x if @tensor is x times @factor, or x divided by its inverse. */
static GstNnTensor *
find_scaled (const GstNnUse *uses, const GstNnTensor *tensor, gdouble factor)
{
  const GstNnLayer *quotient = find_map (uses, tensor, NN_DIVIDE);

  if (quotient && is_near (get_number (quotient->inputs[1]), 1 / factor))
    return quotient->inputs[0];
  return find_operand (uses, tensor, NN_MULTIPLY, factor);
}

/* Each of the next functions returns x if @gate is that function of x. */
typedef GstNnTensor *(*GateFunc) (
    const GstNnUse *uses, const GstNnTensor *gate);

static GstNnTensor *
find_sigmoid (const GstNnUse *uses, const GstNnTensor *gate)
{
  return find_argument (uses, gate, NN_SIGMOID);
}

static GstNnTensor *
find_hard_sigmoid (const GstNnUse *uses, const GstNnTensor *gate)
{
  const GstNnLayer *layer = find_map (uses, gate, NN_HARD_SIGMOID);

  return layer && is_near (get_map (layer)->a, 1 / 6.0) &&
          is_near (get_map (layer)->b, 0.5)
      ? layer->inputs[0]
      : NULL;
}

/* x + 3, clipped to the range from 0 to 6 */
static GstNnTensor *
find_ramp (const GstNnUse *uses, const GstNnTensor *gate)
{
  const GstNnLayer *clip = find_map (uses, gate, NN_CLIP);

  return clip && get_map (clip)->a == 0 && get_map (clip)->b == 6
      ? find_operand (uses, clip->inputs[0], NN_ADD, 3)
      : NULL;
}

/* 1 + erf (x / sqrt (2)) */
static GstNnTensor *
find_normal (const GstNnUse *uses, const GstNnTensor *gate)
{
  return find_scaled (uses,
      find_argument (uses, find_operand (uses, gate, NN_ADD, 1), NN_ERF),
      M_SQRT1_2);
}

/* Each function is x times a gate of x, times a factor. */
static const struct {
  NnFunction function;
  GateFunc find_gate;
  gdouble factor;
} gated_functions[] = {
  { NN_SILU, find_sigmoid, 1 },
  { NN_HARD_SWISH, find_hard_sigmoid, 1 },
  { NN_HARD_SWISH, find_ramp, 1 / 6.0 },
  { NN_GELU, find_normal, 0.5 },
};

/* Returns x if @tensor is x times a gate of x. Unless @factor is 1, it must
 * scale one of the two. */
static GstNnTensor *
find_gated (const GstNnUse *uses, const GstNnTensor *tensor, GateFunc find_gate,
    gdouble factor)
{
  const GstNnLayer *product = find_map (uses, tensor, NN_MULTIPLY);

  for (guint side = 0; product && side < 2; side++) {
    GstNnTensor *x = product->inputs[side], *gate = product->inputs[1 - side];
    GstNnTensor *unscaled = find_scaled (uses, x, factor);

    if (x ==
        find_gate (uses, factor == 1 ? gate : find_scaled (uses, gate, factor)))
      return x;
    if (unscaled && unscaled == find_gate (uses, gate))
      return unscaled;
  }
  return NULL;
}

/* Makes @layer, which has at least as many inputs, compute @map of @x and of
 * any @y. That is left undone where a constant has added axes to x. */
static void
replace (GstNnLayer *layer, GstNnMap map, GstNnTensor *x, GstNnTensor *y)
{
  if (!x || !gst_nn_shape_equal (&x->shape, &layer->outputs[0]->shape))
    return;
  map.type = get_map (layer)->type;
  *(GstNnMap *) layer->params = map;
  layer->inputs[0] = x;
  layer->inputs[1] = y;
  layer->n_inputs = y ? 2 : 1;
}

static void
join_gates (const GstNnUse *uses, GstNnLayer *layer)
{
  const GstNnTensor *out = layer->outputs[0];

  for (gsize i = 0; i < G_N_ELEMENTS (gated_functions); i++) {
    GateFunc find_gate = gated_functions[i].find_gate;
    gdouble factor = gated_functions[i].factor;
    GstNnTensor *x = find_gated (uses, out, find_gate, factor);

    if (!x)
      x = find_gated (uses, find_scaled (uses, out, factor), find_gate, 1);
    replace (layer, (GstNnMap){ gated_functions[i].function }, x, NULL);
  }
  replace (layer, (GstNnMap){ NN_HARD_SIGMOID, .a = 1 / 6.0f, .b = 0.5f },
      find_ramp (uses, find_scaled (uses, out, 1 / 6.0)), NULL);
}

/* A model in QDQ form quantizes each tensor and at once dequantizes it. */
static void
join_quantization (const GstNnUse *uses, GstNnLayer *layer)
{
  const GstNnLayer *first = find_map (uses, layer->inputs[0], NN_QUANTIZE),
                   *relu;
  gdouble scale = get_number (layer->inputs[1]);
  gdouble zero = get_number (layer->inputs[2]);
  GstNnMap snap = { NN_SNAP };
  GstNnTensor *x;

  if (!first || !(scale > 0) || scale != get_number (first->inputs[1]) ||
      zero != get_number (first->inputs[2]))
    return;
  snap.a = get_map (first)->a - (gfloat) zero;
  snap.b = get_map (first)->b - (gfloat) zero;
  x = first->inputs[0];
  relu = find_map (uses, x, NN_CLIP);
  if (relu && get_map (relu)->a == 0 && get_map (relu)->b == INFINITY &&
      snap.b >= 0) {
    snap.a = MAX (snap.a, 0);
    x = relu->inputs[0];
  }
  replace (layer, snap, x, layer->inputs[1]);
}

void
gst_nn_pass_join_formulas (GstNnGraph *graph)
{
  g_autofree GstNnUse *uses = gst_nn_uses_list (graph);

  for (guint i = 0; i < graph->layers->len; i++) {
    GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    if (find_map (uses, layer->outputs[0], NN_DEQUANTIZE))
      join_quantization (uses, layer);
    else if (layer->kind == &gst_nn_kind_map)
      join_gates (uses, layer);
  }
  gst_nn_pass_prune (graph);
}
