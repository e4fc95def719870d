/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands in for pointwise.cl: replaces each stored sample by its entry in the
 * table of its component. Input and output may be the same. */

#define ENTRIES (1 << 8 * entry_SIZE)
#define N_TABLES (UNUSED_COMPONENT + 1)

/* Where the tables of four samples in a row start. */
INLINE int4
find_tables (Walk walk, Piece piece)
{
  int slot = first_slot (walk, piece.x);
  int tables[4];

  UNROLL
  for (int i = 0; i < 4; i++) {
    tables[i] = component_of (walk, slot, piece.y) * ENTRIES;
    slot = next_slot (walk, slot);
  }
  return vload4 (0, tables);
}

#if GPU_SCHEDULE

INLINE uchar4
look_up (__local const uchar *table, int4 tables, uchar4 x)
{
  return (uchar4) (table[tables.s0 + x.s0], table[tables.s1 + x.s1],
      table[tables.s2 + x.s2], table[tables.s3 + x.s3]);
}

__kernel void
lookup (IN_PLANE (in), OUT_PLANE (out), Walk walk, __global const uint *entries)
{
  __local uint words[N_TABLES * ENTRIES / 4];
  __local const uchar *table = (__local const uchar *) words;
  uchar16 samples[PIECES_PER_ITEM];

  UNROLL
  for (int i = 0; i < PIECES_PER_ITEM; i++) {
    Piece piece = find_piece (walk, i);
    __global const uchar *from = ROW (in, piece.y) + piece.x;

    samples[i] = piece.length == LANES && IS_ALIGNED (from, LANES)
        ? entry_load_aligned (from)
        : entry_load_some (from, piece.length);
  }
  for (int i = get_local_id (0); i < N_TABLES * ENTRIES / 4;
       i += get_local_size (0))
    words[i] = entries[i];
  barrier (CLK_LOCAL_MEM_FENCE);

  UNROLL
  for (int i = 0; i < PIECES_PER_ITEM; i++) {
    Piece piece = find_piece (walk, i);
    __global uchar *to = ROW (out, piece.y) + piece.x;
    int4 first = find_tables (walk, piece);
    int4 second = walk.period == 3 ? first.s1201 : first;
    int4 third = walk.period == 3 ? first.s2012 : first;
    uchar16 x = samples[i];

    x = (uchar16) (look_up (table, first, x.s0123),
        look_up (table, second, x.s4567), look_up (table, third, x.s89ab),
        look_up (table, first, x.scdef));
    if (piece.length == LANES && IS_ALIGNED (to, LANES))
      entry_store_aligned (to, x);
    else
      entry_store_some (to, x, piece.length);
  }
}

#else

__kernel void
lookup (IN_PLANE (in), OUT_PLANE (out), Walk walk,
    __global const entry_scalar *entries)
{
  Piece piece = find_piece (walk, 0);
  __global const entry_scalar *from =
      (__global const entry_scalar *) ROW (in, piece.y) + piece.x;
  __global entry_scalar *to =
      (__global entry_scalar *) ROW (out, piece.y) + piece.x;
  int4 starts = find_tables (walk, piece);
  __global const entry_scalar *tables[] = { entries + starts.s0,
    entries + starts.s1, entries + starts.s2, entries + starts.s3 };
  long x = 0;

  if (walk.period == 3) {
    for (; x + 12 <= piece.length; x += 12) {
      UNROLL
      for (int i = 0; i < 12; i++)
        to[x + i] = tables[i % 3][from[x + i]];
    }
  } else {
    for (; x + 12 <= piece.length; x += 12) {
      UNROLL
      for (int i = 0; i < 12; i++)
        to[x + i] = tables[i % 4][from[x + i]];
    }
  }
  for (; x < piece.length; x++)
    to[x] = tables[x % walk.period][from[x]];
}

#endif
