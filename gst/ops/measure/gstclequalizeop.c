/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the channels on which a method of contrast works, so that colour
 * keeps its hue or is balanced. */
#include "gstclequalizeop.h"

#include "gstclcontrast.h"
#include "gstclluma.h"

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_OPS)

typedef enum {
  /* Grey, the luma of YUV, or Bayer's raw samples, mapped where they lie. */
  ROUTE_BRIGHTNESS,
  /* Each channel but alpha has a mapping of its own. */
  ROUTE_CHANNELS,
  /* One stretch serves all those channels. */
  ROUTE_POOLED,
  /* The luma of RGB is mapped, and the colour follows it. */
  ROUTE_THROUGH_LUMA,
  /* YUV becomes RGB, whose channels are mapped, and then YUV again. */
  ROUTE_THROUGH_RGB,
} Route;

static const gchar *const route_names[] = { "brightness", "channels", "pooled",
  "through luma", "through RGB" };

struct _GstCLEqualizeOp {
  const GstCLFrameInfo *info;
  GstCLEqualizeParams made_for;
  Route route;
  GstCLContrast contrast;
  GstCLGridKernel copy;

  /* These serve the last two routes. */
  GstCLGridKernel recolor;
  GstCLLuma luma;
  GstCLGrid rgb;
  cl_float4 to_rgb[3];
  cl_float4 from_rgb[3];
};

static Route
choose_route (const GstCLFrameInfo *info, const GstCLEqualizeParams *params)
{
  if (params->per_component)
    return info->is_yuv ? ROUTE_THROUGH_RGB : ROUTE_CHANNELS;
  if (info->is_yuv || info->n_components == 1)
    return ROUTE_BRIGHTNESS;
  if (params->method == GST_CL_EQUALIZE_STRETCH)
    return ROUTE_POOLED;
  return gst_cl_is_rgb (info) ? ROUTE_THROUGH_LUMA : ROUTE_CHANNELS;
}

/* The RGB runs from 0 to @white. Its weights are the inverse of YUV's, by
 * cofactors. */
static void
fill_weights (GstCLEqualizeOp *op, gdouble white)
{
  gdouble m[3][4], inverse[3][3], determinant = 0;

  gst_cl_get_weights_from_rgb (op->info, m);
  for (guint i = 0; i < 3; i++) {
    for (guint j = 0; j < 3; j++) {
      inverse[j][i] =
          m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3] -
          m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3];
      op->from_rgb[i].s[j] = (gfloat) (m[i][j] / white);
    }
    op->from_rgb[i].s[3] = (gfloat) m[i][3];
    determinant += m[i][0] * inverse[0][i];
  }
  for (guint i = 0; i < 3; i++) {
    gdouble offset = 0;

    for (guint j = 0; j < 3; j++) {
      gdouble weight = inverse[i][j] / determinant * white;

      op->to_rgb[i].s[j] = (gfloat) weight;
      offset -= weight * m[j][3];
    }
    op->to_rgb[i].s[3] = (gfloat) offset;
  }
}

/* Whether the route writes a sample of this component. */
static gboolean
maps_component (const GstCLEqualizeOp *op, gint component)
{
  return component != GST_CL_NO_COMPONENT && component != op->info->alpha &&
      (op->route != ROUTE_BRIGHTNESS || component == 0);
}

/* Bit i stands for the samples at i modulo 4 that the route does not write. */
static guint
find_kept (const GstCLEqualizeOp *op, guint index)
{
  const GstCLPlaneInfo *plane = &op->info->planes[index];
  guint kept = 0;

  for (guint i = 0; op->info->kind == GST_CL_VIDEO && i < 4; i++)
    kept |= (guint) !maps_component (op, plane->slots[i % plane->period]) << i;
  return kept;
}

