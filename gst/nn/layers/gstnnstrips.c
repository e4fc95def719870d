/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a depthwise convolution or a pooling into work units for strips.cl. */
#include <gst/common/gstclarithmetic.h>
#include <gst/nn/layers/gstnncpu.h>
#include <gst/nn/layers/gstnntuning.h>

/* This keeps the pixel of padding small. */
#define MAX_CHANNELS (1 << 16)

gboolean
gst_nn_strips_fit (const GstNnPlan *plan, const GstNnWindowAxis *x,
    const GstNnWindowAxis *y, gint64 n_channels)
{
  return gst_nn_plan_has_vectors (plan) && n_channels <= MAX_CHANNELS &&
      x->n_taps * y->n_taps <= NN_MAX_STRIP_TAPS;
}

void
gst_nn_strips_launch (
    GstNnPlan *plan, const gchar *kernel, NnWindow *window, gfloat padding)
{
  gint64 wanted = (gint64) plan->schedule.n_cores * UNITS_PER_CORE;
  gint64 n_rows = (gint64) window->n_images * window->y.out_size;
  gint64 n_blocks = GST_CL_DIVIDE_UP (window->n_filters, NN_BLOCK), n_bands;

  window->unit_rows = (gint) CLAMP (n_rows / wanted, 1, STRIP_BAND_ROWS);
  n_bands = window->n_images *
      (gint64) GST_CL_DIVIDE_UP (window->y.out_size, window->unit_rows);
  /* Only a picture of few rows needs its channels divided too. */
  window->unit_blocks =
      (gint) GST_CL_DIVIDE_UP (n_blocks, MAX (wanted / n_bands, 1));
  window->n_units =
      (gint) (n_bands * GST_CL_DIVIDE_UP (n_blocks, window->unit_blocks));
  window->padding = gst_nn_cpu_add_padding (plan, window->n_filters, padding);
  gst_nn_program_launch (
      plan, kernel, window->n_units, window, sizeof (*window));
}

static gboolean
fits (const GstNnPlan *plan, const GstNnLayer *layer, gint64 *scratch)
{
  const GstNnConvolution *convolution = layer->params;

  return gst_nn_convolution_is_depthwise (layer) &&
      gst_nn_strips_fit (
          plan, &convolution->x, &convolution->y, convolution->n_groups);
}

static void
launch (GstNnPlan *plan, GstNnPhase *phase)
{
  gst_nn_strips_launch (
      plan, "nn_depthwise_strips", gst_nn_phase_pack_blocks (plan, phase), 0);
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gst_nn_phases_emit (plan, layer, scratch, launch);
}

const GstNnMethod gst_nn_method_depthwise_strips = { "strips", fits, emit };
