/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
  GST_CL_COLORMAP_TURBO,
  GST_CL_COLORMAP_INFERNO,
  GST_CL_COLORMAP_VIRIDIS,
  GST_CL_COLORMAP_MAGMA,
  GST_CL_COLORMAP_PLASMA,
  GST_CL_COLORMAP_JET,
  GST_CL_COLORMAP_GREY,
} GstCLColormapName;

/* Returns 0xRRGGBB. */
guint32 gst_cl_colormap_get (GstCLColormapName map, guint8 index);

G_END_DECLS
