/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clconvert offers, and what it chooses. */
#pragma once

#include <gst/ops/convert/gstclview.h>

#define RATIO "pixel-aspect-ratio"
#define HDR_FIELDS "mastering-display-info", "content-light-level"

static inline gboolean
is_tensor (const GstStructure *fields)
{
  return g_str_has_prefix (gst_structure_get_name (fields), "other/tensor");
}

/* What is known of the crop and the turn before the input's size is. */
typedef struct {
  /* The pixels that are cut off, across and down. */
  gint64 cut_width;
  gint64 cut_height;
  gboolean transposes;
  gboolean may_swap_fields;
} GstCLReframing;

/* As #GstCLFilterClass's `transform_formats`. */
GstCaps *gst_cl_convert_transform_formats (
    const GstCLReframing *reframing, GstPadDirection direction, GstCaps *caps);

/* Picks among @candidates, which it takes. @in describes the input as it is
 * after the crop and the turn. */
GstCaps *gst_cl_convert_fixate_format (
    const GstCLFrameInfo *in, GstCLFit fit, GstCaps *candidates);
