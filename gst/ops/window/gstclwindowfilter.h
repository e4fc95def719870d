/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a filter's arithmetic over any frame, on a CPU or a GPU.
 * kernels/window/filter.cl says what the arithmetic must define. */
#pragma once

#include "gstclwindow.h"

typedef struct {
  /* For the log. */
  const gchar *name;
  /* OpenCL C. */
  const gchar *arithmetic;
  /* What the arithmetic finds at filter.numbers. A change builds nothing. */
  gconstpointer numbers;
  gsize numbers_size;
  /* The components to filter, as for gst_cl_window_select(). */
  guint components;

  /* Up to 127 for a separable filter, and else up to 15. */
  guint radius_x;
  guint radius_y;
  /* Whether the arithmetic has across(), and is linear. */
  gboolean separable;
  /* Whether a sample takes dozens of operations. Less is then unrolled. */
  gboolean costly;
  /* Whether R, G and B, or the three channels of a tensor, come to the
   * arithmetic together. Alpha, or an unused byte, is then a fourth channel. */
  gboolean joins_colours;
  /* Whether lanes are 16-bit integers. This is for unsigned bytes on a CPU. */
  gboolean fixed_point;
} GstCLWindowRecipe;

typedef struct _GstCLWindowFilter GstCLWindowFilter;

/* @info must pass gst_cl_window_check(), and outlive the result. With
 * @tells_chroma, the arithmetic can rely on filter.is_chroma. */
GstCLWindowFilter *gst_cl_window_filter_new (
    GstCLContext *context, const GstCLFrameInfo *info, gboolean tells_chroma);
void gst_cl_window_filter_free (GstCLWindowFilter *filter);

/* Builds the kernels for @recipe, and keeps those that still suit. */
gboolean gst_cl_window_filter_configure (
    GstCLWindowFilter *filter, const GstCLWindowRecipe *recipe, GError **error);

gboolean gst_cl_window_filter_run (GstCLWindowFilter *filter, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, GError **error);
