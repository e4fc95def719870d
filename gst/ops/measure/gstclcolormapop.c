/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcolormapop.h"

#include "gstclluma.h"

#include <float.h>
#include <math.h>

#include "kernels/measure/colormap.cl.h"

#define GPU_LANES 4
#define BLACK N_COLORS

struct _GstCLColormapOp {
  GstCLContext *context;
  const GstCLFrameInfo *in, *out;
  GstCLLuma luma;
  GstCLGridKernel color;
  GstMemory *palette;
  cl_float2 line;
  cl_float hole;
};

GstCLColormapOp *
gst_cl_colormap_op_new (GstCLContext *context, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, GError **error)
{
  g_autoptr (GstCLColormapOp) op = g_new0 (GstCLColormapOp, 1);
  g_autoptr (GString) text = g_string_new (NULL);

  op->context = context;
  op->in = in;
  op->out = out;
  if (in->batch > 1 ||
      (in->kind == GST_CL_TENSOR && in->n_components > 1 &&
          !gst_cl_is_rgb (in))) {
    gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "A colour map needs one picture of 1 or 3 channels, and the tensor has "
        "%u of %u. Check its dimensions and layout.",
        in->batch, in->n_components);
    return NULL;
  }

  gst_cl_source_define (text, "PIXEL_SIZE", out->planes[0].period);
  g_string_append (text, colormap_cl);
  return gst_cl_grid_check_type (in, error) &&
          gst_cl_luma_init (&op->luma, context, in, error) &&
          gst_cl_grid_kernel_init_mapping (&op->color, context, &in->sample,
              GPU_LANES, text->str, "color", error)
      ? g_steal_pointer (&op)
      : NULL;
}

void
gst_cl_colormap_op_free (GstCLColormapOp *op)
{
  gst_cl_luma_clear (&op->luma);
  gst_cl_grid_kernel_clear (&op->color);
  g_clear_pointer (&op->palette, gst_memory_unref);
  g_free (op);
}

/* Turns an end of the map into a stored value that a float can hold. */
static gdouble
to_value (const GstCLFrameInfo *info, gdouble real)
{
  const GstCLSample *sample = &info->sample;

  if (fabs (real) == G_MAXDOUBLE)
    return gst_cl_get_black_and_white (info).s[real > 0];
  if (sample->scale > 0)
    real = real / sample->scale + sample->zero_point;
  return CLAMP (real, -FLT_MAX, FLT_MAX);
}

gboolean
gst_cl_colormap_op_configure (
    GstCLColormapOp *op, const GstCLColormapParams *params, GError **error)
{
  const GstCLSample *sample = &op->in->sample;
  gdouble low = to_value (op->in, params->min);
  gdouble high = to_value (op->in, params->max);
  guint8 palette[N_COLORS + 1][4];

  if (low == high) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The properties min and max are both %g. Set them to the samples at "
        "the two ends of the map.",
        fabs (params->min) < G_MAXDOUBLE ? params->min : params->max);
  }

  gdouble gain = (N_COLORS - 1) / (high - low);
  op->line = (cl_float2){ { (gfloat) (low / 2),
      (gfloat) CLAMP (2 * gain, -FLT_MAX, FLT_MAX) } };
  op->hole = params->ignore_zero ? (gfloat) gst_cl_get_zero (sample) : NAN;

  memset (palette, G_MAXUINT8, sizeof palette);
  for (gint i = 0; i <= N_COLORS; i++) {
    gint entry = i;

    if (sample->size == 1 && i != BLACK) {
      gdouble value = sample->is_signed ? (gint8) i : i;

      entry = value == op->hole
          ? BLACK
          : (gint) (CLAMP ((value - low) * gain, 0, N_COLORS - 1) + 0.5);
    }

    guint32 rgb = entry == BLACK ? 0 : gst_cl_colormap_get (params->map, entry);
    for (guint c = 0; c < 3; c++)
      palette[i][op->out->components[c].first] = (guint8) (rgb >> (16 - 8 * c));
  }
  g_clear_pointer (&op->palette, gst_memory_unref);
  op->palette = gst_cl_memory_new (op->context, sizeof palette, palette, error);
  return op->palette != NULL;
}

gboolean
gst_cl_colormap_op_run (GstCLColormapOp *op, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, GError **error)
{
  GstCLGrid grid;

  if (!gst_cl_luma_get (&op->luma, queue, in, &grid, error))
    return FALSE;

  GstCLRange range = gst_cl_grid_kernel_cover (&op->color, &grid);
  return GST_CL_LAUNCH (queue, op->color.kernel, &range, error,
      GST_CL_ARGS_IN_GRID (&grid), GST_CL_ARGS_OUT_PLANE (&out->planes[0]),
      GST_CL_ARG_VALUE (op->line), GST_CL_ARG_VALUE (op->hole),
      GST_CL_ARG_IN (op->palette));
}
