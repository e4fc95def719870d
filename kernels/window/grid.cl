/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the rows and columns of a window, with replicated borders. */

/* The text of gstclwindowgrid.h comes before this file. */
typedef GstCLWindowGrid Grid;
#define ALL_FILTERED GST_CL_WINDOW_ALL

/* A picture is the rows that are each other's neighbours: a layer, a field or
 * every other row of a Bayer frame. A grid has layers * row_spacing pictures,
 * and the last one may have no rows. */
typedef struct {
  __global const uchar *in;
  __global uchar *out;
  int in_stride;
  int out_stride;
  int height;
  /* A bit for each column modulo the grid's period, set if it is filtered. */
  int filtered;
} Picture;

INLINE Picture
find_picture (IN_PLANE (in), OUT_PLANE (out), Grid grid, uint number)
{
  uint layer = number >> (grid.row_spacing - 1);
  int parity = number & (grid.row_spacing - 1);
  int first_row = layer * grid.height + parity;
  Picture picture = { ROW (in, first_row), ROW (out, first_row),
    in_stride * grid.row_spacing, out_stride * grid.row_spacing,
    (grid.height - parity + grid.row_spacing - 1) >> (grid.row_spacing - 1),
    grid.filtered };

  if (grid.layer_period > 1) {
    uint channel = layer % grid.layer_period;

    picture.filtered =
        channel > 3 || (grid.filtered >> channel & 1) ? ALL_FILTERED : 0;
  }
  return picture;
}

/* For a function that has the planes "in" and "out" as arguments. */
#define FIND_PICTURE(grid, number) \
  find_picture ( \
      in, in_offset, in_stride, out, out_offset, out_stride, grid, number)

/* The input row that stands for row @y, which may lie outside the picture. */
INLINE __global const uchar *
clamped_row (Picture picture, int y)
{
  return picture.in +
      (uint) (min (max (y, 0), picture.height - 1) * picture.in_stride);
}

/* The sample that stands for column @x, which may lie outside the row: the
 * nearest one of its own component, if the row has one. */
INLINE int
clamped_column (int x, int row_samples, int spacing)
{
  if (x < 0)
    x = spacing - 1 - (uint) (-x - 1) % spacing;
  if (x >= row_samples)
    x = row_samples - spacing + (uint) (x - row_samples) % spacing;
  return max (x, 0);
}
