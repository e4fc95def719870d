/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network, with no trace of the file that it came from. Readers make a graph,
 * passes rewrite it, and the planner turns it into launches. */
#pragma once

#include <gst/nn/graph/gstnntensor.h>

G_BEGIN_DECLS

#define GST_NN_MAX_LAYERS (1 << 16)

typedef struct _GstNnLayer GstNnLayer;
typedef struct _GstNnMethod GstNnMethod; /* see plan/gstnnplan.h */

/* A row of the table of layers. The row of a new layer is a constant beside its
 * functions, and a reader names it by its address. */
typedef struct {
  const gchar *name;
  guint min_inputs, max_inputs;
  /* The size of a layer's own settings, and what frees the things that they
   * point to, or NULL. */
  gsize params_size;
  GDestroyNotify clear_params;

  /* The shape rule and the checks. It refuses whatever the methods cannot run,
   * and calls gst_nn_tensor_describe() on each output. Where a file states the
   * outputs' shapes, it compares them instead. */
  gboolean (*infer) (GstNnLayer *layer, GError **error);
  /* Optional: fills @values with the one output of a layer whose inputs are all
   * constants. Such a layer never joins the graph. */
  gboolean (*evaluate) (
      const GstNnLayer *layer, gpointer values, GError **error);

  /* Optional, for the pass that chooses layouts: sets the output's strides from
   * those of the inputs, and its parent if it is a view of one. */
  void (*arrange) (GstNnLayer *layer);
  /* Optional, for that pass: the axis of an input along which the methods need
   * a stride of 1, or -1. */
  gint (*get_dense_axis) (const GstNnLayer *layer, guint input);

  /* Optional: the multiply-adds or comparisons for one frame, where that is not
   * one for each value of the first output. */
  gdouble (*count_operations) (const GstNnLayer *layer);

  /* The ways to run it, best first and ending with NULL. A layer that launches
   * nothing, such as a view, has none. */
  const GstNnMethod *const *methods;
} GstNnKind;

#define GST_NN_METHODS(...) ((const GstNnMethod *const[]){ __VA_ARGS__, NULL })

struct _GstNnLayer {
  const GstNnKind *kind;
  gchar *name; /* untrusted text for messages, or NULL */
  GstNnTensor **inputs, **outputs; /* an optional input may be NULL */
  guint n_inputs, n_outputs;
  gpointer params; /* the kind's own settings */
  /* Layers of one stage may run at the same time, so the planner keeps their
   * tensors apart. Each layer has its own stage unless a pass joins them. */
  guint stage;
};

typedef struct {
  GPtrArray *tensors; /* GstNnTensor */
  GPtrArray *layers; /* GstNnLayer, in the order of execution */
  GPtrArray *inputs, *outputs; /* some of the tensors */
  /* The bytes that computed constants may still take. A few bytes of a file can
   * ask for a huge one, so a reader only adds to this for stored weights. */
  gint64 constant_budget;
} GstNnGraph;

#define GST_NN_CONSTANT_BUDGET (256 << 20) /* of a new graph */

GstNnGraph *gst_nn_graph_new (void);
void gst_nn_graph_free (GstNnGraph *graph);

/* The graph owns the tensor, which is one float until it is described. */
GstNnTensor *gst_nn_graph_add_tensor (GstNnGraph *graph, const gchar *name);

/* Makes a constant of a described @tensor, and returns its zeroed values for
 * the caller to fill, or NULL. */
gpointer gst_nn_graph_allocate_constant (
    GstNnGraph *graph, GstNnTensor *tensor, GError **error);

/* Copies the arrays and @params, and takes over what @params points to. NULL
 * @params gives zeros. */
GstNnLayer *gst_nn_layer_new (const GstNnKind *kind, gconstpointer params,
    GstNnTensor *const *inputs, guint n_inputs, GstNnTensor *const *outputs,
    guint n_outputs);
void gst_nn_layer_free (GstNnLayer *layer);
gdouble gst_nn_layer_count_operations (const GstNnLayer *layer);

/* Takes @layer, applies its shape rule and checks, and appends it. If it can be
 * evaluated now, its output becomes a constant instead. */
gboolean gst_nn_graph_add_layer (
    GstNnGraph *graph, GstNnLayer *layer, GError **error);

/* Adds a layer with one new output, and returns that output or NULL. */
GstNnTensor *gst_nn_graph_apply (GstNnGraph *graph, const GstNnKind *kind,
    gconstpointer params, GstNnTensor *const *inputs, guint n_inputs,
    GError **error);

/* Frees the values of the constants, once a plan holds its own copy. */
void gst_nn_graph_drop_constants (GstNnGraph *graph);

static inline GstNnLayer *
gst_nn_graph_get_layer (const GstNnGraph *graph, guint index)
{
  return g_ptr_array_index (graph->layers, index);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstNnGraph, gst_nn_graph_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstNnLayer, gst_nn_layer_free)

G_END_DECLS
