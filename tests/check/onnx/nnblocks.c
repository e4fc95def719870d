/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The blocks that networks are made of, on the GPU's schedule and against plain
 * C. They reach the joints of several layers, and tensors of halves. */
#include <gst/nn/layers/gstnntransfer.h>
#include <gst/nn/layers/gstnnvalues.h>
#include <gst/nn/layers/gstnnwalk.h>
#include <gst/nn/passes/gstnnpasses.h>
#include <math.h>
#include <reference/nn.h>
#include <support/rig.h>

/* These are relative to the largest output. */
#define FLOAT_TOLERANCE 2e-5f
#define HALF_TOLERANCE 4e-3f

typedef struct {
  GRand *random;
  GstNnGraph *graph;
  GPtrArray *allocations;
  /* Whether to vary what chooses a kernel, at the price of more builds. */
  gboolean is_varied;
  gint widest_range; /* of any number that is drawn */
  guint n_launches; /* with many cores; 0 if any number will do */
} Network;

/* A tensor, with the values that it must get. */
typedef struct {
  GstNnTensor *tensor;
  RefArray array;
} Value;

static gint
draw (Network *net, gint min, gint max)
{
  return g_rand_int_range (
      net->random, min, MIN (max, min + net->widest_range) + 1);
}

static gint
vary (Network *net, gint usual, gint other)
{
  return net->is_varied && draw (net, 0, 1) ? other : usual;
}

static Value
allocate (Network *net, GstNnTensor *tensor)
{
  Value value = { tensor, { { 1, 1, 1, 1 } } };

  fail_unless (tensor);
  for (gint i = 0; i < tensor->shape.rank; i++)
    value.array.dims[i] = (gint) tensor->shape.dims[i];
  value.array.values = g_new (gfloat, gst_nn_tensor_count (tensor));
  g_ptr_array_add (net->allocations, value.array.values);
  return value;
}

static Value
noise (Network *net, GstNnShape shape, gdouble size)
{
  GstNnTensor *tensor = gst_nn_graph_add_tensor (net->graph, NULL);
  Value value;

  fail_unless (gst_nn_values_describe (tensor, GST_NN_FLOAT32, &shape, NULL));
  value = allocate (net, tensor);
  for (gint i = 0; i < ref_array_count (&value.array); i++)
    value.array.values[i] =
        (gfloat) g_rand_double_range (net->random, -size, size);
  return value;
}

static Value
constant (Network *net, GstNnShape shape, gdouble size)
{
  Value value = noise (net, shape, size);

  value.tensor->data = g_bytes_new_static (
      value.array.values, gst_nn_tensor_get_size (value.tensor));
  return value;
}

static Value
layer (Network *net, const GstNnKind *kind, gconstpointer params,
    GstNnTensor *const *inputs, guint n_inputs)
{
  return allocate (net,
      gst_nn_graph_apply (net->graph, kind, params, inputs, n_inputs, NULL));
}

typedef struct {
  gint n_filters, taps, stride, n_groups;
  gboolean is_transposed;
  gdouble gain; /* of the weights, or 0 for 1 */
} Filters;

static Value
convolve (Network *net, Value in, Filters f)
{
  gint n_groups = MAX (f.n_groups, 1), depth = in.array.dims[1] / n_groups;
  gint pad = (f.taps - 1) / 2;
  GstNnWindowAxis axis = { f.taps, f.stride, 1, pad, pad };
  RefWindow window = { f.taps, f.stride, 1, pad, pad };
  Value weights = constant (net,
      f.is_transposed ? GST_NN_SHAPE (in.array.dims[1], f.n_filters / n_groups,
                            f.taps, f.taps)
                      : GST_NN_SHAPE (f.n_filters, depth, f.taps, f.taps),
      (f.gain > 0 ? f.gain : 1) * 2.5 / sqrt (depth * f.taps * f.taps));
  Value biases = constant (net, GST_NN_SHAPE (f.n_filters), 0.5);
  Value out = layer (net, &gst_nn_kind_convolution,
      &(GstNnConvolution){ axis, axis, n_groups, f.is_transposed },
      (GstNnTensor *[]){ in.tensor, weights.tensor, biases.tensor, NULL }, 4);

  ref_convolve (&in.array, &weights.array, biases.array.values,
      (RefWindow[]){ window, window }, n_groups, f.is_transposed, &out.array);
  return out;
}

