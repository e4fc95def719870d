/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a list of point-wise steps as one kernel. */
#pragma once

#include "gstclcarrier.h"

/* The steps' values are one kernel argument, and OpenCL promises only 1024
 * bytes of arguments. */
#define GST_CL_MAX_STEPS 7

typedef struct {
  guint length;
  GstCLStep steps[GST_CL_MAX_STEPS];
  /* The carrier, if any, runs after the first @n_before steps. @length does not
   * count it. */
  GstCLCarrier *carrier;
  guint n_before;
} GstCLChain;

/* Returns FALSE, and changes nothing, if one kernel cannot run the result. An
 * empty chain takes any step. */
gboolean gst_cl_chain_append (GstCLChain *chain, const GstCLStep *step);

gboolean gst_cl_chain_is_full (const GstCLChain *chain);

/* Makes @kept, which starts as zeros, a copy of @chain that holds a reference
 * to its carrier. NULL empties it. */
void gst_cl_chain_keep (GstCLChain *kept, const GstCLChain *chain);

/* Holds the kernels and the table of the chain that it ran last. */
typedef struct _GstCLChainRunner GstCLChainRunner;

GstCLChainRunner *gst_cl_chain_runner_new (GstCLQueue *queue);
void gst_cl_chain_runner_free (GstCLChainRunner *runner);

/* Builds the kernels of @chain ahead of its first frame. */
gboolean gst_cl_chain_runner_prepare (GstCLChainRunner *runner,
    const GstCLChain *chain, const GstCLFrameInfo *info, GError **error);

/* Without a carrier, @in and @out have one shape and may be the same frame. */
gboolean gst_cl_chain_runner_launch (GstCLChainRunner *runner,
    const GstCLChain *chain, const GstCLFrame *in, const GstCLFrame *out,
    GError **error);

/* Appends the macro @name (x, c, steps), which runs @length steps on a vector
 * of
 * @lanes samples. @source must already hold kernels/step.cl. */
void gst_cl_source_add_steps (GString *source, const gchar *name,
    const GstCLStep *steps, guint length, guint lanes);
