/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometry of a conversion, as a table for kernels/convert/taps.cl.
 *
 * An input sample fills a cell of width 1, and an output sample is the mean of
 * a window over those cells. A window of width 1 is linear interpolation. */
#include "gstclconvert-private.h"

#include <math.h>

#define N_GRIDS 2
/* The table has entries for each column and row. */
#define MAX_LENGTH (1 << 24)
/* A kernel reads the entries of a whole block, also past the picture's edge. */
#define PADDING 16
/* A smaller overlap is the rounding error of a window's edge. */
#define LEAST_OVERLAP 1e-7

typedef union {
  cl_int index;
  cl_float weight;
} Entry;

/* Where its two arrays start in the table, and their shape. */
typedef struct {
  cl_int indices;
  cl_int weights;
  cl_int n_taps;
  cl_int length;
} Head;

typedef struct {
  GstCLGrid in;
  GstCLGrid out;
  GstCLScaleMethod method;
  /* 2 if rows alternate between fields, else 1. */
  gint n_fields;
} Mapping;

/* Positions count the cells of one field. */
typedef struct {
  gdouble start;
  gdouble width;
  gint first_cell;
  gint n_cells;
} Window;

GstCLGrid
gst_cl_grid_of (const GstCLFrameInfo *info, GstCLTapAxis axis, guint grid)
{
  gboolean across = axis == GST_CL_COLUMNS;
  GstCLGrid result = { across ? info->width : info->height };

  if (grid > 0 && info->is_yuv) {
    const GstCLComponentInfo *chroma = &info->components[1];

    result.shift = across ? chroma->w_sub : chroma->h_sub;
    result.cosited = result.shift > 0 &&
        (info->video.chroma_site &
            (across ? GST_VIDEO_CHROMA_SITE_H_COSITED
                    : GST_VIDEO_CHROMA_SITE_V_COSITED));
  }
  return result;
}

gboolean
gst_cl_grids_match (
    const GstCLFrameInfo *a, const GstCLFrameInfo *b, GstCLTapAxis axis)
{
  GstCLGrid x = gst_cl_grid_of (a, axis, 1), y = gst_cl_grid_of (b, axis, 1);

  return x.pixels == y.pixels && x.shift == y.shift && x.cosited == y.cosited;
}

gboolean
gst_cl_may_have_fields (const GstCLFrameInfo *info)
{
  return info->video.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED ||
      info->video.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED;
}

static gint
count_samples (const GstCLGrid *grid)
{
  return GST_VIDEO_SUB_SCALE (grid->shift, (gint) grid->pixels);
}

/* In pixels from the picture's edge. */
static gdouble
first_centre (const GstCLGrid *grid)
{
  return grid->cosited ? 0.5 : ldexp (0.5, (gint) grid->shift);
}

static Window
find_window (const Mapping *mapping, gint n)
{
  const GstCLGrid *in = &mapping->in, *out = &mapping->out;
  gint field = n % mapping->n_fields;

  if (mapping->method == GST_CL_SCALE_NEAREST) {
    guint64 pixel = (guint64) (n / mapping->n_fields) << out->shift;
    gint cell =
        (gint) ((2 * pixel + 1) * in->pixels / (2 * (guint64) out->pixels) >>
            in->shift);

    return (Window){ cell, 1, cell, 1 };
  }

  gdouble scale = (gdouble) in->pixels / out->pixels;
  gdouble ratio = ldexp (1, (gint) out->shift - (gint) in->shift);
  gdouble pixel = (ldexp (n, (gint) out->shift) + first_centre (out)) * scale;
  gdouble sample = ldexp (pixel - first_centre (in), -(gint) in->shift);
  Window window;

  /* Chroma that becomes coarser is averaged under either method. */
  window.width = mapping->method == GST_CL_SCALE_AREA
      ? MAX (scale * ratio, MIN (scale, 1))
      : MAX (MIN (scale, 1) * ratio, 1);
  window.start = (sample - field) / mapping->n_fields + (1 - window.width) / 2;
  window.first_cell = (gint) floor (window.start + LEAST_OVERLAP);
  window.n_cells = MAX (1,
      (gint) ceil (window.start + window.width - LEAST_OVERLAP) -
          window.first_cell);
  return window;
}