GstCLEqualizeOp *
gst_cl_equalize_op_new (GstCLContext *context, const GstCLFrameInfo *info,
    const GstCLEqualizeParams *params, GError **error)
{
  g_autoptr (GstCLEqualizeOp) op = g_new0 (GstCLEqualizeOp, 1);
  const GstCLSample *sample = &info->sample;
  cl_float2 range = gst_cl_get_black_and_white (info);
  guint pool = 1, n_sets = info->batch;
  gboolean ok = gst_cl_grid_check_type (info, error);

  op->info = info;
  op->made_for = *params;
  op->route = choose_route (info, params);
  GST_DEBUG ("equalizing %s by the route \"%s\"", info->format,
      route_names[op->route]);

  if (op->route == ROUTE_POOLED)
    pool = gst_cl_count_colors (info);
  if (op->route == ROUTE_CHANNELS || op->route == ROUTE_THROUGH_RGB)
    n_sets *= gst_cl_count_colors (info);
  if (ok && op->route == ROUTE_THROUGH_LUMA) {
    ok = gst_cl_luma_init (&op->luma, context, info, error) &&
        gst_cl_color_kernel_init (
            &op->recolor, context, sample, "replace_luma", error);
  } else if (ok && op->route == ROUTE_THROUGH_RGB) {
    range = (cl_float2){ { 0, (gfloat) gst_cl_sample_get_max (sample) } };
    fill_weights (op, range.s[1]);
    ok = gst_cl_grid_allocate (&op->rgb, context, info, 3, error) &&
        gst_cl_color_kernel_init (
            &op->recolor, context, sample, "mix_component", error);
  }
  if (ok && info->kind == GST_CL_VIDEO && info->n_components > 1)
    ok = gst_cl_grid_kernel_init_copy (&op->copy, context, sample, error);
  return ok &&
          gst_cl_contrast_init (&op->contrast, context, sample, range, params,
              pool, n_sets, error)
      ? g_steal_pointer (&op)
      : NULL;
}

void
gst_cl_equalize_op_free (GstCLEqualizeOp *op)
{
  gst_cl_contrast_clear (&op->contrast);
  gst_cl_grid_kernel_clear (&op->copy);
  gst_cl_grid_kernel_clear (&op->recolor);
  gst_cl_luma_clear (&op->luma);
  g_clear_pointer (&op->rgb.memory, gst_memory_unref);
  g_free (op);
}

gboolean
gst_cl_equalize_op_suits (
    const GstCLEqualizeOp *op, const GstCLEqualizeParams *params)
{
  return params->method == op->made_for.method &&
      params->per_component == op->made_for.per_component &&
      (params->method != GST_CL_EQUALIZE_CLAHE ||
          params->tiles == op->made_for.tiles);
}

static gboolean
copy_kept (GstCLEqualizeOp *op, GstCLQueue *queue, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  for (guint p = 0; p < op->info->n_planes; p++) {
    if (find_kept (op, p) &&
        !gst_cl_grid_copy_plane (&op->copy, queue, in, out, p, error))
      return FALSE;
  }
  return TRUE;
}

static GstCLGrids
find_channels (GstCLEqualizeOp *op, const GstCLFrame *frame)
{
  if (op->route != ROUTE_BRIGHTNESS)
    return gst_cl_grids_of_frame (frame, gst_cl_count_colors (op->info));
  return (GstCLGrids){ 1,
    { op->info->kind == GST_CL_BAYER ? gst_cl_grid_of_plane (frame, 0)
                                     : gst_cl_grid_of_channel (frame, 0) } };
}

static gboolean
stretch_planes (GstCLEqualizeOp *op, GstCLQueue *queue, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  for (guint p = 0; p < op->info->n_planes; p++) {
    GstCLGrid from = gst_cl_grid_of_plane (in, p);
    GstCLGrid to = gst_cl_grid_of_plane (out, p);
    guint kept = find_kept (op, p);

    if (!(kept == 0xf
                ? gst_cl_grid_copy_plane (&op->copy, queue, in, out, p, error)
                : gst_cl_contrast_stretch_plane (
                      &op->contrast, queue, &from, &to, kept, error)))
      return FALSE;
  }
  return TRUE;
}

