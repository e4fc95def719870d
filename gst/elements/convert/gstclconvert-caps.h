/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clconvert offers, and what it chooses: two methods of GstCLFilter. */
#pragma once

#include <gst/cl/cl.h>

GstCaps *gst_cl_convert_transform_formats (
    GstCLFilter *filter, GstPadDirection direction, GstCaps *caps);

GstCaps *gst_cl_convert_fixate_format (
    GstCLFilter *filter, const GstCLFrameInfo *in, GstCaps *candidates);
