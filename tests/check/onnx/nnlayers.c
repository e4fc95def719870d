/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of real-valued layers against plain C, on seeded shapes whose
 * inputs lie in any order and with gaps. */
#include <gst/nn/layers/gstnntransfer.h>
#include <gst/nn/layers/gstnnvalues.h>
#include <gst/nn/layers/gstnnwalk.h>
#include <gst/nn/passes/gstnnpasses.h>
#include <math.h>
#include <reference/nn.h>
#include <support/rig.h>

#define N_CASES (test_is_long () ? 2000 : 100)
/* The GPU's kernels split their sums only where there are cores to fill. */
#define MANY_CORES 64
/* One more than a launch transfers. */
#define N_COPIES (NN_MAX_MEMORIES + 1)

/* One layer in a graph of its own. */
typedef struct {
  GRand *random;
  GstNnGraph *graph;
  GPtrArray *allocations;
  GPtrArray *inputs; /* the values of each of the graph's */
  RefArray expected;
} Trial;

static gint
pick (Trial *trial, gint min, gint max)
{
  return g_rand_int_range (trial->random, min, max + 1);
}

static gint
pick_mostly_one (Trial *trial)
{
  return pick (trial, 0, 1) ? 1 : pick (trial, 1, 3);
}

static RefArray
new_array (Trial *trial, const gint64 *dims)
{
  RefArray array = { { dims[0], dims[1], dims[2], dims[3] } };

  array.values = g_new (gfloat, ref_array_count (&array));
  g_ptr_array_add (trial->allocations, array.values);
  for (gint i = 0; i < ref_array_count (&array); i++)
    array.values[i] = (gfloat) g_rand_double_range (trial->random, -1, 1);
  return array;
}

static GstNnTensor *
apply (Trial *trial, const GstNnKind *kind, gconstpointer params,
    GstNnTensor *const *inputs, guint n_inputs)
{
  g_autoptr (GError) error = NULL;
  GstNnTensor *output =
      gst_nn_graph_apply (trial->graph, kind, params, inputs, n_inputs, &error);

  fail_unless (output, "%s", error ? error->message : "");
  return output;
}

static GstNnTensor *
add_tensor (Trial *trial, GstNnShape shape)
{
  GstNnTensor *tensor = gst_nn_graph_add_tensor (trial->graph, NULL);

  fail_unless (gst_nn_values_describe (tensor, GST_NN_FLOAT32, &shape, NULL));
  return tensor;
}

static GstNnTensor *
add_constant (Trial *trial, GstNnShape shape, RefArray *array)
{
  GstNnTensor *tensor = add_tensor (trial, shape);

  *array = new_array (trial,
      shape.rank == 4 ? shape.dims
                      : (gint64[]){ 1, 1, 1, gst_nn_shape_count (&shape) });
  tensor->data =
      g_bytes_new_static (array->values, gst_nn_tensor_get_size (tensor));
  return tensor;
}

/* Returns a view of part of a new input, whose axes lie in a random order. */
static GstNnTensor *
add_input (Trial *trial, GstNnShape shape, RefArray *array)
{
  GstNnView view = gst_nn_view_whole (&shape);
  gint axis = pick (trial, 0, 3), order[] = { 0, 2, 3, 1 };
  gint size = (gint) shape.dims[axis], swapped = pick (trial, 0, 9);
  g_autofree gfloat *positions = g_new (gfloat, size);
  g_autofree gfloat *ones = g_new (gfloat, size);
  GstNnTensor *input;
  RefArray whole;

  *array = new_array (trial, shape.dims);
  view.starts[axis] = pick (trial, 0, 3);
  shape.dims[axis] += view.starts[axis];
  whole = new_array (trial, shape.dims);
  for (gint i = 0; i < size; i++) {
    positions[i] = (gfloat) (view.starts[axis] + i);
    ones[i] = 1;
  }
  ref_gather (&whole, axis, positions, ones, 1, 0, array);

  if (swapped < 3) {
    order[3] = order[swapped];
    order[swapped] = 1;
  }
  input = add_tensor (trial, shape);
  gst_nn_tensor_set_order (input, order);
  g_ptr_array_add (trial->graph->inputs, input);
  g_ptr_array_add (trial->inputs, whole.values);
  return apply (trial, &gst_nn_kind_view, &view, &input, 1);
}

