/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds room for labels, so that none covers another. */
#pragma once

#include <gst/video/video.h>

G_BEGIN_DECLS

/* Moves @label to the nearest place in the frame that none of the
 * GstVideoRectangle in @taken touches, and adds it to them. Returns FALSE if
 * there is no such place. */
gboolean gst_cl_place_label (
    GArray *taken, GstVideoRectangle *label, gint width, gint height);

G_END_DECLS
