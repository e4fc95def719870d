/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns launches into the tasks of tasks.cl. The tasks lie in the heap's state,
 * so that plans for several batch sizes have the same weights. */
#include <gst/nn/layers/gstnncpu.h>
#include <gst/nn/layers/gstnntuning.h>

#include <string.h>

#define NAME_KERNEL(name, member) #name,
static const gchar *const task_kernels[] = {
  NN_FOR_EACH_TASK (NAME_KERNEL) "nn_winograd",
};

/* The launch that takes the next task. */
typedef struct {
  NnTasks arguments;
  gint last; /* the offset of its last task, in bytes */
  gint n_tasks;
  gdouble operations;
} Series;

static gint
find_task_kernel (const GstNnKernel *kernel)
{
  for (gint i = 0; i < (gint) G_N_ELEMENTS (task_kernels); i++) {
    if (g_str_equal (kernel->name, task_kernels[i]))
      return i;
  }
  return -1;
}

static void
add_task (
    GstNnPlan *plan, Series *series, gint kernel, const GstNnLaunch *launch)
{
  NnTask task = { kernel }, *last;
  gint offset;

  memcpy (&task.arguments, g_bytes_get_data (launch->arguments, NULL),
      g_bytes_get_size (launch->arguments));
  /* The arguments of every kernel start with their number of units. */
  task.n_units = task.arguments.walk.n_units;
  task.n_chunks = MIN (task.n_units, plan->schedule.n_cores * CHUNKS_PER_CORE);
  offset = gst_nn_plan_add_state (plan, &task, sizeof (task));

  if (series->n_tasks == 0) {
    series->arguments.first = offset / (gint) sizeof (gfloat);
    gst_nn_plan_add_launch (plan, gst_nn_program_add_kernel (plan, "nn_tasks"),
        1, &series->arguments, sizeof (series->arguments))
        ->n_groups = plan->schedule.n_cores;
    series->operations = 0;
  } else if ((last = gst_nn_plan_get_state (plan, series->last))) {
    last->next = offset / (gint) sizeof (gfloat);
  }
  series->last = offset;
  series->operations += gst_nn_layer_count_operations (launch->layer);
  if (++series->n_tasks == NN_MAX_TASKS ||
      series->operations > LAUNCH_OPERATIONS)
    series->n_tasks = 0;
}

void
gst_nn_tasks_join (GstNnPlan *plan)
{
  Series series = { { .n_shares = MIN (plan->schedule.n_cores, MAX_SHARES) } };
  g_autofree GstNnLaunch *launches = NULL;
  gsize n_launches;

  if (!plan->schedule.joins_layers || !gst_nn_plan_has_vectors (plan))
    return;
  series.arguments.counters =
      gst_nn_plan_add_state (plan, NULL,
          NN_COUNTERS_SIZE (series.arguments.n_shares) * sizeof (gint)) /
      (gint) sizeof (gint);
  launches = g_array_steal (plan->launches, &n_launches);
  for (const GstNnLaunch *next = launches; n_launches-- > 0; next++) {
    gint kernel = find_task_kernel (
        &g_array_index (plan->kernels, GstNnKernel, next->kernel));

    if (kernel < 0) {
      g_array_append_vals (plan->launches, next, 1);
      series.n_tasks = 0;
    } else {
      add_task (plan, &series, kernel, next);
      g_bytes_unref (next->arguments);
    }
  }
}
