/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For neighbourhood operations with kernels of their own, such as the median.
 * Most filters need only gstclwindowfilter.h, which builds on this. */
#pragma once

#include <gst/cl/memory/gstclframe.h>
#include <gst/cl/window/gstclwindowgrid.h>

G_BEGIN_DECLS

/**
 * GstCLWindowPass:
 * @plane: the plane's number
 * @grid: where its samples lie
 * @is_chroma: whether the pass is for chroma, and leaves luma to another
 *
 * One pass over one plane.
 */
typedef struct {
  guint plane;
  GstCLWindowGrid grid;
  gboolean is_chroma;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLWindowPass;

/**
 * GstCLWindow:
 * @info: the frames that it covers
 * @n_passes: how many passes that takes
 * @passes: the passes, which must run in order
 *
 * There is a pass for each plane, and a second one for the luma of a plane that
 * it shares with chroma, as in YUY2.
 */
typedef struct {
  const GstCLFrameInfo *info;
  guint n_passes;
  GstCLWindowPass passes[GST_CL_MAX_PLANES];

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLWindow;

/**
 * gst_cl_window_check_type:
 * @info: a description
 * @name: the operation, for the error, such as "median"
 * @error: names the types that would do
 *
 * Returns: whether the samples are floats, or have up to 16 bits
 */
GST_CL_API gboolean gst_cl_window_check_type (
    const GstCLFrameInfo *info, const gchar *name, GError **error);

/**
 * gst_cl_window_check:
 * @info: a description
 * @name: the operation, for the error, such as "median"
 * @error: names the cause and the remedy
 *
 * Returns: whether the type will do, and at most four channels are interleaved
 */
GST_CL_API gboolean gst_cl_window_check (
    const GstCLFrameInfo *info, const gchar *name, GError **error);

/**
 * gst_cl_window_init: (skip)
 * @window: (out caller-allocates): the passes, which filter every component
 * @info: it must pass gst_cl_window_check(), and outlive @window
 * @luma_apart: whether luma gets its own pass even where it has the spacing of
 *   chroma, as in AYUV
 */
GST_CL_API void gst_cl_window_init (
    GstCLWindow *window, const GstCLFrameInfo *info, gboolean luma_apart);

/**
 * gst_cl_window_select: (skip)
 * @window: the passes
 * @components: the set of components that they filter; they copy the others
 */
GST_CL_API void gst_cl_window_select (GstCLWindow *window, guint components);

/**
 * gst_cl_window_grid_for: (skip)
 * @grid: a pass's grid
 * @frame: a frame, whose fields are filtered apart if it has any
 *
 * Returns: @grid as it applies to @frame
 */
GST_CL_API GstCLWindowGrid gst_cl_window_grid_for (
    const GstCLWindowGrid *grid, const GstCLFrame *frame);

/**
 * GstCLWindowSchedule:
 * @width: samples across a strip; on a CPU, at most
 * @outputs: a band's height is a multiple of this
 * @side: rows in a window; a CPU's bands are a few times as high
 * @gpu_band: the least height of a band on a GPU
 *
 * How a kernel divides a grid between its work-items. Dimension 0 counts strips
 * across, 1 bands down, and 2 the pictures of `kernels/window/grid.cl`.
 */
typedef struct {
  guint width;
  guint outputs;
  guint side;
  guint gpu_band;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLWindowSchedule;

/**
 * GST_CL_WINDOW_GROUP:
 *
 * The most work-items in a group of gst_cl_window_get_range().
 */
#define GST_CL_WINDOW_GROUP 64

/**
 * gst_cl_window_get_range: (skip)
 * @context: a context
 * @kernel: what will be launched
 * @grid: what it covers
 * @schedule: how it divides that
 * @band: (out): the rows of a band
 *
 * Returns: the size of the launch, within the limits of @kernel
 */
GST_CL_API GstCLRange gst_cl_window_get_range (GstCLContext *context,
    GstCLKernel *kernel, const GstCLWindowGrid *grid,
    const GstCLWindowSchedule *schedule, guint *band);

/**
 * gst_cl_window_reserve: (skip)
 * @context: a context
 * @scratch: (inout) (nullable): memory, which is replaced if it is too small
 * @size: the bytes that it must hold
 * @error: why the device cannot hold them
 *
 * Returns: whether @scratch is now large enough
 */
GST_CL_API gboolean gst_cl_window_reserve (
    GstCLContext *context, GstMemory **scratch, guint64 size, GError **error);

/**
 * GstCLWindowSource:
 * @GST_CL_WINDOW_SOURCE_GRID: `grid.cl`: pictures, and their borders
 * @GST_CL_WINDOW_SOURCE_VECTORS: `vectors.cl`: loads, stores and masks
 * @GST_CL_WINDOW_SOURCE_LINES: `lines.cl`: a CPU's strips and padded rows
 *
 * The files of `kernels/window`, in the order in which a program needs them.
 */
typedef enum {
  GST_CL_WINDOW_SOURCE_GRID,
  GST_CL_WINDOW_SOURCE_VECTORS,
  GST_CL_WINDOW_SOURCE_LINES,
} GstCLWindowSource;

/**
 * gst_cl_source_add_window: (skip)
 * @source: kernel source under construction
 * @file: what to append
 */
GST_CL_API void gst_cl_source_add_window (
    GString *source, GstCLWindowSource file);

G_END_DECLS
