/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of clconvert share. */
#pragma once

#include <gst/ops/convert/gstclconvertop.h>

typedef struct {
  gdouble gain;
  gdouble offset;
  gchar *gains;
  gchar *offsets;
  GstCLScaleMethod method;
  GstCLChannelOrder channel_order;
  GstCLFit fit;
  guint border_color;
  gint crop_left;
  gint crop_right;
  gint crop_top;
  gint crop_bottom;
  GstVideoOrientationMethod direction;
} GstCLConvertSettings;

/* What the output's caps depend on, of the settings and the stream. */
typedef struct {
  guint width;
  guint height;
  const gchar *format;
  gint par_n;
  GstVideoInterlaceMode interlace_mode;
  GstVideoFieldOrder field_order;
  GstCLFit fit;
} GstCLConvertShape;

G_DECLARE_FINAL_TYPE (
    GstCLConvert, gst_cl_convert, GST, CL_CONVERT, GstCLFilter)

struct _GstCLConvert {
  GstCLFilter parent;
  GstCLConvertOp *op;
  GstCLConvertParams params;
  GstCLConvertShape shape;

  /* The streaming thread writes these under the object's lock. An orientation
   * is `auto` until a tag of its scope names one. */
  GstVideoOrientationMethod stream_orientation;
  GstVideoOrientationMethod global_orientation;
  /* The latest buffer's crop meta, or zeros. */
  GstVideoRectangle marked;
};

/* gstclconvert-framing.c: the crop and the turn. */

/* Sets the methods that depend on them. */
void gst_cl_convert_init_framing (GstCLFilterClass *klass);

gboolean gst_cl_convert_find_view (
    GstCLConvert *self, GstCLView *view, GError **error);