static Value
mix (Network *net, Value in, gint n_filters)
{
  return convolve (net, in, (Filters){ n_filters, 1, 1 });
}

static double
compute (NnFunction function, double x, double y)
{
  switch (function) {
    case NN_CLIP:
      return fmin (fmax (x, 0), 2);
    case NN_SIGMOID:
      return 1 / (1 + exp (-x));
    case NN_SILU:
      return x / (1 + exp (-x));
    case NN_HARD_SWISH:
      return x * fmin (fmax (x + 3, 0), 6) / 6;
    case NN_PRELU:
      return x < 0 ? x * y : x;
    default:
      return fabs (x);
  }
}

static Value
activate (Network *net, Value in, NnFunction function)
{
  const gint *dims = in.array.dims;
  Value slopes = constant (net, GST_NN_SHAPE (dims[1], 1, 1), 1);
  Value out = layer (net, &gst_nn_kind_map,
      &(GstNnMap){ function, GST_NN_FLOAT32, 0, 2 },
      (GstNnTensor *[]){ in.tensor, slopes.tensor },
      1 + (function == NN_PRELU));

  for (gint i = 0; i < ref_array_count (&in.array); i++)
    out.array.values[i] = (gfloat) compute (function, in.array.values[i],
        slopes.array.values[i / dims[2] / dims[3] % dims[1]]);
  return out;
}

static Value
activate_somehow (Network *net, Value in)
{
  static const NnFunction functions[] = { NN_CLIP, NN_SILU, NN_HARD_SWISH,
    NN_PRELU };

  return activate (
      net, in, functions[draw (net, 0, G_N_ELEMENTS (functions) - 1)]);
}

static double
sum (double x, double y)
{
  return x + y;
}

static double
product (double x, double y)
{
  return x * y;
}

static Value
combine (Network *net, NnFunction function, Value x, Value y)
{
  Value out =
      layer (net, &gst_nn_kind_map, &(GstNnMap){ function, GST_NN_FLOAT32 },
          (GstNnTensor *[]){ x.tensor, y.tensor }, 2);

  ref_map (&x.array, &y.array, function == NN_ADD ? sum : product, &out.array);
  return out;
}

static Value
average (Network *net, Value in)
{
  Value out = layer (net, &gst_nn_kind_reduce,
      &(GstNnReduce){ NN_REDUCE_MEAN, 4 | 8 }, &in.tensor, 1);

  ref_reduce (&in.array, sum, 0, &out.array);
  for (gint i = 0; i < ref_array_count (&out.array); i++)
    out.array.values[i] /= (gfloat) (in.array.dims[2] * in.array.dims[3]);
  return out;
}

static Value
excite (Network *net, Value in)
{
  Value x = mix (net, average (net, in), draw (net, 1, 50));

  x = mix (net, activate_somehow (net, x), in.array.dims[1]);
  return combine (net, NN_MULTIPLY, activate (net, x, NN_SIGMOID), in);
}

static Value
concatenate (Network *net, Value first, Value second)
{
  Value out = layer (net, &gst_nn_kind_concat, &(gint){ 1 },
      (GstNnTensor *[]){ first.tensor, second.tensor }, 2);
  gint n_images = out.array.dims[0];
  gint split = ref_array_count (&first.array) / n_images;
  gint size = ref_array_count (&out.array) / n_images;

  for (gint i = 0; i < n_images * size; i++)
    out.array.values[i] = i % size < split
        ? first.array.values[i / size * split + i % size]
        : second.array.values[i / size * (size - split) + i % size - split];
  return out;
}

/* Returns a computed tensor of @n_channels, as later layers meet them. */
static Value
stem (Network *net, Value picture, gint n_channels)
{
  return activate_somehow (net,
      convolve (net, picture,
          (Filters){ n_channels, 2 * draw (net, 1, 3) + 1, draw (net, 1, 2) }));
}

static Value
filter_channels (Network *net, Value in, gint taps)
{
  gint n = in.array.dims[1];

  return activate_somehow (
      net, convolve (net, in, (Filters){ n, taps, vary (net, 1, 2), n }));
}

