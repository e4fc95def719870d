/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclmedianmethod.h"

/* A network's cost grows with the window, and the other methods' hardly does.
 * These are the largest radii at which a network is used. */
#define MAX_MIDDLE_RADIUS 7
#define MAX_CPU_FLOAT32_MIDDLE_RADIUS 5
#define MAX_ANY_RANK_RADIUS 5
#define MAX_GPU_TWO_LANE_ANY_RANK_RADIUS 6
/* These hold where large networks do not suit the compiler. */
#define MAX_PORTABLE_MIDDLE_RADIUS 3
#define MAX_PORTABLE_ANY_RANK_RADIUS 2

/* Beyond these, a run-time rank no longer fits the arithmetic of a CPU's 8-bit
 * lanes, or short_slope() in kernels/median/network.cl. */
G_STATIC_ASSERT (MAX_ANY_RANK_RADIUS <= 5);
G_STATIC_ASSERT (MAX_GPU_TWO_LANE_ANY_RANK_RADIUS <= 6);

static gint
max_network_radius (const GstCLMedianJob *job, gboolean gpu)
{
  gboolean middle = gst_cl_median_rank_kind (job) == GST_CL_RANK_MIDDLE;

  if (!gst_cl_median_suits_large_networks (job->context))
    return middle ? MAX_PORTABLE_MIDDLE_RADIUS : MAX_PORTABLE_ANY_RANK_RADIUS;
  if (!middle)
    return gpu && job->sample.size < 4 ? MAX_GPU_TWO_LANE_ANY_RANK_RADIUS
                                       : MAX_ANY_RANK_RADIUS;
  return !gpu && job->sample.size == 4 ? MAX_CPU_FLOAT32_MIDDLE_RADIUS
                                       : MAX_MIDDLE_RADIUS;
}

const GstCLMedianMethod *
gst_cl_median_plan (const GstCLMedianJob *job)
{
  GstCLRankKind kind = gst_cl_median_rank_kind (job);
  gboolean gpu =
      gst_cl_context_has_trait (job->context, GST_CL_TRAIT_GPU_SCHEDULE);

  /* At radius 1, one pass of a network beats the two of the separable method.
   */
  if ((kind == GST_CL_RANK_FIRST || kind == GST_CL_RANK_LAST) &&
      job->pass.radius > 1)
    return &gst_cl_median_extreme_method;
  if (job->pass.radius <= max_network_radius (job, gpu))
    return &gst_cl_median_network_method;
  return gpu ? &gst_cl_median_counts_method : &gst_cl_median_histograms_method;
}
