/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/plan/gstnnplan.h>

#include <gst/cl/gstcldebug.h>
#include <gst/common/gstclarithmetic.h>
#include <string.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_NN)

/* Loading holds the packed weights twice. To keep that below 2.5 times the
 * model's own, methods may add this share of those, and these bytes. */
#define EXTRA_WEIGHTS_SHARE (1 / 6.0)
#define EXTRA_WEIGHTS_SIZE (2 << 20)

static void
clear_kernel (gpointer data)
{
  GstNnKernel *kernel = data;

  g_ref_string_release (kernel->source);
  g_free (kernel->name);
}

static void
clear_launch (gpointer data)
{
  g_bytes_unref (((GstNnLaunch *) data)->arguments);
}

GstNnPlan *
gst_nn_plan_new (GstNnGraph *graph, const GstNnSchedule *schedule)
{
  GstNnPlan *plan = g_new0 (GstNnPlan, 1);

  plan->graph = graph;
  plan->schedule = *schedule;
  plan->state = g_byte_array_new ();
  plan->weights = g_byte_array_new ();
  plan->kernels = g_array_new (FALSE, FALSE, sizeof (GstNnKernel));
  g_array_set_clear_func (plan->kernels, clear_kernel);
  plan->launches = g_array_new (FALSE, FALSE, sizeof (GstNnLaunch));
  g_array_set_clear_func (plan->launches, clear_launch);
  return plan;
}

void
gst_nn_plan_free (GstNnPlan *plan)
{
  if (plan->free_dialect)
    plan->free_dialect (plan->dialect);
  gst_nn_graph_free (plan->graph);
  g_byte_array_unref (plan->state);
  g_clear_pointer (&plan->weights, g_byte_array_unref);
  g_array_unref (plan->kernels);
  g_array_unref (plan->launches);
  g_free (plan->offsets);
  g_free (plan->methods);
  g_free (plan->scratches);
  g_free (plan);
}

gsize
gst_nn_plan_get_heap_size (const GstNnPlan *plan)
{
  return plan->state_offset + plan->state->len;
}

static gpointer
reserve (GstNnPlan *plan, GByteArray *array, guint64 size, gsize limit)
{
  gsize start = array->len;

  if (plan->is_too_large || start > limit || size > limit - start) {
    plan->is_too_large = TRUE;
    return NULL;
  }
  size = GST_ROUND_UP_N (MAX (size, 1), (guint64) GST_NN_ALIGNMENT);
  g_byte_array_set_size (array, start + size);
  return memset (array->data + start, 0, size);
}

gpointer
gst_nn_plan_reserve_weights (GstNnPlan *plan, guint64 size, gint *offset)
{
  *offset = (gint) plan->weights->len;
  return reserve (plan, plan->weights, size, GST_NN_MAX_WEIGHTS_SIZE);
}

gint
gst_nn_plan_add_weights (GstNnPlan *plan, gconstpointer data, gsize size)
{
  gint offset;
  gpointer room = gst_nn_plan_reserve_weights (plan, size, &offset);

  if (room && data)
    memcpy (room, data, size);
  return offset;
}

gint
gst_nn_plan_add_state (GstNnPlan *plan, gconstpointer data, gsize size)
{
  gint offset = (gint) gst_nn_plan_get_heap_size (plan);
  gpointer room = reserve (
      plan, plan->state, size, GST_NN_MAX_HEAP_SIZE - plan->state_offset);

  if (room && data)
    memcpy (room, data, size);
  return offset;
}

gpointer
gst_nn_plan_get_state (GstNnPlan *plan, gint offset)
{
  return plan->is_too_large ? NULL
                            : plan->state->data + (offset - plan->state_offset);
}

guint
gst_nn_plan_add_kernel (GstNnPlan *plan, GRefString *source, const gchar *name)
{
  GstNnKernel added;

  for (guint i = 0; i < plan->kernels->len; i++) {
    const GstNnKernel *kernel = &g_array_index (plan->kernels, GstNnKernel, i);

    if (kernel->source == source && g_str_equal (kernel->name, name))
      return i;
  }
  added = (GstNnKernel){ g_ref_string_acquire (source), g_strdup (name) };
  g_array_append_val (plan->kernels, added);
  return plan->kernels->len - 1;
}

