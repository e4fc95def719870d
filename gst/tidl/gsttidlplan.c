/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlplan.h>
#include <gst/tidl/gsttidlheap.h>
#include <gst/tidl/gsttidlmethod.h>

#include <gst/common/gstclarithmetic.h>
#include <gst/gst.h>
#include <string.h>

#define CLASS_Q 256 /* a class number stands for itself */
#define PROBABILITY_Q (255 * 256)

G_STATIC_ASSERT (TIDL_MAX_OPERANDS == GST_TIDL_MAX_LINKS);
G_STATIC_ASSERT (TIDL_MARGIN % GST_TIDL_HEAP_ALIGNMENT == 0);
G_STATIC_ASSERT (sizeof (TidlState) % sizeof (TidlInt64) == 0);
G_STATIC_ASSERT (TIDL_POOL_MAX == (gint) GST_TIDL_POOLING_MAX &&
    TIDL_POOL_AVERAGE == (gint) GST_TIDL_POOLING_AVERAGE);

const GstTidlSchedule gst_tidl_schedule_cpu = {
  .group_size = 1,
  .max_groups = 256,
  .vector_kernels = TRUE,
  .byte_handicap = 1,
};

const GstTidlSchedule gst_tidl_schedule_gpu = {
  .group_size = 128,
  .max_groups = 2048,
  .matrix_cores = 128,
};

typedef struct {
  guint writer; /* a layer */
  guint block;
  gint64 offset; /* within the block */
} Place;

typedef struct {
  GstTidlPlan *plan;
  Place *places; /* by tensor */
  const GstTidlMethod **methods; /* by layer */
  /* One for each tensor, then one for each layer's scratch. */
  GstTidlBlock *blocks;
} Planner;

void
gst_tidl_plan_free (GstTidlPlan *plan)
{
  g_array_unref (plan->launches);
  g_byte_array_unref (plan->constants);
  g_free (plan->spans);
  g_free (plan);
}

gsize
gst_tidl_plan_get_heap_size (const GstTidlPlan *plan)
{
  return plan->constants_offset + plan->constants->len;
}

gint
gst_tidl_plan_add_constant (GstTidlPlan *plan, gconstpointer data, gsize size)
{
  static const guint8 zeros[GST_TIDL_HEAP_ALIGNMENT];
  gsize offset = gst_tidl_plan_get_heap_size (plan);

  g_byte_array_append (plan->constants, data, size);
  g_byte_array_append (plan->constants, zeros, -size % sizeof (zeros));
  return (gint) offset;
}

GstTidlLaunch *
gst_tidl_plan_add_launch (
    GstTidlPlan *plan, const gchar *kernel, const TidlStep *step, gint count)
{
  GstTidlLaunch launch = {
    .kernel = kernel,
    .n_groups = MIN (GST_CL_DIVIDE_UP (count, plan->schedule.group_size),
        plan->schedule.max_groups),
    .group_size = plan->schedule.group_size,
    .step = *step,
  };

  launch.step.count = count;
  g_array_append_val (plan->launches, launch);
  return &g_array_index (
      plan->launches, GstTidlLaunch, plan->launches->len - 1);
}

static TidlView
get_view (const GstTidlPlan *plan, guint index)
{
  const GstTidlTensor *tensor = gst_tidl_graph_get_tensor (plan->graph, index);

  return (TidlView){ (gint) plan->spans[index].offset, tensor->is_signed,
    tensor->channels, tensor->height, tensor->width };
}

static gint
get_view_size (TidlView view)
{
  return view.channels * view.height * view.width;
}

static TidlAxis
get_axis (const GstTidlAxis *axis, gint input_length)
{
  return (TidlAxis){ axis->kernel, axis->stride, axis->dilation,
    axis->shift - axis->pad, gst_tidl_axis_get_length (axis, input_length) };
}

/* Shapes do not depend on placement, so this also serves before it. */
static TidlStep
describe_layer (const GstTidlPlan *plan, guint index)
{
  const GstTidlLayer *layer = gst_tidl_graph_get_layer (plan->graph, index);
  TidlStep step = {
    .states = (gint) plan->constants_offset,
    .layer = (gint) index,
    .in = get_view (plan, layer->inputs[0]),
    .out = get_view (plan, layer->outputs[0]),
    .groups = layer->groups,
    .pooling = (gint) layer->pooling,
  };

  /* A row of values is a column of channels to a layer with weights. */
  if (gst_tidl_layer_has_weights (layer) &&
      layer->in_channels == get_view_size (step.in)) {
    step.in.channels = layer->in_channels;
    step.in.height = step.in.width = 1;
  }
  if (gst_tidl_layer_has_weights (layer) &&
      layer->out_channels == get_view_size (step.out)) {
    step.out.channels = layer->out_channels;
    step.out.height = step.out.width = 1;
  }
  step.x = get_axis (&layer->x, step.in.width);
  step.y = get_axis (&layer->y, step.in.height);
  return step;
}

