/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstcltemporalop.h"

#include "gstclmedianmethod.h"

#include "kernels/median/temporal.cl.h"

#define GPU_GROUP 64
#define CPU_LANES 16
#define CPU_SPAN 256

struct _GstCLTemporalOp {
  GstCLContext *context;
  const GstCLFrameInfo *info;
  gint frames;
  gint lanes;
  gint span;
  gint group;

  gdouble percentile;
  gboolean ignore_zero;
  GstCLKernel *kernel;

  /* For each plane, a ring of frames whose rows are whole vectors. */
  GstMemory *history[GST_CL_MAX_PLANES];
  gint filled;
  gint next_slot;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLTemporalOp, gst_cl_temporal_op_free)

static gboolean
allocate_history (GstCLTemporalOp *op, guint index, GError **error)
{
  const GstCLDeviceInfo *device = gst_cl_context_get_device (op->context);
  const GstCLPlaneInfo *plane = &op->info->planes[index];
  guint64 slot_size = (guint64) GST_ROUND_UP_N (plane->row_samples, op->lanes) *
      plane->height * plane->layers * op->info->sample.size;
  guint64 most = MIN (device->max_allocation / slot_size,
      device->global_memory / op->info->size);

  if ((guint64) op->frames > most) {
    g_autofree gchar *frame = gst_cl_frame_info_to_string (op->info);

    return gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "A history of %d frames of %s is too large for %s, which holds "
        "%" G_GUINT64_FORMAT
        ". Lower the property frames, or use smaller frames.",
        op->frames, frame, device->name, most);
  }
  op->history[index] =
      gst_cl_memory_new (op->context, slot_size * op->frames, NULL, error);
  return op->history[index] != NULL;
}

GstCLTemporalOp *
gst_cl_temporal_op_new (GstCLContext *context, const GstCLFrameInfo *info,
    guint frames, GError **error)
{
  gboolean gpu = gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);
  g_autoptr (GstCLTemporalOp) op = g_new0 (GstCLTemporalOp, 1);

  op->context = context;
  op->info = info;
  op->frames = (gint) frames;
  /* A GPU gives each lane of each frame a register. */
  op->lanes = !gpu ? CPU_LANES : frames <= 16 ? 4 : frames <= 32 ? 2 : 1;
  op->span = gpu ? 1 : CPU_SPAN;
  op->group = gpu ? GPU_GROUP : 1;

  if (!gst_cl_window_check_type (info, "median", error))
    return NULL;
  for (guint p = 0; p < info->n_planes; p++) {
    if (!allocate_history (op, p, error))
      return NULL;
  }
  return g_steal_pointer (&op);
}

void
gst_cl_temporal_op_free (GstCLTemporalOp *op)
{
  for (guint p = 0; p < GST_CL_MAX_PLANES; p++)
    g_clear_pointer (&op->history[p], gst_memory_unref);
  g_clear_pointer (&op->kernel, gst_cl_kernel_free);
  g_free (op);
}

/* Batcher's odd-even merge sort. */
static void
define_sort_network (GString *source, gint count)
{
  g_string_append (source, "#define SORT_NETWORK");
  for (gint run = 1; run < count; run *= 2) {
    for (gint gap = run; gap > 0; gap /= 2) {
      for (gint i = gap % run; i + gap < count; i++) {
        if ((i - gap % run) / gap % 2 == 0 &&
            i / (2 * run) == (i + gap) / (2 * run))
          g_string_append_printf (source, " \\\n  ORDER (%d, %d)", i, i + gap);
      }
    }
  }
  g_string_append_c (source, '\n');
}

gboolean
gst_cl_temporal_op_configure (GstCLTemporalOp *op, gdouble percentile,
    gboolean ignore_zero, GError **error)
{
  op->percentile = percentile;
  if (op->kernel && ignore_zero == op->ignore_zero)
    return TRUE;

  g_autoptr (GString) source = gst_cl_median_source_new (ignore_zero);
  gst_cl_median_source_add_keys (source, "run", &op->info->sample, op->lanes);
  gst_cl_source_define (source, "FRAMES", op->frames);
  gst_cl_source_define (source, "SPAN", op->span);
  define_sort_network (source, op->frames);
  g_string_append (source, temporal_cl);

  g_clear_pointer (&op->kernel, gst_cl_kernel_free);
  op->ignore_zero = ignore_zero;
  op->kernel =
      gst_cl_kernel_new (op->context, source->str, "temporal_median", error);
  return op->kernel != NULL;
}

void
gst_cl_temporal_op_restart (GstCLTemporalOp *op)
{
  op->filled = op->next_slot = 0;
}

/* The place of the result in the sorted history, where @zeros come first. */
static gint
rank_after (const GstCLTemporalOp *op, gint zeros)
{
  return zeros + (gint) gst_cl_rank_of (op->percentile, op->filled - zeros);
}

gboolean
gst_cl_temporal_op_run (GstCLTemporalOp *op, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, GError **error)
{
  op->filled = MIN (op->filled + 1, op->frames);

  Ring ring = {
    .rank = rank_after (op, 0), .filled = op->filled, .slot = op->next_slot
  };
  for (gint zeros = 0; zeros + 1 < op->filled; zeros++) {
    if (rank_after (op, zeros + 1) > rank_after (op, zeros))
      ring.rank_rises |= (guint64) 1 << zeros;
  }
  op->next_slot = (op->next_slot + 1) % op->frames;

  for (guint p = 0; p < op->info->n_planes; p++) {
    const GstCLPlaneInfo *plane = &op->info->planes[p];
    gsize workers = GST_CL_DIVIDE_UP (plane->row_samples, op->lanes * op->span);

    ring.row_samples = (cl_int) plane->row_samples;
    ring.rows = (cl_int) (plane->height * plane->layers);

    GstCLRange range = { { workers * ring.rows }, { op->group } };
    const GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (&in->planes[p]),
      GST_CL_ARGS_OUT_PLANE (&out->planes[p]),
      GST_CL_ARG_INOUT (op->history[p]), GST_CL_ARG_VALUE (ring),
      GST_CL_ARG_INT (workers) };
    if (!gst_cl_queue_launch (
            queue, op->kernel, &range, args, G_N_ELEMENTS (args), error))
      return FALSE;
  }
  return TRUE;
}
