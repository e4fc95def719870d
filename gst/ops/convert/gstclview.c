/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclview.h"

#include <math.h>

/* A single field has half the rows of its frame, which makes them tall. */
static gdouble
find_pixel_aspect (const GstCLFrameInfo *info)
{
  const GstVideoInfo *video = &info->video;

  if (info->kind != GST_CL_VIDEO || video->par_n < 1 || video->par_d < 1)
    return 1;
  return (gdouble) video->par_n / video->par_d * info->height / video->height;
}

/* Less than a cell is the rounding of a derived size, and is left alone. */
static gboolean
is_within_cell (gint length, gdouble share, gint cell)
{
  return fabs (length * (1 - share)) < cell - 1e-6;
}

/* Narrows a side to @share of its length about its middle, in whole cells. */
static void
narrow (gint *start, gint *length, gdouble share, gint cell)
{
  gdouble exact = *length * share;

  if (share > 1 || is_within_cell (*length, share, cell))
    return;

  gint kept = cell * (gint) MAX (nearbyint (exact / cell), 1);
  *start += (*length - kept) / 2 / cell * cell;
  *length = kept;
}

GstCLView
gst_cl_view_fit (const GstCLFrameInfo *in, const GstVideoRectangle *part,
    GstVideoOrientationMethod direction, const GstCLFrameInfo *out,
    GstCLFit fit)
{
  GstCLView view = { { 0, 0, (gint) in->width, (gint) in->height }, direction,
    { 0, 0, (gint) out->width, (gint) out->height } };
  gboolean transposes = gst_cl_turn_of (direction).transposes;
  gint cell_width, cell_height;

  if (part)
    view.from = *part;

  /* Video that leaves the size or the pixels' shape open has been given the
   * picture's own aspect, so borders appear only where it fixes both. */
  if (fit == GST_CL_FIT_AUTO)
    fit = out->kind == GST_CL_VIDEO ? GST_CL_FIT_BORDERS : GST_CL_FIT_STRETCH;

  gdouble aspect = find_pixel_aspect (in) * view.from.w / view.from.h;
  gdouble wider = (transposes ? 1 / aspect : aspect) /
      (find_pixel_aspect (out) * view.to.w / view.to.h);

  gst_cl_frame_info_get_cell (out, &cell_width, &cell_height);
  if (fit == GST_CL_FIT_STRETCH ||
      is_within_cell (view.to.w, wider, cell_width) ||
      is_within_cell (view.to.h, 1 / wider, cell_height))
    return view;

  if (fit == GST_CL_FIT_BORDERS) {
    narrow (&view.to.x, &view.to.w, wider, cell_width);
    narrow (&view.to.y, &view.to.h, 1 / wider, cell_height);
  } else {
    /* Cutting whole cells keeps the colour sites and the order of fields. */
    gst_cl_frame_info_get_cell (in, &cell_width, &cell_height);
    if (in->kind != GST_CL_BAYER && !gst_cl_frame_info_may_have_fields (in))
      cell_width = cell_height = 1;

    GstVideoRectangle whole = view.from;
    narrow (
        &view.from.x, &view.from.w, transposes ? wider : 1 / wider, cell_width);
    narrow (&view.from.y, &view.from.h, transposes ? 1 / wider : wider,
        cell_height);
    view.from.w += (whole.w - view.from.w) % cell_width;
    view.from.h += (whole.h - view.from.h) % cell_height;
  }
  return view;
}

static gint
find_parity (gint start, gint length, gboolean mirrored)
{
  return (mirrored ? start + length - 1 : start) % 2;
}

gboolean
gst_cl_view_swaps_fields (const GstCLView *view)
{
  return find_parity (
      view->from.y, view->from.h, gst_cl_turn_of (view->direction).mirrors_y);
}

void
gst_cl_view_get_sites (
    const GstCLView *view, const GstCLFrameInfo *in, gchar *sites)
{
  GstCLTurn turn = gst_cl_turn_of (view->direction);
  gint column = find_parity (view->from.x, view->from.w, turn.mirrors_x);
  gint row = find_parity (view->from.y, view->from.h, turn.mirrors_y);

  for (gint site = 0; site < 4; site++) {
    gint x = turn.transposes ? site / 2 : site % 2;
    gint y = turn.transposes ? site % 2 : site / 2;

    sites[site] = in->format[2 * (y ^ row) + (x ^ column)];
  }
}
