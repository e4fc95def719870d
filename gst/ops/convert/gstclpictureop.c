/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Specialises and launches kernels/convert/picture.cl. */
#include "gstclconvert-private.h"

#include "kernels/convert/fixed.cl.h"
#include "kernels/convert/picture.cl.h"
#include "kernels/convert/resample.cl.h"

/* Rows in a block: a power of two from 2 to 16. A GPU's narrowest blocks are
 * taller, to share the cost of their addresses and their chroma. */
#define BLOCK_ROWS 2
#define GPU_NARROW_BLOCK_ROWS 4
#define CPU_LANES 16
#define GPU_LEAST_LANES 4
#define GPU_ACCESS_BYTES 16

typedef struct {
  GstCLLayoutCarrier parent;
  guint block_rows;
} PictureCarrier;

/* Whether the view is a frame in its own right that fills the output. */
static gboolean
is_subframe (const GstCLConversion *conversion)
{
  const GstCLView *view = &conversion->view;
  gint cell_width, cell_height;

  gst_cl_frame_info_get_cell (conversion->in, &cell_width, &cell_height);
  return view->direction == GST_VIDEO_ORIENTATION_IDENTITY &&
      !conversion->has_borders && !conversion->weighs_alpha &&
      view->from.x % cell_width == 0 && view->from.y % cell_height == 0;
}

/* Whether chroma at most halves or doubles along @axis, and all else stays. */
static gboolean
suits_stencil (const GstCLConversion *conversion, GstCLTapAxis axis)
{
  const GstCLView *view = &conversion->view;
  GstCLGrid from = gst_cl_grid_of (conversion->in, axis, 1);
  GstCLGrid to = gst_cl_grid_of (conversion->out, axis, 1);

  if (axis == GST_CL_ROWS &&
      gst_cl_frame_info_may_have_fields (conversion->in) &&
      (from.shift > 0 || to.shift > 0))
    return FALSE;
  return is_subframe (conversion) &&
      (axis == GST_CL_ROWS ? view->from.h == view->to.h
                           : view->from.w == view->to.w) &&
      from.shift <= 1 && to.shift <= 1 &&
      (from.shift != to.shift || from.cosited == to.cosited);
}

gboolean
gst_cl_picture_suits_stencil (const GstCLConversion *conversion)
{
  return suits_stencil (conversion, GST_CL_COLUMNS);
}

/* What kernels/convert/fixed.cl takes. */
static gboolean
suits_fixed_point (const GstCLConversion *conversion)
{
  const GstCLFrameInfo *in = conversion->in, *out = conversion->out;

  return in->is_yuv && in->sample.size == 1 && in->n_components == 3 &&
      in->n_planes > 1 && in->components[1].w_sub == 1 && !out->is_yuv &&
      out->n_components >= 3 && out->sample.type == GST_CL_UINT8 &&
      out->sample.scale == 0 && !conversion->mix.tone.stages;
}

/* Whether every sample that is read lies where its output does. */
static gboolean
stays_in_place (const GstCLConversion *conversion)
{
  GstCLSlots from = gst_cl_slots_of (conversion->in);
  GstCLSlots to = gst_cl_slots_of (conversion->out);
  gboolean same_grids = gst_cl_grids_match (conversion->in, conversion->out);
  gboolean stays = !conversion->scales;

  for (guint c = 0; c < to.n_slots; c++) {
    for (guint term = 0; term < N_SLOTS; term++) {
      if (conversion->mix.reads[c] >> term & 1 &&
          (to.grid[c] || from.grid[term]))
        stays &= same_grids;
    }
  }
  return stays;
}

/* On a GPU the widest plane moves 16 bytes at once, so that neighbouring
 * work-items touch neighbouring memory. Gathers and tones gain nothing from
 * more lanes. */
static guint
count_gpu_lanes (const GstCLConversion *conversion)
{
  const GstCLFrameInfo *in = conversion->in, *out = conversion->out;
  guint pixel_bytes = MAX (gst_cl_slots_of (in).step[0] * in->sample.size,
      gst_cl_slots_of (out).step[0] * out->sample.size);

  if (in->is_yuv != out->is_yuv || !is_subframe (conversion) ||
      conversion->view.from.w != conversion->view.to.w ||
      conversion->mix.tone.stages || pixel_bytes > 2)
    return GPU_LEAST_LANES;
  return pixel_bytes == 2 ? GPU_ACCESS_BYTES / 2 : GPU_ACCESS_BYTES;
}

static gboolean
launch_picture (const GstCLCarrier *parent, GstCLQueue *queue,
    GstCLKernel *kernel, const GstCLFrame *in, const GstCLFrame *out,
    const GstCLArg *steps, GError **error)
{
  const PictureCarrier *carrier = (const PictureCarrier *) parent;
  GstCLRange range = gst_cl_layout_carrier_find_range (
      &carrier->parent, kernel, carrier->block_rows, out->info);

  return gst_cl_layout_carrier_launch (
      &carrier->parent, queue, kernel, &range, in, out, steps, NULL, 0, error);
}

GstCLCarrier *
gst_cl_picture_carrier_new (
    const GstCLConversion *conversion, GstCLTableForm *form)
{
  PictureCarrier *self = gst_cl_carrier_new (sizeof *self);
  GstCLCarrier *carrier = &self->parent.parent;
  const GstVideoRectangle *from = &conversion->view.from;
  guint lanes =
      gst_cl_context_has_trait (conversion->context, GST_CL_TRAIT_GPU_SCHEDULE)
      ? count_gpu_lanes (conversion)
      : CPU_LANES;
  GString *source =
      gst_cl_layout_carrier_init (&self->parent, conversion, lanes);
  gboolean is_tall = lanes == GPU_LEAST_LANES && !conversion->scales &&
      !conversion->mix.tone.stages;

  self->block_rows = MAX (is_tall ? GPU_NARROW_BLOCK_ROWS : BLOCK_ROWS,
      1 << gst_cl_grid_of (conversion->out, GST_CL_ROWS, 1).shift);
  if (is_subframe (conversion)) {
    self->parent.origin = (cl_int2){ { from->x, from->y } };
    self->parent.in_size = (cl_int2){ { from->w, from->h } };
  }
  form->origin = self->parent.origin;

  gst_cl_source_define (
      source, "STENCIL_X", suits_stencil (conversion, GST_CL_COLUMNS));
  gst_cl_source_define (
      source, "STENCIL_Y", suits_stencil (conversion, GST_CL_ROWS));
  gst_cl_source_define (source, "MAY_COPY",
      conversion->mix.may_copy && stays_in_place (conversion));
  gst_cl_source_define (
      source, "SUITS_FIXED_POINT", suits_fixed_point (conversion));
  gst_cl_source_define (source, "BLOCK_ROWS", self->block_rows);
  g_string_append (source, resample_cl);
  g_string_append (source, fixed_cl);
  g_string_append (source, picture_cl);

  carrier->source = g_string_free (source, FALSE);
  carrier->name = "convert_picture";
  /* Scaling would run the steps before it once for every tap. */
  carrier->max_steps_before = conversion->scales ? 0 : carrier->max_steps;
  carrier->launch = launch_picture;
  return carrier;
}
