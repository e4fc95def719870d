/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A variant is one of the GPU's own kernels with its macros, and a program of
 * its own. Shapes stay arguments, so a model needs only a few variants. */
#pragma once

#include <gst/cl/device/gstclsource.h>
#include <gst/nn/gpu/gstnnjoint.h>

G_BEGIN_DECLS

typedef struct {
  GstNnPlan *plan;
  GString *source; /* the macros so far */
  gint group_size;
} GstNnVariant;

static inline gint
gst_nn_schedule_get_largest_group (const GstNnSchedule *schedule)
{
  return MAX (schedule->largest_group, schedule->group_size);
}

GstNnVariant gst_nn_variant_start (
    GstNnPlan *plan, gint group_size, const GstNnTensor *input);

static inline void
gst_nn_variant_define (GstNnVariant *variant, const gchar *name, gint64 value)
{
  gst_cl_source_define (variant->source, name, value);
}

/* Makes constants of the epilogue's choices, where builds are quick. */
void gst_nn_variant_specialize (
    GstNnVariant *variant, const NnEpilogue *epilogue);

/* Launches the kernel @name of @text, and frees the variant's source. */
void gst_nn_variant_launch (GstNnVariant *variant, const gchar *text,
    const gchar *name, gint64 n_groups, gconstpointer arguments, gsize size);

G_END_DECLS
