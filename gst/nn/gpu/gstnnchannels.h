/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The usual depthwise convolutions and maximum poolings on a GPU. */
#pragma once

#include <gst/nn/gpu/gstnnjoint.h>

G_BEGIN_DECLS

/* Tells whether gst_nn_kind_channels can run a layer of any kind. */
gboolean gst_nn_channels_fit (const GstNnLayer *layer);

/* Returns the shares into which the work-groups divide each image. */
gint64 gst_nn_channels_count_shares (
    const GstNnSchedule *schedule, const GstNnLayer *layer);

G_END_DECLS
