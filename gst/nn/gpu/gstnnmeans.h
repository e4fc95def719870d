/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Global average pooling on a GPU, and the products that follow it in a block
 * that squeezes and excites. */
#pragma once

#include <gst/nn/gpu/gstnnjoint.h>

G_BEGIN_DECLS

/* Tells whether a layer of any kind is a mean that gst_nn_kind_means runs. */
gboolean gst_nn_means_fit (const GstNnLayer *layer);

/* Tells whether it runs two convolutions, of which the second reads the first.
 */
gboolean gst_nn_means_can_excite (
    const GstNnLayer *squeeze, const GstNnLayer *expand);

G_END_DECLS
