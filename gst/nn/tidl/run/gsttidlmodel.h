/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TI's initialize stage: plans a network for a device, and puts its weights and
 * programs there. */
#pragma once

#include <gst/nn/run/gstnnmodel.h>
#include <gst/nn/tidl/plan/gsttidlplan.h>
#include <gst/nn/tidl/read/gsttidlfiles.h>

G_BEGIN_DECLS

/* Returns a model with the schedule that suits the device. All who ask for the
 * same network on one context share it. */
GstNnModel *gst_tidl_model_obtain (
    GstCLContext *context, const GstTidlFiles *files, GError **error);

/* Returns a model of its own. Where the device cannot run @schedule's matrix
 * convolutions, it does without them. */
GstNnModel *gst_tidl_model_new (GstCLContext *context,
    const GstTidlFiles *files, const GstTidlSchedule *schedule, GError **error);

G_END_DECLS
