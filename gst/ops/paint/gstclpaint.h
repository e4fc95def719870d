/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws on video of any format, without bringing it to the host. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

/* An image of palette indices, stretched over a rectangle. That covers a line
 * (one index), text (a ramp of colours) and a map of classes. */
typedef struct {
  /* It may reach outside the frame. */
  GstVideoRectangle target;
  gint width, height, stride;
  GBytes *indices;
  /* guint32, 0xAARRGGBB. An index past the end is transparent. */
  GBytes *palette;
} GstCLStamp;

/* An array of GstCLStamp that owns their bytes. */
GArray *gst_cl_stamps_new (void);

typedef struct _GstCLPaint GstCLPaint;

GstCLPaint *gst_cl_paint_new (
    GstCLContext *context, const GstCLFrameInfo *video, GError **error);
void gst_cl_paint_free (GstCLPaint *paint);

/* Makes @out from @in, which may be the same frame, with @stamps blended over
 * it in order. Where the frame has alpha, what is opaque in a stamp becomes so
 * in the frame. */
gboolean gst_cl_paint_run (GstCLPaint *paint, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, const GArray *stamps,
    GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLPaint, gst_cl_paint_free)

G_END_DECLS