/* Adds the layer under test, and returns the array for its reference. */
static RefArray *
add_output (Trial *trial, const GstNnKind *kind, gconstpointer params,
    GstNnTensor *const *inputs, guint n_inputs)
{
  GstNnTensor *output = apply (trial, kind, params, inputs, n_inputs);

  g_ptr_array_add (trial->graph->outputs, output);
  trial->expected = new_array (trial, output->shape.dims);
  return &trial->expected;
}

static GstNnShape
pick_shape (Trial *trial)
{
  return GST_NN_SHAPE (pick (trial, 1, 2), pick (trial, 1, 40),
      pick (trial, 1, 9), pick (trial, 1, 37));
}

/* Gives two axes, and enlarges @shape until a window fits. A @size other than 0
 * fixes the taps, with no dilation and a stride of at most @max_stride. */
static void
pick_window (Trial *trial, gint size, gint max_stride, GstNnShape *shape,
    RefWindow *axes, GstNnWindowAxis *y, GstNnWindowAxis *x)
{
  for (gint i = 0; i < 2; i++) {
    gint taps = size ? size : pick (trial, 1, 4);
    gint dilation = size ? 1 : pick_mostly_one (trial);

    axes[i] = (RefWindow){ taps,
      size ? pick (trial, 1, max_stride) : pick_mostly_one (trial), dilation,
      pick (trial, 0, taps - 1), pick (trial, 0, taps - 1) };
    *(i ? x : y) = (GstNnWindowAxis){ taps, axes[i].stride, dilation,
      axes[i].pad_before, axes[i].pad_after };
    shape->dims[2 + i] = MAX (shape->dims[2 + i], taps * dilation);
  }
}

static double
add (double x, double y)
{
  return x + y;
}

/* Appends one of the maps that the passes fold into a convolution. */
static void
follow_convolution (Trial *trial)
{
  GstNnTensor *inputs[2] = { g_ptr_array_steal_index (
      trial->graph->outputs, 0) };
  GstNnMap map = { NN_ADD, GST_NN_FLOAT32, -1,
    pick (trial, 0, 1) ? 2 : INFINITY };
  RefArray sums = trial->expected, residual, *out;

  if (pick (trial, 0, 2) == 0) {
    inputs[1] = add_input (trial, inputs[0]->shape, &residual);
    ref_map (&sums, &residual, add,
        add_output (trial, &gst_nn_kind_map, &map, inputs, 2));
    return;
  }
  map.function = pick (trial, 0, 1) ? NN_CLIP : NN_SILU;
  out = add_output (trial, &gst_nn_kind_map, &map, inputs, 1);
  for (gint i = 0; i < ref_array_count (out); i++) {
    gfloat x = sums.values[i];

    out->values[i] =
        map.function == NN_CLIP ? CLAMP (x, map.a, map.b) : x / (1 + expf (-x));
  }
}

static void
convolve (Trial *trial, GstNnShape shape, GstNnConvolution params,
    gint64 n_filters, gint size, gint max_stride)
{
  gint64 n_groups = params.n_groups, depth = shape.dims[1] / n_groups;
  GstNnTensor *inputs[GST_NN_CONVOLUTION_N_INPUTS] = { NULL };
  RefArray in, weights, biases;
  RefWindow axes[2];

  pick_window (trial, size, max_stride, &shape, axes, &params.y, &params.x);
  inputs[0] = add_input (trial, shape, &in);
  inputs[1] = add_constant (trial,
      GST_NN_SHAPE ((params.is_transposed ? depth : n_filters) * n_groups,
          params.is_transposed ? n_filters : depth, axes[0].taps, axes[1].taps),
      &weights);
  inputs[2] =
      add_constant (trial, GST_NN_SHAPE (n_filters * n_groups), &biases);
  ref_convolve (&in, &weights, biases.values, axes, (gint) n_groups,
      params.is_transposed,
      add_output (trial, &gst_nn_kind_convolution, &params, inputs, 4));
  for (gint i = pick (trial, 0, 2); i > 0; i--)
    follow_convolution (trial);
}

static void
make_convolution (Trial *trial)
{
  gboolean is_depthwise = pick (trial, 0, 3) == 0;
  GstNnShape shape = pick_shape (trial);
  gint64 n_groups = is_depthwise ? shape.dims[1] : pick_mostly_one (trial);
  GstNnConvolution params = { .n_groups = n_groups, pick (trial, 0, 3) == 0 };

  if (!is_depthwise)
    shape.dims[1] = (shape.dims[1] / n_groups + 1) * n_groups;
  shape.dims[3] = shape.dims[3] / 2 + 1;
  convolve (trial, shape, params,
      is_depthwise ? 1 : pick (trial, 1, 100 / (gint) n_groups), 0, 0);
}

