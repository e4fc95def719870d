/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame as channels: the components of video, the colour sites of Bayer, and
 * each channel of each picture of a tensor. A grid holds some of them, so that
 * one kernel serves every format. */
#pragma once

#include <gst/cl/cl.h>

#include "kernels/measure/abi.h"

G_BEGIN_DECLS

typedef struct {
  GstMemory *memory;
  Grid layout;
} GstCLGrid;

typedef struct {
  guint count;
  GstCLGrid grids[GST_CL_MAX_COMPONENTS];
} GstCLGrids;

#define GST_CL_ARGS_IN_GRID(grid) \
  GST_CL_ARG_IN ((grid)->memory), GST_CL_ARG_VALUE ((grid)->layout)
#define GST_CL_ARGS_OUT_GRID(grid) \
  GST_CL_ARG_OUT ((grid)->memory), GST_CL_ARG_VALUE ((grid)->layout)

/* Launches with the arguments that follow @error. */
#define GST_CL_LAUNCH(queue, kernel, range, error, ...) \
  gst_cl_queue_launch (queue, kernel, range, (GstCLArg[]){ __VA_ARGS__ }, \
      sizeof ((GstCLArg[]){ __VA_ARGS__ }) / sizeof (GstCLArg), error)

/* The channels of one picture, with or without alpha. */
guint gst_cl_count_channels (const GstCLFrameInfo *info);
guint gst_cl_count_colors (const GstCLFrameInfo *info);

/* Whether the first three channels are red, green and blue. */
gboolean gst_cl_is_rgb (const GstCLFrameInfo *info);

/* The integer that stands for zero. */
gint gst_cl_get_zero (const GstCLSample *sample);

/* The values of black and of white: 0 and 1 for floats, the nominal range for
 * luma, and else all that the type holds. */
cl_float2 gst_cl_get_black_and_white (const GstCLFrameInfo *info);

/* Sets the weights that make each component of @info from red, green and blue,
 * which run from 0 to 1, and from 1. A lone channel is luma. */
void gst_cl_get_weights_from_rgb (
    const GstCLFrameInfo *info, gdouble weights[3][4]);

/* Refuses the integers of more than 16 bits. */
gboolean gst_cl_grid_check_type (const GstCLFrameInfo *info, GError **error);

/* Channel @index of each picture. */
GstCLGrid gst_cl_grid_of_channel (const GstCLFrame *frame, guint index);

/* All the samples of a plane as one channel for each picture. */
GstCLGrid gst_cl_grid_of_plane (const GstCLFrame *frame, guint plane);

/* The first @count channels of video, or all those of a tensor or of Bayer, in
 * as few grids as the format allows. */
GstCLGrids gst_cl_grids_of_frame (const GstCLFrame *frame, guint count);

/* Allocates @count channels of the size and type of @info's first. */
gboolean gst_cl_grid_allocate (GstCLGrid *grid, GstCLContext *context,
    const GstCLFrameInfo *info, guint count, GError **error);

/* Channel @index of a grid that was allocated. */
GstCLGrid gst_cl_grid_pick (const GstCLGrid *grid, guint index);

/* A kernel, and the launch sizes that suit it. */
typedef struct {
  GstCLKernel *kernel;
  gboolean is_gpu;
  guint group;
  guint lanes;
} GstCLGridKernel;

/* Starts a program with grid.cl. The kernels see vectors of at most @gpu_lanes
 * on a GPU. */
GString *gst_cl_grid_source_new (
    GstCLContext *context, const GstCLSample *sample, guint gpu_lanes);

/* Builds @name for groups of at most @gpu_group, which is a power of two. */
gboolean gst_cl_grid_kernel_init (GstCLGridKernel *kernel,
    GstCLContext *context, const GString *source, const gchar *name,
    guint gpu_group, GError **error);
void gst_cl_grid_kernel_clear (GstCLGridKernel *kernel);

/* Builds @name for find_block(), from a @source that was started with the same
 * @sample and @gpu_lanes. */
gboolean gst_cl_grid_kernel_init_blocks (GstCLGridKernel *kernel,
    GstCLContext *context, const GstCLSample *sample, guint gpu_lanes,
    const GString *source, const gchar *name, GError **error);

/* The same, from grid.cl followed by @text. */
gboolean gst_cl_grid_kernel_init_mapping (GstCLGridKernel *kernel,
    GstCLContext *context, const GstCLSample *sample, guint gpu_lanes,
    const gchar *text, const gchar *name, GError **error);

/* The launch of @count groups. */
GstCLRange gst_cl_grid_kernel_groups (
    const GstCLGridKernel *kernel, gsize count);

/* The launch in which find_block() covers @grid. */
GstCLRange gst_cl_grid_kernel_cover (
    const GstCLGridKernel *kernel, const GstCLGrid *grid);

gboolean gst_cl_grid_kernel_init_copy (GstCLGridKernel *kernel,
    GstCLContext *context, const GstCLSample *sample, GError **error);

/* Copies a plane, unless the two frames are one. */
gboolean gst_cl_grid_copy_plane (const GstCLGridKernel *copy, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, guint plane, GError **error);

/* Allocates zeros, or says that @what is too large. Kernels index it by int. */
GstMemory *gst_cl_scratch_new (
    GstCLContext *context, gdouble size, const gchar *what, GError **error);

static inline guint
gst_cl_divide_up (guint64 amount, guint64 unit)
{
  return (guint) ((amount + unit - 1) / unit);
}

G_END_DECLS
