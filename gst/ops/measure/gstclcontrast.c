/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcontrast.h"

#include "kernels/measure/curves.cl.h"
#include "kernels/measure/mapping.cl.h"
#include "kernels/measure/stretch.cl.h"

#define BLOCKS_PER_CORE 4
#define FLOAT_KEY_BITS 32

static gboolean
build (GstCLContrast *self, GstCLContext *context, const GstCLSample *sample,
    Tables tables, GError **error)
{
  gboolean is_stretch = self->method == GST_CL_EQUALIZE_STRETCH;
  g_autoptr (GString) text = g_string_new (mapping_cl);

  if (!is_stretch) {
    gst_cl_source_define (
        text, "IS_CLAHE", self->method == GST_CL_EQUALIZE_CLAHE);
    gst_cl_source_define (text, "CURVE_SIZE", MIN (sample->size, 2));
  }
  g_string_append (text, is_stretch ? stretch_cl : curves_cl);
  return gst_cl_counter_init (&self->counter, context, sample,
             is_stretch ? COUNT_DIGITS : COUNT_LEVELS, tables, text->str,
             error) &&
      gst_cl_grid_kernel_init_blocks (&self->apply, context, sample,
          GST_CL_COUNTER_LANES, self->counter.source,
          is_stretch ? "stretch" : "follow_curves", error);
}

gboolean
gst_cl_contrast_init (GstCLContrast *self, GstCLContext *context,
    const GstCLSample *sample, cl_float2 range,
    const GstCLEqualizeParams *params, guint pool, guint n_sets, GError **error)
{
  gboolean is_stretch = params->method == GST_CL_EQUALIZE_STRETCH;
  Tables tables = { .pool = (gint) pool,
    .n_sets = (gint) n_sets,
    .tiles = params->method == GST_CL_EQUALIZE_CLAHE ? (gint) params->tiles : 1,
    .n_bins = sample->is_float ? FLOAT_LEVELS : 1 << sample->depth };

  self->method = params->method;
  self->key_bits = sample->is_float ? FLOAT_KEY_BITS : (gint) sample->depth;
  self->range = range;
  self->levels = (cl_int2){ { 0, FLOAT_LEVELS - 1 } };
  for (guint i = 0; i < 2 && !sample->is_float; i++)
    self->levels.s[i] =
        (gint) range.s[i] - (gint) gst_cl_sample_get_min (sample);

  if (is_stretch)
    tables.n_bins = self->key_bits > DIGIT_BITS ? 2 * N_DIGITS : N_DIGITS;
  if (!build (self, context, sample, tables, error))
    return FALSE;
  if (is_stretch)
    return TRUE;
  self->curves = gst_cl_scratch_new (context,
      (gdouble) n_sets * tables.tiles * tables.tiles * tables.n_bins *
          MIN (sample->size, 2),
      "The curves", error);
  return self->curves != NULL;
}

void
gst_cl_contrast_clear (GstCLContrast *self)
{
  gst_cl_counter_clear (&self->counter);
  gst_cl_grid_kernel_clear (&self->apply);
  g_clear_pointer (&self->curves, gst_memory_unref);
}

