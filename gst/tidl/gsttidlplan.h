/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a graph runs: where everything lies in the heap, and which kernels are
 * launched. Planning makes no OpenCL call.
 *
 * The heap starts with the activations, which share space by lifetime. The
 * layers' states and their constant arrays follow. */
#pragma once

#include <gst/tidl/gsttidlgraph.h>
#include <kernels/tidl/abi.h>

G_BEGIN_DECLS

#define GST_TIDL_MAX_HEAP_SIZE (1 << 30)

/* What suits a kind of device. Every schedule is right on every device. */
typedef struct {
  gint group_size;
  gint max_groups;
  /* Those in which an item is a whole SIMD unit. They need groups of one. */
  gboolean vector_kernels;
  /* The groups of the matrix convolution that fill the device; 0 rules it out.
   */
  gint min_matrix_groups;
} GstTidlSchedule;

extern const GstTidlSchedule gst_tidl_schedule_cpu;
extern const GstTidlSchedule gst_tidl_schedule_gpu;

typedef struct {
  const gchar *kernel;
  gint n_groups, group_size;
  TidlStep step;
} GstTidlLaunch;

typedef struct {
  gsize offset, size;
} GstTidlSpan;

typedef struct {
  const GstTidlGraph *graph; /* must outlive the plan */
  GstTidlSchedule schedule;
  GArray *launches; /* GstTidlLaunch, in order */
  /* By tensor. A detection layer leaves every decoded box in its output's span,
   * as four coordinates and the scores of the classes. */
  GstTidlSpan *spans;
  gsize constants_offset; /* where the TidlState array starts */
  GByteArray *constants; /* the rest of the heap, from there */
} GstTidlPlan;

GstTidlPlan *gst_tidl_plan_new (
    const GstTidlGraph *graph, const GstTidlSchedule *schedule, GError **error);
void gst_tidl_plan_free (GstTidlPlan *plan);
gsize gst_tidl_plan_get_heap_size (const GstTidlPlan *plan);

/* For the code that plans one kind of layer. */

/* Gives the offset of a copy of @data in the heap. */
gint gst_tidl_plan_add_constant (
    GstTidlPlan *plan, gconstpointer data, gsize size);
/* The launch may be adjusted until the next is added. */
GstTidlLaunch *gst_tidl_plan_add_launch (
    GstTidlPlan *plan, const gchar *kernel, const TidlStep *step, gint count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstTidlPlan, gst_tidl_plan_free)

G_END_DECLS
