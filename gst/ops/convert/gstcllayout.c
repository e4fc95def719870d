/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes a conversion to the kernels that build on
 * kernels/convert/layout.cl.
 */
#include "gstclconvert-private.h"

#include "kernels/convert/blocks.cl.h"
#include "kernels/convert/layout.cl.h"
#include "kernels/convert/mix.cl.h"
#include "kernels/convert/taps.cl.h"
#include "kernels/convert/tone.cl.h"

#include <float.h>
#include <string.h>

#define GPU_GROUP_WIDTH 32
#define GPU_GROUP_HEIGHT 4
/* GPUs limit the second dimension of a launch; the third takes the rest. */
#define GPU_MAX_HEIGHT 32768
/* With the planes and the mix, these fit in a kernel's arguments. A tone takes
 * the room of one. */
#define MAX_STEPS 5
#define MAX_ARGS 40

static gboolean
is_planar_tensor (const GstCLFrameInfo *info)
{
  return info->kind == GST_CL_TENSOR && info->layout == GST_CL_NCHW;
}

GstCLSlots
gst_cl_slots_of (const GstCLFrameInfo *info)
{
  GstCLSlots slots = { .n_slots = info->n_components };

  for (guint c = 0; c < info->n_components; c++) {
    GstCLComponentInfo place = info->components[c];

    if (is_planar_tensor (info))
      place = (GstCLComponentInfo){ .plane = c, .step = 1 };
    else if (info->kind == GST_CL_TENSOR)
      place = (GstCLComponentInfo){ .first = c, .step = info->n_components };
    slots.plane[c] = place.plane;
    slots.first[c] = place.first;
    slots.step[c] = place.step;
    slots.grid[c] = place.w_sub > 0 || place.h_sub > 0;
    slots.n_planes = MAX (slots.n_planes, place.plane + 1);
    if (place.step > slots.period[place.plane]) {
      slots.period[place.plane] = place.step;
      slots.plane_grid[place.plane] = slots.grid[c];
    }
  }

  for (guint slot = 0; slot < slots.period[0]; slot++) {
    if (info->kind == GST_CL_VIDEO &&
        info->planes[0].slots[slot] == GST_CL_NO_COMPONENT) {
      slots.n_slots = N_SLOTS;
      slots.first[ALPHA] = slot;
      slots.step[ALPHA] = slots.period[0];
    }
  }
  return slots;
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
  GstCLSlots slots = gst_cl_slots_of (info);

  define (source, side, "COMPONENTS", info->n_components);
  define (source, side, "SLOTS", slots.n_slots);
  define (source, side, "PLANES", slots.n_planes);
  define (source, side, "PLANE_LIST", to_nibbles (slots.plane));
  define (source, side, "FIRST_LIST", to_nibbles (slots.first));
  define (source, side, "STEP_LIST", to_nibbles (slots.step));
  define (source, side, "GRID_LIST", to_nibbles (slots.grid));
  define (source, side, "PERIOD_LIST", to_nibbles (slots.period));
  define (source, side, "PLANE_GRID_LIST", to_nibbles (slots.plane_grid));
  define (source, side, "X_SHIFT", columns.shift);
  define (source, side, "Y_SHIFT", rows.shift);
  define (source, side, "X_SITING", find_siting (columns, method));
  define (source, side, "Y_SITING", find_siting (rows, method));
}

/* Adding a negative zero keeps the sign of a zero. */
static cl_float
to_float (gdouble value)
{
  return value == 0 ? -0.0f : (cl_float) CLAMP (value, -FLT_MAX, FLT_MAX);
}

/* Folds quantization into @mix, but for the output's zero point, which is added
 * after rounding. */
