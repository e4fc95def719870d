/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlprogram.h>

#include <string.h>

#include "kernels/tidl/abi.h.h"
#include "kernels/tidl/bytes.cl.h"
#include "kernels/tidl/chain.cl.h"
#include "kernels/tidl/convolution.cl.h"
#include "kernels/tidl/copy.cl.h"
#include "kernels/tidl/layers.cl.h"
#include "kernels/tidl/matrix.cl.h"
#include "kernels/tidl/parts.cl.h"
#include "kernels/tidl/runs.cl.h"
#include "kernels/tidl/scales.cl.h"
#include "kernels/tidl/scores.cl.h"
#include "kernels/tidl/shared.cl.h"
#include "kernels/tidl/sparse.cl.h"
#include "kernels/tidl/vectors.cl.h"

#define CHAIN_NAME "tidl_chain_%u"
#define CHAIN_GROUP_SIZE TIDL_MATRIX_GROUP_SIZE
/* As a chain's first group: all of them run, and wait for each other. */
#define IN_TURN (-1)

/* Some of the groups of a kernel. */
typedef struct {
  GstCLKernel *kernel;
  const GstTidlLaunch *planned; /* NULL in a chain */
  gint first_group, n_groups;
} Call;

struct _GstTidlProgram {
  GHashTable *kernels; /* by name */
  Call layers[TIDL_MAX_LAYERS]; /* with no kernel for one that needs none */
  GArray *frame; /* Call */
};

void
gst_tidl_program_free (GstTidlProgram *program)
{
  g_hash_table_unref (program->kernels);
  g_array_unref (program->frame);
  g_free (program);
}

static const GstTidlLaunch *
get_launch (const GstTidlPlan *plan, guint index)
{
  return &g_array_index (plan->launches, GstTidlLaunch, index);
}

static gboolean
is_part (const GstTidlPlan *plan, const GstTidlLaunch *launch)
{
  return plan->schedule.compiles_chains && launch->part;
}

/* As many items as were planned, in a chain's groups. */
static gint
count_part_groups (const GstTidlLaunch *launch)
{
  return (gint) (((gint64) launch->n_groups * launch->group_size - 1) /
          CHAIN_GROUP_SIZE +
      1);
}

static void
write_part (GString *source, const GstTidlLaunch *launch, gint first_group)
{
  gint fields[sizeof (TidlStep) / sizeof (gint)];
  gint n_groups = count_part_groups (launch);

  memcpy (fields, &launch->step, sizeof (fields));
  g_string_append_printf (source,
      "  %sif (group < %d) {\n    const TidlStep step = {",
      first_group ? "else " : "", first_group + n_groups);
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    g_string_append_printf (source, " %d,", fields[i]);
  g_string_append_printf (source,
      " };\n    %s (heap, step, (int2) (group - %d, %d)%s);\n  }\n",
      launch->part, first_group, n_groups,
      launch->local_words ? ", patch, extremes" : "");
}

static guint
get_stage (const GstTidlPlan *plan, guint index)
{
  return plan->stages[get_launch (plan, index)->step.layer];
}

/* The launch after the parts of one stage that start at @first. Gives whether
 * the device runs all their groups at once. */
static guint
find_stage_end (const GstTidlPlan *plan, guint first, gboolean *is_small)
{
  guint end = first;
  gint64 n_groups = 0;

  for (; end < plan->launches->len && is_part (plan, get_launch (plan, end)) &&
       get_stage (plan, end) == get_stage (plan, first);
       end++)
    n_groups += count_part_groups (get_launch (plan, end));
  *is_small = end > first && n_groups <= plan->schedule.matrix_cores;
  return end;
}

/* The launch after the chain that starts at @first. A small stage takes less
 * time than its launch would. A large one is slower among others, since all get
 * the registers and the local memory of the neediest. */
static guint
find_chain_end (const GstTidlPlan *plan, guint first)
{
  gboolean is_small;
  guint end = find_stage_end (plan, first, &is_small);

  while (is_small) {
    guint next = find_stage_end (plan, end, &is_small);

    if (is_small)
      end = next;
  }
  return end;
}