/* These shapes have methods of their own: depthwise windows of 3 and 5, windows
 * too large for a CPU's strips, Winograd's, and few pixels with many filters.
 */
static void
make_special_convolution (Trial *trial)
{
  GstNnShape shape = pick_shape (trial);
  GstNnConvolution dense = { .n_groups = 1 };
  GstNnConvolution depthwise = { .n_groups = shape.dims[1] };
  gint choice = pick (trial, 0, 9);

  if (choice < 5) {
    convolve (trial, shape, depthwise, 1, choice ? 3 + choice % 2 * 2 : 17, 2);
  } else if (choice < 7) {
    shape = GST_NN_SHAPE (shape.dims[0], pick (trial, 8, 20),
        pick (trial, 14, 22), pick (trial, 22, 30));
    convolve (trial, shape, dense, pick (trial, 8, 70), 3, 1);
  } else {
    shape.dims[2] = pick (trial, 1, 7);
    shape.dims[3] = pick_mostly_one (trial);
    convolve (trial, shape, dense, pick (trial, 50, 260), 1, 1);
  }
}

static void
make_pool (Trial *trial)
{
  GstNnShape shape = pick_shape (trial);
  GstNnPool pool = {
    .averages = pick (trial, 0, 1), pick (trial, 0, 1), pick (trial, 0, 1)
  };
  GstNnTensor *input;
  RefWindow axes[2];
  RefArray in;

  pick_window (
      trial, pick (trial, 0, 19) ? 0 : 17, 2, &shape, axes, &pool.y, &pool.x);
  input = add_input (trial, shape, &in);
  ref_pool (&in, axes, pool.averages, pool.counts_padding,
      add_output (trial, &gst_nn_kind_pool, &pool, &input, 1));
}

static void
make_product (Trial *trial)
{
  GstNnShape shape = pick_shape (trial);
  GstNnTensor *inputs[2];
  RefArray left, right;

  shape.dims[1] = pick (trial, 1, 3);
  inputs[0] = add_input (trial, shape, &left);
  inputs[1] = add_input (trial,
      GST_NN_SHAPE (1, shape.dims[1], shape.dims[3], pick (trial, 1, 40)),
      &right);
  ref_multiply (
      &left, &right, add_output (trial, &gst_nn_kind_product, NULL, inputs, 2));
}

static void
make_gather (Trial *trial)
{
  GstNnGather gather = { pick (trial, 0, 3), 7 };
  GstNnShape table = GST_NN_SHAPE (pick (trial, 1, 20), pick (trial, 1, 4));
  RefArray in, positions, shares;
  GstNnTensor *inputs[3];

  inputs[0] = add_input (trial, pick_shape (trial), &in);
  inputs[1] = add_constant (trial, table, &positions);
  inputs[2] = add_constant (trial, table, &shares);
  for (gint i = 0; i < ref_array_count (&positions); i++)
    positions.values[i] = (gfloat) pick (trial, 0, in.dims[gather.axis]);
  ref_gather (&in, gather.axis, positions.values, shares.values,
      (gint) table.dims[1], gather.fill,
      add_output (trial, &gst_nn_kind_gather, &gather, inputs, 3));
}

static void
make_reduce (Trial *trial)
{
  static const struct {
    NnReduction reduction;
    double (*combine) (double, double);
    double neutral;
  } rows[] = {
    { NN_REDUCE_SUM, add, 0 },
    { NN_REDUCE_MAXIMUM, fmax, -INFINITY },
    { NN_REDUCE_MINIMUM, fmin, INFINITY },
  };
  gint row = pick (trial, 0, G_N_ELEMENTS (rows) - 1);
  GstNnReduce reduce = { rows[row].reduction, pick (trial, 0, 15) };
  RefArray in;
  GstNnTensor *input = add_input (trial, pick_shape (trial), &in);

  ref_reduce (&in, rows[row].combine, rows[row].neutral,
      add_output (trial, &gst_nn_kind_reduce, &reduce, &input, 1));
}

static double
prelu (double x, double slope)
{
  return x < 0 ? x * slope : x;
}