static gboolean
find_percentiles (GstCLContrast *self, GstCLQueue *queue,
    const GstCLEqualizeParams *params, const GstCLGrids *grids, GError **error)
{
  Goal goal = { { gst_cl_to_share (params->low / 100),
                    gst_cl_to_share (params->high / 100) },
    .shift = (self->key_bits - 1) / DIGIT_BITS * DIGIT_BITS,
    .weight = (gfloat) params->weight };

  for (; goal.shift >= 0; goal.shift -= DIGIT_BITS) {
    if (!gst_cl_counter_run (&self->counter, queue, grids, goal, NULL, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
make_curves (GstCLContrast *self, GstCLQueue *queue,
    const GstCLEqualizeParams *params, const GstCLGrids *grids, GError **error)
{
  /* As in OpenCV, a limit of 0 is none. */
  gdouble clip = params->clip_limit > 0
      ? params->clip_limit / self->counter.tables.n_bins
      : 1;
  Goal goal = { { gst_cl_to_share (clip) },
    { self->levels.s[0], self->levels.s[1] } };

  return gst_cl_counter_run (
      &self->counter, queue, grids, goal, self->curves, error);
}

gboolean
gst_cl_contrast_measure (GstCLContrast *self, GstCLQueue *queue,
    const GstCLEqualizeParams *params, const GstCLGrids *grids, GError **error)
{
  self->counter.tables.ignore_zero = params->ignore_zero;
  return self->method == GST_CL_EQUALIZE_STRETCH
      ? find_percentiles (self, queue, params, grids, error)
      : make_curves (self, queue, params, grids, error);
}

static gboolean
stretch (GstCLContrast *self, GstCLQueue *queue, const GstCLGrid *in,
    const GstCLGrid *out, Tables tables, guint kept, GError **error)
{
  GstCLRange range = gst_cl_grid_kernel_cover (&self->apply, in);

  return GST_CL_LAUNCH (queue, self->apply.kernel, &range, error,
      GST_CL_ARGS_IN_GRID (in), GST_CL_ARGS_OUT_GRID (out),
      GST_CL_ARG_VALUE (tables), GST_CL_ARG_VALUE (self->range),
      GST_CL_ARG_INT (kept), GST_CL_ARG_IN (self->counter.searches));
}

gboolean
gst_cl_contrast_stretch_plane (GstCLContrast *self, GstCLQueue *queue,
    const GstCLGrid *in, const GstCLGrid *out, guint kept, GError **error)
{
  Tables tables = self->counter.tables;

  tables.pool = 1;
  return stretch (self, queue, in, out, tables, kept, error);
}

/* The launch in which a CPU's find_cell() covers @grid. */
static GstCLRange
cover_cells (const GstCLContrast *self, const GstCLGrid *grid)
{
  gsize side = self->counter.tables.tiles + 1;
  gsize cells = side * side * grid->layout.count;

  return gst_cl_grid_kernel_groups (&self->apply,
      cells *
          gst_cl_divide_up (
              (gsize) self->counter.compute_units * BLOCKS_PER_CORE, cells));
}

static gboolean
follow_curves (GstCLContrast *self, GstCLQueue *queue, const GstCLGrid *in,
    const GstCLGrid *out, GError **error)
{
  Tables tables = gst_cl_counter_get_tables (&self->counter, in);
  GstCLRange range =
      self->method == GST_CL_EQUALIZE_CLAHE && !self->apply.is_gpu
      ? cover_cells (self, in)
      : gst_cl_grid_kernel_cover (&self->apply, in);
  cl_float2 per_tile = { { 1.0f / (gfloat) tables.tile_width,
      1.0f / (gfloat) tables.tile_height } };

  return GST_CL_LAUNCH (queue, self->apply.kernel, &range, error,
      GST_CL_ARGS_IN_GRID (in), GST_CL_ARGS_OUT_GRID (out),
      GST_CL_ARG_VALUE (tables), GST_CL_ARG_VALUE (per_tile),
      GST_CL_ARG_IN (self->counter.totals), GST_CL_ARG_IN (self->curves));
}

gboolean
gst_cl_contrast_apply (GstCLContrast *self, GstCLQueue *queue,
    const GstCLGrids *in, const GstCLGrids *out, GError **error)
{
  for (guint i = 0; i < in->count; i++) {
    const GstCLGrid *from = &in->grids[i], *to = &out->grids[i];

    if (!(self->method == GST_CL_EQUALIZE_STRETCH
                ? stretch (
                      self, queue, from, to, self->counter.tables, 0, error)
                : follow_curves (self, queue, from, to, error)))
      return FALSE;
  }
  return TRUE;
}
