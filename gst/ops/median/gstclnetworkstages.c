/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclnetworkstages.h"

#include "gstclnetwork.h"

#include <string.h>

#define MAX_SIDE 32
#define MAX_OUTPUTS 16
/* A merge is cut into two or four equal ones, for as long as each has this many
 * keys. interleave() in stages.cl finishes their work. */
#define MIN_PIECE 20
#define MAX_PIECES 4

/* Some rows of a window: how many keys may still be the answer and where they
 * lie in their array, how many smaller ones were dropped, and how many there
 * were in all. */
typedef struct {
  gint length;
  gint start;
  gint size;
  gint dropped;
  gint seen;
} Part;

/* The blocks with the same number of rows that lie whole moves apart. Each move
 * merges the newest one, and a ring keeps the others. */
typedef struct {
  gboolean is_needed;
  gint oldest_row;
  gint newest_row;
  gint offset;
  Part part;
} Blocks;

typedef struct {
  gint side;
  gint outputs;
  /* By the number of rows, and by the first row modulo the outputs. */
  Blocks blocks[MAX_SIDE][MAX_OUTPUTS];
  gint carried;
  GString *functions;
  GString *calls;
} Builder;

/* Writes the function that merges @a and @b unless it exists, and the start of
 * a call. The result's length is a multiple of @unit if it can be. */
static Part
join (Builder *builder, const Part *a, const Part *b, gint unit)
{
  gint count = builder->side * builder->side, total = a->length + b->length;
  Part part = { .dropped = a->dropped + b->dropped, .seen = a->seen + b->seen };

  /* A key is out once too many lie below it, or too many above. */
  gint last = count / 2 - part.dropped;
  gint first = MAX (0, last - (count - part.seen));
  part.length = MIN (last + 1, total) - first;
  part.length = MIN ((part.length + unit - 1) / unit * unit, total);
  first = MIN (first, total - part.length);
  part.dropped += first;

  gint pieces = MAX_PIECES;
  while (pieces > 1 &&
      (a->length % pieces || b->length % pieces || total < pieces * MIN_PIECE))
    pieces /= 2;

  /* Interleaving moves a key by less than the number of pieces. */
  gint from = MAX (first - (pieces - 1), 0) / pieces;
  gint to = MIN (first + part.length + 2 * (pieces - 1), total) / pieces;
  part.start = first - from * pieces;
  part.size = (to - from) * pieces;

  g_autofree gchar *name =
      g_strdup_printf ("merge_%d_%d_%d_%d", a->length, b->length, from, to);
  g_autofree gchar *head = g_strdup_printf ("MERGE (%s)\n", name);
  if (!strstr (builder->functions->str, head)) {
    g_string_append_printf (
        builder->functions, "%s{\nEACH_PIECE (%d) {\n", head, pieces);
    gst_cl_network_write_merge (
        builder->functions, a->length / pieces, b->length / pieces, from, to);
    g_string_append_printf (builder->functions,
        "}\ninterleave (out, %d, %d);\n}\n", part.size, pieces);
  }
  g_string_append_printf (builder->calls, "%s (", name);
  return part;
}

static Blocks *
blocks_at (Builder *builder, gint row, gint rows)
{
  return &builder->blocks[rows][row % builder->outputs];
}

static void
need_block (Builder *builder, gint row, gint rows)
{
  Blocks *blocks = blocks_at (builder, row, rows);

  blocks->oldest_row = blocks->is_needed ? MIN (blocks->oldest_row, row) : row;
  blocks->newest_row = MAX (blocks->newest_row, row);
  blocks->is_needed = TRUE;
}

static gint
ring_length (const Builder *builder, const Blocks *blocks)
{
  return (blocks->newest_row - blocks->oldest_row) / builder->outputs + 1;
}

/* Appends the address of a block's array, or with @at_keys of its keys. */
static void
write_block (Builder *builder, gint row, gint rows, gboolean at_keys)
{
  const Blocks *blocks = blocks_at (builder, row, rows);

  g_string_append_printf (builder->calls,
      "carried + %d + (move + %d) %% %d * %d",
      blocks->offset + (at_keys ? blocks->part.start : 0),
      (row - blocks->oldest_row) / builder->outputs,
      ring_length (builder, blocks), blocks->part.size);
}

static gint
upper_rows (gint rows)
{
  return 1 << (g_bit_storage (rows - 1) - 1);
}

/* The first of the @count rows that the upper or the lower half of 2 * @count
 * outputs from @first has, and the other half has not. */
static gint
own_row (const Builder *builder, gint first, gint count, gboolean lower)
{
  return lower ? first + builder->side : first + count - 1;
}