static void
make_map (Trial *trial)
{
  static const struct {
    NnFunction function;
    double (*apply) (double, double);
  } rows[] = { { NN_ADD, add }, { NN_MAXIMUM, fmax }, { NN_PRELU, prelu } };
  gint row = pick (trial, 0, G_N_ELEMENTS (rows) - 1);
  GstNnShape shape = pick_shape (trial);
  GstNnTensor *inputs[2];
  RefArray arrays[2];

  for (gint i = 0; i < 2; i++) {
    GstNnShape part = shape;

    for (gint axis = 0; axis < 4; axis++)
      part.dims[axis] = pick (trial, 0, 3) ? shape.dims[axis] : 1;
    inputs[i] = (i && pick (trial, 0, 1) ? add_constant : add_input) (
        trial, part, &arrays[i]);
  }
  ref_map (&arrays[0], &arrays[1], rows[row].apply,
      add_output (trial, &gst_nn_kind_map,
          &(GstNnMap){ rows[row].function, GST_NN_FLOAT32 }, inputs, 2));
}

static void (*const makers[]) (Trial *) = { make_convolution, make_pool,
  make_product, make_gather, make_reduce, make_map, make_special_convolution };

static GstMemory *
transfer (GstNnRun *run, GstCLQueue *queue, const GstNnTensor *tensor,
    const gfloat *values)
{
  GstNnTransfer way = gst_nn_transfer_describe (
      run->model, tensor, GST_NN_FLOAT32, values != NULL);
  GstMemory *memory =
      gst_cl_memory_new (run->model->context, way.size, values, NULL);

  fail_unless (
      gst_nn_transfer_run (&way, run, queue, &(GstNnPlace){ memory }, 1, NULL));
  return memory;
}

static void
run_trial (Trial *trial, GstCLQueue *queue, gint seed)
{
  GstCLContext *context = gst_cl_queue_get_context (queue);
  GstNnSchedule schedule = gst_nn_schedule_choose (context);
  g_autoptr (GPtrArray) memories =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_memory_unref);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstNnModel) model = NULL;
  g_autoptr (GstNnRun) run = NULL;
  g_autoptr (GstMemory) output = NULL;
  GstMapInfo map;

  schedule.n_cores = seed % 2 ? MANY_CORES : 1;
  model = gst_nn_compile (context, trial->graph, &schedule, &error);
  run = model ? gst_nn_run_new (model, &error) : NULL;
  fail_unless (run, "%s", error ? error->message : "");
  for (guint i = 0; i < trial->inputs->len; i++)
    g_ptr_array_add (memories,
        transfer (run, queue, trial->graph->inputs->pdata[i],
            trial->inputs->pdata[i]));
  fail_unless (gst_nn_run_process (run, queue, NULL));
  output = transfer (run, queue, trial->graph->outputs->pdata[0], NULL);
  fail_unless (gst_cl_queue_finish (queue, NULL));

  fail_unless (gst_memory_map (output, &map, GST_MAP_READ));
  for (gint i = 0; i < ref_array_count (&trial->expected); i++) {
    gfloat got = ((gfloat *) map.data)[i], wanted = trial->expected.values[i];

    if (got != wanted && !(fabsf (got - wanted) < 1e-4f * (1 + fabsf (wanted))))
      fail ("seed %d: value %d is %g, not %g", seed, i, got, wanted);
  }
  gst_memory_unmap (output, &map);
}

static void
try_seed (void (*make) (Trial *), GstCLQueue *queue, gint seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (GPtrArray) allocations = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) inputs = g_ptr_array_new ();
  Trial trial = { random, gst_nn_graph_new (), allocations, inputs };

  make (&trial);
  run_trial (&trial, queue, seed);
}

GST_START_TEST (test_layers)
{
  g_autoptr (GstCLContext) context = NULL;
  g_autoptr (GstCLQueue) queue = NULL;

  test_set_mode (__i__);
  context = gst_cl_context_obtain (NULL, NULL);
  queue = gst_cl_queue_new (context, NULL, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (makers); i++) {
    for (gint seed = (gint) i * 10000, end = seed + N_CASES; seed < end; seed++)
      try_seed (makers[i], queue, seed);
  }
}
GST_END_TEST;

static void
make_small_winograd (Trial *trial)
{
  convolve (trial, GST_NN_SHAPE (1, 9, 17, 25),
      (GstNnConvolution){ .n_groups = 1 }, 9, 3, 1);
}

/* This and the next are small enough for Oclgrind. */
GST_START_TEST (test_winograd)
{
  test_set_mode (TEST_MODE_PORTABLE);
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  g_autoptr (GstCLQueue) queue = gst_cl_queue_new (context, NULL, NULL);

  try_seed (make_small_winograd, queue, 0);
}
GST_END_TEST;

