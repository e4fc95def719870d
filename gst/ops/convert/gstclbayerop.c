/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Specialises and launches kernels/convert/bayer.cl. */
#include "gstclconvert-private.h"

#include "kernels/convert/bayer.cl.h"

#include <string.h>

#define CPU_LANES 16
#define CPU_BLOCK_ROWS 2
#define GPU_LANES 4
#define GPU_BLOCK_ROWS 4

typedef struct {
  GstCLLayoutCarrier parent;
  cl_int2 corner;
} BayerCarrier;

/* Whether each output is a byte of red, green or blue as it is interpolated, in
 * pixels that are all in one plane. */
static gboolean
suits_shorts (const GstCLConversion *conversion)
{
  const GstCLFrameInfo *out = conversion->out;

  return conversion->mix.is_plain && conversion->mix.may_copy &&
      out->sample.size == 1 && out->n_components > 1 &&
      gst_cl_slots_of (out).n_planes == 1;
}

/* Whether the output's own limits cut off the filters' overshoot. */
static gboolean
saturates (const GstCLConversion *conversion)
{
  const GstCLFrameInfo *out = conversion->out;

  return out->n_components == 1 ||
      (out->kind == GST_CL_VIDEO && !out->is_yuv &&
          out->video.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255);
}

static gboolean
launch_bayer (const GstCLCarrier *parent, GstCLQueue *queue,
    GstCLKernel *kernel, const GstCLFrame *in, const GstCLFrame *out,
    const GstCLArg *steps, GError **error)
{
  const BayerCarrier *self = (const BayerCarrier *) parent;
  const GstCLArg corner = GST_CL_ARG_VALUE (self->corner);
  GstCLRange range = gst_cl_layout_carrier_find_range (
      &self->parent, kernel, GPU_BLOCK_ROWS, out->info);

  return gst_cl_layout_carrier_launch (
      &self->parent, queue, kernel, &range, in, out, steps, &corner, 1, error);
}

GstCLCarrier *
gst_cl_bayer_carrier_new (const GstCLConversion *conversion)
{
  BayerCarrier *self = gst_cl_carrier_new (sizeof *self);
  GstCLCarrier *carrier = &self->parent.parent;
  gboolean gpu =
      gst_cl_context_has_trait (conversion->context, GST_CL_TRAIT_GPU_SCHEDULE);
  GString *source = gst_cl_layout_carrier_init (
      &self->parent, conversion, gpu ? GPU_LANES : CPU_LANES);
  gchar sites[N_SITES + 1] = "";

  self->corner =
      (cl_int2){ { conversion->view.from.x, conversion->view.from.y } };
  gst_cl_view_get_sites (&conversion->view, conversion->in, sites);

  gint red = (gint) strcspn (sites, "r");
  gst_cl_source_define (source, "RED_COLUMN", red % 2);
  gst_cl_source_define (source, "RED_ROW", red / 2);
  gst_cl_source_define (source, "BALANCES", conversion->mix.adjusts_input);
  gst_cl_source_define (source, "SATURATES", saturates (conversion));
  gst_cl_source_define (source, "SUITS_SHORTS", suits_shorts (conversion));
  gst_cl_source_define (
      source, "BLOCK_ROWS", gpu ? GPU_BLOCK_ROWS : CPU_BLOCK_ROWS);
  g_string_append (source, bayer_cl);
  carrier->source = g_string_free (source, FALSE);
  carrier->name = "convert_bayer";
  carrier->launch = launch_bayer;
  return carrier;
}