static gboolean
map_scratch (GstCLEqualizeOp *op, GstCLQueue *queue,
    const GstCLEqualizeParams *params, const GstCLGrid *scratch, GError **error)
{
  GstCLGrids grids = { 1, { *scratch } };

  return gst_cl_contrast_measure (
             &op->contrast, queue, params, &grids, error) &&
      gst_cl_contrast_apply (&op->contrast, queue, &grids, &grids, error);
}

static gboolean
map_through_luma (GstCLEqualizeOp *op, GstCLQueue *queue,
    const GstCLEqualizeParams *params, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  GstCLColorGrids from = gst_cl_color_grids_of_frame (in);
  GstCLColorGrids to = gst_cl_color_grids_of_frame (out);
  GstCLRange range = gst_cl_grid_kernel_cover (&op->recolor, &op->luma.scratch);
  GstCLGrid luma;

  return gst_cl_luma_get (&op->luma, queue, in, &luma, error) &&
      map_scratch (op, queue, params, &luma, error) &&
      GST_CL_LAUNCH (queue, op->recolor.kernel, &range, error,
          GST_CL_ARGS_IN_COLOR (&from), GST_CL_ARGS_IN_GRID (&luma),
          GST_CL_ARGS_OUT_GRID (&to.grids[0]),
          GST_CL_ARGS_OUT_GRID (&to.grids[1]),
          GST_CL_ARGS_OUT_GRID (&to.grids[2]),
          GST_CL_ARG_VALUE (op->contrast.range));
}

static gboolean
mix (GstCLEqualizeOp *op, GstCLQueue *queue, const GstCLColorGrids *from,
    const GstCLColorGrids *to, cl_float4 *weights, GError **error)
{
  for (guint c = 0; c < 3; c++) {
    GstCLRange range = gst_cl_grid_kernel_cover (&op->recolor, &to->grids[c]);

    if (!GST_CL_LAUNCH (queue, op->recolor.kernel, &range, error,
            GST_CL_ARGS_IN_COLOR (from), GST_CL_ARGS_OUT_GRID (&to->grids[c]),
            GST_CL_ARG_VALUE (weights[c])))
      return FALSE;
  }
  return TRUE;
}

static gboolean
map_through_rgb (GstCLEqualizeOp *op, GstCLQueue *queue,
    const GstCLEqualizeParams *params, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  GstCLColorGrids from = gst_cl_color_grids_of_frame (in);
  GstCLColorGrids to = gst_cl_color_grids_of_frame (out);
  GstCLColorGrids rgb = { { gst_cl_grid_pick (&op->rgb, 0),
      gst_cl_grid_pick (&op->rgb, 1), gst_cl_grid_pick (&op->rgb, 2) } };

  return mix (op, queue, &from, &rgb, op->to_rgb, error) &&
      map_scratch (op, queue, params, &op->rgb, error) &&
      mix (op, queue, &rgb, &to, op->from_rgb, error);
}

gboolean
gst_cl_equalize_op_run (GstCLEqualizeOp *op, GstCLQueue *queue,
    const GstCLEqualizeParams *params, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  gboolean by_plane = params->method == GST_CL_EQUALIZE_STRETCH &&
      (op->route == ROUTE_POOLED || op->route == ROUTE_BRIGHTNESS);

  if (!by_plane && !copy_kept (op, queue, in, out, error))
    return FALSE;
  if (op->route == ROUTE_THROUGH_LUMA)
    return map_through_luma (op, queue, params, in, out, error);
  if (op->route == ROUTE_THROUGH_RGB)
    return map_through_rgb (op, queue, params, in, out, error);

  GstCLGrids from = find_channels (op, in), to = find_channels (op, out);
  return gst_cl_contrast_measure (&op->contrast, queue, params, &from, error) &&
      (by_plane ? stretch_planes (op, queue, in, out, error)
                : gst_cl_contrast_apply (
                      &op->contrast, queue, &from, &to, error));
}
