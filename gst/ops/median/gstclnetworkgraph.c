/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclnetworkgraph.h"

#include <string.h>

#define NONE (-1)
#define MAX_OPERANDS 3

typedef struct {
  GstCLNodeKind kind;
  gint operands[MAX_OPERANDS];
  gint number;

  /* For gst_cl_graph_write(). */
  gint below; /* the same expression one move further down, or NONE */
  gboolean reachable;
  gboolean needed;
  gboolean written;
  gint result; /* the result that it is, or NONE */
  gint slot; /* where it is carried from the move above, or NONE */
  gint above; /* the carried node that it becomes in the next move, or NONE */
} Node;

/* A node comes after its operands. */
struct _GstCLGraph {
  GPtrArray *nodes;
  GHashTable *index;
  guint n_pairs;
};

static const struct {
  const gchar *macro;
  guint n_nodes;
  guint n_operands;
} kinds[] = {
  [GST_CL_NODE_LOAD] = { "LOAD", 0, 2 },
  [GST_CL_NODE_LOWEST] = { "LOWEST", 0, 0 },
  [GST_CL_NODE_ONE] = { "ONE", 0, 0 },
  [GST_CL_NODE_HIGHEST] = { "HIGHEST", 0, 0 },
  [GST_CL_NODE_RANK] = { "RANK", 1, 1 },
  [GST_CL_NODE_BIT] = { "BIT", 1, 2 },
  [GST_CL_NODE_MIN] = { "MIN", 2, 2 },
  [GST_CL_NODE_MAX] = { "MAX", 2, 2 },
  [GST_CL_NODE_ADD] = { "ADD", 2, 2 },
  [GST_CL_NODE_CHOOSE] = { "CHOOSE", 3, 3 },
};

static guint
node_hash (gconstpointer key)
{
  const Node *node = key;
  guint hash = node->kind;

  for (guint i = 0; i < MAX_OPERANDS; i++)
    hash = hash * 65599 + node->operands[i];
  return hash;
}

static gboolean
node_equal (gconstpointer a, gconstpointer b)
{
  const Node *x = a, *y = b;

  return x->kind == y->kind &&
      memcmp (x->operands, y->operands, sizeof x->operands) == 0;
}

GstCLGraph *
gst_cl_graph_new (void)
{
  GstCLGraph *graph = g_new0 (GstCLGraph, 1);

  graph->nodes = g_ptr_array_new_with_free_func (g_free);
  graph->index = g_hash_table_new (node_hash, node_equal);
  return graph;
}

void
gst_cl_graph_free (GstCLGraph *graph)
{
  g_hash_table_unref (graph->index);
  g_ptr_array_unref (graph->nodes);
  g_free (graph);
}

static Node *
node_at (GstCLGraph *graph, gint number)
{
  return g_ptr_array_index (graph->nodes, number);
}

static Node *
find (GstCLGraph *graph, Node *key)
{
  gint a = key->operands[0], b = key->operands[1];

  if (kinds[key->kind].n_nodes == 2) {
    key->operands[0] = MIN (a, b);
    key->operands[1] = MAX (a, b);
  }
  return g_hash_table_lookup (graph->index, key);
}

gint
gst_cl_graph_add (GstCLGraph *graph, GstCLNodeKind kind, gint a, gint b, gint c)
{
  Node key = { kind, { a, b, c }, (gint) graph->nodes->len, .below = NONE,
    .result = NONE, .slot = NONE, .above = NONE };
  Node *node = find (graph, &key);

  if (!node) {
    node = g_memdup2 (&key, sizeof key);
    g_ptr_array_add (graph->nodes, node);
    g_hash_table_add (graph->index, node);
  }
  return node->number;
}

static void
link_to_move_below (GstCLGraph *graph, gint rows)
{
  for (guint i = 0; i < graph->nodes->len; i++) {
    Node *node = node_at (graph, i), key = *node;

    if (node->kind == GST_CL_NODE_LOAD)
      key.operands[0] += rows;
    for (guint j = 0; j < kinds[node->kind].n_nodes; j++)
      key.operands[j] = node_at (graph, node->operands[j])->below;

    const Node *below = find (graph, &key);
    node->below = below ? below->number : NONE;
  }
}