static gint
shared_rows (const Builder *builder)
{
  return builder->side - builder->outputs + 1;
}

static void
find_needed_blocks (Builder *builder)
{
  need_block (builder, builder->outputs - 1, shared_rows (builder));
  for (gint count = 1; count < builder->outputs; count *= 2) {
    for (gint first = 0; first < builder->outputs; first += 2 * count) {
      need_block (builder, own_row (builder, first, count, FALSE), count);
      need_block (builder, own_row (builder, first, count, TRUE), count);
    }
  }
  for (gint rows = builder->side; rows > 1; rows--) {
    for (gint i = 0; i < builder->outputs; i++) {
      gint row = builder->blocks[rows][i].newest_row, upper = upper_rows (rows);

      if (builder->blocks[rows][i].is_needed) {
        need_block (builder, row, upper);
        need_block (builder, row + upper, rows - upper);
      }
    }
  }
}

static void
write_newest_block (Builder *builder, Blocks *blocks, gint rows)
{
  gint row = blocks->newest_row;

  if (rows == 1) {
    blocks->part = (Part){ builder->side, 0, builder->side, 0, builder->side };
    g_string_append_printf (
        builder->calls, "sort_row (lines[%d]", row - builder->side + 1);
  } else {
    gint upper = upper_rows (rows);

    blocks->part = join (builder, &blocks_at (builder, row, upper)->part,
        &blocks_at (builder, row + upper, rows - upper)->part, MAX_PIECES);
    write_block (builder, row, upper, TRUE);
    g_string_append (builder->calls, ", ");
    write_block (builder, row + upper, rows - upper, TRUE);
  }
  blocks->offset = builder->carried;
  builder->carried += ring_length (builder, blocks) * blocks->part.size;
  g_string_append (builder->calls, ", ");
  write_block (builder, row, rows, FALSE);
  g_string_append (builder->calls, ");\n");
}

/* The variable shared_@count has the rows that @count outputs from @first have
 * in common. */
static void
write_middles (Builder *builder, gint first, gint count, const Part *shared)
{
  gint half = count / 2;

  for (gint lower = 0; lower < 2; lower++) {
    gint row = own_row (builder, first, half, lower);
    Part part = join (builder, shared, &blocks_at (builder, row, half)->part,
        CLAMP (half / 2, 1, MAX_PIECES));

    g_string_append_printf (builder->calls, "shared_%d, ", count);
    write_block (builder, row, half, TRUE);
    if (half == 1) {
      g_string_append_printf (
          builder->calls, ", results + %d);\n", first + lower);
    } else {
      g_string_append_printf (builder->calls,
          ", array_%d);\nshared_%d = array_%d + %d;\n", half, half, half,
          part.start);
      write_middles (builder, first + lower * half, half, &part);
    }
  }
}

void
gst_cl_network_write_stages (GString *source, gint side, gint outputs)
{
  g_autofree Builder *builder = g_new0 (Builder, 1);
  g_autoptr (GString) calls = g_string_new (NULL);

  g_assert (side < MAX_SIDE && outputs <= MAX_OUTPUTS);
  builder->side = side;
  builder->outputs = outputs;
  builder->functions = source;
  builder->calls = calls;
  find_needed_blocks (builder);

  g_string_append (source, "SORT (sort_row)\n{\nEACH_PIECE (1) {\n");
  gst_cl_network_write_sort (source, side);
  g_string_append (source, "}\n}\n");

  g_string_append (calls,
      "INLINE void\nmerge_rows (Key *carried, uint move, const Line "
      "*lines)\n{\n");
  for (gint rows = 1; rows < side; rows++) {
    for (gint i = 0; i < outputs; i++) {
      if (builder->blocks[rows][i].is_needed)
        write_newest_block (builder, &builder->blocks[rows][i], rows);
    }
  }

  g_string_append (calls,
      "}\nINLINE void\nfind_middles (Key *carried, uint move, Key "
      "*results)\n{\n");
  /* The outputs have one more candidate than rows' keys to come. */
  for (gint count = 2; count < outputs; count *= 2) {
    g_string_append_printf (calls, "Key array_%d[%d], *shared_%d;\n", count,
        (count - 1) * side + 5 * MAX_PIECES, count);
  }
  g_string_append_printf (calls, "Key *shared_%d = ", outputs);
  write_block (builder, outputs - 1, shared_rows (builder), TRUE);
  g_string_append (calls, ";\n");
  write_middles (builder, 0, outputs,
      &blocks_at (builder, outputs - 1, shared_rows (builder))->part);
  g_string_append_printf (
      source, "#define N_CARRIED %d\n%s}\n", builder->carried, calls->str);
}
