/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclclassmap.h"
#include "gstclgeometry-private.h"

void gst_cl_class_map_register_meta (void);
gboolean gst_cl_meta_is_class_map (const GstMeta *meta);
void gst_cl_class_map_move (
    GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry);
