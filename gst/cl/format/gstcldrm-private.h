/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The caps of DMABuf video, which name a DRM format and its modifier. Only the
 * linear modifier is taken. Before GStreamer 1.24 such caps do not tell a tiled
 * buffer from a linear one, so there the elements have none. */
#pragma once

#include <gst/video/video.h>

/* The caps features of other APIs' memory. */
#define GST_CL_FEATURE_DMABUF "memory:DMABuf"
#define GST_CL_FEATURE_CUDA "memory:CUDAMemory"

gboolean gst_cl_is_drm_structure (const GstStructure *fields);

/* Returns the ordinary form of the linear formats in @fields, or NULL if there
 * is none. */
GstStructure *gst_cl_structure_from_drm (const GstStructure *fields);

/* Returns the video of @caps that a DMABuf can hold, with its feature. Where
 * @caps name no format, those of @any_video are meant; it may be NULL for fixed
 * caps. */
GstCaps *gst_cl_caps_to_drm (
    const GstCaps *caps, const GstStructure *any_video);

/* Whether caps of DMABuf video may come with @format in their GstVideoMeta. */
gboolean gst_cl_is_drm_format (GstVideoFormat format);