static gdouble
weigh (const Window *window, gint tap)
{
  gdouble cell = window->first_cell + tap;

  if (tap >= window->n_cells)
    return 0;
  if (window->n_cells == 1)
    return 1;
  return (MIN (cell + 1, window->start + window->width) -
             MAX (cell, window->start)) /
      window->width;
}

/* Edges are replicated. A field with no row borrows the other's. */
static gint
find_index (const Mapping *mapping, gint n, gint cell)
{
  gint n_fields = mapping->n_fields, last = count_samples (&mapping->in) - 1;
  gint field = MIN (n % n_fields, last);

  return CLAMP (cell, 0, (last - field) / n_fields) * n_fields + field;
}

static Head
measure (const Mapping *mapping)
{
  gint count = count_samples (&mapping->out);
  Head head = { .length = GST_ROUND_UP_N (count, PADDING) };

  for (gint n = 0; n < count; n++)
    head.n_taps = MAX (head.n_taps, find_window (mapping, n).n_cells);
  return head;
}

/* The entries of the padding stay zeros: they name a sample and add nothing. */
static void
fill (Entry *table, const Head *head, const Mapping *mapping)
{
  for (gint n = 0; n < count_samples (&mapping->out); n++) {
    Window window = find_window (mapping, n);

    for (gint tap = 0; tap < head->n_taps; tap++) {
      gint entry = tap * head->length + n;

      table[head->indices + entry].index =
          find_index (mapping, n, window.first_cell + tap);
      table[head->weights + entry].weight = (cl_float) weigh (&window, tap);
    }
  }
}

static gboolean
has_grid (const GstCLFrameInfo *info, guint grid)
{
  return grid == 0 || gst_cl_grid_of (info, GST_CL_COLUMNS, grid).shift > 0 ||
      gst_cl_grid_of (info, GST_CL_ROWS, grid).shift > 0;
}

GstMemory *
gst_cl_taps_new (GstCLContext *context, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, GstCLScaleMethod method, GError **error)
{
  Mapping mappings[GST_CL_N_AXES * N_GRIDS * N_GRIDS];
  Head heads[G_N_ELEMENTS (mappings)] = { 0 };
  guint64 n_entries = G_N_ELEMENTS (heads) * (sizeof (Head) / sizeof (Entry));

  if (MAX (MAX (in->width, in->height), MAX (out->width, out->height)) >
      MAX_LENGTH) {
    gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "Cannot convert %ux%u to %ux%u: for a new size, layout or colour "
        "space, the limit on width and height is %d.",
        in->width, in->height, out->width, out->height, MAX_LENGTH);
    return NULL;
  }

  for (guint i = 0; i < G_N_ELEMENTS (mappings); i++) {
    GstCLTapAxis axis = i / (N_GRIDS * N_GRIDS);
    guint out_grid = i / N_GRIDS % N_GRIDS, in_grid = i % N_GRIDS;

    mappings[i] = (Mapping){ gst_cl_grid_of (in, axis, in_grid),
      gst_cl_grid_of (out, axis, out_grid), method,
      axis == GST_CL_FIELD_ROWS ? 2 : 1 };
    if (!has_grid (in, in_grid) || !has_grid (out, out_grid) ||
        (axis == GST_CL_FIELD_ROWS && !gst_cl_may_have_fields (in)))
      continue;

    heads[i] = measure (&mappings[i]);
    guint64 size = (guint64) heads[i].n_taps * heads[i].length;
    heads[i].indices = (cl_int) n_entries;
    heads[i].weights = (cl_int) (n_entries + size);
    n_entries += 2 * size;
  }

  guint64 bytes = n_entries * sizeof (Entry);
  g_autofree Entry *table =
      bytes <= GST_CL_MAX_FRAME_SIZE ? g_try_malloc0 (bytes) : NULL;
  if (!table) {
    gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "Converting %ux%u to %ux%u needs a table of %" G_GUINT64_FORMAT
        " bytes, which is too large. Use a shorter width or height.",
        in->width, in->height, out->width, out->height, bytes);
    return NULL;
  }

  for (guint i = 0; i < G_N_ELEMENTS (mappings); i++) {
    ((Head *) table)[i] = heads[i];
    if (heads[i].n_taps > 0)
      fill (table, &heads[i], &mappings[i]);
  }
  return gst_cl_memory_new (context, bytes, table, error);
}
