/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A planned network whose weights and programs are on a device. A model never
 * changes, so any number of runs on any threads may share it. */
#pragma once

#include <gst/cl/cl.h>
#include <gst/nn/plan/gstnnplan.h>
#include <gst/nn/run/gstnnshared.h>

G_BEGIN_DECLS

typedef struct {
  GstNnShared shared;
  GstCLContext *context;
  GstNnPlan *plan;
  GstMemory *weights;
  /* Whether the device can run each launch that needs whole groups. If it
   * cannot, plan again for a more modest schedule. */
  gboolean fits_device;
} GstNnModel;

/* Tells whether the log asks for the time of each layer. */
gboolean gst_nn_is_profiled (void);

/* Returns the schedule that suits the context's device. */
GstNnSchedule gst_nn_schedule_choose (GstCLContext *context);

/* Takes @plan, builds its programs and moves its weights to the device. */
GstNnModel *gst_nn_model_new (
    GstCLContext *context, GstNnPlan *plan, GError **error);
GstNnModel *gst_nn_model_ref (GstNnModel *model);
void gst_nn_model_unref (GstNnModel *model);

/* Lets a new @model use the weights of @other, if they are the same bytes. */
void gst_nn_model_share_weights (GstNnModel *model, const GstNnModel *other);

/* Returns a new GstCLKernel for each of the plan's kernels. */
GPtrArray *gst_nn_model_create_kernels (
    const GstNnModel *model, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstNnModel, gst_nn_model_unref)

G_END_DECLS
