/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the ways of finding a rank have in common. Every one is exact. */
#pragma once

#include <gst/cl/cl.h>
#include <gst/common/gstclarithmetic.h>

/* This header needs the types of OpenCL. */
#include "kernels/median/abi.h"

typedef Pass GstCLMedianPass;

typedef struct {
  GstCLContext *context;
  GstCLSample sample;
  gboolean ignore_zero;
  GstCLMedianPass pass;
  /* Shared by the jobs of a frame, which run in turn. A later job may replace
   * it by a larger one. */
  GstMemory **scratch;
} GstCLMedianJob;

typedef struct _GstCLMedianMethod {
  const gchar *name;
  /* Builds kernels and allocates scratch. From one run to the next, only the
   * rank, rank_slope and threshold of the pass change, and its grid's
   * row_spacing and filtered, and the rank stays the middle one, the first, the
   * last, or none of those. */
  gpointer (*configure) (const GstCLMedianJob *job, GError **error);
  gboolean (*run) (gpointer state, GstCLQueue *queue,
      const GstCLMedianPass *pass, const GstCLPlane *in, const GstCLPlane *out,
      GError **error);
  GDestroyNotify free;
  /* If this is set, configure() may return NULL with no error, to say that the
   * device is too small for the method and needs this one. */
  const struct _GstCLMedianMethod *fallback;
} GstCLMedianMethod;

extern const GstCLMedianMethod gst_cl_median_network_method;
extern const GstCLMedianMethod gst_cl_median_stages_method;
extern const GstCLMedianMethod gst_cl_median_histograms_method;
extern const GstCLMedianMethod gst_cl_median_masks_method;
extern const GstCLMedianMethod gst_cl_median_counts_method;
extern const GstCLMedianMethod gst_cl_median_extreme_method;

/* The quickest method for @job. */
const GstCLMedianMethod *gst_cl_median_plan (const GstCLMedianJob *job);

typedef enum {
  GST_CL_RANK_MIDDLE,
  GST_CL_RANK_FIRST,
  GST_CL_RANK_LAST,
  /* Any other; and with ignore_zero, the middle one too. */
  GST_CL_RANK_ANY,
} GstCLRankKind;

GstCLRankKind gst_cl_median_rank_kind (const GstCLMedianJob *job);

/* Which of @count sorted samples @percentile picks, from 0. */
guint gst_cl_rank_of (gdouble percentile, guint count);

/* The rank among j + 1 samples is (j * slope) >> 40, for every j below @count.
 */
guint64 gst_cl_rank_slope (gdouble percentile, guint count);

/* Starts a source with IGNORE_ZERO, the grid and kernels/median/pass.cl. */
GString *gst_cl_median_source_new (gboolean ignore_zero);

/* Appends kernels/sample.cl and kernels/median/keys.cl under @prefix. */
void gst_cl_median_source_add_keys (GString *source, const gchar *prefix,
    const GstCLSample *sample, guint lanes);

/* Builds the kernel @name, whose source needs the size of its work-group as the
 * macro GROUP. *@group is the power of two that is wanted, and is halved until
 * the device and the built kernel allow it. */
GstCLKernel *gst_cl_median_build_for_group (GstCLContext *context,
    const gchar *source, const gchar *name, gint *group, GError **error);

/* Whether the device's compiler builds large networks quickly, and keeps them
 * in registers. Others need up to half a minute. */
gboolean gst_cl_median_suits_large_networks (GstCLContext *context);