GstNnLaunch *
gst_nn_plan_add_launch (GstNnPlan *plan, guint kernel, gint64 n_items,
    gconstpointer arguments, gsize size)
{
  gint64 n_groups = GST_CL_DIVIDE_UP (n_items, plan->schedule.group_size);
  GstNnLaunch launch = {
    .kernel = kernel,
    .n_groups = (gint) CLAMP (n_groups, 1, plan->schedule.max_groups),
    .group_size = plan->schedule.group_size,
    .arguments = g_bytes_new (arguments, size),
    .layer = plan->emitting,
    .method = plan->emitting_method,
  };

  g_array_append_val (plan->launches, launch);
  return &g_array_index (plan->launches, GstNnLaunch, plan->launches->len - 1);
}

gchar *
gst_nn_plan_describe_launch (const GstNnPlan *plan, guint index)
{
  const GstNnLaunch *launch =
      &g_array_index (plan->launches, GstNnLaunch, index);
  const GstNnLayer *layer = launch->layer;
  const gchar *kernel =
      g_array_index (plan->kernels, GstNnKernel, launch->kernel).name;
  g_autofree gchar *name = NULL;
  GString *text;

  if (!layer || layer->n_outputs == 0)
    return g_strdup_printf ("0\t-\t-\t%s\t-\t-\t-", kernel);

  /* A layer's operations count once, in its first launch. */
  text = g_string_new (NULL);
  g_string_printf (text, "%.0f\t%s\t%s\t%s\t",
      index > 0 && launch[-1].layer == layer
          ? 0
          : gst_nn_layer_count_operations (layer),
      layer->kind->name, launch->method ? launch->method->name : "-", kernel);
  for (guint i = 0; i < layer->n_inputs; i++) {
    if (layer->inputs[i])
      g_string_append (text, GST_NN_SHAPE_TEXT (&layer->inputs[i]->shape));
  }
  name = g_strescape (layer->name ? layer->name : "-", "\"");
  g_string_append_printf (
      text, "\t%s\t%s", GST_NN_SHAPE_TEXT (&layer->outputs[0]->shape), name);
  return g_string_free (text, FALSE);
}

/* A tensor's place within the one that owns its space. */
typedef struct {
  const GstNnTensor *root;
  gint64 offset; /* in bytes */
} Home;

/* Notes the answer for each ancestor too, so that long series of views take
 * linear time. */
static Home
find_home (Home *homes, const GstNnTensor *tensor)
{
  g_autoptr (GPtrArray) path = g_ptr_array_new ();
  const GstNnTensor *next = tensor;

  for (; !homes[next->index].root && next->parent; next = next->parent)
    g_ptr_array_add (path, (gpointer) next);
  if (!homes[next->index].root)
    homes[next->index].root = next;
  for (guint i = path->len; i-- > 0;) {
    next = path->pdata[i];
    homes[next->index] = homes[next->parent->index];
    homes[next->index].offset +=
        next->offset * (gint64) gst_nn_type_get_size (next->storage);
  }
  return homes[tensor->index];
}

static void
note_use (
    GstNnBlock *blocks, Home *homes, const GstNnTensor *tensor, guint stage)
{
  const GstNnTensor *root;
  GstNnBlock *block;

  if (!tensor || tensor->data)
    return;
  root = find_home (homes, tensor).root;
  block = &blocks[root->index];
  if (block->size == 0)
    *block = (GstNnBlock){
      (gint64) gst_nn_tensor_get_size (root) + 2L * GST_NN_MARGIN, stage, stage
    };
  block->first = MIN (block->first, stage);
  block->last = MAX (block->last, stage);
}

static gint64
count_spare_weights (const GstNnGraph *graph)
{
  gdouble size = 0;

  for (guint i = 0; i < graph->tensors->len; i++) {
    const GstNnTensor *tensor = graph->tensors->pdata[i];

    if (tensor->data)
      size += (gdouble) g_bytes_get_size (tensor->data);
  }
  return (gint64) (size * EXTRA_WEIGHTS_SHARE) + EXTRA_WEIGHTS_SIZE;
}

/* The first layers get the @spare_weights. They have the largest pictures, and
 * so gain the most from each byte. */
