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

/* What suits a kind of device. Every schedule without chains is right on every
 * device. */
typedef struct {
  gint group_size;
  gint max_groups;
  /* Those in which an item is a whole SIMD unit. They need groups of one. */
  gboolean vector_kernels;
  /* Among those, the convolution of bytes is chosen where its estimated cost
   * times this is below that of the sparse one. */
  gdouble byte_handicap;
  /* The cores that the matrix convolution should fill; 0 rules it out. */
  gint matrix_cores;
  /* Whether launches that can be parts are joined into kernels, called chains,
   * in which their steps are constants. Its groups wait for each other, which
   * OpenCL does not define: see chain.cl. */
  gboolean compiles_chains;
} GstTidlSchedule;

extern const GstTidlSchedule gst_tidl_schedule_cpu;
extern const GstTidlSchedule gst_tidl_schedule_gpu;

typedef struct {
  const gchar *kernel;
  gint n_groups, group_size;
  TidlStep step;
  /* The function that does the same within a chain's kernel, or NULL; and the
   * local memory that it is given. */
  const gchar *part;
  gint local_words;
} GstTidlLaunch;

typedef struct {
  gsize offset, size;
} GstTidlSpan;

typedef struct {
  const GstTidlGraph *graph; /* must outlive the plan */
  GstTidlSchedule schedule;
  /* By layer. The layers of a stage do not depend on each other. */
  guint stages[TIDL_MAX_LAYERS];
  guint order[TIDL_MAX_LAYERS]; /* the layers, by stage */
  GArray *launches; /* GstTidlLaunch, in that order; one a layer at most */
  /* By tensor. A detection layer leaves every decoded box in its output's span,
   * as four coordinates, and then a row of their scores for each class. */
  GstTidlSpan *spans;
  gsize constants_offset; /* where the TidlState array starts */
  gint counters_offset; /* a TidlCounters */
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
