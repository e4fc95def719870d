/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The end of a detection layer, on the host: non-maximum suppression. */
#pragma once

#include <gst/tidl/gsttidlresults.h>

G_BEGIN_DECLS

/* Turns a detection layer's decoded boxes into its output: the best records
 * first, then unused ones, whose image is -1. */
GBytes *gst_tidl_boxes_suppress (const GstTidlGraph *graph, GBytes *stored);

G_END_DECLS
