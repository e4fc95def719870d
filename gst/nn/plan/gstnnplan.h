/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a graph runs: where everything lies, and which kernels are launched.
 * Planning makes no OpenCL call.
 *
 * There are two buffers. The weights never change, and all runs share them.
 * Each run has a heap, which holds the activations and then any state that
 * lasts from frame to frame. Every planned kernel takes the heap, the weights
 * and one structure of arguments. Offsets count bytes. */
#pragma once

#include <gst/nn/graph/gstnngraph.h>
#include <gst/nn/plan/gstnnheap.h>

G_BEGIN_DECLS

#define GST_NN_MAX_HEAP_SIZE (1 << 30)
#define GST_NN_MAX_WEIGHTS_SIZE (1 << 30)
/* A kernel may read this many bytes on each side of a tensor, and after the
 * weights. No other tensor lies there while this one is in use. */
#define GST_NN_MARGIN GST_NN_ALIGNMENT

typedef struct _GstNnPlan GstNnPlan;

/* What suits a device. Every schedule is right on every device that can run its
 * groups. */
typedef struct {
  /* 1 on a CPU, where a work-item is a whole core with its vectors. */
  gint group_size;
  gint max_groups;
  gint n_cores;
  /* Whether a CPU runs many layers in one launch. Its work-items then wait for
   * each other, which only a CPU's threads can do. */
  gboolean joins_layers;

  /* The rest is for a GPU. Its kernels for convolutions take groups of up to
   * this many items, and of group_size if this is less. */
  gint largest_group;
  /* Whether the device is NVIDIA's, from Ampere on. Kernels then use PTX, and
   * are built for more kinds of layer, which its compiler does quickly. */
  gboolean has_tensor_cores;
  gboolean is_half; /* whether convolutions may take and give halves */
} GstNnSchedule;

/* One way to run a kind of layer. */
struct _GstNnMethod {
  const gchar *name; /* for the log */
  /* Tells whether it can run @layer; NULL stands for always. Nothing is placed
   * yet. @scratch_size starts as 0, and asks for heap space during the layer's
   * stage. */
  gboolean (*fits) (
      const GstNnPlan *plan, const GstNnLayer *layer, gint64 *scratch_size);
  /* Adds the layer's weights and launches. @scratch is an offset in the heap.
   */
  void (*emit) (GstNnPlan *plan, const GstNnLayer *layer, gint scratch);
  /* Optional: the bytes by which it enlarges the weights of a layer that it
   * fits. The planner passes over it once such methods have added too much. */
  gint64 (*count_extra_weights) (const GstNnLayer *layer);
};

typedef struct {
  GRefString *source;
  gchar *name;
} GstNnKernel;

typedef struct {
  guint kernel; /* among the plan's kernels */
  gint n_groups, group_size;
  /* Whether the kernel is only right in groups of that size. Other kernels get
   * smaller groups if the device needs that. */
  gboolean needs_whole_groups;
  GBytes *arguments;
  const GstNnLayer *layer; /* NULL if it serves none, or several */
  const GstNnMethod *method; /* of that layer */
} GstNnLaunch;

struct _GstNnPlan {
  GstNnGraph *graph;
  GstNnSchedule schedule;
  /* What a dialect's methods share. The plan frees it with @free_dialect. */
  gpointer dialect;
  GDestroyNotify free_dialect;

  /* Set by gst_nn_plan_place(). */
  gint *offsets; /* in the heap, by tensor's index; -1 if it is not there */
  gsize state_offset; /* where the activations end */

  GByteArray *state; /* the rest of the heap, as a run starts with it */
  GByteArray *weights; /* NULL once a model has put them on the device */
  GArray *kernels; /* GstNnKernel */
  GArray *launches; /* GstNnLaunch: those of one frame, in order */

  /*< private >*/
  const GstNnMethod **methods; /* by layer */
  gint *scratches; /* by layer */
  const GstNnLayer *emitting;
  const GstNnMethod *emitting_method;
  gboolean is_too_large;
};

/* Takes @graph. Planning then has two calls, and a dialect may add state before
 * the second, and join launches after it. */
GstNnPlan *gst_nn_plan_new (GstNnGraph *graph, const GstNnSchedule *schedule);
/* Chooses each layer's method, and places the tensors and the scratch space. */
gboolean gst_nn_plan_place (GstNnPlan *plan, GError **error);
/* Lets each layer's method add its weights and launches. */
gboolean gst_nn_plan_emit (GstNnPlan *plan, GError **error);
/* Fails if anything that was added went past a limit. */
gboolean gst_nn_plan_check_size (const GstNnPlan *plan, GError **error);
void gst_nn_plan_free (GstNnPlan *plan);

gsize gst_nn_plan_get_heap_size (const GstNnPlan *plan);

/* Returns the distance between copies of the heap in one buffer. */
static inline gsize
gst_nn_plan_get_heap_stride (const GstNnPlan *plan)
{
  return (gst_nn_plan_get_heap_size (plan) + GST_NN_ALIGNMENT - 1) /
      GST_NN_ALIGNMENT * GST_NN_ALIGNMENT;
}

static inline gint
gst_nn_plan_get_offset (const GstNnPlan *plan, const GstNnTensor *tensor)
{
  return plan->offsets[tensor->index];
}

/* For methods and dialects. Going past a limit makes gst_nn_plan_emit() fail.
 */

/* Each returns the offset of an aligned copy of @data, or of zeros for NULL. */
gint gst_nn_plan_add_weights (GstNnPlan *plan, gconstpointer data, gsize size);
gint gst_nn_plan_add_state (GstNnPlan *plan, gconstpointer data, gsize size);
/* Returns the state at @offset to change before more is added, or NULL past the
 * limit. */
gpointer gst_nn_plan_get_state (GstNnPlan *plan, gint offset);
/* Returns zeroed weights to fill before more are added, or NULL past the limit.
 */
gpointer gst_nn_plan_reserve_weights (
    GstNnPlan *plan, guint64 size, gint *offset);

/* Returns the index of kernel @name of @source, which is listed once. @source
 * comes from g_ref_string_new_intern(), and the plan takes its own reference.
 */
guint gst_nn_plan_add_kernel (
    GstNnPlan *plan, GRefString *source, const gchar *name);
/* Adds enough of the schedule's groups for @n_items, up to its most. The launch
 * may be adjusted until the next is added. */
GstNnLaunch *gst_nn_plan_add_launch (GstNnPlan *plan, guint kernel,
    gint64 n_items, gconstpointer arguments, gsize size);

/* Returns the columns of a profile that describe a launch, between tabs: the
 * layer's operations, its kind and method, the kernel, the shapes of the inputs
 * and of the output, and the layer's name. */
gchar *gst_nn_plan_describe_launch (const GstNnPlan *plan, guint index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstNnPlan, gst_nn_plan_free)

G_END_DECLS