/* Given a first group, the kernel runs those from there on, and none waits. */
static void
write_chain (GString *source, const GstTidlPlan *plan, guint first, guint end)
{
  g_autoptr (GString) parts = g_string_new (NULL);
  g_autoptr (GString) awaited = g_string_new ("0");
  gint n_groups = 0, local_words = 1;

  for (guint i = first; i < end; i++) {
    const GstTidlLaunch *launch = get_launch (plan, i);

    if (i > first && get_stage (plan, i) != get_stage (plan, i - 1)) {
      g_autofree gchar *test =
          g_strdup_printf ("ticket >= %d ? %d : ", n_groups, n_groups);

      g_string_prepend (awaited, test);
    }
    write_part (parts, launch, n_groups);
    n_groups += count_part_groups (launch);
    local_words = MAX (local_words, launch->local_words);
  }
  g_string_append_printf (source,
      "__kernel __attribute__ ((reqd_work_group_size (%d, 1, 1)))\n"
      "void " CHAIN_NAME " (__global uchar *heap, int first_group)\n"
      "{\n"
      "  __local uint4 patch[%d];\n"
      "  __local int extremes[2], ticket;\n"
      "  __global TidlCounters *counters = AT (TidlCounters, %d);\n"
      "  const bool waits = first_group < 0 && get_local_id (0) == 0;\n"
      "  if (waits) {\n"
      "    ticket = atomic_inc (&counters->n_started);\n"
      "    await_groups (counters, %s);\n"
      "  }\n"
      "  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
      "  const int group =\n"
      "      first_group < 0 ? ticket : first_group + (int) get_group_id (0);\n"
      "%s"
      "  barrier (CLK_GLOBAL_MEM_FENCE);\n"
      "  if (waits)\n"
      "    sign_off (counters);\n"
      "}\n",
      CHAIN_GROUP_SIZE, first, (local_words + 3) / 4, plan->counters_offset,
      awaited->str, parts->str);
}

static gchar *
write_chains (const GstTidlPlan *plan)
{
  GString *source = g_string_new (NULL);

  g_string_append_printf (source, "%s%s%s%s%s%s", abi_h, shared_cl, vectors_cl,
      matrix_cl, parts_cl, chain_cl);
  for (guint first = 0, end; first < plan->launches->len;
       first = MAX (end, first + 1)) {
    end = find_chain_end (plan, first);
    if (end > first)
      write_chain (source, plan, first, end);
  }
  return g_string_free (source, FALSE);
}

/* A GPU's driver compiles every kernel of a program, so it is spared the CPU's.
 */
static gchar *
write_library (GstCLContext *context, const GstTidlPlan *plan)
{
  gboolean vectors = plan->schedule.vector_kernels ||
      !gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);

  return g_strconcat (abi_h, shared_cl, vectors_cl, matrix_cl, parts_cl,
      scales_cl, copy_cl, convolution_cl, runs_cl, layers_cl, scores_cl,
      vectors ? sparse_cl : "", vectors ? bytes_cl : "", NULL);
}

static GstCLKernel *
obtain_kernel (GstTidlProgram *program, GstCLContext *context,
    const gchar *source, const gchar *name, GError **error)
{
  GstCLKernel *kernel = g_hash_table_lookup (program->kernels, name);

  if (!kernel && (kernel = gst_cl_kernel_new (context, source, name, error)))
    g_hash_table_insert (program->kernels, g_strdup (name), kernel);
  return kernel;
}

static void
add_chain (GstTidlProgram *program, const GstTidlPlan *plan, guint first,
    guint end, GstCLKernel *kernel)
{
  gboolean waits = get_stage (plan, first) != get_stage (plan, end - 1);
  Call whole = { kernel, NULL, waits ? IN_TURN : 0, 0 };

  for (guint i = first; i < end; i++) {
    const GstTidlLaunch *launch = get_launch (plan, i);

    program->layers[launch->step.layer] =
        (Call){ kernel, NULL, whole.n_groups, count_part_groups (launch) };
    whole.n_groups += count_part_groups (launch);
  }
  g_array_append_val (program->frame, whole);
}