static void
mark_reachable (GstCLGraph *graph, Node *node)
{
  if (node->reachable)
    return;
  node->reachable = TRUE;
  for (guint i = 0; i < kinds[node->kind].n_nodes; i++)
    mark_reachable (graph, node_at (graph, node->operands[i]));
}

/* A carried node needs no operands, but its successor must be computed. */
static void
mark_needed (GstCLGraph *graph, Node *node, GstCLGraphCost *cost)
{
  if (node->needed)
    return;
  node->needed = TRUE;

  if (node->kind != GST_CL_NODE_LOAD && node->below != NONE &&
      node->below != node->number && node_at (graph, node->below)->reachable) {
    node->slot = (gint) cost->carried++;
    node_at (graph, node->below)->above = node->number;
    mark_needed (graph, node_at (graph, node->below), cost);
    return;
  }
  cost->operations += kinds[node->kind].n_nodes > 0;
  for (guint i = 0; i < kinds[node->kind].n_nodes; i++)
    mark_needed (graph, node_at (graph, node->operands[i]), cost);
}

/* Two in three of the maxima whose minimum is computed anyway may be found by
 * subtraction; that is the share at which a GPU's two kinds of unit are equally
 * busy. */
static const gchar *
macro_of (GstCLGraph *graph, const Node *node)
{
  Node key = { GST_CL_NODE_MIN, { node->operands[0], node->operands[1] } };
  const Node *minimum =
      node->kind == GST_CL_NODE_MAX ? find (graph, &key) : NULL;

  return minimum && minimum->needed && minimum->slot == NONE &&
          ++graph->n_pairs % 3
      ? "OTHER"
      : kinds[node->kind].macro;
}

/* Loads and carried values are written where they are first used, and a value
 * is handed on as soon as it exists: both keep few registers alive. */
static void
write_node (GstCLGraph *graph, Node *node, guint64 *fetched_rows, GString *text)
{
  if (node->written)
    return;
  node->written = TRUE;

  if (node->slot != NONE) {
    g_string_append_printf (
        text, "Key n%d = CARRIED (%d); \\\n", node->number, node->slot);
  } else {
    guint n_nodes = kinds[node->kind].n_nodes;
    guint n_operands = kinds[node->kind].n_operands;

    for (guint i = 0; i < n_nodes; i++)
      write_node (
          graph, node_at (graph, node->operands[i]), fetched_rows, text);
    if (node->kind == GST_CL_NODE_LOAD &&
        !(*fetched_rows >> node->operands[0] & 1)) {
      *fetched_rows |= (guint64) 1 << node->operands[0];
      g_string_append_printf (text, "FETCH (%d); \\\n", node->operands[0]);
    }
    g_string_append_printf (
        text, "Key n%d = %s", node->number, macro_of (graph, node));
    for (guint i = 0; i < n_operands; i++) {
      g_string_append_printf (text, "%s%s%d", i ? ", " : " (",
          i < n_nodes ? "n" : "", node->operands[i]);
    }
    g_string_append (text, n_operands ? "); \\\n" : "; \\\n");
  }

  if (node->result != NONE) {
    g_string_append_printf (
        text, "RESULT (%d) = n%d; \\\n", node->result, node->number);
  }
  if (node->above != NONE) {
    Node *above = node_at (graph, node->above);

    write_node (graph, above, fetched_rows, text);
    g_string_append_printf (
        text, "CARRIED (%d) = n%d; \\\n", above->slot, node->number);
  }
}

GstCLGraphCost
gst_cl_graph_write (GstCLGraph *graph, const gint *results, guint n_results,
    gboolean carry, GString *text)
{
  GstCLGraphCost cost = { 0 };
  guint64 fetched_rows = 0;

  if (carry)
    link_to_move_below (graph, (gint) n_results);
  for (guint i = 0; i < n_results; i++) {
    node_at (graph, results[i])->result = (gint) i;
    mark_reachable (graph, node_at (graph, results[i]));
  }
  for (guint i = 0; i < n_results; i++)
    mark_needed (graph, node_at (graph, results[i]), &cost);

  /* First what is computed, then what is only handed on. */
  for (guint pass = 0; pass < 2; pass++) {
    for (guint i = 0; i < graph->nodes->len; i++) {
      Node *node = node_at (graph, i);

      if (node->needed &&
          (pass || (node->slot == NONE && kinds[node->kind].n_nodes > 0)))
        write_node (graph, node, &fetched_rows, text);
    }
  }
  return cost;
}
