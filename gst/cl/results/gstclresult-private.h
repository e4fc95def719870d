/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclgeometry-private.h"
#include "gstclresult.h"

gboolean gst_cl_meta_is_region (const GstMeta *meta);
void gst_cl_region_move (
    GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry);

void gst_cl_region_keeper_register_meta (void);
gboolean gst_cl_meta_is_region_keeper (const GstMeta *meta);
void gst_cl_region_keeper_move (
    GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry);