static Value
make_residual (Network *net, Value picture)
{
  gint n = 8 * draw (net, 1, 16);
  GstNnWindowAxis axis = { 3, 2, 1, 1, 1 };
  RefWindow window = { 3, 2, 1, 1, 1 };
  Value in = stem (net, picture, n), x;
  Value pooled =
      layer (net, &gst_nn_kind_pool, &(GstNnPool){ axis, axis }, &in.tensor, 1);

  ref_pool (
      &in.array, (RefWindow[]){ window, window }, FALSE, FALSE, &pooled.array);
  x = convolve (net, pooled, (Filters){ n, 3, 1 });
  x = activate (net, combine (net, NN_ADD, x, pooled), NN_CLIP);
  net->n_launches = 5;
  return mix (net, average (net, x), draw (net, 1, 100));
}

static Value
make_separable (Network *net, Value picture)
{
  Value x = stem (net, picture, 8 * draw (net, 1, 20));

  net->n_launches = 2;
  return mix (net, filter_channels (net, x, 3), draw (net, 1, 100));
}

static Value
make_excited (Network *net, Value picture)
{
  Value x = stem (net, picture, 8 * draw (net, 1, vary (net, 40, 150)));

  x = filter_channels (net, x, vary (net, 3, vary (net, 5, 7)));
  net->n_launches = 4;
  return mix (net, excite (net, x), draw (net, 1, 100));
}

/* Its channels are not whole vectors, and some weights do not fit halves. */
static Value
make_irregular (Network *net, Value picture)
{
  gint n_groups = draw (net, 1, 3);
  Value x = stem (net, picture, n_groups * draw (net, 2, 20)), other;

  other = convolve (net, x, (Filters){ draw (net, 1, 9), 3, 1, .gain = 1e-7 });
  x = combine (net, NN_ADD, x,
      convolve (net, x, (Filters){ x.array.dims[1], 3, 1, n_groups }));
  return convolve (net, concatenate (net, other, x),
      (Filters){ draw (net, 1, 40), draw (net, 1, 4), 2, 1, TRUE, 1e7 });
}

/* A kernel that takes only floats lies between two that take halves. */
static Value
make_mixed (Network *net, Value picture)
{
  Value x = activate (net, stem (net, picture, 8 * draw (net, 1, 9)), NN_ABS);

  if (net->is_varied)
    x = excite (net, x);
  x = combine (net, NN_ADD, mix (net, x, x.array.dims[1]), x);
  return mix (net, concatenate (net, x, mix (net, x, 16)), draw (net, 1, 70));
}

static Value (*const makers[]) (Network *, Value) = { make_residual,
  make_separable, make_excited, make_irregular, make_mixed };

static GstMemory *
move (GstNnRun *run, GstCLQueue *queue, Value value, gboolean is_inward)
{
  GstNnTransfer transfer = gst_nn_transfer_describe (
      run->model, value.tensor, GST_NN_FLOAT32, is_inward);
  GstMemory *memory = gst_cl_memory_new (run->model->context, transfer.size,
      is_inward ? value.array.values : NULL, NULL);

  fail_unless (gst_nn_transfer_run (
      &transfer, run, queue, &(GstNnPlace){ memory }, 1, NULL));
  return memory;
}

/* Returns the largest error, relative to the largest value. */
static gfloat
compare (GstNnModel *model, GstCLQueue *queue, Value in, Value out)
{
  g_autoptr (GstNnRun) run = gst_nn_run_new (model, NULL);
  G_GNUC_UNUSED g_autoptr (GstMemory) given = move (run, queue, in, TRUE);
  g_autoptr (GstMemory) result = NULL;
  gfloat largest = 0, worst = 0;
  GstMapInfo map;

  fail_unless (gst_nn_run_process (run, queue, NULL));
  result = move (run, queue, out, FALSE);
  fail_unless (gst_cl_queue_finish (queue, NULL));
  fail_unless (gst_memory_map (result, &map, GST_MAP_READ));
  for (gint i = 0; i < ref_array_count (&out.array); i++) {
    gfloat error = fabsf (((gfloat *) map.data)[i] - out.array.values[i]);

    largest = fmaxf (largest, fabsf (out.array.values[i]));
    worst = isnan (error) ? INFINITY : fmaxf (worst, error);
  }
  gst_memory_unmap (result, &map);
  return worst / largest;
}