static gint64
get_stored_size (const GstTidlGraph *graph, const GstTidlLayer *layer, guint i)
{
  gint64 n_boxes;

  if (layer->type != GST_TIDL_LAYER_DETECTION)
    return gst_tidl_tensor_get_size (
        gst_tidl_graph_get_tensor (graph, layer->outputs[i]));

  n_boxes = gst_tidl_tensor_get_size (
                gst_tidl_graph_get_tensor (graph, layer->inputs[0])) /
      TIDL_BOX_COORDINATES;
  return n_boxes * (TIDL_BOX_COORDINATES + layer->detection.n_classes) *
      (gint64) sizeof (gfloat);
}

/* Slices and reshaped tensors are parts of their input, and need no kernel. */
static gboolean
is_placement (const GstTidlLayer *layer)
{
  return layer->type == GST_TIDL_LAYER_SLICE ||
      layer->type == GST_TIDL_LAYER_RESHAPE;
}

/* The earliest in which all the layer's inputs are there. */
static guint
find_stage (const Planner *planner, guint index)
{
  const GstTidlPlan *plan = planner->plan;
  const GstTidlLayer *layer = gst_tidl_graph_get_layer (plan->graph, index);
  guint stage = 0;

  if (!plan->schedule.compiles_chains)
    return index;
  for (guint i = 0; i < layer->n_inputs; i++) {
    guint writer = planner->places[layer->inputs[i]].writer;

    stage = MAX (stage, plan->stages[writer] + !is_placement (layer));
  }
  return stage;
}

static void
sort_by_stage (GstTidlPlan *plan)
{
  guint n_layers = plan->graph->layers->len, count = 0;

  for (guint stage = 0; stage < n_layers; stage++) {
    for (guint i = 0; i < n_layers; i++) {
      if (plan->stages[i] == stage)
        plan->order[count++] = i;
    }
  }
}

static void
request_blocks (Planner *planner, guint index)
{
  const GstTidlGraph *graph = planner->plan->graph;
  const GstTidlLayer *layer = gst_tidl_graph_get_layer (graph, index);
  Place part = planner->places[layer->inputs[0]];
  guint stage = planner->plan->stages[index];

  for (guint i = 0; i < layer->n_inputs; i++) {
    GstTidlBlock *block =
        &planner->blocks[planner->places[layer->inputs[i]].block];

    block->last = MAX (
        block->last, layer->type == GST_TIDL_LAYER_OUTPUT ? G_MAXUINT : stage);
  }

  for (guint i = 0; i < layer->n_outputs; i++) {
    guint tensor = layer->outputs[i];
    gint64 size = get_stored_size (graph, layer, i);

    planner->plan->spans[tensor].size = size;
    if (is_placement (layer)) {
      planner->places[tensor] = (Place){ index, part.block, part.offset };
      part.offset += layer->type == GST_TIDL_LAYER_SLICE ? size : 0;
    } else {
      planner->places[tensor] = (Place){ index, tensor, TIDL_MARGIN };
      planner->blocks[tensor] =
          (GstTidlBlock){ size + 2L * TIDL_MARGIN, stage, stage };
    }
  }

  if (gst_tidl_layer_has_weights (layer)) {
    TidlStep step = describe_layer (planner->plan, index);
    GstTidlBlock *scratch = &planner->blocks[graph->tensors->len + index];

    scratch->first = scratch->last = stage;
    planner->methods[index] = gst_tidl_method_choose (
        layer, &step, &planner->plan->schedule, &scratch->size);
  }
}

static gint
get_rule (const GstTidlLayer *layer)
{
  switch (layer->type) {
    case GST_TIDL_LAYER_INPUT:
    case GST_TIDL_LAYER_OUTPUT:
    case GST_TIDL_LAYER_ARGMAX:
    case GST_TIDL_LAYER_SOFTMAX:
    case GST_TIDL_LAYER_DETECTION:
      return TIDL_RULE_FIXED;
    case GST_TIDL_LAYER_GLOBAL_AVERAGE:
      return TIDL_RULE_AVERAGE;
    case GST_TIDL_LAYER_CONCAT:
      return TIDL_RULE_CONCAT;
    case GST_TIDL_LAYER_SUM:
      return TIDL_RULE_SUM;
    case GST_TIDL_LAYER_MAXIMUM:
      return TIDL_RULE_MAXIMUM;
    case GST_TIDL_LAYER_PRODUCT:
      return TIDL_RULE_PRODUCT;
    default:
      return gst_tidl_layer_has_weights (layer) ? TIDL_RULE_WEIGHTED
                                                : TIDL_RULE_KEEP;
  }
}

