/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclbox.h"

#include <gst/common/gstclarithmetic.h>

#include "kernels/filters/box.cl.h"

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_OPS)

typedef struct {
  /* For box_across: lanes, and the outputs and rows of a group. */
  guint across_lanes;
  guint segment;
  guint rows;
  guint group;
  /* For box_down: lanes, a work-item's vectors, and rows that it reads at once.
   */
  guint down_lanes;
  guint span;
  guint depth;
} Shape;

/* A CPU's segment is whole vectors of whole pixels at any spacing. A GPU's fits
 * 16 KB of local memory. */
static const Shape cpu_shape = { 16, 1920, 32, 1, 16, 120, 1 };
static const Shape gpu_shape = { 1, 704, 1, 128, 4, 1, 8 };

/* Rows in a GPU's band of integers, at least. */
#define GPU_BAND 32

struct _GstCLBox {
  GstCLContext *context;
  GstCLWindow window;
  const Shape *shape;
  GstMemory *scratch;
  GstCLKernel *across[GST_CL_MAX_PLANES];
  GstCLKernel *down[GST_CL_MAX_PLANES];
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLBox, gst_cl_box_free)

static guint
pitch_of (const GstCLBox *box, const GstCLWindowGrid *grid)
{
  return GST_ROUND_UP_N (grid->row_samples, box->shape->down_lanes);
}

static gboolean
prepare_pass (GstCLBox *box, guint index, GError **error)
{
  const GstCLWindowGrid *grid = &box->window.passes[index].grid;
  const Shape *shape = box->shape;
  GstCLSample sample = box->window.info->sample;
  /* Floats need two planes. The sums of bytes take 16 bits, and others 32. */
  guint64 size = (guint64) pitch_of (box, grid) * grid->height * grid->layers *
      (sample.is_float ? 2 * sizeof (cl_float) : 2 * (gsize) sample.size);
  g_autoptr (GString) source = g_string_new (NULL);

  if (!gst_cl_window_reserve (box->context, &box->scratch, size, error))
    return FALSE;

  sample.scale = 0;
  gst_cl_source_define (source, "SPACING", grid->spacing);
  gst_cl_source_define (source, "SEGMENT", shape->segment);
  gst_cl_source_define (source, "SPAN", shape->span);
  gst_cl_source_define (source, "DEPTH", shape->depth);
  gst_cl_source_add_sample (
      source, "across", &sample, shape->across_lanes, FALSE);
  gst_cl_source_add_sample (
      source, "sample", &sample, shape->down_lanes, FALSE);
  gst_cl_source_add_window (source, GST_CL_WINDOW_SOURCE_GRID);
  gst_cl_source_add_window (source, GST_CL_WINDOW_SOURCE_VECTORS);
  g_string_append (source, box_cl);

  box->across[index] =
      gst_cl_kernel_new (box->context, source->str, "box_across", error);
  if (box->across[index])
    box->down[index] =
        gst_cl_kernel_new (box->context, source->str, "box_down", error);
  return box->down[index] != NULL;
}

GstCLBox *
gst_cl_box_new (
    GstCLContext *context, const GstCLFrameInfo *info, GError **error)
{
  g_autoptr (GstCLBox) box = g_new0 (GstCLBox, 1);

  GST_INFO ("A box on %s uses the method \"running sums\"", info->format);
  box->context = context;
  box->shape = gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE)
      ? &gpu_shape
      : &cpu_shape;
  gst_cl_window_init (&box->window, info, FALSE);
  for (guint i = 0; i < box->window.n_passes; i++) {
    if (!prepare_pass (box, i, error))
      return NULL;
  }
  return g_steal_pointer (&box);
}

void
gst_cl_box_free (GstCLBox *box)
{
  for (guint i = 0; i < GST_CL_MAX_PLANES; i++) {
    g_clear_pointer (&box->across[i], gst_cl_kernel_free);
    g_clear_pointer (&box->down[i], gst_cl_kernel_free);
  }
  g_clear_pointer (&box->scratch, gst_memory_unref);
  g_free (box);
}

static gboolean
sum_across (GstCLBox *box, GstCLQueue *queue, GstCLKernel *kernel,
    const GstCLWindowGrid *grid, guint radius, const GstCLPlane *in,
    GError **error)
{
  const Shape *shape = box->shape;
  guint phases = shape == &gpu_shape ? grid->spacing : 1;
  guint segments =
      GST_CL_DIVIDE_UP (grid->row_samples, shape->segment * phases) * phases;
  gsize group = MIN (shape->group, gst_cl_kernel_get_max_group_size (kernel));
  GstCLRange range = { { group * segments *
                           GST_CL_DIVIDE_UP (
                               grid->height * grid->layers, shape->rows) },
    { group } };
  const GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (in), GST_CL_ARG_VALUE (*grid),
    GST_CL_ARG_INT (radius), GST_CL_ARG_INOUT (box->scratch),
    GST_CL_ARG_INT (pitch_of (box, grid)), GST_CL_ARG_INT (segments),
    GST_CL_ARG_INT (shape->rows) };

  return gst_cl_queue_launch (
      queue, kernel, &range, args, G_N_ELEMENTS (args), error);
}

static gboolean
sum_down (GstCLBox *box, GstCLQueue *queue, GstCLKernel *kernel,
    const GstCLWindowGrid *grid, guint radius, const GstCLPlane *in,
    const GstCLPlane *out, GError **error)
{
  /* The first window of a band costs little beside its outputs, so a band need
   * not be higher than a window. */
  const GstCLWindowSchedule schedule = { box->shape->span *
        box->shape->down_lanes,
    1, radius / 2, MAX (radius, GPU_BAND) };
  guint band;
  GstCLRange range =
      gst_cl_window_get_range (box->context, kernel, grid, &schedule, &band);

  if (box->window.info->sample.is_float) {
    band = 2 * radius + 1;
    range.items[1] = GST_CL_DIVIDE_UP (grid->height, band * grid->row_spacing);
  }

  const GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (in),
    GST_CL_ARGS_OUT_PLANE (out), GST_CL_ARG_VALUE (*grid),
    GST_CL_ARG_INT (radius), GST_CL_ARG_INOUT (box->scratch),
    GST_CL_ARG_INT (pitch_of (box, grid)), GST_CL_ARG_INT (band) };
  return gst_cl_queue_launch (
      queue, kernel, &range, args, G_N_ELEMENTS (args), error);
}

gboolean
gst_cl_box_run (GstCLBox *box, GstCLQueue *queue, guint radius,
    guint components, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  gst_cl_window_select (&box->window, components);
  for (guint i = 0; i < box->window.n_passes; i++) {
    const GstCLWindowPass *pass = &box->window.passes[i];
    const GstCLPlane *from = &in->planes[pass->plane];
    GstCLWindowGrid grid = gst_cl_window_grid_for (&pass->grid, in);

    if (!sum_across (box, queue, box->across[i], &grid, radius, from, error) ||
        !sum_down (box, queue, box->down[i], &grid, radius, from,
            &out->planes[pass->plane], error))
      return FALSE;
  }
  return TRUE;
}
