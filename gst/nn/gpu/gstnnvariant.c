/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/gpu/gstnnvariant.h>

#include "kernels/nn/gpu/shared.cl.h"

GstNnVariant
gst_nn_variant_start (
    GstNnPlan *plan, gint group_size, const GstNnTensor *input)
{
  GstNnVariant variant = { plan, g_string_new (NULL), group_size };

  gst_nn_variant_define (&variant, "GROUP_SIZE", group_size);
  gst_nn_variant_define (&variant, "IN_STORAGE", gst_nn_storage_of (input));
  gst_nn_variant_define (
      &variant, "WANTS_PTX", plan->schedule.has_tensor_cores);
  return variant;
}

void
gst_nn_variant_specialize (GstNnVariant *variant, const NnEpilogue *epilogue)
{
  if (!variant->plan->schedule.has_tensor_cores)
    return;
  gst_nn_variant_define (variant, "FUNCTION", epilogue->activation.function);
  gst_nn_variant_define (variant, "OUT_STORAGE", epilogue->out.storage);
  gst_nn_variant_define (
      variant, "RESIDUAL_STORAGE", epilogue->residual.storage);
  gst_nn_variant_define (variant, "IS_ALIGNED_OUTPUT", epilogue->is_aligned);
}

void
gst_nn_variant_launch (GstNnVariant *variant, const gchar *text,
    const gchar *name, gint64 n_groups, gconstpointer arguments, gsize size)
{
  g_autoptr (GString) whole = g_steal_pointer (&variant->source);
  g_autoptr (GRefString) source = g_ref_string_new_intern (
      g_string_append (g_string_append (whole, shared_cl), text)->str);
  GstNnLaunch *launch = gst_nn_plan_add_launch (variant->plan,
      gst_nn_plan_add_kernel (variant->plan, source, name), n_groups, arguments,
      size);

  launch->n_groups = (gint) n_groups;
  launch->group_size = variant->group_size;
  launch->needs_whole_groups = TRUE;
}
