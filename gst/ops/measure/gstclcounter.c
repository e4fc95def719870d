/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcounter.h"

#include <float.h>
#include <math.h>

#include "kernels/measure/count-cpu.cl.h"
#include "kernels/measure/count-gpu.cl.h"
#include "kernels/measure/count.cl.h"
#include "kernels/measure/levels.cl.h"
#include "kernels/measure/sorter.cl.h"

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_OPS)

#define MAX_LOCAL_BINS 1024
/* Each band ends by adding a whole table to the frame's, so bands are few. */
#define BANDS_PER_UNIT 4
#define MIN_BAND_SAMPLES 8192
#define MAX_BANDS 32768
#define MAX_PARTS 8
#define NO_CONCLUSION "typedef int Workspace;\n#define conclude(c, w)\n"

/* The fraction is raised a little, so that a product which is whole in decimal
 * is not rounded down. */
Share
gst_cl_to_share (gdouble fraction)
{
  guint64 share =
      (guint64) ldexp (MIN (fraction * (1 + 4 * DBL_EPSILON), 1), SHARE_BITS);

  return (Share){ (guint32) share, (guint32) (share >> 32) };
}

static gint
choose_local_bins (gint n_bins)
{
  if (n_bins > MAX_LOCAL_BINS)
    return 0;
  return n_bins > N_DIGITS ? MAX_LOCAL_BINS : N_DIGITS;
}

static GString *
make_source (const GstCLCounter *counter, GstCLContext *context,
    const GstCLSample *sample, gint mode, const gchar *text)
{
  GString *source =
      gst_cl_grid_source_new (context, sample, GST_CL_COUNTER_LANES);
  gboolean is_gpu =
      gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);

  gst_cl_source_define (source, "MODE", mode);
  gst_cl_source_define (source, "CONCLUDES", counter->concludes);
  gst_cl_source_define (source, "LOCAL_BINS",
      mode == COUNT_RANGE ? 0 : choose_local_bins (counter->tables.n_bins));
  g_string_append_printf (source, "%s%s%s%s%s", levels_cl, text, sorter_cl,
      is_gpu ? count_gpu_cl : count_cpu_cl, count_cl);
  return source;
}

/* OpenCL 1.2 does not order the writes of different groups. A CPU's atomics do,
 * and so does a fence of NVIDIA's. */
static gboolean
orders_groups (GstCLContext *context)
{
  const GstCLDeviceInfo *device = gst_cl_context_get_device (context);

  return !gst_cl_context_has_trait (context, GST_CL_TRAIT_PORTABLE) &&
      (g_str_equal (gst_cl_device_info_get_kind (device), "cpu") ||
          device->nvidia_capability > 0);
}

gboolean
gst_cl_counter_init (GstCLCounter *counter, GstCLContext *context,
    const GstCLSample *sample, gint mode, Tables tables, const gchar *text,
    GError **error)
{
  gdouble n_tables = (gdouble) tables.n_sets * tables.tiles * tables.tiles;
  gboolean has_parts = !choose_local_bins (tables.n_bins) &&
      !gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);
  gboolean has_range = sample->is_float && mode != COUNT_DIGITS;

  counter->compute_units = gst_cl_context_get_device (context)->compute_units;
  tables.zero = gst_cl_get_zero (sample);
  tables.parts = has_parts
      ? (gint) MIN (ceil (counter->compute_units / n_tables), MAX_PARTS)
      : 1;
  counter->tables = tables;
  /* A conclusion clears the range, which other tiles may still need. */
  counter->concludes = !has_range && orders_groups (context);
  counter->source = make_source (counter, context, sample, mode, text);
  GST_DEBUG ("%.0f tables of %d counts, filled %s", n_tables, tables.n_bins,
      choose_local_bins (tables.n_bins) ? "through local ones" : "directly");

  g_autoptr (GString) range_source = has_range
      ? make_source (counter, context, sample, COUNT_RANGE, NO_CONCLUSION)
      : NULL;
  return (counter->counts = gst_cl_scratch_new (context,
              n_tables * tables.parts * tables.n_bins * sizeof (cl_uint),
              "The histograms", error)) &&
      (counter->tickets = gst_cl_scratch_new (
           context, n_tables * sizeof (cl_uint), "The tickets", error)) &&
      (counter->totals = gst_cl_scratch_new (context,
           2.0 * tables.n_sets * sizeof (Totals), "The totals", error)) &&
      (counter->searches = gst_cl_scratch_new (context,
           (gdouble) tables.n_sets * sizeof (Search), "The percentiles",
           error)) &&
      gst_cl_grid_kernel_init (&counter->count, context, counter->source,
          "count", MAX_GROUP, error) &&
      gst_cl_grid_kernel_init (&counter->conclude, context, counter->source,
          "conclude_tables", MAX_GROUP, error) &&
      (!has_range ||
          gst_cl_grid_kernel_init (&counter->find_range, context, range_source,
              "count", MAX_GROUP, error));
}

