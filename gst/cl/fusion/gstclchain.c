/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclchain-private.h"

#include <gst/cl/memory/gstclmemory.h>

#include "kernels/walk.h"
#include "kernels/lookup.cl.h"
#include "kernels/pointwise.cl.h"
#include "kernels/step-run.cl.h"
#include "kernels/step.cl.h"
#include "kernels/walk.cl.h"

#include <string.h>

#define GPU_GROUP 256
#define GPU_VECTOR_BYTES 16

G_STATIC_ASSERT (GST_CL_STEP_ALL_COMPONENTS == (1 << N_TABLES) - 1);

struct _GstCLChainRunner {
  GstCLQueue *queue;
  GstCLContext *context;
  gboolean gpu;

  /* What @kernel was built for. */
  GstCLChain chain;
  gboolean mixed;
  GstCLKernel *kernel;

  /* @ramp holds every possible sample once for each component, and @table what
   * the chain makes of them. @lookup applies the table. */
  GstCLKernel *lookup;
  GstMemory *ramp;
  GstMemory *table;
  gboolean table_is_current;
};

gboolean
gst_cl_chain_is_full (const GstCLChain *chain)
{
  return chain->length >=
      (chain->carrier ? chain->carrier->max_steps : GST_CL_MAX_STEPS);
}

gboolean
gst_cl_chain_append (GstCLChain *chain, const GstCLStep *step)
{
  GstCLCarrier *carrier = step->carrier;

  if (carrier ? chain->carrier || chain->length > carrier->max_steps_before
              : gst_cl_chain_is_full (chain))
    return FALSE;
  if (carrier) {
    chain->carrier = carrier;
    chain->n_before = chain->length;
  } else {
    chain->steps[chain->length++] = *step;
  }
  return TRUE;
}

void
gst_cl_chain_keep (GstCLChain *kept, const GstCLChain *chain)
{
  GstCLCarrier *old = kept->carrier;

  *kept = chain ? *chain : (GstCLChain){ 0 };
  if (kept->carrier)
    gst_cl_carrier_ref (kept->carrier);
  g_clear_pointer (&old, gst_cl_carrier_unref);
}

GstCLChainRunner *
gst_cl_chain_runner_new (GstCLQueue *queue)
{
  GstCLChainRunner *runner = g_new0 (GstCLChainRunner, 1);

  runner->queue = queue;
  runner->context = gst_cl_queue_get_context (queue);
  runner->gpu =
      gst_cl_context_has_trait (runner->context, GST_CL_TRAIT_GPU_SCHEDULE);
  return runner;
}

static void
forget_kernels (GstCLChainRunner *runner)
{
  g_clear_pointer (&runner->kernel, gst_cl_kernel_free);
  g_clear_pointer (&runner->lookup, gst_cl_kernel_free);
  g_clear_pointer (&runner->ramp, gst_memory_unref);
  g_clear_pointer (&runner->table, gst_memory_unref);
}

void
gst_cl_chain_runner_free (GstCLChainRunner *runner)
{
  forget_kernels (runner);
  gst_cl_chain_keep (&runner->chain, NULL);
  g_free (runner);
}

void
gst_cl_source_add_steps (GString *source, const gchar *name,
    const GstCLStep *steps, guint length, guint lanes)
{
  g_autoptr (GString) call = g_string_new ("x");

  for (guint i = 0; i < length; i++) {
    g_autofree gchar *step = g_strdup_printf ("%s%u", name, i);
    g_autofree gchar *in = g_strconcat (step, "_in", NULL);
    g_autofree gchar *out = g_strconcat (step, "_out", NULL);
    g_autofree gchar *run = g_strconcat (step, "_run (", NULL);

    gst_cl_source_add_sample (
        source, in, &steps[i].in, lanes, steps[i].is_precise);
    gst_cl_source_add_sample (
        source, out, &steps[i].out, lanes, steps[i].is_precise);
    g_string_append_printf (source,
        "#define STEP(name) %s_##name\n#define IN(name) %s_##name\n"
        "#define OUT(name) %s_##name\n%s\n%s",
        step, in, out, steps[i].source, step_run_cl);
    g_string_prepend (call, run);
    g_string_append_printf (call, ", c, (steps)[%u])", i);
  }
  g_string_append_printf (
      source, "#define %s(x, c, steps) %s\n", name, call->str);
}

static const GstCLSample *
last_sample (const GstCLChain *chain)
{
  return &chain->steps[chain->length - 1].out;
}