GstTidlProgram *
gst_tidl_program_new (
    GstCLContext *context, const GstTidlPlan *plan, GError **error)
{
  g_autoptr (GstTidlProgram) program = g_new0 (GstTidlProgram, 1);
  g_autofree gchar *library = write_library (context, plan);
  g_autofree gchar *chains = write_chains (plan);

  program->kernels = g_hash_table_new_full (
      g_str_hash, g_str_equal, g_free, (GDestroyNotify) gst_cl_kernel_free);
  program->frame = g_array_new (FALSE, FALSE, sizeof (Call));

  for (guint first = 0, end; first < plan->launches->len;
       first = MAX (end, first + 1)) {
    const GstTidlLaunch *launch = get_launch (plan, first);
    g_autofree gchar *name = g_strdup_printf (CHAIN_NAME, first);
    Call call = { NULL, launch, 0, launch->n_groups };

    end = find_chain_end (plan, first);
    call.kernel = end > first
        ? obtain_kernel (program, context, chains, name, error)
        : obtain_kernel (program, context, library, launch->kernel, error);
    if (!call.kernel)
      return NULL;
    if (end > first) {
      add_chain (program, plan, first, end, call.kernel);
    } else {
      program->layers[launch->step.layer] = call;
      g_array_append_val (program->frame, call);
    }
  }
  if (!obtain_kernel (program, context, library, GST_TIDL_COPY_KERNEL, error) ||
      !obtain_kernel (
          program, context, library, GST_TIDL_CLASSES_KERNEL, error) ||
      !obtain_kernel (program, context, library, GST_TIDL_UPDATE_KERNEL, error))
    return NULL;
  return g_steal_pointer (&program);
}

gboolean
gst_tidl_program_fits_device (const GstTidlProgram *program)
{
  for (guint i = 0; i < program->frame->len; i++) {
    const Call *call = &g_array_index (program->frame, Call, i);

    if ((!call->planned || call->planned->local_words > 0) &&
        gst_cl_kernel_get_max_group_size (call->kernel) < CHAIN_GROUP_SIZE)
      return FALSE;
  }
  return TRUE;
}

static gboolean
launch_groups (GstCLQueue *queue, GstCLKernel *kernel, gsize n_groups,
    gsize group_size, const GstCLArg *args, guint n_args, GError **error)
{
  gsize group = MIN (group_size, gst_cl_kernel_get_max_group_size (kernel));
  GstCLRange range = { .items = { n_groups * group }, .group = { group } };

  return gst_cl_queue_launch (queue, kernel, &range, args, n_args, error);
}

gboolean
gst_tidl_program_launch (GstTidlProgram *program, GstCLQueue *queue,
    const gchar *name, gsize n_groups, gsize group_size, const GstCLArg *args,
    guint n_args, GError **error)
{
  return launch_groups (queue, g_hash_table_lookup (program->kernels, name),
      n_groups, group_size, args, n_args, error);
}

static gboolean
make_call (const Call *call, GstCLQueue *queue, GstMemory *heap, GError **error)
{
  GstCLArg args[] = { GST_CL_ARG_INOUT (heap),
    GST_CL_ARG_VALUE (call->first_group) };

  if (call->planned)
    args[1] = (GstCLArg) GST_CL_ARG_VALUE (call->planned->step);
  return launch_groups (queue, call->kernel, call->n_groups,
      call->planned ? call->planned->group_size : CHAIN_GROUP_SIZE, args,
      G_N_ELEMENTS (args), error);
}

gboolean
gst_tidl_program_run (
    GstTidlProgram *program, GstCLQueue *queue, GstMemory *heap, GError **error)
{
  for (guint i = 0; i < program->frame->len; i++) {
    if (!make_call (
            &g_array_index (program->frame, Call, i), queue, heap, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_tidl_program_run_layer (GstTidlProgram *program, GstCLQueue *queue,
    GstMemory *heap, guint layer, GError **error)
{
  const Call *call = &program->layers[layer];

  return !call->kernel || make_call (call, queue, heap, error);
}
