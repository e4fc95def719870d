/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclnetwork.h"

#include "gstclnetworkgraph.h"

#define MAX_SIDE 15
#define MAX_OUTPUTS 8

/* Nodes in ascending order of their keys. */
typedef struct {
  gint length;
  gint nodes[MAX_SIDE * (MAX_SIDE + 2)];
} Run;

/* Some rows of a window: the keys that may still be the answer, how many
 * smaller ones were dropped, and how many there were in all. */
typedef struct {
  Run candidates;
  gint dropped;
  gint seen;
} Part;

/* Where a block of rows is cut in two. No rule is best for every size. */
typedef enum {
  CUT_AFTER_POWER_OF_TWO,
  CUT_INTO_PAIRS,
  CUT_BEFORE_POWER_OF_TWO,
  N_CUTS,
} Cut;

typedef struct {
  GstCLGraph *graph;
  GstCLNetworkKind kind;
  gint side;
  Cut cut;
  gint results[MAX_OUTPUTS];
} Builder;

static gint
node (Builder *builder, GstCLNodeKind kind, gint a, gint b)
{
  return gst_cl_graph_add (builder->graph, kind, a, b, 0);
}

static void
append (Run *run, gint item)
{
  run->nodes[run->length++] = item;
}

/* Items @first, @first + @stride and so on, before @end. */
static Run
slice (const Run *run, gint first, gint end, gint stride)
{
  Run part = { 0 };

  for (gint i = first; i < MIN (end, run->length); i += stride)
    append (&part, run->nodes[i]);
  return part;
}

static void
append_in_order (Builder *builder, Run *run, gint a, gint b)
{
  append (run, node (builder, GST_CL_NODE_MIN, a, b));
  append (run, node (builder, GST_CL_NODE_MAX, a, b));
}

/* Batcher's odd-even merge. */
static Run
merge (Builder *builder, Run a, Run b)
{
  Run merged = { 0 };

  if (a.length == 0 || b.length == 0)
    return a.length ? a : b;
  if (a.length == 1 && b.length == 1) {
    append_in_order (builder, &merged, a.nodes[0], b.nodes[0]);
    return merged;
  }

  Run even =
      merge (builder, slice (&a, 0, a.length, 2), slice (&b, 0, b.length, 2));
  Run odd =
      merge (builder, slice (&a, 1, a.length, 2), slice (&b, 1, b.length, 2));
  append (&merged, even.nodes[0]);
  for (gint i = 0; i < odd.length || i + 1 < even.length; i++) {
    if (i < odd.length && i + 1 < even.length)
      append_in_order (builder, &merged, odd.nodes[i], even.nodes[i + 1]);
    else
      append (&merged, i < odd.length ? odd.nodes[i] : even.nodes[i + 1]);
  }
  return merged;
}

static Run
sort_row (Builder *builder, gint row, gint first, gint end)
{
  gint middle = first + (end - first) / 2;

  if (end - first == 1)
    return (Run){ 1, { node (builder, GST_CL_NODE_LOAD, row, first) } };

  Run left = sort_row (builder, row, first, middle);
  return merge (builder, left, sort_row (builder, row, middle, end));
}

/* A key is out once too many lie below it, or too many above. */
static Part
join (Builder *builder, const Part *a, const Part *b)
{
  gint count = builder->side * builder->side;
  Part part = { merge (builder, a->candidates, b->candidates),
    a->dropped + b->dropped, a->seen + b->seen };

  if (builder->kind == GST_CL_NETWORK_MIDDLE) {
    gint last = count / 2 - part.dropped;
    gint first = MAX (0, last - (count - part.seen));

    part.candidates = slice (&part.candidates, first, last + 1, 1);
    part.dropped += first;
  }
  return part;
}

static Part
merge_rows (Builder *builder, gint first, gint end)
{
  gint rows = end - first;

  if (rows == 1)
    return (
        Part){ sort_row (builder, first, 0, builder->side), 0, builder->side };

  gint upper_rows = 1 << (g_bit_storage (rows - 1) - 1);
  if (builder->cut == CUT_INTO_PAIRS && rows > 2 && rows % 2 == 0)
    upper_rows = rows / 4 * 2;
  else if (builder->cut == CUT_BEFORE_POWER_OF_TWO)
    upper_rows = rows - upper_rows;

  Part upper = merge_rows (builder, first, first + upper_rows);
  Part lower = merge_rows (builder, first + upper_rows, end);
  return join (builder, &upper, &lower);
}

/* @shared has the rows that @count outputs from @first have in common. */
static void
find_middles (Builder *builder, gint first, gint count, const Part *shared)
{
  gint half = count / 2;

  if (count == 1) {
    builder->results[first] = shared->candidates.nodes[0];
    return;
  }
  for (gint lower = 0; lower < 2; lower++) {
    gint row = lower ? first + builder->side : first + half - 1;
    Part rows = merge_rows (builder, row, row + half);
    Part part = join (builder, shared, &rows);

    find_middles (builder, first + lower * half, half, &part);
  }
}

