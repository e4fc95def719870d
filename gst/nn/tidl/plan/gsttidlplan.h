/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What TIDL adds to a plan: each layer's state in the heap, which holds its
 * range and scale, and launches that may be joined. Planning makes no OpenCL
 * call. */
#pragma once

#include <gst/nn/plan/gstnnplan.h>
#include <gst/nn/tidl/graph/gsttidlgraph.h>

G_BEGIN_DECLS

/* What suits a kind of device. */
typedef struct {
  gint group_size;
  gint max_groups;
  /* Allows the kernels in which an item is a whole SIMD unit. They need groups
   * of one. */
  gboolean vector_kernels;
  /* Among those, the convolution of bytes is chosen where its estimated cost
   * times this is below that of the sparse one. */
  gdouble byte_handicap;
  /* The cores that the matrix convolution should fill; 0 rules it out. */
  gint matrix_cores;
  gint patch_words; /* the local memory of each of its groups */
  /* Whether launches are joined into kernels that are written for the plan.
   * Their groups wait for each other, which OpenCL does not define: see
   * joint.cl. */
  gboolean joins_launches;
} GstTidlSchedule;

extern const GstTidlSchedule gst_tidl_schedule_cpu;
extern const GstTidlSchedule gst_tidl_schedule_gpu;

/* The one launch that a method asks for. */
typedef struct {
  const gchar *kernel; /* NULL if the layer needs none */
  gint n_groups, group_size;
  TidlArgs args;
  /* The function that does the same within a joint kernel, or NULL; and the
   * local memory that it is given. */
  const gchar *part;
  gint local_words;
  /* The planner sets this to what runs the layer by itself, for a trace. */
  GstNnLaunch alone;
} GstTidlLaunch;

typedef struct {
  GstTidlSchedule schedule;
  guint order[TIDL_MAX_LAYERS]; /* the layers, by stage */
  GstTidlLaunch launches[TIDL_MAX_LAYERS]; /* by layer */
  gint states, counters; /* in the heap: TidlState by layer, and TidlCounters */
  guint copy_kernel, classes_kernel, update_kernel; /* among the plan's */
} GstTidlDialect;

/* Takes a finished @graph, and returns a plan that is placed and emitted. */
GstNnPlan *gst_tidl_plan_new (
    GstNnGraph *graph, const GstTidlSchedule *schedule, GError **error);

static inline const GstTidlDialect *
gst_tidl_plan_get_dialect (const GstNnPlan *plan)
{
  return plan->dialect;
}

/* The rest is for methods. Offsets are 0 until the plan is placed. */

TidlView gst_tidl_plan_locate (
    const GstNnPlan *plan, const GstNnTensor *tensor);
/* Returns the arguments that name the layer, its first input and its output. */
TidlArgs gst_tidl_plan_describe (
    const GstNnPlan *plan, const GstNnLayer *layer);
TidlAxis gst_tidl_axis_describe (const GstTidlAxis *axis, gint input_length);

/* Sets the layer's launch, for @count work units. The caller may adjust it. */
GstTidlLaunch *gst_tidl_plan_add_launch (
    GstNnPlan *plan, const gchar *kernel, const TidlArgs *args, gint count);
/* The same, for a kernel whose work unit is @run values of the output. */
GstTidlLaunch *gst_tidl_plan_launch_over_output (
    GstNnPlan *plan, const GstNnLayer *layer, const gchar *kernel, gint run);

G_END_DECLS