static TidlState
get_initial_state (const Planner *planner, const GstTidlLayer *layer)
{
  const GstTidlPlan *plan = planner->plan;
  gboolean is_signed = get_view (plan, layer->outputs[0]).is_signed;
  TidlState state = {
    .scale.out_min = is_signed ? G_MININT8 : 0,
    .scale.out_max = is_signed ? G_MAXINT8 : G_MAXUINT8,
    .q = CLASS_Q,
    .rule = get_rule (layer),
    .weight_q = layer->weight_q,
    .bias_q = layer->bias_q,
    .calibrated_min = layer->range_min,
    .calibrated_max = layer->range_max,
    .n_operands = (gint) layer->n_inputs,
  };

  if (layer->type == GST_TIDL_LAYER_INPUT)
    state.q = plan->graph->input_q;
  else if (layer->type == GST_TIDL_LAYER_SOFTMAX)
    state.q = PROBABILITY_Q;

  if (layer->activation == GST_TIDL_ACTIVATION_RELU)
    state.clip = TIDL_CLIP_RELU;
  else if (layer->activation == GST_TIDL_ACTIVATION_RELU6)
    state.clip = TIDL_CLIP_RELU6;

  for (guint i = 0; i < layer->n_inputs; i++)
    state.operands[i] = (TidlOperand){
      .view = get_view (plan, layer->inputs[i]),
      .layer = (gint) planner->places[layer->inputs[i]].writer,
      .factor = 1,
    };
  return state;
}

static void
add_states (Planner *planner)
{
  const GstTidlGraph *graph = planner->plan->graph;
  g_autofree TidlState *states = g_new (TidlState, graph->layers->len);

  for (guint i = 0; i < graph->layers->len; i++)
    states[i] =
        get_initial_state (planner, gst_tidl_graph_get_layer (graph, i));
  gst_tidl_plan_add_constant (
      planner->plan, states, graph->layers->len * sizeof (TidlState));
}

static void
add_detection (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step)
{
  const GstTidlDetection *detection = &layer->detection;
  g_autofree TidlHead *heads = g_new (TidlHead, detection->heads->len);
  gint n_boxes = 0;

  step.side = get_view (plan, layer->inputs[1]);
  step.side.channels = detection->n_classes;

  for (guint i = 0; i < detection->heads->len; i++) {
    const GstTidlHead *head = &g_array_index (detection->heads, GstTidlHead, i);
    gint sizes = gst_tidl_plan_add_constant (
        plan, head->sizes, 2 * sizeof (gfloat) * head->n_priors);

    heads[i] = (TidlHead){ head->image_width, head->image_height, head->step_x,
      head->step_y, head->offset,
      .grid = { sizes, FALSE, head->n_priors, head->grid_height,
          head->grid_width },
      .first_box = n_boxes, .n_boxes = gst_tidl_head_get_n_boxes (head) };
    memcpy (heads[i].variances, head->variances, sizeof (head->variances));
    n_boxes += heads[i].n_boxes;
  }
  step.heads = gst_tidl_plan_add_constant (
      plan, heads, detection->heads->len * sizeof (TidlHead));
  gst_tidl_plan_add_launch (plan, "tidl_decode_boxes", &step, n_boxes);
}

/* Takes the kernel that works in runs if it @fits and the runs are whole. */
static void
add_either (GstTidlPlan *plan, const TidlStep *step, gboolean fits,
    const gchar *in_runs, const gchar *general)
{
  gint size = get_view_size (step->out);

  if (fits && size % TIDL_RUN == 0)
    gst_tidl_plan_add_launch (plan, in_runs, step, size / TIDL_RUN);
  else
    gst_tidl_plan_add_launch (plan, general, step, size);
}

static gboolean
axis_halves (const TidlAxis *axis, gint input_length, gint output_length)
{
  return axis->kernel_size == 2 && axis->stride == 2 && axis->origin == 0 &&
      input_length == 2 * output_length;
}

static gboolean
pooling_halves (const TidlStep *step)
{
  return step->pooling == TIDL_POOL_MAX && step->out.width % TIDL_RUN == 0 &&
      axis_halves (&step->x, step->in.width, step->out.width) &&
      axis_halves (&step->y, step->in.height, step->out.height);
}