static gint
count_in_row (Builder *builder, gint row)
{
  gint one = node (builder, GST_CL_NODE_ONE, 0, 0), sum = 0;

  for (gint x = 0; x < builder->side; x++) {
    gint term = node (builder, GST_CL_NODE_MIN,
        node (builder, GST_CL_NODE_LOAD, row, x), one);

    sum = x ? node (builder, GST_CL_NODE_ADD, sum, term) : term;
  }
  return sum;
}

/* The rank for the window of rows 1 to side - 1 and @own_row. */
static gint
find_rank (Builder *builder, gint own_row)
{
  gint count = node (builder, GST_CL_NODE_LOWEST, 0, 0);

  for (gint i = 1;
       builder->kind == GST_CL_NETWORK_COUNTED_RANK && i <= builder->side;
       i++) {
    gint term = count_in_row (builder, i < builder->side ? i : own_row);

    count = i > 1 ? node (builder, GST_CL_NODE_ADD, count, term) : term;
  }
  return node (builder, GST_CL_NODE_RANK, count, 0);
}

/* Of the sorted @shared rows, only the side + 1 keys that end at the wanted
 * rank can be the answer. A barrel shifter picks them, and the answer is the
 * middle one of those and the output's own row. */
static gint
find_any_rank (Builder *builder, const Run *shared, gint own_row)
{
  gint side = builder->side, rank = find_rank (builder, own_row);
  Run run = { 0 };

  for (gint i = -side; i < shared->length + side; i++) {
    GstCLNodeKind filler = i < 0 ? GST_CL_NODE_LOWEST : GST_CL_NODE_HIGHEST;

    append (&run,
        i >= 0 && i < shared->length ? shared->nodes[i]
                                     : node (builder, filler, 0, 0));
  }
  for (gint bit = (gint) g_bit_storage (side * side - 1) - 1; bit >= 0; bit--) {
    gint is_set = node (builder, GST_CL_NODE_BIT, rank, bit), shift = 1 << bit;

    for (gint i = 0; i + shift < run.length; i++) {
      run.nodes[i] = gst_cl_graph_add (builder->graph, GST_CL_NODE_CHOOSE,
          is_set, run.nodes[i + shift], run.nodes[i]);
    }
  }
  return merge (builder, slice (&run, 0, side + 1, 1),
      sort_row (builder, own_row, 0, side))
      .nodes[side];
}

static GstCLGraphCost
build (const GstCLNetworkShape *shape, Cut cut, GString *text)
{
  g_autoptr (GstCLGraph) graph = gst_cl_graph_new ();
  Builder builder = { graph, shape->kind, (gint) shape->side, cut };
  Part shared = merge_rows (&builder, (gint) shape->outputs - 1, builder.side);

  if (shape->kind == GST_CL_NETWORK_MIDDLE) {
    find_middles (&builder, 0, (gint) shape->outputs, &shared);
  } else {
    builder.results[0] = find_any_rank (&builder, &shared.candidates, 0);
    builder.results[1] =
        find_any_rank (&builder, &shared.candidates, builder.side);
  }
  return gst_cl_graph_write (
      graph, builder.results, shape->outputs, shape->carry, text);
}

guint
gst_cl_network_write (GString *source, const GstCLNetworkShape *shape)
{
  g_autofree gchar *best_text = NULL;
  GstCLGraphCost best = { G_MAXUINT };

  g_assert (shape->side <= MAX_SIDE && shape->outputs <= MAX_OUTPUTS);

  for (Cut cut = 0; cut < N_CUTS; cut++) {
    g_autoptr (GString) text = g_string_new (NULL);
    GstCLGraphCost cost = build (shape, cut, text);

    if (cost.operations < best.operations) {
      best = cost;
      g_free (best_text);
      best_text = g_strdup (text->str);
    }
  }
  g_string_append_printf (source,
      "/* %u operations. */\n#define SIDE %u\n#define OUTPUTS %u\n"
      "#define N_CARRIED %u\n#define NETWORK \\\n%s\n",
      best.operations, shape->side, shape->outputs, best.carried, best_text);
  return best.carried;
}

static void
write_run (GString *source, const Builder *builder, const Run *run)
{
  gst_cl_graph_write (builder->graph, run->nodes, run->length, FALSE, source);
  g_string_append_c (source, '\n');
}

void
gst_cl_network_write_sort (GString *source, gint count)
{
  g_autoptr (GstCLGraph) graph = gst_cl_graph_new ();
  Builder builder = { graph };
  Run sorted = sort_row (&builder, 2, 0, count);

  write_run (source, &builder, &sorted);
}

void
gst_cl_network_write_merge (
    GString *source, gint a_length, gint b_length, gint first, gint end)
{
  g_autoptr (GstCLGraph) graph = gst_cl_graph_new ();
  Builder builder = { graph };
  Run a = { 0 }, b = { 0 };

  for (gint i = 0; i < a_length; i++)
    append (&a, node (&builder, GST_CL_NODE_LOAD, 0, i));
  for (gint i = 0; i < b_length; i++)
    append (&b, node (&builder, GST_CL_NODE_LOAD, 1, i));

  Run merged = merge (&builder, a, b);
  Run wanted = slice (&merged, first, end, 1);
  write_run (source, &builder, &wanted);
}
