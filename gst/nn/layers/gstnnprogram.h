/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one program that holds the kernels of all real-valued layers. Shapes are
 * arguments, so a driver's cache serves every model with the same build. */
#pragma once

#include <gst/nn/plan/gstnnplan.h>

G_BEGIN_DECLS

/* Tells whether the plan takes the kernels for CPUs. */
static inline gboolean
gst_nn_plan_has_vectors (const GstNnPlan *plan)
{
  return plan->schedule.group_size == 1;
}

/* Returns the kernel's index in the plan. */
guint gst_nn_program_add_kernel (GstNnPlan *plan, const gchar *name);

/* Launches enough items for @n_units, or returns NULL if there are none. */
GstNnLaunch *gst_nn_program_launch (GstNnPlan *plan, const gchar *name,
    gint64 n_units, gconstpointer arguments, gsize size);
/* Launches exactly @n_groups of NN_GROUP_SIZE items. */
void gst_nn_program_launch_groups (GstNnPlan *plan, const gchar *name,
    gint64 n_groups, gconstpointer arguments, gsize size);

G_END_DECLS
