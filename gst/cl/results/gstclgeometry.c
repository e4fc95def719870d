/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclgeometry-private.h"

#include <math.h>

/* A warp bends the sides of a box, so each side is followed at this many
 * points. */
#define POINTS_ON_A_SIDE 16
/* The grid that is searched when a warp has no inverse. */
#define GRID_POINTS 256

static const GstCLTurn turns[GST_VIDEO_ORIENTATION_CUSTOM + 1] = {
  [GST_VIDEO_ORIENTATION_90R] = { FALSE, TRUE, TRUE },
  [GST_VIDEO_ORIENTATION_180] = { TRUE, TRUE, FALSE },
  [GST_VIDEO_ORIENTATION_90L] = { TRUE, FALSE, TRUE },
  [GST_VIDEO_ORIENTATION_HORIZ] = { TRUE, FALSE, FALSE },
  [GST_VIDEO_ORIENTATION_VERT] = { FALSE, TRUE, FALSE },
  [GST_VIDEO_ORIENTATION_UL_LR] = { FALSE, FALSE, TRUE },
  [GST_VIDEO_ORIENTATION_UR_LL] = { TRUE, TRUE, TRUE },
};

static const GstCLBounds nothing = { INFINITY, INFINITY, -INFINITY, -INFINITY };

GstCLTurn
gst_cl_turn_of (GstVideoOrientationMethod direction)
{
  return turns[direction];
}

void
gst_cl_geometry_init (GstCLGeometry *geometry, guint in_width, guint in_height,
    guint out_width, guint out_height)
{
  *geometry = (GstCLGeometry){ in_width, in_height, out_width, out_height,
    .source = { 0, 0, (gint) in_width, (gint) in_height },
    .target = { 0, 0, (gint) out_width, (gint) out_height } };
}

#if GST_CHECK_VERSION(1, 28, 0)
static gboolean
read_matrix (GstCLGeometry *geometry, const GstVideoMetaTransformMatrix *stock)
{
  const gfloat (*m)[3] = stock->matrix;
  gboolean swaps = fabsf (m[0][1]) > fabsf (m[0][0]);
  GstVideoRectangle from = stock->in_rectangle;
  gint x[] = { from.x, from.x + from.w }, y[] = { from.y, from.y + from.h };

  if (fabsf (m[0][!swaps]) + fabsf (m[1][swaps]) + fabsf (m[2][0]) +
              fabsf (m[2][1]) >
          1e-6 ||
      !gst_video_meta_transform_matrix_point (stock, &x[0], &y[0]) ||
      !gst_video_meta_transform_matrix_point (stock, &x[1], &y[1]))
    return FALSE;

  gst_cl_geometry_init (geometry, stock->in_info->width, stock->in_info->height,
      stock->out_info->width, stock->out_info->height);
  geometry->source = from;
  geometry->target = (GstVideoRectangle){ MIN (x[0], x[1]), MIN (y[0], y[1]),
    ABS (x[1] - x[0]), ABS (y[1] - y[0]) };
  const gboolean mirrored[] = { x[0] > x[1], y[0] > y[1] };
  for (guint i = 0; i < GST_VIDEO_ORIENTATION_AUTO; i++) {
    if (turns[i].transposes == swaps && turns[i].mirrors_x == mirrored[swaps] &&
        turns[i].mirrors_y == mirrored[!swaps])
      geometry->direction = i;
  }
  return TRUE;
}
#endif

gboolean
gst_cl_geometry_from_transform (
    GstCLGeometry *geometry, GQuark type, gconstpointer data)
{
  const GstVideoMetaTransform *scale = data;

#if GST_CHECK_VERSION(1, 28, 0)
  if (GST_VIDEO_META_TRANSFORM_IS_MATRIX (type))
    return read_matrix (geometry, data);
#endif
  if (!GST_VIDEO_META_TRANSFORM_IS_SCALE (type))
    return FALSE;
  gst_cl_geometry_init (geometry, scale->in_info->width, scale->in_info->height,
      scale->out_info->width, scale->out_info->height);
  return TRUE;
}

static gboolean
is_whole (GstVideoRectangle part, guint width, guint height)
{
  return part.x == 0 && part.y == 0 && part.w == (gint) width &&
      part.h == (gint) height;
}

gboolean
gst_cl_geometry_only_scales (const GstCLGeometry *geometry)
{
  return !geometry->to_input &&
      geometry->direction == GST_VIDEO_ORIENTATION_IDENTITY &&
      is_whole (geometry->source, geometry->in_width, geometry->in_height) &&
      is_whole (geometry->target, geometry->out_width, geometry->out_height);
}

gboolean
gst_cl_geometry_swaps_axes (const GstCLGeometry *geometry)
{
  return !geometry->to_input && turns[geometry->direction].transposes;
}

static gboolean
warp (
    const GstCLGeometry *geometry, GstCLPointFunc func, gdouble *x, gdouble *y)
{
  return func &&
      func (geometry->data ? g_bytes_get_data (geometry->data, NULL) : NULL, x,
          y) &&
      isfinite (*x) && isfinite (*y);
}

static gboolean
is_empty (const GstCLGeometry *geometry)
{
  return geometry->source.w <= 0 || geometry->source.h <= 0 ||
      geometry->target.w <= 0 || geometry->target.h <= 0;
}

