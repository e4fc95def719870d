/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclremapop.h"

#include <gst/common/gstclarithmetic.h>

#include "kernels/remap/interpolate.cl.h"
#include "kernels/remap/locate.cl.h"
#include "kernels/remap/remap.cl.h"

#include <math.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_OPS)

/* The kernel rounds coordinates in a way that holds only below this. */
#define MAX_SIDE ((1 << 22) - 8)
#define CPU_LANES 8
#define GPU_GROUP_WIDTH 32
#define GPU_GROUP 128

/* Each plane is one pass, except that luma and chroma which share a plane at
 * different sizes, as in YUY2, are two. */
typedef struct {
  guint plane;
  /* For video, a component that has the pass's size. */
  guint component;
  /* These four count samples; see kernels/remap/interpolate.cl. */
  guint first, period, channels, spacing;
  guint lanes;
  GstCLKernel *kernel;
  RemapPass args;
} Pass;

struct _GstCLRemapOp {
  GstCLContext *context;
  const GstCLFrameInfo *in;
  const GstCLFrameInfo *out;
  gboolean is_gpu;
  GstCLRemapParams params;
  guint n_passes;
  Pass passes[GST_CL_MAX_PLANES];
};

gboolean
gst_cl_remap_check_map (const GstCLFrameInfo *map, GError **error)
{
  return (map->kind == GST_CL_TENSOR && map->sample.type == GST_CL_FLOAT32 &&
             map->layout == GST_CL_NHWC && map->n_components == 2 &&
             map->batch == 1) ||
      gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "A map must be a float32 tensor with the dimensions 2:W:H, which "
          "holds x and y in the input for each pixel of the output.");
}

static gboolean
check_formats (
    const GstCLFrameInfo *in, const GstCLFrameInfo *out, GError **error)
{
  if (in->kind == GST_CL_BAYER) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "Remapping would mix the colours of a Bayer frame. Demosaic it first, "
        "with clconvert ! video/x-raw.");
  }
  if (!gst_cl_window_check (in, "remapping", error))
    return FALSE;
  if (MAX (MAX (in->width, in->height), MAX (out->width, out->height)) >
      MAX_SIDE) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "Cannot remap %ux%u to %ux%u: a side may have at most %d pixels.",
        in->width, in->height, out->width, out->height, MAX_SIDE);
  }
  if (!g_str_equal (in->format, out->format) ||
      !gst_cl_sample_is_equal (&in->sample, &out->sample) ||
      in->n_components != out->n_components || in->batch != out->batch ||
      (in->kind == GST_CL_TENSOR && in->layout != out->layout))
    return gst_cl_frame_info_check_output (in, out, error);
  return TRUE;
}

/* Returns where the first sample lies among the @sub pixels that it covers. */
static gfloat
find_site (const GstCLFrameInfo *info, guint sub, GstVideoChromaSite cosited)
{
  return info->video.chroma_site & cosited ? 0 : (gfloat) (sub - 1) / 2;
}

static void
add_pass (GstCLRemapOp *op, Pass pass)
{
  const GstCLFrameInfo *in = op->in, *out = op->out;
  gboolean is_video = in->kind == GST_CL_VIDEO;
  const GstCLComponentInfo *from = &in->components[pass.component];
  const GstCLComponentInfo *to = &out->components[pass.component];
  guint sub_x = is_video ? 1 << to->w_sub : 1;
  guint sub_y = is_video ? 1 << to->h_sub : 1;
  cl_float2 quantization = gst_cl_sample_get_quantization (&in->sample);

  /* A GPU's work-item stores a word or more. */
  pass.lanes = !op->is_gpu                 ? CPU_LANES
      : pass.period * in->sample.size == 1 ? 4
                                           : 2;
  pass.args = (RemapPass){
    .in_width = (gint) (is_video ? from->width : in->width),
    .in_height = (gint) (is_video ? from->height : in->height),
    .out_width = (gint) (is_video ? to->width : out->width),
    .out_height = (gint) (is_video ? to->height : out->height),
    .map_width = (gint) out->width,
    .map_height = (gint) out->height,
    .sub_x = (gfloat) sub_x,
    .sub_y = (gfloat) sub_y,
    .site_x = find_site (in, sub_x, GST_VIDEO_CHROMA_SITE_H_COSITED),
    .site_y = find_site (in, sub_y, GST_VIDEO_CHROMA_SITE_V_COSITED),
    .inverse_sub_x = 1 / (gfloat) sub_x,
    .inverse_sub_y = 1 / (gfloat) sub_y,
    .layer_period =
        !is_video && in->layout == GST_CL_NCHW ? (gint) in->n_components : 1,
    .scale = quantization.s[0],
    .zero_point = quantization.s[1],
  };
  op->passes[op->n_passes++] = pass;
}