static void
transfer_copies (GstNnRun *run, GstCLQueue *queue, const GstNnTransfer *way,
    GstMemory **memories, gboolean together)
{
  gint stride = (gint) gst_nn_plan_get_heap_stride (run->model->plan);
  guint count = together ? N_COPIES : 1;
  GstNnPlace places[N_COPIES];

  for (gint i = 0; i < N_COPIES; i++)
    places[i] = (GstNnPlace){ memories[i], .in_heap = i * stride };
  for (guint i = 0; i < N_COPIES; i += count)
    fail_unless (
        gst_nn_transfer_run (way, run, queue, &places[i], count, NULL));
}

/* A batch's frames go in together and come out one by one, or the reverse. */
GST_START_TEST (test_several_transfers)
{
  test_set_mode (TEST_MODE_LIKE_A_GPU);
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  g_autoptr (GstCLQueue) queue = gst_cl_queue_new (context, NULL, NULL);
  GstNnSchedule schedule = gst_nn_schedule_choose (context);
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autoptr (GPtrArray) allocations = g_ptr_array_new_with_free_func (g_free);
  Trial trial = { random, gst_nn_graph_new (), allocations };
  GstNnTensor *input = add_tensor (&trial, GST_NN_SHAPE (1, 3, 5, 7));
  GstMemory *given[N_COPIES], *taken[N_COPIES];
  RefArray arrays[N_COPIES];

  gst_nn_tensor_set_dense_axis (input, 1);
  g_ptr_array_add (trial.graph->inputs, input);
  add_output (&trial, &gst_nn_kind_map, &(GstNnMap){ NN_ABS, GST_NN_FLOAT32 },
      &input, 1);
  g_autoptr (GstNnModel) model =
      gst_nn_compile (context, trial.graph, &schedule, NULL);
  g_autoptr (GstNnRun) run = gst_nn_run_new_copies (model, N_COPIES, NULL);
  GstNnTransfer in =
      gst_nn_transfer_describe (model, input, GST_NN_FLOAT32, TRUE);
  GstNnTransfer out =
      gst_nn_transfer_describe (model, input, GST_NN_FLOAT32, FALSE);

  for (gint i = 0; i < N_COPIES; i++) {
    arrays[i] = new_array (&trial, input->shape.dims);
    given[i] = gst_cl_memory_new (context, in.size, arrays[i].values, NULL);
    taken[i] = gst_cl_memory_new (context, in.size, NULL, NULL);
  }
  transfer_copies (run, queue, &in, given, __i__ == 0);
  transfer_copies (run, queue, &out, taken, __i__ == 1);
  fail_unless (gst_cl_queue_finish (queue, NULL));
  for (gint i = 0; i < N_COPIES; i++) {
    GstMapInfo map;

    fail_unless (gst_memory_map (taken[i], &map, GST_MAP_READ));
    fail_unless (memcmp (map.data, arrays[i].values, in.size) == 0);
    gst_memory_unmap (taken[i], &map);
    gst_memory_unref (taken[i]);
    gst_memory_unref (given[i]);
  }
}
GST_END_TEST;

/* The blocks are more than the planner places in one round. */
GST_START_TEST (test_heap)
{
  const guint count = 3000;
  g_autofree GstNnBlock *blocks = g_new (GstNnBlock, count);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  gint64 size, total = 0;

  for (guint i = 0; i < count; i++) {
    blocks[i] = (GstNnBlock){ g_rand_int_range (random, 1, 10000), i,
      i + g_rand_int_range (random, 0, i % 100 ? 5 : 2000) };
    total += blocks[i].size;
  }
  size = gst_nn_heap_place (blocks, count);
  fail_unless (size < total / 50);
  for (const GstNnBlock *a = blocks; a < blocks + count; a++) {
    fail_unless (
        a->offset % GST_NN_ALIGNMENT == 0 && a->offset + a->size <= size);
    for (const GstNnBlock *b = a + 1; b < blocks + count && b->first <= a->last;
         b++) {
      if (a->offset < b->offset + b->size && b->offset < a->offset + a->size)
        fail ("the blocks %u and %u overlap", a->first, b->first);
    }
  }
}
GST_END_TEST;

static Suite *
nnlayers_suite (void)
{
  Suite *suite = suite_create ("nnlayers");
  TCase *tcase = test_case_new (suite, "general");

  test_add_in_two_modes (tcase, test_layers, TEST_MODE_LIKE_A_GPU);
  tcase_add_test (tcase, test_winograd);
  tcase_add_loop_test (tcase, test_several_transfers, 0, 2);
  tcase_add_test (tcase, test_heap);
  return suite;
}

GST_CHECK_MAIN (nnlayers);