static Mix
quantize_mix (
    const GstCLMix *mix, const GstCLSample *in, const GstCLSample *out)
{
  gdouble in_scale = in->scale > 0 ? in->scale : 1;
  gdouble out_scale = out->scale > 0 ? out->scale : 1;
  gdouble in_zero = in->zero_point, low = -FLT_MAX, high = FLT_MAX;
  Mix params = { .in_limit = (cl_float) mix->first_limit,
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
      gboolean is_signal = mix->tone.stages && term < ALPHA;
      gdouble weight =
          mix->affine.matrix[c][term] * (is_signal ? 1 : in_scale) / out_scale;

      params.matrix[c].terms[term] = weight == 0 ? 0 : to_float (weight);
      bias -= is_signal ? 0 : weight * in_zero;
    }
    params.bias[c] = to_float (bias);
    params.border[c] =
        (cl_float) CLAMP (mix->border[c] / out_scale, -FLT_MAX, FLT_MAX);
    params.low[c] = (cl_float) CLAMP (mix->low[c] / out_scale, low, high);
    params.high[c] = (cl_float) CLAMP (mix->high[c] / out_scale, low, high);
  }
  return params;
}

static Tone
quantize_tone (const GstCLMix *mix, const GstCLSample *in)
{
  gdouble in_scale = in->scale > 0 && !mix->adjusts_input ? in->scale : 1;
  Tone tone;

  for (guint c = 0; c < 3; c++) {
    for (guint term = 0; term < 3; term++) {
      tone.to_signal[c].terms[term] =
          (cl_float) (mix->to_signal.matrix[c][term] * in_scale);
      tone.gamut[c].terms[term] = (cl_float) mix->tone.gamut[c][term];
    }
    tone.to_signal[c].terms[3] = (cl_float) mix->to_signal.bias[c];
  }
  return tone;
}

guint
gst_cl_find_reads (const GstCLConversion *conversion, guint grid)
{
  GstCLSlots to = gst_cl_slots_of (conversion->out);
  guint reads = 0;

  for (guint c = 0; c < to.n_slots; c++)
    reads |= to.grid[c] == grid ? conversion->mix.reads[c] : 0;
  return reads && conversion->weighs_alpha ? reads | 1 << ALPHA : reads;
}

GString *
gst_cl_layout_carrier_init (
    GstCLLayoutCarrier *carrier, const GstCLConversion *conversion, guint lanes)
{
  const GstCLFrameInfo *in = conversion->in, *out = conversion->out;
  const GstCLMix *mix = &conversion->mix;
  const GstVideoRectangle *to = &conversion->view.to;
  const guint reads[N_SLOTS] = { gst_cl_find_reads (conversion, 0),
    gst_cl_find_reads (conversion, 1) };
  GString *source = g_string_new (NULL);

  *carrier = (GstCLLayoutCarrier){
    .parent = { .lanes = lanes,
        .in = in->sample,
        .out = out->sample,
        .max_steps = MAX_STEPS - (mix->tone.stages != 0) },
    .gpu = gst_cl_context_has_trait (
        conversion->context, GST_CL_TRAIT_GPU_SCHEDULE),
    .in_size = { { (cl_int) in->width, (cl_int) in->height } },
    .picture = { { to->x, to->y, to->x + to->w, to->y + to->h } },
    .keeps_fields =
        gst_cl_frame_info_may_have_fields (in) && !conversion->turn.transposes,
    .has_tone = mix->tone.stages != 0,
    .mix = quantize_mix (mix, &in->sample, &out->sample),
    .tone = quantize_tone (mix, &in->sample),
  };

  define_side (source, "IN", in, conversion->method);
  define_side (source, "OUT", out, conversion->method);
  define (source, "TERMS", "LIST", to_nibbles (mix->terms));
  define (source, "READS", "LIST", to_nibbles (reads));
  define (source, "OUT", "IS_BAYER", out->kind == GST_CL_BAYER);
  gst_cl_source_define (
      source, "MAY_ADJUST_INPUT", mix->gains_first && !mix->by_site);
  gst_cl_source_define (source, "LIMITS_OUTPUT", mix->limits_output);
  gst_cl_source_define (source, "TONE", mix->tone.stages);
  gst_cl_source_define (source, "HAS_BORDERS", conversion->has_borders);
  gst_cl_source_define (source, "TRANSPOSES", conversion->turn.transposes);
  gst_cl_source_define (source, "WEIGHS_ALPHA", conversion->weighs_alpha);
  g_string_append (source, taps_cl);
  g_string_append (source, layout_cl);
  g_string_append (source, tone_cl);
  g_string_append (source, mix_cl);
  g_string_append (source, blocks_cl);
  return source;
}

