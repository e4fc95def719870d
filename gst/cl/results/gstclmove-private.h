/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves what describes a picture along with the picture. */
#pragma once

#include "gstclgeometry.h"

/* Applications look the custom metas up by name, so this comes first. */
void gst_cl_results_register_metas (void);

/* Puts on @output what @meta of @input becomes under @geometry, if anything.
 * Returns whether the caller should copy @meta as it is instead. */
gboolean gst_cl_meta_move (GstMeta *meta, GstBuffer *input, GstBuffer *output,
    const GstCLGeometry *geometry);

/* Moves the results of @input, and none of its other metas. */
void gst_cl_results_move (
    GstBuffer *input, GstBuffer *output, const GstCLGeometry *geometry);

/* Takes an upstream @event, and returns it with the pointer's position in the
 * input. */
GstEvent *gst_cl_navigation_move (
    GstEvent *event, const GstCLGeometry *geometry);