static gboolean
has_halves (const GstNnGraph *graph)
{
  for (guint i = 0; i < graph->layers->len; i++) {
    if (gst_nn_graph_get_layer (graph, i)->outputs[0]->storage ==
        GST_NN_FLOAT16)
      return TRUE;
  }
  return FALSE;
}

static gboolean
is_interpreted (GstCLContext *context)
{
  return g_str_has_prefix (
      gst_cl_context_get_device (context)->name, "Oclgrind");
}

static void
try_block (GstCLQueue *queue, gint maker, gint seed, gboolean is_varied)
{
  /* Tiles are large where cores are few, and sums are split where many. */
  static const gint cores[] = { 132, 1, 12 };
  GstCLContext *context = gst_cl_queue_get_context (queue);
  GstNnSchedule schedule = gst_nn_schedule_choose (context);
  g_autoptr (GRand) random = g_rand_new_with_seed (100 * seed + maker);
  g_autoptr (GPtrArray) allocations = g_ptr_array_new_with_free_func (g_free);
  Network net = { random, gst_nn_graph_new (), allocations, is_varied,
    is_interpreted (context) ? 1 : G_MAXINT16 };
  g_autoptr (GstNnModel) model = NULL;
  g_autoptr (GError) error = NULL;
  gint n_images = draw (&net, 1, 3), height = draw (&net, 1, 24);
  Value in =
      noise (&net, GST_NN_SHAPE (n_images, 3, height, draw (&net, 1, 24)), 1);
  Value out = makers[maker](&net, in);
  gfloat worst;

  gst_nn_tensor_set_dense_axis (in.tensor, 1);
  g_ptr_array_add (net.graph->inputs, in.tensor);
  g_ptr_array_add (net.graph->outputs, out.tensor);
  schedule.n_cores = is_varied ? cores[seed % 3] : cores[0];
  schedule.is_half = !is_varied || seed % 2;
  /* NVIDIA's shapes of tile also run elsewhere, without its instructions. */
  if (is_varied && seed % 4 < 2 &&
      gst_cl_context_get_device (context)->is_pocl) {
    schedule.has_tensor_cores = TRUE;
    schedule.largest_group = 256;
  }
  model = gst_nn_compile (context, net.graph, &schedule, &error);
  fail_unless (model, "%s", error ? error->message : "");
  fail_unless (model->fits_device);
  fail_unless_equals_int (has_halves (net.graph), schedule.is_half);
  if (net.n_launches > 0 && schedule.n_cores == cores[0])
    fail_unless_equals_int (model->plan->launches->len, net.n_launches);
  worst = compare (model, queue, in, out);
  GST_INFO ("block %d with seed %d is off by %g", maker, seed, worst);
  fail_unless (worst < (schedule.is_half ? HALF_TOLERANCE : FLOAT_TOLERANCE),
      "block %d with seed %d is off by %g", maker, seed, worst);
}

GST_START_TEST (test_blocks)
{
  g_autoptr (GstCLContext) context = NULL;
  g_autoptr (GstCLQueue) queue = NULL;

  /* PoCL 7.1 miscompiles the tiles of halves when it recomputes values after a
   * barrier. Only a forced schedule runs them on a CPU. */
  g_setenv ("POCL_PREGION_VALUE_REMAT", "0", TRUE);
  test_set_mode (TEST_MODE_LIKE_A_GPU);
  context = gst_cl_context_obtain (NULL, NULL);
  queue = gst_cl_queue_new (context, NULL, NULL);
  for (gint seed = 0; seed < (is_interpreted (context) ? 1 : 12); seed++) {
    for (gint maker = 0; maker < (gint) G_N_ELEMENTS (makers); maker++)
      try_block (queue, maker, seed, test_is_long ());
  }
}
GST_END_TEST;

static Suite *
nnblocks_suite (void)
{
  Suite *suite = suite_create ("nnblocks");

  tcase_add_test (test_case_new (suite, "general"), test_blocks);
  return suite;
}

GST_CHECK_MAIN (nnblocks);