static void
add_passes (GstCLRemapOp *op, guint index)
{
  const GstCLPlaneInfo *plane = &op->in->planes[index];
  const GstCLComponentInfo *c = op->in->components;

  if (op->in->kind == GST_CL_TENSOR) {
    add_pass (op, (Pass){ index, 0, 0, plane->period, plane->period, 1 });
  } else if (op->in->is_yuv && c[0].plane == c[1].plane && c[1].w_sub > 0) {
    add_pass (op, (Pass){ index, 0, c[0].first, c[0].step, 1, 1 });
    add_pass (
        op, (Pass){ index, 1, MIN (c[1].first, c[2].first), c[1].step, 2, 2 });
  } else {
    add_pass (op,
        (Pass){ index, MAX (plane->slots[0], 0), 0, plane->period,
            plane->period, 1 });
  }
}

GstCLRemapOp *
gst_cl_remap_op_new (GstCLContext *context, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, GError **error)
{
  if (!check_formats (in, out, error))
    return NULL;

  GstCLRemapOp *op = g_new0 (GstCLRemapOp, 1);
  op->context = context;
  op->in = in;
  op->out = out;
  op->is_gpu = gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);
  for (guint i = 0; i < in->n_planes; i++)
    add_passes (op, i);
  return op;
}

void
gst_cl_remap_op_free (GstCLRemapOp *op)
{
  for (guint i = 0; i < op->n_passes; i++)
    g_clear_pointer (&op->passes[i].kernel, gst_cl_kernel_free);
  g_free (op);
}

/* Fills in the colour's value for each component. A tensor takes the numbers
 * from 0 to 255 as they are, and has no alpha. */
static void
convert_colour (const GstCLFrameInfo *info, guint32 argb, gdouble *values)
{
  gdouble red = argb >> 16 & 0xff, green = argb >> 8 & 0xff, blue = argb & 0xff;
  gdouble kr = 0.299, kb = 0.114;

  if (info->is_yuv) {
    gst_video_color_matrix_get_Kr_Kb (info->video.colorimetry.matrix, &kr, &kb);
    if (kr == 0)
      gst_video_color_matrix_get_Kr_Kb (GST_VIDEO_COLOR_MATRIX_BT601, &kr, &kb);
  }

  gdouble luma = green + kr * (red - green) + kb * (blue - green);
  values[0] = info->is_yuv || info->n_components == 1 ? luma : red;
  values[1] = info->is_yuv ? (blue - luma) / (2 - 2 * kb) : green;
  values[2] = info->is_yuv ? (red - luma) / (2 - 2 * kr) : blue;
  values[3] = info->kind == GST_CL_VIDEO ? argb >> 24 : 0;

  if (info->kind == GST_CL_VIDEO) {
    gdouble most = (gdouble) gst_cl_sample_get_max (&info->sample);
    gdouble unit = (most + 1) / 256;
    gboolean is_limited =
        info->video.colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235;

    for (guint c = 0; c < GST_CL_MAX_COMPONENTS; c++) {
      gboolean is_chroma = info->is_yuv && (c == 1 || c == 2);
      gdouble span = !is_limited || c == 3 ? most
          : is_chroma                      ? 224 * unit
                                           : 219 * unit;
      gdouble zero = is_chroma  ? 128 * unit
          : is_limited && c < 3 ? 16 * unit
                                : 0;

      values[c] = MIN (zero + span * values[c] / 255, most);
    }
  }
}

static void
set_border (GstCLRemapOp *op, Pass *pass, const gdouble *values)
{
  const gint *slots = op->in->planes[pass->plane].slots;

  for (guint i = 0; i < GST_CL_MAX_COMPONENTS; i++) {
    gint component = (gint) i;

    if (op->in->kind == GST_CL_VIDEO && i < pass->channels)
      component = slots[pass->first + i * pass->spacing];
    /* The unused sample of a format such as RGBx counts as alpha. */
    pass->args.border[i] = (gfloat) values[component < 0 ? 3 : component];
  }
}

static gboolean
is_plain (const GstCLFrameInfo *info)
{
  return info->kind == GST_CL_TENSOR ||
      (!GST_VIDEO_INFO_IS_INTERLACED (&info->video) &&
          !(info->is_yuv &&
              (info->components[1].w_sub || info->components[1].h_sub)));
}

