/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What all neighbourhood operations share: the passes that cover a frame, and
 * the shape of a launch. Most need only gstclwindowfilter.h, which builds on
 * this. */
#pragma once

#include <gst/cl/cl.h>
#include <gst/common/gstclarithmetic.h>

#include "kernels/window/abi.h"

/* In a set of components, bit n stands for component n. A tensor's channels
 * past the fourth are always filtered. */
#define GST_CL_WINDOW_ALL_COMPONENTS 0xf

/* One pass over one plane. */
typedef struct {
  guint plane;
  Grid grid;
  /* Whether all the samples that the pass may filter are chroma. */
  gboolean is_chroma;
} GstCLWindowPass;

/* The passes must run in order. There is one for each plane, and a second one
 * for the luma of a plane that it shares with chroma, as in YUY2. */
typedef struct {
  const GstCLFrameInfo *info;
  guint n_passes;
  GstCLWindowPass passes[GST_CL_MAX_PLANES];
} GstCLWindow;

/* Checks that the samples of @info are floats or have up to 16 bits. @name is
 * the operation's, such as "median". */
gboolean gst_cl_window_check_type (
    const GstCLFrameInfo *info, const gchar *name, GError **error);

/* Checks the type, and that at most four channels are interleaved. */
gboolean gst_cl_window_check (
    const GstCLFrameInfo *info, const gchar *name, GError **error);

/* @info must pass that check, and outlive @window. With @luma_apart, luma gets
 * its own pass even where it has the spacing of chroma, as in AYUV. */
void gst_cl_window_init (
    GstCLWindow *window, const GstCLFrameInfo *info, gboolean luma_apart);

/* Makes the passes filter @components, and copy the others. */
void gst_cl_window_select (GstCLWindow *window, guint components);

/* Returns @grid as it applies to @frame, whose fields are filtered apart. */
Grid gst_cl_window_grid_for (const Grid *grid, const GstCLFrame *frame);

/* How a kernel divides a grid between its work-items. Dimension 0 counts
 * strips across, 1 bands down, and 2 pictures. */
typedef struct {
  /* Samples across a strip; on a CPU, at most. */
  guint width;
  /* A band's height is a multiple of this. */
  guint outputs;
  /* Rows in a window. */
  guint side;
  /* The least height of a band on a GPU. */
  guint gpu_band;
} GstCLWindowSchedule;

/* The most work-items in a GPU's group. */
#define GST_CL_WINDOW_GROUP 64

/* Returns the range for @kernel, and the rows of a band in @band. */
GstCLRange gst_cl_window_get_range (GstCLContext *context, GstCLKernel *kernel,
    const Grid *grid, const GstCLWindowSchedule *schedule, guint *band);

/* Builds the kernel @name, whose source needs the size of its work-group as the
 * macro GROUP. *@group is the power of two that is wanted, and is halved until
 * the device and the built kernel allow it. */
GstCLKernel *gst_cl_window_build_for_group (GstCLContext *context,
    const gchar *source, const gchar *name, gint *group, GError **error);

/* Returns the text of the program that the function above built for @group. */
gchar *gst_cl_window_source_for_group (const gchar *source, gint group);

/* Makes *@scratch hold at least @size bytes. */
gboolean gst_cl_window_reserve (
    GstCLContext *context, GstMemory **scratch, guint64 size, GError **error);

/* These append files of kernels/window to a program. They are in the order in
 * which the files must come. */
void gst_cl_window_source_add_grid (GString *source);
void gst_cl_window_source_add_vectors (GString *source);
void gst_cl_window_source_add_lines (GString *source);
