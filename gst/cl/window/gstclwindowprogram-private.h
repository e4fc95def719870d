/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One kernel of a window filter: its schedule, its source and its launch. */
#pragma once

#include "gstclwindow.h"
#include "gstclwindowspec.h"

#include "kernels/window/abi.h"

/* Which part of a filter a kernel does. A GPU runs a large separable filter as
 * two parts, with a plane of floats between them. */
typedef enum {
  GST_CL_WINDOW_WHOLE,
  GST_CL_WINDOW_DOWN,
  GST_CL_WINDOW_ACROSS,
} GstCLWindowPart;

/* What a kernel is built for, besides its spec. */
typedef struct {
  GstCLWindowPart part;
  GstCLSample sample;
  FilterPass pass;
  /* Channels that are filtered together, and samples from one of a channel's
   * columns to the next. */
  guint channels;
  guint interleave;
} GstCLWindowTask;

/* The variants of a GPU's kernel, each built when it is first needed. */
enum {
  GST_CL_WINDOW_ALIGNED = 1 << 0,
  GST_CL_WINDOW_COPIES = 1 << 1,
  GST_CL_WINDOW_N_VARIANTS = 1 << 2,
};

/* It starts as zeros. */
typedef struct {
  GstCLContext *context;
  GstCLWindowTask task;
  GstCLWindowSchedule schedule;
  gchar *source;
  GstCLKernel *kernels[GST_CL_WINDOW_N_VARIANTS];
} GstCLWindowProgram;

/* Whether @spec is run in two parts. */
gboolean gst_cl_window_has_parts (
    GstCLContext *context, const GstCLWindowSpec *spec);

gboolean gst_cl_window_program_configure (GstCLWindowProgram *program,
    GstCLContext *context, const GstCLWindowSpec *spec,
    const GstCLWindowTask *task, GError **error);
void gst_cl_window_program_clear (GstCLWindowProgram *program);

/* @in and @out have a plane for each channel. @frame says whether they hold
 * fields. */
gboolean gst_cl_window_program_run (GstCLWindowProgram *program,
    GstCLQueue *queue, const GstCLFrame *frame, const GstCLPlane *in,
    const GstCLPlane *out, GstMemory *numbers, GError **error);
