/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the tiles of a convolution can take on besides. */
#pragma once

#include <gst/nn/gpu/gstnnjoint.h>

G_BEGIN_DECLS

/* Tells whether @convolution can read @input, and multiply it by @gates. */
gboolean gst_nn_tiles_can_gate (const GstNnSchedule *schedule,
    const GstNnLayer *convolution, const GstNnTensor *input,
    const GstNnTensor *gates);

/* Tells whether @convolution should compute its input, which is @depthwise's
 * output. That layer must fit gst_nn_kind_channels. */
gboolean gst_nn_tiles_should_absorb (const GstNnSchedule *schedule,
    const GstNnLayer *convolution, const GstNnLayer *depthwise);

G_END_DECLS
