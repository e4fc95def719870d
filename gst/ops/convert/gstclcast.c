/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The point-wise step of a conversion, and the kernel that runs it between
 * tensors of any two shapes. */
#include "gstclconvert-private.h"

#include "kernels/steps/cast.h"
#include "kernels/convert/taps.cl.h"
#include "kernels/convert/tensor.cl.h"
#include "kernels/steps/cast.cl.h"

#include <math.h>

#define GPU_GROUP 256
#define CPU_SAMPLES_PER_ITEM 4096

typedef struct {
  GstCLCarrier parent;
  GstCLStepParams cast;
  cl_int4 picture;
  cl_float4 border;
} TensorCarrier;

/* As in kernels/convert/tensor.cl. */
typedef struct {
  cl_int4 size;
  cl_int4 stride;
} Shape;

gboolean
gst_cl_sample_exceeds_float (const GstCLSample *sample)
{
  return !sample->is_float && sample->size > 2;
}

void
gst_cl_cast_step (GstCLStep *step, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, const GstCLMix *mix)
{
  const GstCLAffine *affine = &mix->affine;
  gboolean same_sample = gst_cl_sample_is_equal (&in->sample, &out->sample);
  gboolean adds_integers = TRUE;
  guint changed = 0;

  gst_cl_step_init (step, cast_cl, in, out);
  for (guint c = 0; c < MIN (in->n_components, N_SLOTS); c++) {
    gdouble gain = affine->matrix[c][c], offset = affine->bias[c];

    gst_cl_step_set_real (step, CAST_GAINS + c, gain);
    /* Adding a negative zero keeps the sign of a zero. */
    gst_cl_step_set_real (step, CAST_OFFSETS + c, offset == 0 ? -0.0 : offset);
    adds_integers &=
        gain == 1 && offset == trunc (offset) && fabs (offset) < 0x1p63;
    step->params.integers[c] = adds_integers ? (cl_ulong) (gint64) offset : 0;
    changed |= (gain != 1 || offset != 0) << c;
    step->by_component |=
        gain != affine->matrix[0][0] || offset != affine->bias[0];
  }

  step->params.components = same_sample && in->kind != GST_CL_TENSOR
      ? changed
      : GST_CL_STEP_ALL_COMPONENTS;
  if (!changed && in->sample.scale == out->sample.scale &&
      in->sample.zero_point == out->sample.zero_point)
    step->params.mode = CAST_KEEPS_NUMBERS;
  else if (adds_integers)
    step->params.mode = CAST_ADDS_INTEGERS;
  step->is_identity = same_sample && !changed;
  step->is_precise = gst_cl_sample_exceeds_float (&in->sample) ||
      gst_cl_sample_exceeds_float (&out->sample);
}

static Shape
shape_of (const GstCLFrameInfo *info)
{
  cl_int width = info->width, pixels = width * info->height;
  cl_int channels = info->n_components;
  cl_int4 planar = { { 1, width, pixels, pixels * channels } };
  cl_int4 packed = { { channels, width * channels, 1, pixels * channels } };

  return (Shape){ { { width, info->height, channels, info->batch } },
    info->layout == GST_CL_NCHW ? planar : packed };
}

static gboolean
launch_tensor (const GstCLCarrier *carrier, GstCLQueue *queue,
    GstCLKernel *kernel, const GstCLFrame *in, const GstCLFrame *out,
    const GstCLArg *steps, GError **error)
{
  const TensorCarrier *self = (const TensorCarrier *) carrier;
  gboolean gpu = gst_cl_context_has_trait (
      gst_cl_queue_get_context (queue), GST_CL_TRAIT_GPU_SCHEDULE);
  cl_int samples_per_item = gpu ? 1 : CPU_SAMPLES_PER_ITEM;
  gsize samples = out->info->size / out->info->sample.size;
  Shape from = shape_of (in->info), to = shape_of (out->info);
  GstCLRange range = { { (samples - 1) / samples_per_item + 1 },
    { gpu ? MIN (GPU_GROUP, gst_cl_kernel_get_max_group_size (kernel)) : 1 } };
  GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (&in->planes[0]),
    GST_CL_ARGS_OUT_PLANE (&out->planes[0]), GST_CL_ARG_IN (carrier->table),
    GST_CL_ARG_VALUE (from.stride), GST_CL_ARG_VALUE (to),
    GST_CL_ARG_VALUE (samples_per_item), GST_CL_ARG_VALUE (self->cast),
    GST_CL_ARG_VALUE (self->picture), GST_CL_ARG_VALUE (self->border) };

  return gst_cl_queue_launch (
      queue, kernel, &range, args, G_N_ELEMENTS (args), error);
}

GstCLCarrier *
gst_cl_tensor_carrier_new (const GstCLConversion *conversion)
{
  const GstCLFrameInfo *in = conversion->in, *out = conversion->out;
  const GstVideoRectangle *to = &conversion->view.to;
  const GstCLMix *mix = &conversion->mix;
  TensorCarrier *carrier = gst_cl_carrier_new (sizeof *carrier);
  GString *source = g_string_new (NULL);
  GstCLStep cast;

  gst_cl_cast_step (&cast, in, out, mix);
  gst_cl_source_add_sample (source, "source", &in->sample, 1, cast.is_precise);
  gst_cl_source_add_sample (source, "target", &out->sample, 1, cast.is_precise);
  g_string_append (source,
      "#define STEP(name) cast_##name\n#define IN(name) source_##name\n"
      "#define OUT(name) target_##name\n");
  gst_cl_source_define (source, "TRANSPOSES", conversion->turn.transposes);
  g_string_append (source, cast_cl);
  g_string_append (source, taps_cl);
  g_string_append (source, tensor_cl);

  carrier->cast = cast.params;
  carrier->picture =
      (cl_int4){ { to->x, to->y, to->x + to->w, to->y + to->h } };
  for (guint c = 0; c < N_SLOTS; c++)
    carrier->border.s[c] = (cl_float) mix->border[c];
  carrier->parent = (GstCLCarrier){ g_string_free (source, FALSE),
    "convert_tensor", 1, in->sample, out->sample, .launch = launch_tensor };
  return &carrier->parent;
}
