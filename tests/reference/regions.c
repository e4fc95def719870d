/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "regions.h"

#include "channel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

bool
ref_is_marked (const RefFrame *mask, int x, int y)
{
  if (mask->is_yuv)
    return ref_read (ref_get_plane (mask, 0), x, y) > ref_black (mask);
  for (int c = 0; c < mask->n_components; c++) {
    if (c != mask->alpha &&
        ref_read (ref_get_plane (mask, c), x, y) != mask->type.zero_point)
      return true;
  }
  return false;
}

/* Clears the region around @seed from @marks, and describes it. */
static RefRegion
flood (bool *marks, int width, int height, int seed, int *queue)
{
  int left = width, right = 0, bottom = 0, count = 1;

  queue[0] = seed;
  marks[seed] = false;
  for (int i = 0; i < count; i++) {
    int x = queue[i] % width, y = queue[i] / width;

    left = MIN (left, x);
    right = MAX (right, x + 1);
    bottom = MAX (bottom, y + 1);
    for (int v = MAX (y - 1, 0); v < MIN (y + 2, height); v++) {
      for (int u = MAX (x - 1, 0); u < MIN (x + 2, width); u++) {
        if (marks[v * width + u])
          queue[count++] = v * width + u;
        marks[v * width + u] = false;
      }
    }
  }
  return (RefRegion){ left, seed / width, right - left, bottom - seed / width,
    count };
}

RefRegion *
ref_regions (const RefFrame *mask, int min_area, int *count)
{
  int width = mask->planes[0].width, height = mask->planes[0].height;
  size_t size = (size_t) width * height;
  RefRegion *regions = calloc (size, sizeof *regions);
  bool *marks = calloc (size, sizeof *marks);
  int *queue = calloc (size, sizeof *queue);

  for (int i = 0; i < width * height; i++)
    marks[i] = ref_is_marked (mask, i % width, i / width);
  *count = 0;
  for (int i = 0; width > 0 && i < width * height; i++) {
    if (!marks[i])
      continue;

    RefRegion region = flood (marks, width, height, i, queue);
    if (region.area < min_area)
      continue;

    int place = (*count)++;
    for (; place > 0 && regions[place - 1].area < region.area; place--)
      regions[place] = regions[place - 1];
    regions[place] = region;
  }
  free (queue);
  free (marks);
  return regions;
}

/* The samples of one axis of a channel that are hidden, and their cells. */
typedef struct {
  int start;
  int length;
  int cells;
} Axis;

/* @group is the number of samples that serve the same pixels by turns. */
static Axis
make_axis (int start, int end, int size, int span, int group, int samples)
{
  int unit = span * group, first = start / unit * group;
  int length = MIN ((end + unit - 1) / unit * group, samples) - first;
  int cells = MAX (MIN (8 * (end - start) / size, (end - start) / 4), 1);

  return (Axis){ first, length, MIN (cells, length) };
}

static int
find_cell (Axis axis, int offset)
{
  int cell = 0;

  while ((cell + 1) * axis.length / axis.cells <= offset)
    cell++;
  return cell;
}

/* The weight of a cell at a sample. */
static double
weigh (char method, Axis axis, int offset, int cell)
{
  double position = (offset + 0.5) * axis.cells / axis.length - 0.5;

  if (method == 'p')
    return cell == find_cell (axis, offset);
  return fmax (1 - fabs (fmin (fmax (position, 0), axis.cells - 1) - cell), 0);
}

static double
find_fill (const RefFrame *frame, const RefRedact *settings, int channel)
{
  double rgb[3], yuv[3];

  for (int c = 0; c < 3; c++)
    rgb[c] = (settings->color >> (16 - 8 * c) & 255) / 255.0;
  ref_rgb_to_yuv (frame, rgb, yuv);
  if (channel == frame->alpha)
    return (double) ref_all_ones (frame->type);
  if (frame->is_bayer)
    channel = (int) strcspn ("rgb", (char[]){ settings->sites[channel], 0 });
  else if (frame->is_yuv)
    return yuv[channel];
  else if (ref_count_colors (frame) != 3)
    return yuv[0];
  return ref_black (frame) +
      rgb[channel] * (ref_white (frame) - ref_black (frame));
}

/* Whether a marked cell of @mask overlaps the pixels @block. */
static bool
is_touched (const RefFrame *mask, RefRegion target, RefRegion block)
{
  RefChannel cells = ref_get_plane (mask, 0);
  int left = (block.x - target.x) * cells.width;
  int top = (block.y - target.y) * cells.height;

  for (int y = 0; y < cells.height; y++) {
    if ((y + 1) * target.height <= top ||
        y * target.height >= top + block.height * cells.height)
      continue;
    for (int x = 0; x < cells.width; x++) {
      if ((x + 1) * target.width > left &&
          x * target.width < left + block.width * cells.width &&
          ref_is_marked (mask, x, y))
        return true;
    }
  }
  return false;
}

static void
average (RefChannel channel, Axis across, Axis down, double means[8][8])
{
  double counts[8][8] = { { 0 } };

  for (int y = 0; y < down.length; y++) {
    for (int x = 0; x < across.length; x++) {
      double value = ref_read (channel, across.start + x, down.start + y);
      int row = find_cell (down, y), column = find_cell (across, x);

      means[row][column] += isfinite (value) ? value : 0;
      counts[row][column]++;
    }
  }
  for (int i = 0; i < 64; i++) {
    double mean = means[i / 8][i % 8] / fmax (counts[i / 8][i % 8], 1);

    means[i / 8][i % 8] = channel.type.is_float ? mean : floor (mean + 0.5);
  }
}

void
ref_redact (RefFrame *frame, const RefRedact *settings, RefRegion box,
    const RefFrame *mask, RefRegion target)
{
  int left = MAX (box.x, 0), top = MAX (box.y, 0);
  int right = MIN (box.x + box.width, frame->planes[0].width);
  int bottom = MIN (box.y + box.height, frame->planes[0].height);
  int size = MAX (box.width, box.height),
      per_picture = ref_count_channels (frame);

  if (left >= right || top >= bottom)
    return;
  for (int n = 0; n < ref_count_pictures (frame) * per_picture; n++) {
    RefChannel channel =
        ref_get_channel (frame, n / per_picture, n % per_picture);
    int group = frame->is_interlaced && channel.down > 1 ? 2 : 1;
    Axis across =
        make_axis (left, right, size, channel.across, 1, channel.width);
    Axis down =
        make_axis (top, bottom, size, channel.down, group, channel.height);
    double means[8][8] = { { 0 } };

    if (across.length <= 0 || down.length <= 0)
      continue;
    average (channel, across, down, means);
    for (int y = down.start; y < down.start + down.length; y++) {
      for (int x = across.start; x < across.start + across.length; x++) {
        RefRegion block = { x * channel.across,
          y / group * group * channel.down, channel.across,
          group * channel.down };
        double value = 0;

        if (mask && !is_touched (mask, target, block))
          continue;
        for (int i = 0; i < down.cells * across.cells; i++) {
          int row = i / across.cells, column = i % across.cells;

          value += means[row][column] *
              weigh (settings->method, down, y - down.start, row) *
              weigh (settings->method, across, x - across.start, column);
        }
        ref_write (channel, x, y,
            settings->method == 'f'
                ? find_fill (frame, settings, n % per_picture)
                : value);
      }
    }
  }
}