/* On a GPU a work-item moves 16 bytes at once. */
static guint
count_lanes (GstCLChainRunner *runner, const GstCLChain *chain)
{
  guint size = MAX (chain->steps[0].in.size, last_sample (chain)->size);
  gboolean wide = size == 1;

  if (runner->gpu)
    return GPU_VECTOR_BYTES / size;
  for (guint i = 0; i < chain->length; i++)
    wide &= chain->steps[i].takes_32_lanes;
  return wide ? gst_cl_context_get_byte_lanes (runner->context) : 16;
}

static gboolean
is_by_component (const GstCLChain *chain)
{
  for (guint i = 0; i < chain->length; i++) {
    if (chain->steps[i].by_component)
      return TRUE;
  }
  return FALSE;
}

/* Whether the lanes of one vector may hold different components. */
static gboolean
is_mixed (const GstCLChain *chain, const GstCLFrameInfo *info)
{
  gboolean mixed = FALSE;

  for (guint p = 0; p < info->n_planes; p++)
    mixed |= info->planes[p].period > 1;
  return mixed && (info->kind != GST_CL_TENSOR || is_by_component (chain));
}

static gboolean
has_same_code (const GstCLSample *a, const GstCLSample *b)
{
  return a->type == b->type && a->depth == b->depth && a->shift == b->shift &&
      a->swapped == b->swapped && (a->scale > 0) == (b->scale > 0);
}

static gboolean
is_same_carrier (const GstCLCarrier *a, const GstCLCarrier *b)
{
  return a == b ||
      (a && b && a->lanes == b->lanes && has_same_code (&a->in, &b->in) &&
          has_same_code (&a->out, &b->out) &&
          g_str_equal (a->source, b->source));
}

static gboolean
needs_same_kernel (const GstCLChain *a, const GstCLChain *b)
{
  gboolean same = a->length == b->length && a->n_before == b->n_before &&
      is_same_carrier (a->carrier, b->carrier);

  for (guint i = 0; same && i < a->length; i++) {
    const GstCLStep *x = &a->steps[i], *y = &b->steps[i];

    same = x->source == y->source && x->is_precise == y->is_precise &&
        has_same_code (&x->in, &y->in) && has_same_code (&x->out, &y->out);
  }
  return same;
}

static gboolean
build_kernel (GstCLChainRunner *runner, GError **error)
{
  const GstCLChain *chain = &runner->chain;
  guint lanes = count_lanes (runner, chain);
  g_autoptr (GString) source = g_string_new (NULL);

  gst_cl_source_define (source, "LANES", lanes);
  gst_cl_source_define (source, "MIXED", runner->mixed);
  gst_cl_source_define (source, "N_STEPS", chain->length);
  g_string_append (source, step_cl);
  gst_cl_source_add_sample (source, "first", &chain->steps[0].in, lanes, FALSE);
  gst_cl_source_add_sample (source, "last", last_sample (chain), lanes, FALSE);
  gst_cl_source_add_steps (source, "chain", chain->steps, chain->length, lanes);
  g_string_append (source, walk_cl);
  g_string_append (source, pointwise_cl);
  runner->kernel =
      gst_cl_kernel_new (runner->context, source->str, "pointwise", error);
  return runner->kernel != NULL;
}

static gboolean
build_carrier (GstCLChainRunner *runner, GError **error)
{
  const GstCLChain *chain = &runner->chain;
  const GstCLCarrier *carrier = chain->carrier;
  guint lanes = carrier->lanes, n_after = chain->length - chain->n_before;
  g_autoptr (GString) source = g_string_new (NULL);

  gst_cl_source_define (source, "LANES", lanes);
  gst_cl_source_define (source, "N_BEFORE", chain->n_before);
  gst_cl_source_define (source, "N_AFTER", n_after);
  g_string_append (source, step_cl);
  gst_cl_source_add_sample (source, "first",
      chain->n_before ? &chain->steps[0].in : &carrier->in, lanes, FALSE);
  gst_cl_source_add_steps (
      source, "steps_before", chain->steps, chain->n_before, lanes);
  gst_cl_source_add_sample (source, "in", &carrier->in, lanes, FALSE);
  gst_cl_source_add_sample (source, "out", &carrier->out, lanes, FALSE);
  gst_cl_source_add_steps (
      source, "steps_after", chain->steps + chain->n_before, n_after, lanes);
  gst_cl_source_add_sample (source, "last",
      n_after ? last_sample (chain) : &carrier->out, lanes, FALSE);
  g_string_append (source, carrier->source);
  runner->kernel =
      gst_cl_kernel_new (runner->context, source->str, carrier->name, error);
  return runner->kernel != NULL;
}

