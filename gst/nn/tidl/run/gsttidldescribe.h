/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's input and output, as the frames that hold them. */
#pragma once

#include <gst/cl/cl.h>
#include <gst/nn/tidl/graph/gsttidlgraph.h>

G_BEGIN_DECLS

gboolean gst_tidl_describe_ends (const GstNnGraph *graph, GstCLFrameInfo *input,
    GstCLFrameInfo *output, GError **error);

G_END_DECLS
