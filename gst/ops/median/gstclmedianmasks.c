/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Windows of a middling size on a GPU; kernels/median/masks.cl explains the
 * method. */
#include "gstclmediantiles.h"

#include "kernels/median/masks.cl.h"
#include "kernels/median/sort.cl.h"

#include <math.h>

static gint
tile_outputs (gint radius)
{
  return MIN (MASKS_MAX_OUTPUTS, MASKS_MAX_INPUTS - 2 * radius);
}

static gpointer
configure (const GstCLMedianJob *job, GError **error)
{
  const GstCLDeviceInfo *device = gst_cl_context_get_device (job->context);
  gint side = tile_outputs (job->pass.radius) + 2 * job->pass.radius;
  gint buckets = GST_CL_DIVIDE_UP (side * side, MASKS_GROUP);

  if (MIN (device->max_group_size, device->max_group_sides[0]) < MASKS_GROUP ||
      device->local_memory < (guint64) MASKS_BYTES (buckets))
    return NULL;

  /* The radii that need as many buckets share a program. */
  g_autoptr (GString) source = gst_cl_median_tile_source_new (job, TRUE);
  gst_cl_source_define (source, "SIDE", (gint) sqrt (buckets * MASKS_GROUP));
  gst_cl_source_define (source, "GROUP", MASKS_GROUP);
  gst_cl_source_define (source, "OWN_ITEMS", buckets);
  g_string_append (source, sort_cl);
  g_string_append (source, masks_cl);

  g_autoptr (GstCLKernel) kernel =
      gst_cl_kernel_new (job->context, source->str, "filter_tiles", error);
  return kernel && gst_cl_kernel_get_max_group_size (kernel) >= MASKS_GROUP
      ? g_steal_pointer (&kernel)
      : NULL;
}

static gboolean
run (gpointer kernel, GstCLQueue *queue, const GstCLMedianPass *pass,
    const GstCLPlane *in, const GstCLPlane *out, GError **error)
{
  GstCLMedianTiling tiling =
      gst_cl_median_tiling (pass, tile_outputs (pass->radius));
  GstCLRange range = {
    { (gsize) tiling.across * pass->grid.spacing * MASKS_GROUP, tiling.down,
        (gsize) pass->grid.layers * pass->grid.row_spacing },
    { MASKS_GROUP },
  };
  const GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (in),
    GST_CL_ARGS_OUT_PLANE (out), GST_CL_ARG_VALUE (*pass),
    GST_CL_ARG_VALUE (tiling) };

  return gst_cl_queue_launch (
      queue, kernel, &range, args, G_N_ELEMENTS (args), error);
}

const GstCLMedianMethod gst_cl_median_masks_method = { "masks", configure, run,
  (GDestroyNotify) gst_cl_kernel_free, &gst_cl_median_counts_method };
