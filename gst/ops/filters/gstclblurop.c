/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclblurop.h"

#include "gstclbox.h"

#include "kernels/filters/bilateral.cl.h"

#include <math.h>

/* A box up to this radius is quicker as a separable filter. */
#define MAX_SEPARABLE_BOX_RADIUS 2

/* Each tap of a fixed-point sum loses up to 1/256 of a step, and its weight is
 * off by up to 1/512 of one. Up to this radius, that stays below half a step.
 */
#define MAX_FIXED_POINT_RADIUS 15
#define FIXED_ONE 65536

/* The bilateral filter's factors stay below this, so that they are finite. */
#define MAX_FACTOR 1e30

struct _GstCLBlurOp {
  GstCLContext *context;
  const GstCLFrameInfo *info;
  GstCLBlurParams params;
  /* Only one of these exists at a time, so that only one has scratch. */
  GstCLWindowFilter *filter;
  GstCLBox *box;
};

GstCLBlurOp *
gst_cl_blur_op_new (
    GstCLContext *context, const GstCLFrameInfo *info, GError **error)
{
  const GstCLBlurOp op = { context, info };

  return gst_cl_window_check (info, "blur", error) ? g_memdup2 (&op, sizeof op)
                                                   : NULL;
}

void
gst_cl_blur_op_free (GstCLBlurOp *op)
{
  g_clear_pointer (&op->filter, gst_cl_window_filter_free);
  g_clear_pointer (&op->box, gst_cl_box_free);
  g_free (op);
}

static gdouble
sigma_of (const GstCLBlurParams *params)
{
  return params->sigma > 0 ? params->sigma : 0.3 * (params->radius - 1.0) + 0.8;
}

/* Gives the weights from the centre outwards. */
static void
find_weights (const GstCLBlurParams *params, gdouble *weights)
{
  /* OpenCV's GaussianBlur takes these, in 256ths, if it is given no sigma. */
  static const guint8 tables[][5] = { { 128, 64 }, { 96, 64, 16 },
    { 72, 56, 28, 8 }, { 60, 51, 30, 13, 4 } };
  gdouble total = 0;

  for (guint i = 0; i <= params->radius; i++) {
    if (params->method == GST_CL_BLUR_BOX)
      weights[i] = 1;
    else if (params->sigma == 0 && params->radius <= G_N_ELEMENTS (tables))
      weights[i] = tables[params->radius - 1][i];
    else
      weights[i] = exp (-0.5 * pow (i / sigma_of (params), 2));
    total += (i > 0 ? 2 : 1) * weights[i];
  }
  for (guint i = 0; i <= params->radius; i++)
    weights[i] /= total;
}

/* The centre takes what the rounding of the others leaves, so that a flat
 * picture stays as it is. */
static void
set_fixed_weights (Linear *numbers, const gdouble *weights, gint radius)
{
  Weight *centre = &numbers->across[MAX_BLUR_RADIUS];
  guint rest = FIXED_ONE, all_bits = 0;

  for (gint i = radius; i >= 0; i--) {
    guint weight = i > 0 ? (guint) lround (weights[i] * FIXED_ONE)
                         : MIN (rest, FIXED_ONE - 1);

    centre[i].fixed = centre[-i].fixed = weight << 16 | weight;
    rest -= 2 * weight;
    all_bits |= weight;
  }
  /* A product drops half a unit on average, unless the weights are 16ths. */
  numbers->rounding = 128 + (all_bits % (FIXED_ONE / 16) ? 2 * radius + 1 : 0);
}

static gboolean
configure_separable (GstCLBlurOp *op, GError **error)
{
  const GstCLBlurParams *params = &op->params;
  const GstCLSample *sample = &op->info->sample;
  gdouble weights[MAX_BLUR_RADIUS + 1];
  GstCLLinear linear = { GST_CL_LINEAR_SEPARABLE, params->radius,
    params->radius, params->components };
  Weight *centre = &linear.numbers.across[MAX_BLUR_RADIUS];

  find_weights (params, weights);
  linear.fixed_point = sample->type == GST_CL_UINT8 &&
      params->radius <= MAX_FIXED_POINT_RADIUS &&
      !gst_cl_context_has_trait (op->context, GST_CL_TRAIT_GPU_SCHEDULE);
  if (linear.fixed_point) {
    set_fixed_weights (&linear.numbers, weights, (gint) params->radius);
  } else {
    /* A CPU is slow with denormals, so a tiny weight counts as 0. */
    for (gint i = 0; i <= (gint) params->radius; i++)
      centre[i].real = centre[-i].real =
          weights[i] < 1e-15 ? 0 : (gfloat) weights[i];
    linear.skips_zeros = sample->is_float && centre[params->radius].real == 0;
  }
  for (guint i = 0; i < G_N_ELEMENTS (linear.numbers.down); i++)
    linear.numbers.down[i] = linear.numbers.across[i];
  return gst_cl_linear_configure (op->filter, &linear, error);
}

static gboolean
configure_bilateral (GstCLBlurOp *op, GError **error)
{
  const GstCLBlurParams *params = &op->params;
  const GstCLSample *sample = &op->info->sample;
  gdouble range = sample->is_float ? 1 : ldexp (1, (gint) sample->depth) - 1;
  gdouble colour = params->sigma_color > 0 ? params->sigma_color : range / 10;
  /* This turns a Gaussian's power of e into a power of 2. */
  gdouble root = sqrt (0.5 / G_LN2);
  const Bilateral numbers = {
    (gfloat) MIN (pow (root / sigma_of (params), 2), MAX_FACTOR),
    (gfloat) MIN (root / colour, MAX_FACTOR),
  };
  const GstCLWindowSpec spec = { "bilateral", bilateral_cl, &numbers,
    sizeof numbers, params->components, params->radius, params->radius,
    .costly = TRUE, .joins_colours = TRUE };

  return gst_cl_window_filter_configure (op->filter, &spec, error);
}

gboolean
gst_cl_blur_op_configure (
    GstCLBlurOp *op, const GstCLBlurParams *params, GError **error)
{
  op->params = *params;
  if (params->method == GST_CL_BLUR_BOX &&
      params->radius > MAX_SEPARABLE_BOX_RADIUS) {
    g_clear_pointer (&op->filter, gst_cl_window_filter_free);
    if (!op->box)
      op->box = gst_cl_box_new (op->context, op->info, error);
    return op->box != NULL;
  }

  g_clear_pointer (&op->box, gst_cl_box_free);
  if (!op->filter)
    op->filter = gst_cl_window_filter_new (op->context, op->info, FALSE, error);
  if (!op->filter)
    return FALSE;
  return params->method == GST_CL_BLUR_BILATERAL
      ? configure_bilateral (op, error)
      : configure_separable (op, error);
}

gboolean
gst_cl_blur_op_run (GstCLBlurOp *op, GstCLQueue *queue, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  if (op->box)
    return gst_cl_box_run (op->box, queue, op->params.radius,
        op->params.components, in, out, error);
  return gst_cl_window_filter_run (op->filter, queue, in, out, error);
}
