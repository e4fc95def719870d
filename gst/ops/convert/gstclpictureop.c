/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Specialises and launches kernels/convert/picture.cl. */
#include "gstclconvert-private.h"

#include "kernels/convert/blocks.cl.h"
#include "kernels/convert/fixed.cl.h"
#include "kernels/convert/layout.cl.h"
#include "kernels/convert/picture.cl.h"
#include "kernels/convert/resample.cl.h"
#include "kernels/convert/taps.cl.h"

#include <float.h>

/* Rows in a block: a power of two from 2 to 16. A GPU's narrowest blocks are
 * taller, to share the cost of their addresses and their chroma. */
#define BLOCK_ROWS 2
#define GPU_NARROW_BLOCK_ROWS 4
#define CPU_LANES 16
#define CPU_BAND_ROWS 16
#define GPU_LEAST_LANES 4
#define GPU_ACCESS_BYTES 16
#define GPU_GROUP_WIDTH 32
#define GPU_GROUP_HEIGHT 4
/* GPUs limit the second dimension of a launch; the third takes the rest. */
#define GPU_MAX_HEIGHT 32768
/* With the planes and the mix, these fit in a kernel's arguments. */
#define MAX_STEPS 5

/* Mix in kernels/convert/layout.cl: a GstCLMix between stored numbers. */
typedef struct {
  cl_float in_gain[N_SLOTS];
  cl_float in_offset[N_SLOTS];
  cl_float in_limit;
  cl_float matrix[N_SLOTS][N_SLOTS];
  cl_float bias[N_SLOTS];
  cl_float low[N_SLOTS];
  cl_float high[N_SLOTS];
  cl_int zero_point;
  cl_int adjusts_input;
  cl_int is_plain;
} MixParams;

typedef struct {
  GstCLCarrier parent;
  gboolean gpu;
  guint block_rows;
  MixParams mix;
} PictureCarrier;

/* A frame's components, with each channel of NCHW as a plane, and the x of a
 * format such as xRGB in a fourth slot. */
typedef struct {
  guint n_slots;
  guint n_planes;
  guint plane[N_SLOTS];
  guint first[N_SLOTS];
  guint step[N_SLOTS];
  guint grid[N_SLOTS];
  /* By plane. */
  guint period[N_SLOTS];
  guint plane_grid[N_SLOTS];
} Layout;

static gboolean
is_planar_tensor (const GstCLFrameInfo *info)
{
  return info->kind == GST_CL_TENSOR && info->layout == GST_CL_NCHW;
}

static Layout
find_layout (const GstCLFrameInfo *info)
{
  Layout layout = { .n_slots = info->n_components };

  for (guint c = 0; c < info->n_components; c++) {
    GstCLComponentInfo place = info->components[c];

    if (is_planar_tensor (info))
      place = (GstCLComponentInfo){ .plane = c, .step = 1 };
    else if (info->kind == GST_CL_TENSOR)
      place = (GstCLComponentInfo){ .first = c, .step = info->n_components };
    layout.plane[c] = place.plane;
    layout.first[c] = place.first;
    layout.step[c] = place.step;
    layout.grid[c] = place.w_sub > 0 || place.h_sub > 0;
    layout.n_planes = MAX (layout.n_planes, place.plane + 1);
    if (place.step > layout.period[place.plane]) {
      layout.period[place.plane] = place.step;
      layout.plane_grid[place.plane] = layout.grid[c];
    }
  }

  for (guint slot = 0; slot < layout.period[0]; slot++) {
    if (info->kind == GST_CL_VIDEO &&
        info->planes[0].slots[slot] == GST_CL_NO_COMPONENT) {
      layout.n_slots = N_SLOTS;
      layout.first[ALPHA] = slot;
      layout.step[ALPHA] = layout.period[0];
    }
  }
  return layout;
}

/* Defines @side_@name. */
static void
define (GString *source, const gchar *side, const gchar *name, gint64 value)
{
  g_autofree gchar *whole = g_strconcat (side, "_", name, NULL);

  gst_cl_source_define (source, whole, value);
}