/* A GPU has no arithmetic on packed bytes, and looks a byte up faster than it
 * unpacks one. On a CPU a table pays only for costly steps, and only in frames
 * that are much larger than the table. */
static gboolean
prefers_table (GstCLChainRunner *runner, const GstCLChain *chain,
    const GstCLFrameInfo *info)
{
  guint size = chain->steps[0].in.size;
  gboolean costly = FALSE;

  if (chain->carrier || size > 2 || size != last_sample (chain)->size ||
      (info->n_components > GST_CL_MAX_COMPONENTS && is_by_component (chain)))
    return FALSE;
  if (runner->gpu)
    return size == 1;

  for (guint i = 0; i < chain->length; i++)
    costly |= chain->steps[i].is_costly;
  return costly && info->size / size >= (gsize) 2 * N_TABLES << (8 * size);
}

static gchar *
lookup_source (const GstCLChain *chain)
{
  GString *source = g_string_new (NULL);
  GstCLSample stored;

  gst_cl_sample_init (
      &stored, chain->steps[0].in.size == 1 ? GST_CL_UINT8 : GST_CL_UINT16);
  gst_cl_source_define (source, "LANES", 16);
  g_string_append (source, step_cl);
  gst_cl_source_add_sample (source, "entry", &stored, 16, FALSE);
  g_string_append (source, walk_cl);
  g_string_append (source, lookup_cl);
  return g_string_free (source, FALSE);
}

static gboolean
build_lookup (GstCLChainRunner *runner, GError **error)
{
  guint size = runner->chain.steps[0].in.size;
  gsize count = (gsize) N_TABLES << (8 * size);
  g_autofree guint8 *ramp = g_malloc (count * size);
  g_autofree gchar *source = lookup_source (&runner->chain);

  for (gsize i = 0; i < count; i++) {
    if (size == 1)
      ramp[i] = (guint8) i;
    else
      ((guint16 *) ramp)[i] = (guint16) i;
  }
  g_clear_pointer (&runner->ramp, gst_memory_unref);
  g_clear_pointer (&runner->table, gst_memory_unref);
  if (!(runner->ramp =
              gst_cl_memory_new (runner->context, count * size, ramp, error)) ||
      !(runner->table =
              gst_cl_memory_new (runner->context, count * size, NULL, error)))
    return FALSE;

  runner->lookup = gst_cl_kernel_new (runner->context, source, "lookup", error);
  return runner->lookup != NULL;
}

gboolean
gst_cl_chain_runner_prepare (GstCLChainRunner *runner, const GstCLChain *chain,
    const GstCLFrameInfo *info, GError **error)
{
  gboolean use_table = prefers_table (runner, chain, info);
  /* Only a GPU gains from a kernel for vectors of one component, so a CPU
   * builds the general one for all formats. */
  gboolean mixed =
      !runner->gpu || chain->carrier || (!use_table && is_mixed (chain, info));

  if (mixed != runner->mixed || !needs_same_kernel (chain, &runner->chain))
    forget_kernels (runner);
  for (guint i = 0; i < chain->length; i++) {
    runner->table_is_current &= runner->lookup &&
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison) */
        memcmp (&chain->steps[i].params, &runner->chain.steps[i].params,
            sizeof (GstCLStepParams)) == 0;
  }
  gst_cl_chain_keep (&runner->chain, chain);
  runner->mixed = mixed;

  if (chain->carrier)
    return runner->kernel || build_carrier (runner, error);
  if (use_table && !runner->lookup && !runner->kernel) {
    g_autofree gchar *source = lookup_source (chain);

    gst_cl_kernel_prepare (runner->context, source, "lookup");
  }
  return (runner->kernel || build_kernel (runner, error)) &&
      (!use_table || runner->lookup || build_lookup (runner, error));
}

