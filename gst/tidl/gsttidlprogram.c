/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlprogram.h>

#include <gst/tidl/gsttidlchain.h>

#include "kernels/tidl/abi.h.h"
#include "kernels/tidl/bytes.cl.h"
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
  const GstTidlLaunch *launches = (const GstTidlLaunch *) plan->launches->data;
  gboolean waits = plan->stages[launches[first].step.layer] !=
      plan->stages[launches[end - 1].step.layer];
  Call whole = { kernel, NULL, waits ? IN_TURN : 0, 0 };

  for (guint i = first; i < end; i++) {
    const GstTidlLaunch *launch = &launches[i];

    program->layers[launch->step.layer] = (Call){ kernel, NULL, whole.n_groups,
      gst_tidl_chain_count_groups (launch) };
    whole.n_groups += gst_tidl_chain_count_groups (launch);
  }
  g_array_append_val (program->frame, whole);
}

GstTidlProgram *
gst_tidl_program_new (
    GstCLContext *context, const GstTidlPlan *plan, GError **error)
{
  g_autoptr (GstTidlProgram) program = g_new0 (GstTidlProgram, 1);
  g_autofree gchar *library = write_library (context, plan);
  g_autofree gchar *chains = gst_tidl_chain_write_all (plan);

  program->kernels = g_hash_table_new_full (
      g_str_hash, g_str_equal, g_free, (GDestroyNotify) gst_cl_kernel_free);
  program->frame = g_array_new (FALSE, FALSE, sizeof (Call));

  for (guint first = 0, end; first < plan->launches->len;
       first = MAX (end, first + 1)) {
    const GstTidlLaunch *launch =
        &g_array_index (plan->launches, GstTidlLaunch, first);
    g_autofree gchar *name = g_strdup_printf (GST_TIDL_CHAIN_NAME, first);
    Call call = { NULL, launch, 0, launch->n_groups };

    end = gst_tidl_chain_find_end (plan, first);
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
        gst_cl_kernel_get_max_group_size (call->kernel) <
            GST_TIDL_CHAIN_GROUP_SIZE)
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
      call->planned ? call->planned->group_size : GST_TIDL_CHAIN_GROUP_SIZE,
      args, G_N_ELEMENTS (args), error);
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