void
gst_cl_counter_clear (GstCLCounter *counter)
{
  gst_cl_grid_kernel_clear (&counter->count);
  gst_cl_grid_kernel_clear (&counter->conclude);
  gst_cl_grid_kernel_clear (&counter->find_range);
  if (counter->source)
    g_string_free (g_steal_pointer (&counter->source), TRUE);
  g_clear_pointer (&counter->counts, gst_memory_unref);
  g_clear_pointer (&counter->tickets, gst_memory_unref);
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

static gboolean
writes_without_atomics (const GstCLCounter *counter)
{
  return !counter->count.is_gpu && !choose_local_bins (counter->tables.n_bins);
}

static guint
choose_bands (const GstCLCounter *counter, const Tables *tables, guint n_tiles)
{
  guint bands =
      MIN (gst_cl_divide_up (counter->compute_units * BANDS_PER_UNIT, n_tiles),
          gst_cl_divide_up ((guint64) tables->tile_width * tables->tile_height,
              MIN_BAND_SAMPLES));

  if (writes_without_atomics (counter))
    return tables->parts;
  return MIN (bands, (guint) MIN (tables->tile_height, MAX_BANDS));
}

/* What one frame's launches share. */
typedef struct {
  const GstCLCounter *counter;
  GstCLQueue *queue;
  Goal goal;
  GstMemory *out;
} Run;

#define COUNTED_ARGS(run, tables) \
  GST_CL_ARG_VALUE (tables), GST_CL_ARG_VALUE ((run)->goal), \
      GST_CL_ARG_INOUT ((run)->counter->counts), \
      GST_CL_ARG_INOUT ((run)->counter->totals), \
      GST_CL_ARG_INOUT ((run)->counter->searches), GST_CL_ARG_OUT ((run)->out)

static gboolean
launch (Run *run, const GstCLGridKernel *kernel, const GstCLGrid *grid,
    gboolean concludes, GError **error)
{
  const GstCLCounter *counter = run->counter;
  Tables tables = gst_cl_counter_get_tables (counter, grid);
  guint n_tiles = grid->layout.count * tables.tiles * tables.tiles;
  guint bands = choose_bands (counter, &tables, n_tiles);
  guint quota = concludes ? grid->layout.count / tables.n_sets * bands : 0;
  gsize groups = (gsize) n_tiles * bands;
  GstCLRange range = gst_cl_grid_kernel_groups (kernel,
      kernel->is_gpu
          ? groups
          : MIN (groups, (gsize) counter->compute_units * BANDS_PER_UNIT));

  if (kernel == &counter->find_range)
    tables.n_bins = 0;
  return GST_CL_LAUNCH (run->queue, kernel->kernel, &range, error,
      GST_CL_ARGS_IN_GRID (grid), GST_CL_ARG_INT (bands),
      GST_CL_ARG_INT (quota), GST_CL_ARG_INOUT (counter->tickets),
      COUNTED_ARGS (run, tables));
}

/* So that two bands never meet in a table without atomics, the pictures of a
 * batch that share such tables are counted one after another. */
static gint
count_channels_at_once (const GstCLCounter *counter, const GstCLGrid *grid)
{
  return writes_without_atomics (counter)
      ? MIN (grid->layout.count, counter->tables.n_sets)
      : grid->layout.count;
}

static gboolean
count_grid (Run *run, const GstCLGrid *grid, GError **error)
{
  GstCLGrid some = *grid;

  some.layout.count = count_channels_at_once (run->counter, grid);
  for (gint z = 0; z < grid->layout.count; z += some.layout.count) {
    some.layout.offset =
        grid->layout.offset + z / grid->layout.inner * grid->layout.outer_bytes;
    if (!launch (run, &run->counter->count, &some, FALSE, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_counter_run (const GstCLCounter *counter, GstCLQueue *queue,
    const GstCLGrids *grids, Goal goal, GstMemory *out, GError **error)
{
  Run run = { counter, queue, goal, out ? out : counter->searches };
  Tables tables = counter->tables;
  const GstCLGrid *first = grids->grids;
  GstCLRange each_table = gst_cl_grid_kernel_groups (
      &counter->conclude, (gsize) tables.n_sets * tables.tiles * tables.tiles);

  if (counter->concludes && grids->count == 1 &&
      first->layout.count >= tables.n_sets &&
      first->layout.count == count_channels_at_once (counter, first))
    return launch (&run, &counter->count, first, TRUE, error);

  for (guint i = 0; counter->find_range.kernel && i < grids->count; i++) {
    if (!launch (&run, &counter->find_range, &grids->grids[i], FALSE, error))
      return FALSE;
  }
  for (guint i = 0; i < grids->count; i++) {
    if (!count_grid (&run, &grids->grids[i], error))
      return FALSE;
  }
  return GST_CL_LAUNCH (queue, counter->conclude.kernel, &each_table, error,
      COUNTED_ARGS (&run, tables));
}
