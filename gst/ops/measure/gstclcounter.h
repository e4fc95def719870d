/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts samples into tables on the device; see kernels/measure/count.cl. */
#pragma once

#include "gstclgrid.h"

G_BEGIN_DECLS

/* The most lanes that the program's kernels see on a GPU. */
#define GST_CL_COUNTER_LANES 8

typedef struct {
  /* The caller may change ignore_zero between frames. */
  Tables tables;
  GstCLGridKernel count;
  GstCLGridKernel conclude;
  /* For floats whose levels or bins are counted, this finds the extremes. */
  GstCLGridKernel find_range;
  guint compute_units;
  /* Whether the kernel that counts can also conclude, which saves a launch. */
  gboolean concludes;
  /* The program, which holds the caller's kernels too. */
  GString *source;

  GstMemory *counts;
  GstMemory *tickets;
  /* Two for each set; the second half is free for the conclusion's use. */
  GstMemory *totals;
  GstMemory *searches;
} GstCLCounter;

/* @mode is one of COUNT_*. @tables needs pool, n_sets, tiles and n_bins. @text
 * follows levels.cl, and defines what count.cl needs to conclude a table. */
gboolean gst_cl_counter_init (GstCLCounter *counter, GstCLContext *context,
    const GstCLSample *sample, gint mode, Tables tables, const gchar *text,
    GError **error);
void gst_cl_counter_clear (GstCLCounter *counter);

/* The tables with the size of @grid's tiles. */
Tables gst_cl_counter_get_tables (
    const GstCLCounter *counter, const GstCLGrid *grid);

/* Counts @grids and concludes each table, into @out if the conclusion has one.
 */
gboolean gst_cl_counter_run (const GstCLCounter *counter, GstCLQueue *queue,
    const GstCLGrids *grids, Goal goal, GstMemory *out, GError **error);

Share gst_cl_to_share (gdouble fraction);

G_END_DECLS