static guint
to_nibbles (const guint *values)
{
  guint nibbles = 0;

  for (guint i = 0; i < N_SLOTS; i++)
    nibbles |= values[i] << (4 * i);
  return nibbles;
}

static guint
find_siting (GstCLGrid grid, GstCLScaleMethod method)
{
  if (method == GST_CL_SCALE_NEAREST)
    return NEAREST;
  return grid.cosited ? COSITED : CENTRED;
}

static void
define_side (GString *source, const gchar *side, const GstCLFrameInfo *info,
    GstCLScaleMethod method)
{
  GstCLGrid columns = gst_cl_grid_of (info, GST_CL_COLUMNS, 1);
  GstCLGrid rows = gst_cl_grid_of (info, GST_CL_ROWS, 1);
  Layout layout = find_layout (info);

  define (source, side, "COMPONENTS", info->n_components);
  define (source, side, "SLOTS", layout.n_slots);
  define (source, side, "PLANES", layout.n_planes);
  define (source, side, "PLANE_LIST", to_nibbles (layout.plane));
  define (source, side, "FIRST_LIST", to_nibbles (layout.first));
  define (source, side, "STEP_LIST", to_nibbles (layout.step));
  define (source, side, "GRID_LIST", to_nibbles (layout.grid));
  define (source, side, "PERIOD_LIST", to_nibbles (layout.period));
  define (source, side, "PLANE_GRID_LIST", to_nibbles (layout.plane_grid));
  define (source, side, "X_SHIFT", columns.shift);
  define (source, side, "Y_SHIFT", rows.shift);
  define (source, side, "X_SITING", find_siting (columns, method));
  define (source, side, "Y_SITING", find_siting (rows, method));
}

/* Whether chroma at most halves or doubles along @axis, and all else stays. */
static gboolean
suits_stencil (
    const GstCLFrameInfo *in, const GstCLFrameInfo *out, GstCLTapAxis axis)
{
  GstCLGrid from = gst_cl_grid_of (in, axis, 1);
  GstCLGrid to = gst_cl_grid_of (out, axis, 1);

  if (axis == GST_CL_ROWS && gst_cl_may_have_fields (in) &&
      (from.shift > 0 || to.shift > 0))
    return FALSE;
  return from.pixels == to.pixels && from.shift <= 1 && to.shift <= 1 &&
      (from.shift != to.shift || from.cosited == to.cosited);
}

/* What kernels/convert/fixed.cl takes. */
static gboolean
suits_fixed_point (const GstCLFrameInfo *in, const GstCLFrameInfo *out)
{
  return in->is_yuv && in->sample.size == 1 && in->n_components == 3 &&
      in->n_planes > 1 && in->components[1].w_sub == 1 && !out->is_yuv &&
      out->n_components >= 3 && out->sample.type == GST_CL_UINT8 &&
      out->sample.scale == 0;
}

/* On a GPU the widest plane moves 16 bytes at once, so that neighbouring
 * work-items touch neighbouring memory. Gathers gain nothing from more lanes.
 */
static guint
count_gpu_lanes (const GstCLFrameInfo *in, const GstCLFrameInfo *out)
{
  guint pixel_bytes = MAX (find_layout (in).step[0] * in->sample.size,
      find_layout (out).step[0] * out->sample.size);

  if (in->is_yuv != out->is_yuv || in->width != out->width || pixel_bytes > 2)
    return GPU_LEAST_LANES;
  return pixel_bytes == 2 ? GPU_ACCESS_BYTES / 2 : GPU_ACCESS_BYTES;
}

