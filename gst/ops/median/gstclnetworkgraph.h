/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An expression graph in which equal expressions are one node, and its text. */
#pragma once

#include <glib.h>

typedef enum {
  /* The operands of these are numbers. */
  GST_CL_NODE_LOAD,
  GST_CL_NODE_LOWEST,
  GST_CL_NODE_ONE,
  GST_CL_NODE_HIGHEST,
  /* One node, then a number. */
  GST_CL_NODE_RANK,
  GST_CL_NODE_BIT,
  /* Two nodes in any order. */
  GST_CL_NODE_MIN,
  GST_CL_NODE_MAX,
  GST_CL_NODE_ADD,
  /* Three nodes. */
  GST_CL_NODE_CHOOSE,
} GstCLNodeKind;

typedef struct _GstCLGraph GstCLGraph;

GstCLGraph *gst_cl_graph_new (void);
void gst_cl_graph_free (GstCLGraph *graph);

/* Returns the node's number. Unused operands are 0. */
gint gst_cl_graph_add (
    GstCLGraph *graph, GstCLNodeKind kind, gint a, gint b, gint c);

typedef struct {
  guint operations;
  guint carried;
} GstCLGraphCost;

/* Appends the statements that compute @results, and nothing that they do not
 * need. With @carry, what the move @n_results rows above has computed already
 * is taken from it. */
GstCLGraphCost gst_cl_graph_write (GstCLGraph *graph, const gint *results,
    guint n_results, gboolean carry, GString *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLGraph, gst_cl_graph_free)