static gboolean
choose_method (GstNnPlan *plan, guint index, GstNnBlock *scratch,
    gint64 *spare_weights, GError **error)
{
  const GstNnLayer *layer = gst_nn_graph_get_layer (plan->graph, index);

  if (!layer->kind->methods)
    return TRUE;
  for (const GstNnMethod *const *next = layer->kind->methods; *next; next++) {
    gint64 size = 0, extra;

    if ((*next)->fits && !(*next)->fits (plan, layer, &size))
      continue;
    extra =
        (*next)->count_extra_weights ? (*next)->count_extra_weights (layer) : 0;
    if (extra > *spare_weights)
      continue;
    *spare_weights -= extra;
    GST_DEBUG ("layer %u (%s) runs as \"%s\"", index, layer->kind->name,
        (*next)->name);
    plan->methods[index] = *next;
    *scratch = (GstNnBlock){ size, layer->stage, layer->stage };
    return TRUE;
  }
  return GST_NN_FAIL (error, UNSUPPORTED,
      "layer %u (%s) has no way to run on this device", index,
      layer->kind->name);
}

gboolean
gst_nn_plan_place (GstNnPlan *plan, GError **error)
{
  const GstNnGraph *graph = plan->graph;
  guint n_tensors = graph->tensors->len, n_layers = graph->layers->len;
  /* There is a block for each tensor, then one for each layer's scratch. */
  g_autofree GstNnBlock *blocks = g_new0 (GstNnBlock, n_tensors + n_layers);
  g_autofree Home *homes = g_new0 (Home, n_tensors);
  gint64 size, spare_weights = count_spare_weights (graph);

  plan->methods = g_new0 (const GstNnMethod *, n_layers);
  for (guint i = 0; i < graph->inputs->len; i++)
    note_use (blocks, homes, graph->inputs->pdata[i], 0);
  for (guint i = 0; i < n_layers; i++) {
    const GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    if (!choose_method (plan, i, &blocks[n_tensors + i], &spare_weights, error))
      return FALSE;
    for (guint j = 0; j < layer->n_inputs; j++)
      note_use (blocks, homes, layer->inputs[j], layer->stage);
    for (guint j = 0; j < layer->n_outputs; j++)
      note_use (blocks, homes, layer->outputs[j], layer->stage);
  }
  for (guint i = 0; i < graph->outputs->len; i++)
    note_use (blocks, homes, graph->outputs->pdata[i], G_MAXUINT);

  size = gst_nn_heap_place (blocks, n_tensors + n_layers);
  if (size > GST_NN_MAX_HEAP_SIZE)
    return GST_NN_FAIL (error, TOO_LARGE,
        "the network needs %" G_GINT64_FORMAT " bytes of device memory for "
        "its activations, and the limit is %d",
        size, GST_NN_MAX_HEAP_SIZE);
  plan->state_offset = size;

  plan->offsets = g_new (gint, n_tensors);
  for (guint i = 0; i < n_tensors; i++)
    plan->offsets[i] = homes[i].root
        ? (gint) (blocks[homes[i].root->index].offset + GST_NN_MARGIN +
              homes[i].offset)
        : -1;
  plan->scratches = g_new (gint, n_layers);
  for (guint i = 0; i < n_layers; i++)
    plan->scratches[i] = (gint) blocks[n_tensors + i].offset;
  return TRUE;
}

gboolean
gst_nn_plan_emit (GstNnPlan *plan, GError **error)
{
  for (guint i = 0; i < plan->graph->layers->len && !plan->is_too_large; i++) {
    plan->emitting = gst_nn_graph_get_layer (plan->graph, i);
    plan->emitting_method = plan->methods[i];
    if (plan->methods[i])
      plan->methods[i]->emit (plan, plan->emitting, plan->scratches[i]);
  }
  plan->emitting = NULL;
  plan->emitting_method = NULL;
  return gst_nn_plan_check_size (plan, error);
}

gboolean
gst_nn_plan_check_size (const GstNnPlan *plan, GError **error)
{
  return !plan->is_too_large ||
      GST_NN_FAIL (error, TOO_LARGE,
          "the network needs more device memory than the limit of %d bytes "
          "for its weights, or %d for its heap",
          GST_NN_MAX_WEIGHTS_SIZE, GST_NN_MAX_HEAP_SIZE);
}