static gchar *
write_source (const GstCLFrameInfo *in, const GstCLFrameInfo *out,
    const GstCLMix *mix, GstCLScaleMethod method, guint block_rows)
{
  GString *source = g_string_new (NULL);
  Layout from = find_layout (in), to = find_layout (out);
  guint grid_terms[N_SLOTS] = { 0 };
  gboolean same_grids = in->width == out->width && in->height == out->height;

  for (guint c = 0; c < to.n_slots; c++) {
    grid_terms[to.grid[c]] |= mix->terms[c];
    for (guint term = 0; term < N_SLOTS; term++) {
      if (mix->terms[c] >> term & 1 && (to.grid[c] || from.grid[term])) {
        same_grids &= gst_cl_grids_match (in, out, GST_CL_COLUMNS) &&
            gst_cl_grids_match (in, out, GST_CL_ROWS);
      }
    }
  }

  define_side (source, "IN", in, method);
  define_side (source, "OUT", out, method);
  define (source, "TERMS", "LIST", to_nibbles (mix->terms));
  define (source, "GRID_TERMS", "LIST", to_nibbles (grid_terms));
  define (source, "STENCIL", "X", suits_stencil (in, out, GST_CL_COLUMNS));
  define (source, "STENCIL", "Y", suits_stencil (in, out, GST_CL_ROWS));
  gst_cl_source_define (source, "MAY_COPY", mix->may_copy && same_grids);
  gst_cl_source_define (source, "MAY_ADJUST_INPUT", mix->gains_first);
  gst_cl_source_define (source, "LIMITS_OUTPUT", mix->limits_output);
  gst_cl_source_define (
      source, "SUITS_FIXED_POINT", suits_fixed_point (in, out));
  gst_cl_source_define (source, "BLOCK_ROWS", block_rows);
  gst_cl_source_define (source, "BAND_ROWS", CPU_BAND_ROWS);
  g_string_append (source, taps_cl);
  g_string_append (source, layout_cl);
  g_string_append (source, blocks_cl);
  g_string_append (source, resample_cl);
  g_string_append (source, fixed_cl);
  g_string_append (source, picture_cl);
  return g_string_free (source, FALSE);
}

/* Adding a negative zero keeps the sign of a zero. */
static cl_float
to_float (gdouble value)
{
  return value == 0 ? -0.0f : (cl_float) CLAMP (value, -FLT_MAX, FLT_MAX);
}

/* Folds quantization into @mix, but for the output's zero point, which is added
 * after rounding. */
static MixParams
quantize_mix (
    const GstCLMix *mix, const GstCLSample *in, const GstCLSample *out)
{
  gdouble in_scale = in->scale > 0 ? in->scale : 1;
  gdouble out_scale = out->scale > 0 ? out->scale : 1;
  gdouble in_zero = in->zero_point, low = -FLT_MAX, high = FLT_MAX;
  MixParams params = { .in_limit = (cl_float) mix->first_limit,
    .zero_point = out->zero_point,
    .adjusts_input = mix->adjusts_input,
    .is_plain = mix->is_plain };

  if (mix->adjusts_input) {
    for (guint c = 0; c < N_SLOTS; c++) {
      gdouble gain = mix->first.matrix[c][c] * in_scale;

      params.in_gain[c] = to_float (gain);
      params.in_offset[c] = to_float (mix->first.bias[c] - gain * in_zero);
    }
    in_scale = 1;
    in_zero = 0;
  }
  if (!out->is_float) {
    low = (gdouble) gst_cl_sample_get_min (out) - out->zero_point;
    high = (gdouble) gst_cl_sample_get_max (out) - out->zero_point;
  }

  for (guint c = 0; c < N_SLOTS; c++) {
    gdouble bias = mix->affine.bias[c] / out_scale;

    for (guint term = 0; term < N_SLOTS; term++) {
      gdouble weight = mix->affine.matrix[c][term] * in_scale / out_scale;

      params.matrix[c][term] = weight == 0 ? 0 : to_float (weight);
      bias -= weight * in_zero;
    }
    params.bias[c] = to_float (bias);
    params.low[c] = (cl_float) CLAMP (mix->low[c] / out_scale, low, high);
    params.high[c] = (cl_float) CLAMP (mix->high[c] / out_scale, low, high);
  }
  return params;
}