static gdouble
mirror (gdouble fraction, gboolean mirrors)
{
  return mirrors ? 1 - fraction : fraction;
}

gboolean
gst_cl_geometry_to_output (
    const GstCLGeometry *geometry, gdouble *x, gdouble *y)
{
  GstVideoRectangle from = geometry->source, to = geometry->target;

  if (geometry->to_input)
    return warp (geometry, geometry->to_output, x, y);
  if (is_empty (geometry))
    return FALSE;

  GstCLTurn turn = turns[geometry->direction];
  const gdouble place[] = { mirror ((*x - from.x) / from.w, turn.mirrors_x),
    mirror ((*y - from.y) / from.h, turn.mirrors_y) };
  *x = to.x + to.w * place[turn.transposes];
  *y = to.y + to.h * place[!turn.transposes];
  return TRUE;
}

gboolean
gst_cl_geometry_to_input (const GstCLGeometry *geometry, gdouble *x, gdouble *y)
{
  GstVideoRectangle from = geometry->target, to = geometry->source;

  if (geometry->to_input)
    return warp (geometry, geometry->to_input, x, y);
  if (is_empty (geometry))
    return FALSE;

  GstCLTurn turn = turns[geometry->direction];
  const gdouble place[] = { (*x - from.x) / from.w, (*y - from.y) / from.h };
  *x = to.x + to.w * mirror (place[turn.transposes], turn.mirrors_x);
  *y = to.y + to.h * mirror (place[!turn.transposes], turn.mirrors_y);
  return TRUE;
}

static void
include_point (GstCLBounds *bounds, gdouble x, gdouble y)
{
  *bounds = (GstCLBounds){ MIN (bounds->left, x), MIN (bounds->top, y),
    MAX (bounds->right, x), MAX (bounds->bottom, y) };
}

static gboolean
cut (GstCLBounds *bounds, GstVideoRectangle to)
{
  *bounds = (GstCLBounds){ MAX (bounds->left, to.x), MAX (bounds->top, to.y),
    MIN (bounds->right, to.x + to.w), MIN (bounds->bottom, to.y + to.h) };
  return bounds->left < bounds->right && bounds->top < bounds->bottom;
}

static GstCLBounds
follow_points (const GstCLGeometry *geometry, GstCLBounds from)
{
  gint parts = geometry->to_input ? POINTS_ON_A_SIDE : 1;
  GstCLBounds moved = nothing;

  for (gint row = 0; row <= parts; row++) {
    for (gint column = 0; column <= parts; column++) {
      gdouble x = from.left + (from.right - from.left) * column / parts;
      gdouble y = from.top + (from.bottom - from.top) * row / parts;

      if (gst_cl_geometry_to_output (geometry, &x, &y))
        include_point (&moved, x, y);
    }
  }
  return moved;
}

/* The result errs on the large side, by up to a cell of the grid, so that it
 * holds all of @from. */
static GstCLBounds
search_output (const GstCLGeometry *geometry, GstCLBounds from)
{
  guint across = (geometry->out_width - 1) / GRID_POINTS + 1;
  guint down = (geometry->out_height - 1) / GRID_POINTS + 1;
  GstCLBounds found = nothing;

  for (guint row = 0; row < geometry->out_height; row += down) {
    for (guint column = 0; column < geometry->out_width; column += across) {
      gdouble x = column + 0.5, y = row + 0.5;

      if (gst_cl_geometry_to_input (geometry, &x, &y) && x >= from.left &&
          x < from.right && y >= from.top && y < from.bottom) {
        include_point (&found, column + 1.0 - across, row + 1.0 - down);
        include_point (&found, column + across, row + down);
      }
    }
  }
  return found;
}

gboolean
gst_cl_geometry_move_bounds (const GstCLGeometry *geometry, GstCLBounds *bounds)
{
  GstVideoRectangle input = { 0, 0, (gint) geometry->in_width,
    (gint) geometry->in_height };
  GstVideoRectangle output = { 0, 0, (gint) geometry->out_width,
    (gint) geometry->out_height };

  if (!cut (bounds, geometry->to_input ? input : geometry->source))
    return FALSE;
  *bounds = geometry->to_input && !geometry->to_output
      ? search_output (geometry, *bounds)
      : follow_points (geometry, *bounds);
  return cut (bounds, output);
}

/* Rounds both edges, but keeps at least the pixel that they lie in. */
static void
round_edges (gdouble start, gdouble end, gint *first, gint *length)
{
  *first = (gint) lround (start);
  *length = (gint) lround (end) - *first;
  if (*length == 0) {
    *first = (gint) ((start + end) / 2);
    *length = 1;
  }
}

gboolean
gst_cl_geometry_move_box (const GstCLGeometry *geometry, GstVideoRectangle *box)
{
  GstCLBounds bounds = { box->x, box->y, (gdouble) box->x + box->w,
    (gdouble) box->y + box->h };

  if (!gst_cl_geometry_move_bounds (geometry, &bounds))
    return FALSE;
  round_edges (bounds.left, bounds.right, &box->x, &box->w);
  round_edges (bounds.top, bounds.bottom, &box->y, &box->h);
  return TRUE;
}
