/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnnwalk.h>

#include <gst/common/gstclarithmetic.h>
#include <gst/gst.h>
#include <gst/nn/layers/gstnnprogram.h>
#include <string.h>

/* A CPU's work unit has about this many loads. */
#define UNIT_COST 4096

G_STATIC_ASSERT (NN_MAX_RANK == GST_NN_MAX_RANK);

GstNnOperand *
gst_nn_walk_add (GstNnWalk *walk, const GstNnTensor *tensor)
{
  GstNnOperand *operand = &walk->operands[walk->n_operands++];

  *operand = (GstNnOperand){ tensor };
  for (gint i = 1; tensor && i <= MIN (tensor->shape.rank, walk->shape.rank);
       i++) {
    gint axis = tensor->shape.rank - i;

    if (tensor->shape.dims[axis] != 1)
      operand->strides[walk->shape.rank - i] = tensor->strides[axis];
  }
  return operand;
}

gboolean
gst_nn_walk_advance (GstNnWalk *walk)
{
  for (gint axis = walk->shape.rank - 1; axis >= 0; axis--) {
    gboolean wraps = walk->position[axis] + 1 >= walk->shape.dims[axis];
    gint64 distance = wraps ? -walk->position[axis] : 1;

    walk->position[axis] += distance;
    for (guint i = 0; i < walk->n_operands; i++)
      walk->operands[i].place += distance * walk->operands[i].strides[axis];
    if (!wraps)
      return TRUE;
  }
  return FALSE;
}

typedef struct {
  gint64 size, strides[NN_MAX_OPERANDS];
  gboolean is_scalar;
} Axis;

static gint
compare_axes (gconstpointer a, gconstpointer b)
{
  gint64 first = ABS (((const Axis *) a)->strides[0]);
  gint64 second = ABS (((const Axis *) b)->strides[0]);

  return (first > second) - (first < second);
}

static gboolean
continues (const Axis *inner, const Axis *outer)
{
  for (guint i = 0; i < NN_MAX_OPERANDS; i++) {
    if (outer->strides[i] != inner->strides[i] * inner->size)
      return FALSE;
  }
  return inner->is_scalar == outer->is_scalar;
}

/* Returns the axes in the output's order from the innermost, joining those that
 * continue each other in all operands. */
static GArray *
list_axes (const GstNnWalk *walk)
{
  GArray *axes = g_array_new (FALSE, FALSE, sizeof (Axis));

  for (gint i = 0; i < walk->shape.rank; i++) {
    Axis axis = { walk->shape.dims[i],
      .is_scalar = (walk->scalar_axes >> i & 1) != 0 };

    for (guint j = 0; j < walk->n_operands; j++)
      axis.strides[j] = walk->operands[j].strides[i];
    if (axis.size != 1)
      g_array_append_val (axes, axis);
  }
  g_array_sort (axes, compare_axes);
  for (guint i = axes->len; i-- > 1;) {
    Axis *inner = &g_array_index (axes, Axis, i - 1);

    if (continues (inner, inner + 1)) {
      inner->size *= inner[1].size;
      g_array_remove_index (axes, i);
    }
  }
  return axes;
}

/* Moves the innermost axis that half fills a vector to the front, or else the
 * longest. A walk with scalar axes has room for one more axis. */
static void
choose_vector_axis (GArray *axes)
{
  Axis best = { 1 };
  guint index = axes->len;

  for (guint i = 0; i < axes->len && best.size < NN_BLOCK / 2; i++) {
    const Axis *axis = &g_array_index (axes, Axis, i);

    if (!axis->is_scalar && axis->size > best.size) {
      best = *axis;
      index = i;
    }
  }
  if (index < axes->len)
    g_array_remove_index (axes, index);
  g_array_prepend_val (axes, best);
}

static gint
add_constant (GstNnPlan *plan, const GstNnTensor *tensor)
{
  gint64 count = gst_nn_tensor_count (tensor);
  gint offset;
  gfloat *values =
      gst_nn_plan_reserve_weights (plan, count * sizeof (gfloat), &offset);

  for (gint64 i = 0; values && i < count; i++)
    values[i] = (gfloat) gst_nn_values_get_real (tensor, i);
  return offset;
}