/* Planes that a frame lacks repeat its first. */
static void
find_planes (const GstCLFrame *frame, GstCLPlane *planes)
{
  const GstCLFrameInfo *info = frame->info;

  for (guint p = 0; p < N_SLOTS; p++) {
    planes[p] = frame->planes[p < info->n_planes ? p : 0];
    if (is_planar_tensor (info) && p < info->n_components)
      planes[p].offset += (cl_int) (p * info->height) * planes[p].stride;
  }
}

static GstCLRange
find_range (const PictureCarrier *carrier, GstCLKernel *kernel,
    const GstCLFrameInfo *out)
{
  if (!carrier->gpu)
    return (GstCLRange){ { 1, (out->height - 1) / CPU_BAND_ROWS + 1 } };

  gsize max_group = gst_cl_kernel_get_max_group_size (kernel);
  gsize width = MIN (GPU_GROUP_WIDTH, max_group);
  gsize rows = (out->height - 1) / carrier->block_rows + 1;
  return (GstCLRange){ { (out->width - 1) / carrier->parent.lanes + 1,
                           MIN (rows, GPU_MAX_HEIGHT),
                           (rows - 1) / GPU_MAX_HEIGHT + 1 },
    { width, MIN (GPU_GROUP_HEIGHT, max_group / width) } };
}

static gboolean
launch_picture (const GstCLCarrier *parent, GstCLQueue *queue,
    GstCLKernel *kernel, const GstCLFrame *in, const GstCLFrame *out,
    const GstCLArg *steps, GError **error)
{
  const PictureCarrier *carrier = (const PictureCarrier *) parent;
  GstCLRange range = find_range (carrier, kernel, out->info);
  cl_int2 in_size = { { in->info->width, in->info->height } };
  cl_int2 out_size = { { out->info->width, out->info->height } };
  GstCLPlane from[N_SLOTS], to[N_SLOTS];

  find_planes (in, from);
  find_planes (out, to);

  GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (&from[0]),
    GST_CL_ARGS_IN_PLANE (&from[1]), GST_CL_ARGS_IN_PLANE (&from[2]),
    GST_CL_ARGS_IN_PLANE (&from[3]), GST_CL_ARGS_OUT_PLANE (&to[0]),
    GST_CL_ARGS_OUT_PLANE (&to[1]), GST_CL_ARGS_OUT_PLANE (&to[2]),
    GST_CL_ARGS_OUT_PLANE (&to[3]), GST_CL_ARG_IN (parent->table),
    GST_CL_ARG_INT (in->interlaced ? GST_CL_FIELD_ROWS : GST_CL_ROWS),
    GST_CL_ARG_VALUE (in_size), GST_CL_ARG_VALUE (out_size),
    GST_CL_ARG_VALUE (carrier->mix), *steps };
  return gst_cl_queue_launch (
      queue, kernel, &range, args, G_N_ELEMENTS (args), error);
}

GstCLCarrier *
gst_cl_picture_carrier_new (GstCLContext *context, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, const GstCLMix *mix, GstCLScaleMethod method)
{
  PictureCarrier *carrier = gst_cl_carrier_new (sizeof *carrier);
  gboolean gpu = gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);
  /* Scaling would run the steps before it once for every tap. */
  gboolean scales = in->width != out->width || in->height != out->height;
  guint lanes = gpu ? count_gpu_lanes (in, out) : CPU_LANES;

  carrier->gpu = gpu;
  carrier->block_rows = MAX (
      lanes == GPU_LEAST_LANES && !scales ? GPU_NARROW_BLOCK_ROWS : BLOCK_ROWS,
      1 << gst_cl_grid_of (out, GST_CL_ROWS, 1).shift);
  carrier->mix = quantize_mix (mix, &in->sample, &out->sample);
  carrier->parent = (GstCLCarrier){
    .source = write_source (in, out, mix, method, carrier->block_rows),
    .name = "convert_picture",
    .lanes = lanes,
    .in = in->sample,
    .out = out->sample,
    .max_steps = MAX_STEPS,
    .max_steps_before = scales ? 0 : MAX_STEPS,
    .launch = launch_picture,
  };
  return &carrier->parent;
}
