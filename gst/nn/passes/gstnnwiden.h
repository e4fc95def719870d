/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a graph of real-valued layers compute several frames at once. */
#pragma once

#include <gst/nn/graph/gstnngraph.h>

G_BEGIN_DECLS

/* Multiplies axis 0 of the inputs and the outputs by @n_frames, and the frames
 * lie along it in turn. No other pass may have run. If a layer would mix the
 * frames, this fails with GST_NN_ERROR_UNSUPPORTED and spoils the graph. */
gboolean gst_nn_pass_widen (GstNnGraph *graph, guint n_frames, GError **error);

G_END_DECLS
