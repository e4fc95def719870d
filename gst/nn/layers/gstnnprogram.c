/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnnprogram.h>

#include <kernels/nn/abi.h>

#include "kernels/nn/cpu/registers.cl.h"
#include "kernels/nn/cpu/strips.cl.h"
#include "kernels/nn/cpu/tasks.cl.h"
#include "kernels/nn/cpu/tiles.cl.h"
#include "kernels/nn/cpu/winograd.cl.h"
#include "kernels/nn/functions.cl.h"
#include "kernels/nn/gather.cl.h"
#include "kernels/nn/map.cl.h"
#include "kernels/nn/product.cl.h"
#include "kernels/nn/reduce.cl.h"
#include "kernels/nn/shared.cl.h"
#include "kernels/nn/window.cl.h"

static GRefString *
write_source (const GstNnPlan *plan)
{
  gboolean has_vectors = gst_nn_plan_has_vectors (plan);
  g_autofree gchar *lanes =
      g_strdup_printf ("#define LANES %d\n", has_vectors ? NN_BLOCK : 1);
  g_autofree gchar *own = has_vectors
      ? g_strconcat (registers_cl, tiles_cl, winograd_cl, strips_cl,
            plan->schedule.joins_layers ? tasks_cl : "", NULL)
      : NULL;
  g_autofree gchar *text = g_strconcat (lanes, shared_cl, functions_cl, map_cl,
      gather_cl, reduce_cl, product_cl, window_cl, own, NULL);

  return g_ref_string_new_intern (text);
}

guint
gst_nn_program_add_kernel (GstNnPlan *plan, const gchar *name)
{
  /* The source is all that the methods of this dialect share. */
  if (!plan->dialect) {
    plan->dialect = write_source (plan);
    plan->free_dialect = (GDestroyNotify) g_ref_string_release;
  }
  return gst_nn_plan_add_kernel (plan, plan->dialect, name);
}

GstNnLaunch *
gst_nn_program_launch (GstNnPlan *plan, const gchar *name, gint64 n_units,
    gconstpointer arguments, gsize size)
{
  if (n_units == 0)
    return NULL;
  return gst_nn_plan_add_launch (
      plan, gst_nn_program_add_kernel (plan, name), n_units, arguments, size);
}

void
gst_nn_program_launch_groups (GstNnPlan *plan, const gchar *name,
    gint64 n_groups, gconstpointer arguments, gsize size)
{
  GstNnLaunch *launch =
      gst_nn_program_launch (plan, name, n_groups, arguments, size);

  if (launch) {
    launch->n_groups = (gint) n_groups;
    launch->group_size = NN_GROUP_SIZE;
    launch->needs_whole_groups = TRUE;
  }
}
