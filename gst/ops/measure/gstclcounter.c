/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcounter.h"

#include <float.h>
#include <math.h>

#include "kernels/measure/count.cl.h"
#include "kernels/measure/levels.cl.h"

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_OPS)

#define MAX_LOCAL_BINS 1024
#define GPU_LANES 4
/* Each band ends by adding a whole table to the frame's, so bands are tall. */
#define GPU_BAND_ROWS 48
#define CPU_BANDS_PER_CORE 4
#define CPU_MIN_BAND_SAMPLES 16384
#define MAX_PARTS 8

gchar *
gst_cl_with_levels (const gchar *text)
{
  return g_strconcat (levels_cl, text, NULL);
}

/* The fraction is raised a little, so that a product which is whole in decimal
 * is not rounded down. */
cl_ulong
gst_cl_to_share (gdouble fraction)
{
  return (cl_ulong) ldexp (
      MIN (fraction * (1 + 4 * DBL_EPSILON), 1), SHARE_BITS);
}

static gint
choose_local_bins (gint n_bins)
{
  if (n_bins > MAX_LOCAL_BINS)
    return 0;
  return n_bins > N_DIGITS ? MAX_LOCAL_BINS : N_DIGITS;
}

static gboolean
build (GstCLGridKernel *kernel, GstCLContext *context,
    const GstCLSample *sample, gint mode, gint n_bins, const gchar *name,
    GError **error)
{
  g_autoptr (GString) source =
      gst_cl_grid_source_new (context, sample, GPU_LANES);

  gst_cl_source_define (source, "MODE", mode);
  gst_cl_source_define (source, "LOCAL_BINS", choose_local_bins (n_bins));
  g_string_append (source, levels_cl);
  g_string_append (source, count_cl);
  return gst_cl_grid_kernel_init (
      kernel, context, source, name, MAX_GROUP, error);
}

gboolean
gst_cl_counter_init (GstCLCounter *counter, GstCLContext *context,
    const GstCLSample *sample, gint mode, Tables tables, GError **error)
{
  gdouble n_tables = (gdouble) tables.n_sets * tables.tiles * tables.tiles;
  gboolean has_parts = !choose_local_bins (tables.n_bins) &&
      !gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);

  counter->compute_units = gst_cl_context_get_device (context)->compute_units;
  tables.zero = gst_cl_get_zero (sample);
  tables.parts = has_parts
      ? (gint) MIN (ceil (counter->compute_units / n_tables), MAX_PARTS)
      : 1;
  counter->tables = tables;
  GST_DEBUG ("%.0f tables of %d counts, filled %s", n_tables, tables.n_bins,
      choose_local_bins (tables.n_bins) ? "through local ones" : "directly");

  return (counter->counts = gst_cl_scratch_new (context,
              n_tables * tables.parts * tables.n_bins * sizeof (cl_uint),
              "The histograms", error)) &&
      (counter->totals = gst_cl_scratch_new (context,
           (gdouble) tables.n_sets * sizeof (Totals), "The totals", error)) &&
      (counter->searches = gst_cl_scratch_new (context,
           (gdouble) tables.n_sets * sizeof (Search), "The percentiles",
           error)) &&
      build (&counter->count, context, sample, mode, tables.n_bins, "count",
          error) &&
      (!sample->is_float || mode == COUNT_DIGITS ||
          build (&counter->find_range, context, sample, COUNT_RANGE, 0, "count",
              error));
}

gboolean
gst_cl_counter_init_collect (const GstCLCounter *counter,
    GstCLGridKernel *kernel, GstCLContext *context, const GstCLSample *sample,
    gint mode, GError **error)
{
  return build (
      kernel, context, sample, mode, counter->tables.n_bins, "collect", error);
}

void
gst_cl_counter_clear (GstCLCounter *counter)
{
  gst_cl_grid_kernel_clear (&counter->count);
  gst_cl_grid_kernel_clear (&counter->find_range);
  g_clear_pointer (&counter->counts, gst_memory_unref);
  g_clear_pointer (&counter->totals, gst_memory_unref);
  g_clear_pointer (&counter->searches, gst_memory_unref);
}

/* Unless the tiles divide both sides, OpenCV enlarges both. */
Tables
gst_cl_counter_get_tables (const GstCLCounter *counter, const GstCLGrid *grid)
{
  Tables tables = counter->tables;
  gint width = grid->layout.width, height = grid->layout.height;
  gint extra = width % tables.tiles || height % tables.tiles;

  tables.tile_width = width / tables.tiles + extra;
  tables.tile_height = height / tables.tiles + extra;
  return tables;
}

static guint
choose_bands (const GstCLCounter *counter, const Tables *tables, guint n_tiles)
{
  if (counter->count.is_gpu)
    return gst_cl_divide_up (tables->tile_height, GPU_BAND_ROWS);
  if (!choose_local_bins (counter->tables.n_bins))
    return tables->parts;
  return MIN (
      gst_cl_divide_up (counter->compute_units * CPU_BANDS_PER_CORE, n_tiles),
      gst_cl_divide_up ((guint64) tables->tile_width * tables->tile_height,
          CPU_MIN_BAND_SAMPLES));
}

static gboolean
launch (const GstCLCounter *counter, const GstCLGridKernel *kernel,
    GstCLQueue *queue, const GstCLGrid *grid, gint shift, GError **error)
{
  Tables tables = gst_cl_counter_get_tables (counter, grid);
  guint n_tiles = grid->layout.count * tables.tiles * tables.tiles;
  guint bands = choose_bands (counter, &tables, n_tiles);
  guint columns =
      kernel->is_gpu ? gst_cl_divide_up (tables.tile_width, kernel->group) : 1;
  GstCLRange range =
      gst_cl_grid_kernel_groups (kernel, (gsize) n_tiles * bands * columns);

  if (kernel == &counter->find_range)
    tables.n_bins = 0;
  return GST_CL_LAUNCH (queue, kernel->kernel, &range, error,
      GST_CL_ARGS_IN_GRID (grid), GST_CL_ARG_VALUE (tables),
      GST_CL_ARG_INT (columns), GST_CL_ARG_INT (bands), GST_CL_ARG_INT (shift),
      GST_CL_ARG_INOUT (counter->counts), GST_CL_ARG_INOUT (counter->totals),
      GST_CL_ARG_IN (counter->searches));
}

/* A CPU's bands write to large tables without atomics. So that two never meet,
 * the pictures of a batch that share tables are counted one after another. */
static gboolean
count_grid (const GstCLCounter *counter, GstCLQueue *queue,
    const GstCLGrid *grid, gint shift, GError **error)
{
  gint turn =
      counter->count.is_gpu || choose_local_bins (counter->tables.n_bins)
      ? grid->layout.count
      : MIN (grid->layout.count, counter->tables.n_sets);
  GstCLGrid some = *grid;

  some.layout.count = turn;
  for (gint z = 0; z < grid->layout.count; z += turn) {
    some.layout.offset =
        grid->layout.offset + z / grid->layout.inner * grid->layout.outer_bytes;
    if (!launch (counter, &counter->count, queue, &some, shift, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_counter_run (const GstCLCounter *counter, GstCLQueue *queue,
    const GstCLGrids *grids, gint shift, GError **error)
{
  for (guint i = 0; counter->find_range.kernel && i < grids->count; i++) {
    if (!launch (
            counter, &counter->find_range, queue, &grids->grids[i], 0, error))
      return FALSE;
  }
  for (guint i = 0; i < grids->count; i++) {
    if (!count_grid (counter, queue, &grids->grids[i], shift, error))
      return FALSE;
  }
  return TRUE;
}