static gboolean
launch_walk (GstCLChainRunner *runner, gboolean use_table, Walk walk,
    const GstCLPlane *in, const GstCLPlane *out, GError **error)
{
  GstCLKernel *kernel = use_table ? runner->lookup : runner->kernel;
  guint piece_samples =
      runner->gpu ? count_lanes (runner, &runner->chain) : CPU_PIECE_SAMPLES;
  GstCLStepParams params[GST_CL_MAX_STEPS];

  for (guint i = 0; i < runner->chain.length; i++)
    params[i] = runner->chain.steps[i].params;
  walk.pieces_per_row = (walk.row_samples - 1) / (gint) piece_samples + 1;

  GstCLRange range = { { (gsize) walk.pieces_per_row * walk.rows } };
  if (runner->gpu) {
    range.group[0] = MIN (GPU_GROUP, gst_cl_kernel_get_max_group_size (kernel));
    range.items[0] = (range.items[0] - 1) / GPU_PIECES_PER_ITEM + 1;
  }

  const GstCLArg steps =
      GST_CL_ARG_BYTES (params, runner->chain.length * sizeof params[0]);
  const GstCLArg table = GST_CL_ARG_IN (runner->table);
  GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (in), GST_CL_ARGS_OUT_PLANE (out),
    GST_CL_ARG_VALUE (walk), use_table ? table : steps };
  return gst_cl_queue_launch (
      runner->queue, kernel, &range, args, G_N_ELEMENTS (args), error);
}

/* The chain's own kernel fills the table, so both give the same results. */
static gboolean
fill_table (GstCLChainRunner *runner, GError **error)
{
  guint size = runner->chain.steps[0].in.size;
  Walk walk = { 1 << (8 * size), N_TABLES, .period = 1,
    .row_period = N_TABLES };
  GstCLPlane ramp = { runner->ramp, 0, walk.row_samples * (cl_int) size };
  GstCLPlane table = { runner->table, 0, ramp.stride };

  runner->table_is_current =
      launch_walk (runner, FALSE, walk, &ramp, &table, error);
  return runner->table_is_current;
}

static gboolean
launch_plane (GstCLChainRunner *runner, gboolean use_table,
    const GstCLFrame *in, const GstCLFrame *out, guint index, GError **error)
{
  const GstCLFrameInfo *info = in->info;
  const GstCLPlaneInfo *plane = &info->planes[index];
  GstCLPlane from = in->planes[index], to = out->planes[index];
  Walk walk = { (cl_int) plane->row_samples,
    (cl_int) (plane->height * plane->layers), .period = 1, .row_period = 1 };

  if (info->kind != GST_CL_TENSOR) {
    walk.period = (cl_int) plane->period;
    for (guint i = 0; i < plane->period; i++) {
      gint slot = plane->slots[i];

      walk.slots |= (slot == GST_CL_NO_COMPONENT ? UNUSED_COMPONENT : slot)
          << (4 * i);
    }
  } else if (is_by_component (&runner->chain)) {
    walk.period = (cl_int) plane->period;
    walk.slots = 0x3210;
    walk.row_period = (cl_int) (plane->layers / info->batch);
  }

  /* Rows with no gap between them are one long row. */
  if (from.stride == walk.row_samples * (cl_int) info->sample.size &&
      to.stride == walk.row_samples * (cl_int) out->info->sample.size) {
    cl_int joined = walk.row_period > 1 ? (cl_int) plane->height : walk.rows;

    walk.row_samples *= joined;
    walk.rows /= joined;
    from.stride *= joined;
    to.stride *= joined;
  }
  return launch_walk (runner, use_table, walk, &from, &to, error);
}

static gboolean
launch_carrier (GstCLChainRunner *runner, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  const GstCLChain *chain = &runner->chain;
  GstCLStepParams params[GST_CL_MAX_STEPS] = { 0 };

  for (guint i = 0; i < chain->length; i++)
    params[i] = chain->steps[i].params;

  const GstCLArg steps =
      GST_CL_ARG_BYTES (params, MAX (chain->length, 1) * sizeof params[0]);
  return chain->carrier->launch (
      chain->carrier, runner->queue, runner->kernel, in, out, &steps, error);
}

gboolean
gst_cl_chain_runner_launch (GstCLChainRunner *runner, const GstCLChain *chain,
    const GstCLFrame *in, const GstCLFrame *out, GError **error)
{
  gboolean use_table = prefers_table (runner, chain, in->info);
  gboolean ok = gst_cl_chain_runner_prepare (runner, chain, in->info, error) &&
      (!use_table || runner->table_is_current || fill_table (runner, error));

  if (chain->carrier)
    return ok && launch_carrier (runner, in, out, error);
  for (guint p = 0; ok && p < in->info->n_planes; p++)
    ok = launch_plane (runner, use_table, in, out, p, error);
  return ok;
}
