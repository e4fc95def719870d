/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclmedianmethod.h"

/* The largest radii for the methods whose cost grows with the window. */
typedef struct {
  /* A straight-line network, for the middle rank and for any other. */
  gint middle;
  gint any_rank;
  /* A network in stages, for the middle rank. */
  gint stages;
} Limits;

/* Above radius 5, a run-time rank no longer fits the arithmetic of a CPU's
 * 8-bit lanes, and a straight-line network overflows its instruction cache. */
static const Limits cpu_limits = { 5, 5, 9 };
static const Limits cpu_float32_limits = { 5, 5, 7 };
static const Limits gpu_limits = { 5, 4 };
/* These hold where large networks do not suit the compiler. */
static const Limits portable_limits = { 3, 2 };

/* The masks' tiles have fewer outputs as the window grows. */
#define MAX_MASKS_RADIUS 22

static const Limits *
find_limits (const GstCLMedianJob *job, gboolean gpu)
{
  if (!gst_cl_median_suits_large_networks (job->context))
    return &portable_limits;
  if (gpu)
    return &gpu_limits;
  return job->sample.size == 4 ? &cpu_float32_limits : &cpu_limits;
}

const GstCLMedianMethod *
gst_cl_median_plan (const GstCLMedianJob *job)
{
  GstCLRankKind kind = gst_cl_median_rank_kind (job);
  gboolean gpu =
      gst_cl_context_has_trait (job->context, GST_CL_TRAIT_GPU_SCHEDULE);
  const Limits *limits = find_limits (job, gpu);
  gboolean middle = kind == GST_CL_RANK_MIDDLE;
  gint radius = job->pass.radius;

  /* At radius 1, one pass of a network beats the two of the separable method.
   */
  if ((kind == GST_CL_RANK_FIRST || kind == GST_CL_RANK_LAST) && radius > 1)
    return &gst_cl_median_extreme_method;
  if (radius <= (middle ? limits->middle : limits->any_rank))
    return &gst_cl_median_network_method;
  if (middle && radius <= limits->stages)
    return &gst_cl_median_stages_method;
  if (!gpu)
    return &gst_cl_median_histograms_method;
  return radius <= MAX_MASKS_RADIUS ? &gst_cl_median_masks_method
                                    : &gst_cl_median_counts_method;
}