static void
add_layer (Planner *planner, guint index)
{
  GstTidlPlan *plan = planner->plan;
  const GstTidlLayer *layer = gst_tidl_graph_get_layer (plan->graph, index);
  TidlStep step = describe_layer (plan, index);
  gint size = get_view_size (step.out);

  switch (layer->type) {
    case GST_TIDL_LAYER_INPUT:
    case GST_TIDL_LAYER_OUTPUT:
    case GST_TIDL_LAYER_SLICE:
    case GST_TIDL_LAYER_RESHAPE:
      break;
    case GST_TIDL_LAYER_CONVOLUTION:
    case GST_TIDL_LAYER_DECONVOLUTION:
    case GST_TIDL_LAYER_INNER_PRODUCT:
    case GST_TIDL_LAYER_BATCH_NORM:
      step.side.offset =
          (gint) planner->blocks[plan->graph->tensors->len + index].offset;
      gst_tidl_method_add (planner->methods[index], plan, layer, step);
      break;
    case GST_TIDL_LAYER_POOLING:
      if (pooling_halves (&step) && !plan->schedule.compiles_chains)
        gst_tidl_plan_add_launch (
            plan, "tidl_halve_runs", &step, size / TIDL_RUN);
      else
        gst_tidl_plan_add_launch (plan, "tidl_pool", &step, size)->part =
            "pool";
      break;
    case GST_TIDL_LAYER_GLOBAL_AVERAGE:
      gst_tidl_plan_add_launch (plan, "tidl_average_planes", &step, size);
      break;
    case GST_TIDL_LAYER_SUM:
    case GST_TIDL_LAYER_MAXIMUM:
    case GST_TIDL_LAYER_PRODUCT:
      add_either (plan, &step,
          layer->type == GST_TIDL_LAYER_SUM && layer->n_inputs == 2,
          "tidl_add_runs", "tidl_combine");
      break;
    case GST_TIDL_LAYER_CONCAT:
      gst_tidl_plan_add_launch (plan, "tidl_append", &step, size)->part =
          "append";
      break;
    case GST_TIDL_LAYER_RELU:
      step.out = step.in;
      step.out.offset = (gint) plan->spans[layer->outputs[0]].offset;
      G_GNUC_FALLTHROUGH;
    case GST_TIDL_LAYER_CROP:
      gst_tidl_plan_add_launch (plan, "tidl_copy_window", &step, size);
      break;
    case GST_TIDL_LAYER_ARGMAX:
      add_either (plan, &step, TRUE, "tidl_argmax_runs", "tidl_argmax");
      break;
    case GST_TIDL_LAYER_SOFTMAX:
      gst_tidl_plan_add_launch (plan, "tidl_softmax", &step, size)->n_groups =
          1;
      break;
    case GST_TIDL_LAYER_DETECTION:
      add_detection (plan, layer, step);
      break;
  }
}

static gboolean
check_heap_size (const GstTidlPlan *plan, GError **error)
{
  gsize size = gst_tidl_plan_get_heap_size (plan);

  return size <= GST_TIDL_MAX_HEAP_SIZE ||
      GST_TIDL_FAIL (error, TOO_LARGE,
          "the network needs %" G_GSIZE_FORMAT " bytes of device memory or "
          "more, and the limit is %d",
          size, GST_TIDL_MAX_HEAP_SIZE);
}

GstTidlPlan *
gst_tidl_plan_new (
    const GstTidlGraph *graph, const GstTidlSchedule *schedule, GError **error)
{
  guint n_tensors = graph->tensors->len, n_layers = graph->layers->len;
  g_autoptr (GstTidlPlan) plan = g_new0 (GstTidlPlan, 1);
  g_autofree Place *places = g_new0 (Place, n_tensors);
  g_autofree const GstTidlMethod **methods =
      g_new0 (const GstTidlMethod *, n_layers);
  g_autofree GstTidlBlock *blocks = g_new0 (GstTidlBlock, n_tensors + n_layers);
  Planner planner = { plan, places, methods, blocks };

  plan->graph = graph;
  plan->schedule = *schedule;
  plan->launches = g_array_new (FALSE, FALSE, sizeof (GstTidlLaunch));
  plan->spans = g_new0 (GstTidlSpan, n_tensors);
  plan->constants = g_byte_array_new ();

  if (!gst_tidl_check_range (
          "The number of layers", n_layers, 1, TIDL_MAX_LAYERS, error))
    return NULL;
  for (guint i = 0; i < n_layers; i++) {
    plan->stages[i] = find_stage (&planner, i);
    request_blocks (&planner, i);
  }
  sort_by_stage (plan);
  plan->constants_offset = MIN (
      gst_tidl_heap_place (blocks, n_tensors + n_layers), (gint64) G_MAXSSIZE);
  if (!check_heap_size (plan, error))
    return NULL;
  for (guint i = 0; i < n_tensors; i++)
    plan->spans[i].offset = blocks[places[i].block].offset + places[i].offset;

  add_states (&planner);
  plan->counters_offset = gst_tidl_plan_add_constant (
      plan, &(TidlCounters){ 0 }, sizeof (TidlCounters));
  for (guint i = 0; i < n_layers; i++) {
    add_layer (&planner, plan->order[i]);
    if (!check_heap_size (plan, error))
      return NULL;
  }
  return g_steal_pointer (&plan);
}
