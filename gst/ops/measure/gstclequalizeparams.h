/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define GST_CL_EQUALIZE_MAX_TILES 64

typedef enum {
  GST_CL_EQUALIZE_STRETCH,
  GST_CL_EQUALIZE_HISTOGRAM,
  GST_CL_EQUALIZE_CLAHE,
} GstCLEqualizeMethod;

typedef struct {
  /* An operation is made for these three. */
  GstCLEqualizeMethod method;
  gboolean per_component;
  guint tiles;

  gboolean ignore_zero;
  gdouble low;
  gdouble high;
  /* This frame's part in the ends of a stretch; 1 forgets earlier frames. */
  gdouble weight;
  gdouble clip_limit;
} GstCLEqualizeParams;

G_END_DECLS
