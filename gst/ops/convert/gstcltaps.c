/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometry of a conversion, as a table for kernels/convert/taps.cl.
 *
 * An input sample fills a cell of width 1, and an output sample weighs the
 * cells under a window. A flat window of width 1 is linear interpolation. */
#include "gstclconvert-private.h"

#include <math.h>

#define N_GRIDS 2
/* A kernel reads the entries of a whole block, also past the picture's edge. */
#define PADDING 16
/* A smaller overlap is the rounding error of a window's edge. */
#define LEAST_OVERLAP 1e-7
#define BICUBIC_RADIUS 2
#define LANCZOS_RADIUS 3

/* The view's pixels along an axis, and the samples that they touch. */
typedef struct {
  GstCLGrid grid;
  gint start;
  gint pixels;
  gint first;
  gint last;
} Side;

typedef struct {
  Side in;
  Side out;
  /* The output's samples, with those of the borders. */
  gint count;
  gboolean mirrored;
  GstCLScaleMethod method;
  /* 2 if samples alternate between fields or colour sites, else 1. */
  gint n_fields;
} Mapping;

/* Positions count the cells of one field. */
typedef struct {
  gint field;
  gdouble start;
  gdouble width;
  gint first_cell;
  gint n_cells;
} Window;

GstCLGrid
gst_cl_grid_of (const GstCLFrameInfo *info, GstCLTapAxis axis, guint grid)
{
  gboolean across = axis == GST_CL_COLUMNS;
  GstCLGrid result = { 0 };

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
gst_cl_grids_match (const GstCLFrameInfo *a, const GstCLFrameInfo *b)
{
  gboolean match = TRUE;

  for (GstCLTapAxis axis = GST_CL_COLUMNS; axis <= GST_CL_ROWS; axis++) {
    GstCLGrid x = gst_cl_grid_of (a, axis, 1), y = gst_cl_grid_of (b, axis, 1);

    match &= x.shift == y.shift && x.cosited == y.cosited;
  }
  return match;
}

static Side
find_side (const GstCLFrameInfo *info, const GstVideoRectangle *part,
    gboolean across, guint grid)
{
  Side side = { gst_cl_grid_of (
                    info, across ? GST_CL_COLUMNS : GST_CL_ROWS, grid),
    across ? part->x : part->y, across ? part->w : part->h };

  side.first = side.start >> side.grid.shift;
  side.last = (side.start + side.pixels - 1) >> side.grid.shift;
  return side;
}

/* An axis that keeps its size treats chroma as the stencils do. */
static GstCLScaleMethod
choose_method (GstCLScaleMethod method, gint from, gint to)
{
  if (method == GST_CL_SCALE_AUTO)
    return from > 2 * to ? GST_CL_SCALE_AREA : GST_CL_SCALE_BILINEAR;
  return from == to && method != GST_CL_SCALE_NEAREST ? GST_CL_SCALE_BILINEAR
                                                      : method;
}

static Mapping
find_mapping (const GstCLConversion *conversion, GstCLTapAxis axis,
    guint out_grid, guint in_grid)
{
  const GstCLFrameInfo *out = conversion->out;
  gboolean across = axis == GST_CL_COLUMNS;
  gboolean out_across = across != conversion->turn.transposes;
  Mapping mapping = {
    find_side (conversion->in, &conversion->view.from, across, in_grid),
    find_side (out, &conversion->view.to, out_across, out_grid),
    .mirrored =
        across ? conversion->turn.mirrors_x : conversion->turn.mirrors_y,
    .n_fields = axis == GST_CL_FIELD_ROWS || conversion->keeps_sites ? 2 : 1,
  };

  mapping.count = GST_VIDEO_SUB_SCALE (
      mapping.out.grid.shift, (gint) (out_across ? out->width : out->height));
  mapping.method =
      choose_method (conversion->method, mapping.in.pixels, mapping.out.pixels);
  return mapping;
}

/* In pixels from the frame's edge. */
static gdouble
first_centre (const Side *side)
{
  return side->grid.cosited ? 0.5 : ldexp (0.5, (gint) side->grid.shift);
}

/* Returns the first and the last of the view's cells in @field. They are the
 * wrong way round if it has none. */
static void
find_cells (const Mapping *mapping, gint field, gint *first, gint *last)
{
  gint n_fields = mapping->n_fields;

  *first = (mapping->in.first - field + n_fields - 1) / n_fields;
  *last = (mapping->in.last - field + n_fields) / n_fields - 1;
}

static gint
find_nearest_cell (const Mapping *mapping, gint n, gint field)
{
  const Side *in = &mapping->in, *out = &mapping->out;
  guint64 pixel = (guint64) ((n - out->first) / mapping->n_fields)
      << out->grid.shift;
  gint along =
      (gint) ((2 * pixel + 1) * in->pixels / (2 * (guint64) out->pixels));
  gint first, last;

  if (mapping->n_fields == 1) {
    return (in->start + (mapping->mirrored ? in->pixels - 1 - along : along)) >>
        in->grid.shift;
  }
  find_cells (mapping, field, &first, &last);
  along >>= in->grid.shift;
  return mapping->mirrored ? last - along : first + along;
}

static gint
find_radius (GstCLScaleMethod method)
{
  if (method == GST_CL_SCALE_BICUBIC)
    return BICUBIC_RADIUS;
  return method == GST_CL_SCALE_LANCZOS ? LANCZOS_RADIUS : 0;
}

static gdouble
find_width (const Mapping *mapping)
{
  gdouble scale = (gdouble) mapping->in.pixels / mapping->out.pixels;
  gdouble ratio =
      ldexp (1, (gint) mapping->out.grid.shift - (gint) mapping->in.grid.shift);

  /* Chroma that becomes coarser is averaged under every method but nearest. */
  switch (mapping->method) {
    case GST_CL_SCALE_NEAREST:
      return 1;
    case GST_CL_SCALE_BILINEAR:
      return MAX (MIN (scale, 1) * ratio, 1);
    case GST_CL_SCALE_AREA:
      return MAX (scale * ratio, MIN (scale, 1));
    default:
      return 2 * find_radius (mapping->method) * MAX (scale * ratio, 1);
  }
}

static Window
find_window (const Mapping *mapping, gint n)
{
  const Side *in = &mapping->in, *out = &mapping->out;
  gint corner = in->start + (mapping->mirrored ? in->pixels - 1 : 0);
  Window window = { (n - out->first + corner) % mapping->n_fields,
    .width = find_width (mapping), .n_cells = 1 };

  if (mapping->method == GST_CL_SCALE_NEAREST) {
    window.first_cell = find_nearest_cell (mapping, n, window.field);
    return window;
  }

  gdouble along =
      (ldexp (n, (gint) out->grid.shift) + first_centre (out) - out->start) *
      in->pixels / out->pixels;
  gdouble pixel = in->start + (mapping->mirrored ? in->pixels - along : along);
  gdouble sample = ldexp (pixel - first_centre (in), -(gint) in->grid.shift);
  /* A curved window takes the cells whose centres it covers. */
  gdouble margin =
      LEAST_OVERLAP + (find_radius (mapping->method) > 0 ? 0.5 : 0);

  window.start =
      (sample - window.field) / mapping->n_fields + (1 - window.width) / 2;
  window.first_cell = (gint) floor (window.start + margin);
  window.n_cells = MAX (1,
      (gint) ceil (window.start + window.width - margin) - window.first_cell);
  return window;
}

static gdouble
sinc (gdouble x)
{
  return x == 0 ? 1 : sin (G_PI * x) / (G_PI * x);
}

/* The weights of a window are yet to be divided by their sum. */
static gdouble
weigh (const Mapping *mapping, const Window *window, gint tap)
{
  gdouble cell = window->first_cell + tap;
  gint radius = find_radius (mapping->method);

  if (tap >= window->n_cells)
    return 0;
  if (window->n_cells == 1)
    return 1;
  if (radius == 0) {
    return MIN (cell + 1, window->start + window->width) -
        MAX (cell, window->start);
  }

  gdouble x =
      radius * fabs (2 * (cell + 0.5 - window->start) / window->width - 1);
  if (x > 0.5 && fabs (x - nearbyint (x)) < LEAST_OVERLAP)
    return 0;
  if (mapping->method == GST_CL_SCALE_LANCZOS)
    return sinc (x) * sinc (x / radius);
  /* This is the spline of Catmull and Rom. */
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1
               : ((2.5 - 0.5 * x) * x - 4) * x + 2;
}

/* The view's edges are replicated. A field with no row borrows the other's. */
static gint
find_index (const Mapping *mapping, gint field, gint cell)
{
  gint first, last;

  find_cells (mapping, field, &first, &last);
  return first > last ? mapping->in.first
                      : CLAMP (cell, first, last) * mapping->n_fields + field;
}

static GstCLTapHead
measure (const Mapping *mapping)
{
  GstCLTapHead head = { .length = GST_ROUND_UP_N (mapping->count, PADDING) };

  for (gint n = mapping->out.first; n <= mapping->out.last; n++)
    head.n_taps = MAX (head.n_taps, find_window (mapping, n).n_cells);
  return head;
}

/* Borders and padding repeat the nearest sample's entries, so that a run of
 * outputs reads no further than its first and its last do. */
static void
fill (GstCLTapEntry *table, const GstCLTapHead *head, const Mapping *mapping,
    gint origin)
{
  for (gint n = 0; n < head->length; n++) {
    Window window =
        find_window (mapping, CLAMP (n, mapping->out.first, mapping->out.last));
    gdouble sum = 0;

    for (gint tap = 0; tap < window.n_cells; tap++)
      sum += weigh (mapping, &window, tap);
    for (gint tap = 0; tap < head->n_taps; tap++) {
      gint entry = tap * head->length + n;

      table[head->indices + entry].index =
          find_index (mapping, window.field, window.first_cell + tap) -
          (origin >> mapping->in.grid.shift);
      table[head->weights + entry].weight =
          (cl_float) (weigh (mapping, &window, tap) / sum);
    }
  }
}

static guint
count_grids (const GstCLFrameInfo *info)
{
  return gst_cl_grid_of (info, GST_CL_COLUMNS, 1).shift > 0 ||
          gst_cl_grid_of (info, GST_CL_ROWS, 1).shift > 0
      ? N_GRIDS
      : 1;
}

guint
gst_cl_count_taps (const GstCLConversion *conversion, GstCLTapAxis axis)
{
  Mapping widest = find_mapping (conversion, axis,
      gst_cl_find_reads (conversion, 1) & 1 ? count_grids (conversion->out) - 1
                                            : 0,
      0);
  Mapping chroma = find_mapping (conversion, axis,
      count_grids (conversion->out) - 1, count_grids (conversion->in) - 1);

  return (guint) ceil (MAX (find_width (&widest), find_width (&chroma))) + 1;
}

GstCLTapEntry *
gst_cl_tap_entries_new (guint64 count)
{
  return count <= GST_CL_MAX_FRAME_SIZE / sizeof (GstCLTapEntry)
      ? g_try_new0 (GstCLTapEntry, count)
      : NULL;
}

GstMemory *
gst_cl_taps_new (const GstCLConversion *conversion, const GstCLTableForm *form,
    GError **error)
{
  const GstCLFrameInfo *in = conversion->in, *out = conversion->out;
  const GstCLTone *tone = &conversion->mix.tone;
  Mapping mappings[TABLE_HEADS];
  GstCLTapHead heads[TABLE_HEADS] = { 0 };
  const guint64 first_tap = TABLE_CURVES + (tone->stages ? TONE_TABLE_SIZE : 0);
  guint64 n_entries = first_tap;

  for (guint i = 0; i < TABLE_HEADS; i++) {
    GstCLTapAxis axis = i / (N_GRIDS * N_GRIDS);
    guint out_grid = i / N_GRIDS % N_GRIDS, in_grid = i % N_GRIDS;

    if (in_grid >= count_grids (in) || out_grid >= count_grids (out) ||
        (axis == GST_CL_FIELD_ROWS && !gst_cl_frame_info_may_have_fields (in)))
      continue;

    mappings[i] = find_mapping (conversion, axis, out_grid, in_grid);
    heads[i] = measure (&mappings[i]);
    guint64 size = (guint64) heads[i].n_taps * heads[i].length;
    heads[i].indices = (cl_int) n_entries;
    heads[i].weights = (cl_int) (n_entries + size);
    n_entries += 2 * size;
  }

  g_autofree GstCLTapEntry *table = gst_cl_tap_entries_new (n_entries);
  if (table && tone->stages)
    gst_cl_tone_fill_table (tone, &table[TABLE_CURVES].weight);
  for (guint i = 0; table && i < TABLE_HEADS; i++) {
    ((GstCLTapHead *) table)[i] = heads[i];
    if (heads[i].n_taps > 0) {
      fill (table, &heads[i], &mappings[i],
          form->origin.s[i / (N_GRIDS * N_GRIDS) != GST_CL_COLUMNS]);
    }
  }
  if (table && form->in_quads) {
    g_autofree GstCLTapEntry *single = table;

    table = gst_cl_taps_group_in_quads (single, first_tap, &n_entries);
  }

  guint64 bytes = n_entries * sizeof *table;
  if (!table) {
    gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "Converting %ux%u to %ux%u needs a table of %" G_GUINT64_FORMAT
        " bytes, which is too large. Use a shorter width or height.",
        in->width, in->height, out->width, out->height, bytes);
    return NULL;
  }
  return gst_cl_memory_new (conversion->context, bytes, table, error);
}