static GstCLKernel *
build (GstCLRemapOp *op, const Pass *pass, GError **error)
{
  g_autoptr (GString) source = g_string_new (NULL);

  gst_cl_source_add_sample (
      source, "sample", &op->in->sample, pass->lanes, FALSE);
  gst_cl_source_define (source, "TWICE_LANES", 2 * (gint64) pass->lanes);
  gst_cl_source_define (source, "MODEL", op->params.warp.model);
  gst_cl_source_define (source, "TAPS", op->params.method);
  gst_cl_source_define (source, "PLAIN", is_plain (op->in));
  gst_cl_source_define (source, "PERIOD", pass->period);
  gst_cl_source_define (
      source, "PIXEL_BYTES", (gint64) pass->period * op->in->sample.size);
  gst_cl_source_define (source, "CHANNELS", pass->channels);
  gst_cl_source_define (source, "SPACING", pass->spacing);
  g_string_append_printf (
      source, "%s%s%s", locate_cl, interpolate_cl, remap_cl);
  return gst_cl_kernel_new (op->context, source->str, "remap", error);
}

gboolean
gst_cl_remap_op_set (
    GstCLRemapOp *op, const GstCLRemapParams *params, GError **error)
{
  static const gchar *const models[] = {
    [MODEL_MAP] = "a map",
    [MODEL_HOMOGRAPHY] = "a homography",
    [MODEL_BROWN] = "Brown's model",
    [MODEL_PINHOLE] = "the full pinhole model",
    [MODEL_FISHEYE] = "the fisheye model",
  };
  gboolean is_new = params->method != op->params.method ||
      params->warp.model != op->params.warp.model;
  gdouble border[GST_CL_MAX_COMPONENTS];

  if (is_new) {
    GST_DEBUG ("Remapping by %s, with %dx%d taps in %u passes",
        models[params->warp.model], params->method, params->method,
        op->n_passes);
  }
  op->params = *params;
  convert_colour (op->in, params->border_color, border);
  for (Pass *pass = op->passes; pass < op->passes + op->n_passes; pass++) {
    set_border (op, pass, border);
    if (is_new)
      g_clear_pointer (&pass->kernel, gst_cl_kernel_free);
  }
  for (Pass *pass = op->passes; pass < op->passes + op->n_passes; pass++) {
    if (!pass->kernel)
      pass->kernel = build (op, pass, error);
    if (!pass->kernel)
      return FALSE;
  }
  return TRUE;
}

static GstCLRange
get_range (const GstCLRemapOp *op, const Pass *pass)
{
  gsize width = pass->args.out_width, height = pass->args.out_height;
  gsize layers = op->out->planes[pass->plane].layers;

  if (!op->is_gpu)
    return (GstCLRange){ { 1, GST_CL_DIVIDE_UP (height, CPU_BAND), layers } };

  gsize group =
      MIN (GPU_GROUP, gst_cl_kernel_get_max_group_size (pass->kernel));
  gsize across = MIN (GPU_GROUP_WIDTH, group);
  return (GstCLRange){ { GST_CL_DIVIDE_UP (width, pass->lanes),
                           GST_CL_DIVIDE_UP (height, GPU_BAND), layers },
    { across, group / across } };
}

gboolean
gst_cl_remap_op_run (GstCLRemapOp *op, GstCLQueue *queue, const GstCLFrame *in,
    const GstCLFrame *map, const GstCLFrame *out, GError **error)
{
  for (Pass *pass = op->passes; pass < op->passes + op->n_passes; pass++) {
    GstCLPlane from = in->planes[pass->plane], to = out->planes[pass->plane];
    GstCLRange range = get_range (op, pass);

    from.offset += (gint) (pass->first * in->info->sample.size);
    to.offset += (gint) (pass->first * in->info->sample.size);
    pass->args.interlaced = in->interlaced != FALSE;
    pass->args.aligned = gst_cl_plane_get_alignment (&from) % 4 == 0 &&
        gst_cl_plane_get_alignment (&to) % 4 == 0;

    /* Without a map, the kernel does not read that argument. */
    const GstCLPlane *table = map ? &map->planes[0] : &from;
    const GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (&from),
      GST_CL_ARGS_OUT_PLANE (&to), GST_CL_ARGS_IN_PLANE (table),
      GST_CL_ARG_VALUE (op->params.warp.numbers),
      GST_CL_ARG_VALUE (pass->args) };
    if (!gst_cl_queue_launch (
            queue, pass->kernel, &range, args, G_N_ELEMENTS (args), error))
      return FALSE;
  }
  return TRUE;
}
