/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ways to run a layer with weights. Each has its own kernels and its own
 * layout of the weights, and all give the same bytes. */
#pragma once

#include <gst/tidl/gsttidlplan.h>

G_BEGIN_DECLS

typedef struct _GstTidlMethod GstTidlMethod;

/* The best method that fits; the last resort fits everything. @step has the
 * shapes, but no offsets yet. */
const GstTidlMethod *gst_tidl_method_choose (const GstTidlLayer *layer,
    const TidlStep *step, const GstTidlSchedule *schedule,
    gint64 *scratch_size);

/* Adds constants and launches. The scratch is at @step's side offset. */
void gst_tidl_method_add (const GstTidlMethod *method, GstTidlPlan *plan,
    const GstTidlLayer *layer, TidlStep step);

G_END_DECLS
