/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands in for pointwise.cl: replaces each stored sample by its entry in the
 * table of its component. Input and output may be the same. */

#define ENTRIES (1 << 8 * entry_SIZE)

/* Where the tables of four samples in a row start. */
INLINE int4
find_tables (Walk walk, Piece piece)
{
  int slot = first_slot (walk, piece.x);
  int row_component = component_of_row (walk, piece.y);
  int tables[4];

  UNROLL
  for (int i = 0; i < 4; i++) {
    tables[i] = component_of (walk, slot, row_component) * ENTRIES;
    slot = next_slot (walk, slot);
  }
  return vload4 (0, tables);
}

#if GPU_SCHEDULE

/* The bytes stay packed in words throughout: as a uchar16 they would take a
 * register each, and unpacking them would make each load wait for the last. */
INLINE uint
look_up (__local const uchar *table, int4 tables, uint x)
{
  return table[tables.s0 + (x & 0xff)] +
      (table[tables.s1 + (x >> 8 & 0xff)] << 8) +
      (table[tables.s2 + (x >> 16 & 0xff)] << 16) +
      ((uint) table[tables.s3 + (x >> 24)] << 24);
}

__kernel void
lookup (
    IN_PLANE (in), OUT_PLANE (out), Walk walk, __global const uint4 *entries)
{
  __local uint4 words[N_TABLES * ENTRIES / 16];
  __local const uchar *table = (__local const uchar *) words;
  uint4 samples[PIECES_PER_ITEM];
  Piece pieces[PIECES_PER_ITEM];
  bool whole[PIECES_PER_ITEM];

  UNROLL
  for (int i = 0; i < PIECES_PER_ITEM; i++) {
    Piece piece = pieces[i] = find_piece (walk, i);
    __global const uchar *from = ROW (in, piece.y) + piece.x;

    whole[i] = piece.length == LANES && IS_ALIGNED (from, LANES);
    samples[i] = whole[i] ? *(__global const uint4 *) from : 0;
  }
  for (int i = get_local_id (0); i < N_TABLES * ENTRIES / 16;
       i += get_local_size (0))
    words[i] = entries[i];
  barrier (CLK_LOCAL_MEM_FENCE);

  UNROLL
  for (int i = 0; i < PIECES_PER_ITEM; i++) {
    Piece piece = pieces[i];
    __global const uchar *from = ROW (in, piece.y) + piece.x;
    __global uchar *to = ROW (out, piece.y) + piece.x;
    int4 first = find_tables (walk, piece);
    int4 second = walk.period == 3 ? first.s1201 : first;
    int4 third = walk.period == 3 ? first.s2012 : first;
    uint4 x =
        whole[i] ? samples[i] : as_uint4 (entry_load_some (from, piece.length));

    x = (uint4) (look_up (table, first, x.s0), look_up (table, second, x.s1),
        look_up (table, third, x.s2), look_up (table, first, x.s3));
    if (piece.length == LANES && IS_ALIGNED (to, LANES))
      *(__global uint4 *) to = x;
    else
      entry_store_some (to, as_uchar16 (x), piece.length);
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
