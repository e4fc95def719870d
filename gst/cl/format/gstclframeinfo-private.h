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

/* Takes @candidates, and returns fixed caps that follow the video or Bayer
 * @wanted in every field that downstream leaves open. */
GstCaps *gst_cl_caps_fixate_video (
    GstCaps *candidates, const GstCLFrameInfo *wanted);

/* Returns @caps with the features for system memory, or for OpenCL's. */
GstCaps *gst_cl_caps_in_memory (const GstCaps *caps, gboolean opencl);

/* Fails if @size is past GST_CL_MAX_FRAME_SIZE. */
gboolean gst_cl_check_frame_size (
    const GstCLFrameInfo *info, gdouble size, GError **error);

/* Appends @text to a GST_TYPE_LIST. */
void gst_cl_value_list_add_string (GValue *list, const gchar *text);

/* Returns @caps in system memory. */
GstCaps *gst_cl_caps_without_features (const GstCaps *caps);

/* Takes @caps, and appends all tensors at the frame rate of @rate, which may be
 * NULL. Caps cannot say that two spellings are one tensor, so an element offers
 * every tensor after the one that it prefers, and checks the outcome later. */
GstCaps *gst_cl_caps_add_any_tensor (GstCaps *caps, const GstStructure *rate);
