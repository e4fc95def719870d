/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts samples into tables on the device; see kernels/measure/count.cl. */
#pragma once

#include "gstclgrid.h"

G_BEGIN_DECLS

typedef struct {
  /* The caller may change ignore_zero between frames. */
  Tables tables;
  GstCLGridKernel count;
  /* For floats whose levels or bins are counted, this finds the extremes. */
  GstCLGridKernel find_range;
  guint compute_units;

  /* Whoever reads the counts or the totals clears them. */
  GstMemory *counts;
  GstMemory *totals;
  GstMemory *searches;
} GstCLCounter;

/* @mode is one of COUNT_*. @tables needs pool, n_sets, tiles and n_bins. */
gboolean gst_cl_counter_init (GstCLCounter *counter, GstCLContext *context,
    const GstCLSample *sample, gint mode, Tables tables, GError **error);
void gst_cl_counter_clear (GstCLCounter *counter);

/* Builds the kernel that moves the totals and counts out. */
gboolean gst_cl_counter_init_collect (const GstCLCounter *counter,
    GstCLGridKernel *kernel, GstCLContext *context, const GstCLSample *sample,
    gint mode, GError **error);

/* The tables with the size of @grid's tiles. */
Tables gst_cl_counter_get_tables (
    const GstCLCounter *counter, const GstCLGrid *grid);

/* @shift is the position of the digit to count, for COUNT_DIGITS. */
gboolean gst_cl_counter_run (const GstCLCounter *counter, GstCLQueue *queue,
    const GstCLGrids *grids, gint shift, GError **error);

/* Returns levels.cl followed by @text. */
gchar *gst_cl_with_levels (const gchar *text);

/* Converts a fraction, as take_share() in the kernels wants it. */
cl_ulong gst_cl_to_share (gdouble fraction);

G_END_DECLS
