/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Renders a line of text on the host, as a stamp. */
#pragma once

#include <gst/ops/paint/gstclpaint.h>

G_BEGIN_DECLS

typedef struct _GstCLLettering GstCLLettering;

/* The text suits a frame of this size, with @margin pixels at either end.
 * Returns NULL if the plugin was built without Pango. */
GstCLLettering *gst_cl_lettering_new (gint width, gint height, gint margin);
void gst_cl_lettering_free (GstCLLettering *lettering);

/* Makes @text the current one, and returns its size at the frame's corner. */
GstVideoRectangle gst_cl_lettering_set_text (
    GstCLLettering *lettering, const gchar *text);
/* Renders the current text on @background (0xRRGGBB). @target has its size. */
GstCLStamp gst_cl_lettering_render (
    GstCLLettering *lettering, GstVideoRectangle target, guint32 background);

G_END_DECLS
