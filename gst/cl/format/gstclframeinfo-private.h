/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The readers behind gst_cl_frame_info_from_caps(), and what each accepts. */
#pragma once

#include "gstclframeinfo.h"

gboolean gst_cl_video_parse (
    GstCLFrameInfo *info, const GstCaps *caps, GError **error);
gboolean gst_cl_bayer_parse (
    GstCLFrameInfo *info, const GstStructure *fields, GError **error);
gboolean gst_cl_tensor_parse (
    GstCLFrameInfo *info, const GstStructure *fields, GError **error);

GstStructure *gst_cl_video_template (void);
GstStructure *gst_cl_bayer_template (void);
GstCaps *gst_cl_tensor_template (void);

gboolean gst_cl_is_tensor_structure (const GstStructure *fields);

/* Fails if @size is past GST_CL_MAX_FRAME_SIZE. */
gboolean gst_cl_check_frame_size (
    const GstCLFrameInfo *info, gdouble size, GError **error);

/* Appends @text to a GST_TYPE_LIST. */
void gst_cl_value_list_add_string (GValue *list, const gchar *text);