static void
encode_operand (
    const GstNnOperand *operand, GstNnPlan *plan, NnOperand *encoded)
{
  const GstNnTensor *tensor = operand->tensor;
  gint bytes = 0;

  /* A kernel may read an operand that it does not use. The weights are safe for
   * that, since nothing writes them. */
  encoded->is_constant = !tensor || tensor->data;
  if (tensor)
    bytes = tensor->data ? add_constant (plan, tensor)
                         : gst_nn_plan_get_offset (plan, tensor);
  encoded->offset = (gint) (bytes / (gint) sizeof (gfloat) + operand->place);
}

void
gst_nn_walk_encode (
    const GstNnWalk *walk, GstNnPlan *plan, gint64 cost, NnWalk *encoded)
{
  g_autoptr (GArray) axes = list_axes (walk);
  gboolean has_vectors = gst_nn_plan_has_vectors (plan);
  gint64 n_values = MAX (UNIT_COST / MAX (cost, 1), 1), n_rows = 1;

  if (has_vectors)
    choose_vector_axis (axes);
  /* Rows that share cache lines, such as a pixel's channels, go to one unit. */
  if (has_vectors && axes->len > 1 &&
      g_array_index (axes, Axis, 1).size < NN_BLOCK / 2)
    n_rows = MAX (g_array_index (axes, Axis, 1).size, 1);
  *encoded = (NnWalk){ 1, (gint) axes->len, 1, 1 };
  for (guint i = 0; i < NN_MAX_OPERANDS; i++) {
    encode_operand (&walk->operands[i], plan, &encoded->operands[i]);
    for (guint j = 0; j < axes->len; j++)
      encoded->operands[i].strides[j] =
          (gint) g_array_index (axes, Axis, j).strides[i];
  }
  for (guint i = 0; i < axes->len; i++) {
    gint size = (gint) g_array_index (axes, Axis, i).size, length = 1;

    if (has_vectors && i == 0)
      length = encoded->n_columns = (gint) CLAMP (
          size, 1, GST_ROUND_UP_N (MAX (n_values / n_rows, 1), NN_BLOCK));
    else if (has_vectors && i == 1)
      length = encoded->n_rows =
          (gint) MAX (n_values / encoded->n_columns, n_rows);
    encoded->dims[i] = size;
    encoded->n_units *= GST_CL_DIVIDE_UP (size, length);
  }
}

void
gst_nn_walk_emit_copy (const GstNnWalk *walk, GstNnPlan *plan)
{
  NnWalk encoded;

  gst_nn_walk_encode (walk, plan, 1, &encoded);
  gst_nn_program_launch (
      plan, "nn_copy", encoded.n_units, &encoded, sizeof (encoded));
}

gboolean
gst_nn_shape_broadcast (
    GstNnShape *shape, const GstNnShape *other, GError **error)
{
  GstNnShape result = { MAX (shape->rank, other->rank) };

  for (gint i = 1; i <= result.rank; i++) {
    gint64 a = i <= shape->rank ? shape->dims[shape->rank - i] : 1;
    gint64 b = i <= other->rank ? other->dims[other->rank - i] : 1;

    if (a != b && a != 1 && b != 1)
      return GST_NN_FAIL (error, INVALID,
          "the shapes %s and %s disagree, and cannot be broadcast",
          GST_NN_SHAPE_TEXT (shape), GST_NN_SHAPE_TEXT (other));
    result.dims[result.rank - i] = a == 1 ? b : a;
  }
  *shape = result;
  return TRUE;
}

/* A greater number stands for an outer axis. An axis of size 1 has the stride
 * of the next outer one, so it loses a tie. */
static gint64
rank_axis (const GstNnTensor *tensor, gint axis)
{
  if (tensor->strides[axis] == 0)
    return G_MAXINT64;
  return 2 * ABS (tensor->strides[axis]) + (tensor->shape.dims[axis] > 1);
}

void
gst_nn_tensor_follow (GstNnTensor *tensor, const GstNnTensor *model)
{
  gint order[GST_NN_MAX_RANK] = { 0 };

  for (gint axis = 0; axis < model->shape.rank; axis++) {
    gint i = axis;

    for (; i > 0 && rank_axis (model, order[i - 1]) < rank_axis (model, axis);
         i--)
      order[i] = order[i - 1];
    order[i] = axis;
  }
  gst_nn_tensor_set_order (tensor, order);
}

void
gst_nn_tensor_set_dense_axis (GstNnTensor *tensor, gint axis)
{
  gint order[GST_NN_MAX_RANK] = { 0 };

  for (gint i = 0; i < tensor->shape.rank; i++)
    order[i] = i == tensor->shape.rank - 1 ? axis : i + (i >= axis);
  gst_nn_tensor_set_order (tensor, order);
}