void
gst_cl_find_planes (const GstCLFrame *frame, cl_int2 origin, GstCLPlane *planes)
{
  const GstCLFrameInfo *info = frame->info;
  GstCLSlots slots = gst_cl_slots_of (info);

  for (guint i = 0; i < N_SLOTS; i++) {
    guint p = i < slots.n_planes ? i : 0, grid = slots.plane_grid[p];
    gint x = origin.x >> gst_cl_grid_of (info, GST_CL_COLUMNS, grid).shift;
    gint y = origin.y >> gst_cl_grid_of (info, GST_CL_ROWS, grid).shift;

    planes[i] = frame->planes[is_planar_tensor (info) ? 0 : p];
    if (is_planar_tensor (info))
      y += (gint) (p * info->height);
    planes[i].offset +=
        y * planes[i].stride + x * (gint) (slots.period[p] * info->sample.size);
  }
}

GstCLRange
gst_cl_layout_carrier_find_range (const GstCLLayoutCarrier *carrier,
    GstCLKernel *kernel, guint rows, const GstCLFrameInfo *out)
{
  if (!carrier->gpu)
    return (GstCLRange){ { 1, (out->height - 1) / BAND_ROWS + 1 } };

  gsize max_group = gst_cl_kernel_get_max_group_size (kernel);
  gsize width = MIN (GPU_GROUP_WIDTH, max_group);
  gsize blocks = (out->height - 1) / rows + 1;
  return (GstCLRange){ { (out->width - 1) / carrier->parent.lanes + 1,
                           MIN (blocks, GPU_MAX_HEIGHT),
                           (blocks - 1) / GPU_MAX_HEIGHT + 1 },
    { width, MIN (GPU_GROUP_HEIGHT, max_group / width) } };
}

gboolean
gst_cl_layout_carrier_launch (const GstCLLayoutCarrier *carrier,
    GstCLQueue *queue, GstCLKernel *kernel, const GstCLRange *range,
    const GstCLFrame *in, const GstCLFrame *out, const GstCLArg *steps,
    const GstCLArg *more, guint n_more, GError **error)
{
  cl_int2 out_size = { { out->info->width, out->info->height } };
  gboolean has_fields = in->interlaced && carrier->keeps_fields;
  GstCLPlane from[N_SLOTS], to[N_SLOTS];

  gst_cl_find_planes (in, carrier->origin, from);
  gst_cl_find_planes (out, (cl_int2){ { 0, 0 } }, to);

  /* A kernel that reads no table is given its input in that place. */
  GstMemory *table =
      carrier->parent.table ? carrier->parent.table : from[0].memory;
  const GstCLArg job[] = { GST_CL_ARGS_IN_PLANE (&from[0]),
    GST_CL_ARGS_IN_PLANE (&from[1]), GST_CL_ARGS_IN_PLANE (&from[2]),
    GST_CL_ARGS_IN_PLANE (&from[3]), GST_CL_ARGS_OUT_PLANE (&to[0]),
    GST_CL_ARGS_OUT_PLANE (&to[1]), GST_CL_ARGS_OUT_PLANE (&to[2]),
    GST_CL_ARGS_OUT_PLANE (&to[3]), GST_CL_ARG_IN (table),
    GST_CL_ARG_VALUE (carrier->in_size), GST_CL_ARG_VALUE (out_size),
    GST_CL_ARG_VALUE (carrier->picture),
    GST_CL_ARG_INT (has_fields ? GST_CL_FIELD_ROWS : GST_CL_ROWS),
    GST_CL_ARG_VALUE (carrier->mix), *steps, GST_CL_ARG_VALUE (carrier->tone) };
  guint n_args = G_N_ELEMENTS (job) - !carrier->has_tone;
  GstCLArg args[MAX_ARGS];

  memcpy (args, job, sizeof job);
  for (guint i = 0; i < n_more; i++)
    args[n_args++] = more[i];
  return gst_cl_queue_launch (queue, kernel, range, args, n_args, error);
}
