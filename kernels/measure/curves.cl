/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Equalizes through curves from level to level: one for a picture, or one for
 * each tile. The floats are rounded in the order that gives OpenCV's results.
 */

#if frame_FLOAT
#define N_LEVELS FLOAT_LEVELS
#else
#define N_LEVELS (1 << frame_DEPTH)
#endif

typedef UNSIGNED_OF (CURVE_SIZE) Entry;

/* Rounds half to even, for numbers from 0 to 2^22. */
#define ROUND(x) (((x) + 0x1p23f) - 0x1p23f)

/* One group turns a table of counts into a curve, and clears the table. The
 * curve runs from level range.s0 to range.s1. No level counts for more than
 * @clip_share of the tile. The @totals of floats move to @extremes. */
__kernel void
make_curve (Tables tables, int2 range, ulong clip_share, __global uint *counts,
    __global Totals *totals, __global Totals *extremes, __global Entry *curves)
{
  __local uint sums[MAX_GROUP], total, lowest;
  __global uint *table = counts + get_group_id (0) * tables.parts * N_LEVELS;
  __global Entry *curve = curves + get_group_id (0) * N_LEVELS;
  int item = get_local_id (0), share = N_LEVELS / get_local_size (0);
  int start = item * share, end = start + share;

  if (item == 0) {
    total = 0;
    lowest = N_LEVELS - 1;
  }
  if (frame_FLOAT && item == 0 && get_group_id (0) < tables.n_sets) {
    extremes[get_group_id (0)] = totals[get_group_id (0)];
    totals[get_group_id (0)] = (Totals){ 0 };
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int part = 1; part < tables.parts; part++) {
    for (int i = start; i < end; i++) {
      table[i] += table[part * N_LEVELS + i];
      table[part * N_LEVELS + i] = 0;
    }
  }
  uint sum = 0;
  for (int i = start; i < end; i++)
    sum += table[i];
  if (sum) {
    int i = start;

    while (!IS_CLAHE && table[i] == 0)
      i++;
    atomic_add (&total, sum);
    atomic_min (&lowest, i);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  /* Plain equalization leaves the lowest level out, so that it becomes black.
   */
  uint limit = IS_CLAHE ? max (take_share (clip_share, total), 1u) : UINT_MAX;
  if (!IS_CLAHE && lowest >= start && lowest < end)
    table[lowest] = 0;
  sum = 0;
  for (int i = start; i < end; i++)
    sum += min (table[i], limit);
  sums[item] = sum;
  barrier (CLK_LOCAL_MEM_FENCE);

  uint below = 0, kept = 0;
  for (int i = 0; i < get_local_size (0); i++) {
    below += i < item ? sums[i] : 0;
    kept += sums[i];
  }

  /* What was clipped is shared evenly, and its remainder at equal gaps. */
  uint clipped = IS_CLAHE ? total - kept : 0, full = kept + clipped;
  uint each = clipped / N_LEVELS, rest = clipped % N_LEVELS;
  uint gap = N_LEVELS / max (rest, 1u);
  uint given = min ((start + gap - 1) / gap, rest), next = given * gap;
  float scale = (float) (range.s1 - range.s0) / max (full, 1u);

  below += start * each + given;
  for (int i = start; i < end; i++) {
    bool gets_more = i == next && next < rest * gap;

    next += gets_more ? gap : 0;
    below += min (table[i], limit) + each + gets_more;
    table[i] = 0;
    curve[i] =
        full ? min (range.s0 + (int) ROUND (below * scale), range.s1) : i;
  }
}

INLINE IntLanes
to_levels (frame_vector samples, Ruler ruler)
{
#if frame_FLOAT
  frame_lanes each = { samples };
  IntLanes levels;

  for (int i = 0; i < LANES; i++) {
    levels.lanes[i] = find_bin (
        ruler, measure_distance (ruler, TO_VALUE (each.lanes[i])), N_LEVELS);
  }
  return levels;
#else
  return (IntLanes){ TO_INTS (samples) - LOWEST_VALUE };
#endif
}

INLINE frame_vector
from_levels (Floats levels)
{
#if frame_FLOAT
  return FROM_VALUES (ROUND (levels) / (N_LEVELS - 1));
#else
  return FROM_VALUES (levels + LOWEST_VALUE);
#endif
}

#define LOOK_UP(result, entry) \
  UNROLL \
  for (int i = 0; i < LANES; i++) \
  result.lanes[i] = entry

#if !IS_CLAHE

__kernel void
follow_curves (IN_GRID (in), OUT_GRID (out), Tables tables, float2 per_tile,
    __global const Totals *extremes, __global const Entry *curves)
{
  Block block = find_block (in_grid);
  int set = find_set (tables, in_grid, block.z);
  Ruler ruler = make_ruler (&extremes[set], N_LEVELS);
  __global const Entry *curve = curves + set * N_LEVELS;
  __global const uchar *from = GRID_ROW (in, block.z, 0);
  __global uchar *to = GRID_ROW (out, block.z, 0);

#if CAN_SHUFFLE
  if (in_grid.pitch == 1 && out_grid.pitch == 1) {
    uchar16 table[16];

    for (int i = 0; i < 16; i++)
      table[i] = keep_holes (tables, TO_VALUES (PIECE (i)), vload16 (i, curve));
    block.left = shuffle_rows (
        from, in_grid.stride, to, out_grid.stride, block, table, (char16) 0);
  }
#endif
  FOR_EACH_VECTOR (block, x, y) {
    frame_vector samples = load_lanes (from + y * in_grid.stride, in_grid, x);
    IntLanes levels = to_levels (samples, ruler);

    LOOK_UP (levels, curve[levels.lanes[i]]);
    store_lanes (to + y * out_grid.stride, out_grid, x,
        keep_holes (tables, TO_VALUES (samples),
            from_levels (TO_FLOATS (levels.vector))));
  }
}

#else

/* A position in tiles, from the centre of the first. It is never below -1, so
 * the tile before it is its whole part, or -1. */
#define TO_TILES(position, per_tile) ((position) * (per_tile) -0.5f)

INLINE int
find_tile_before (float position)
{
  return position < 0 ? -1 : (int) position;
}

/* The curves of the four tiles around a sample, in reading order. */
INLINE int4
find_corners (Tables tables, int column, int row)
{
  int2 first = 0, last = tables.tiles - 1;
  int2 across = clamp ((int2) (column, column + 1), first, last);
  int2 down = clamp ((int2) (row, row + 1), first, last);

  return (down.s0011 * tables.tiles + across.s0101) * N_LEVELS;
}

INLINE frame_vector
blend (const IntLanes *corners, Floats across, float down)
{
  Floats upper = TO_FLOATS (corners[0].vector) * (1 - across) +
      TO_FLOATS (corners[1].vector) * across;
  Floats lower = TO_FLOATS (corners[2].vector) * (1 - across) +
      TO_FLOATS (corners[3].vector) * across;

  return from_levels (upper * (1 - down) + lower * down);
}

#if GPU_SCHEDULE

INLINE void
blend_block (IN_GRID (in), OUT_GRID (out), Block block, Tables tables,
    float2 per_tile, Ruler ruler, __global const Entry *curves)
{
  FOR_EACH_VECTOR (block, x, y) {
    frame_vector samples = load_lanes (GRID_ROW (in, block.z, y), in_grid, x);
    Floats across = TO_TILES (TO_FLOATS (x + LANE_NUMBERS), per_tile.x);
    float down = TO_TILES (y, per_tile.y);
    IntLanes levels = to_levels (samples, ruler), corners[4];
    IntLanes columns = { across < 0 ? (Ints) -1 : TO_INTS (across) };
    int row = find_tile_before (down);

    UNROLL
    for (int i = 0; i < LANES; i++) {
      int4 at = find_corners (tables, columns.lanes[i], row) + levels.lanes[i];

      corners[0].lanes[i] = curves[at.s0];
      corners[1].lanes[i] = curves[at.s1];
      corners[2].lanes[i] = curves[at.s2];
      corners[3].lanes[i] = curves[at.s3];
    }
    store_lanes (GRID_ROW (out, block.z, y), out_grid, x,
        keep_holes (tables, TO_VALUES (samples),
            blend (corners, across - TO_FLOATS (columns.vector), down - row)));
  }
}

#else

/* Returns the first position from @start on that lies past the centre of the
 * tile after @tile. */
INLINE int
find_cell_end (int tile, int start, int end, float per_tile)
{
  int position = max ((int) ((tile + 1.5f) / per_tile * 0.999f), start + 1);

  while (position < end && TO_TILES (position, per_tile) < tile + 1)
    position++;
  return min (position, end);
}

/* A CPU takes one cell between four tiles' centres at a time. For bytes, it
 * first packs their curves into one, so that a sample costs one look-up. */
OUT_OF_LINE void
blend_block (IN_GRID (in), OUT_GRID (out), Block block, Tables tables,
    float2 per_tile, Ruler ruler, __global const Entry *curves)
{
  __global const uchar *from = GRID_ROW (in, block.z, 0);
  __global uchar *to = GRID_ROW (out, block.z, 0);

  for (int top = block.top, bottom; top < block.bottom; top = bottom) {
    int row = find_tile_before (TO_TILES (top, per_tile.y));

    bottom = find_cell_end (row, top, block.bottom, per_tile.y);
    for (int left = 0, right; left < block.right; left = right) {
      int column = find_tile_before (TO_TILES (left, per_tile.x));
      int4 at = find_corners (tables, column, row);

      right = find_cell_end (column, left, block.right, per_tile.x);
      in_grid.width = out_grid.width = right;
#if CURVE_SIZE == 1
      uint16 words[N_LEVELS / 16];
      const uint *packed = (const uint *) words;

      for (int i = 0; i < N_LEVELS / 16; i++) {
        words[i] = convert_uint16 (vload16 (i, curves + at.s0)) |
            convert_uint16 (vload16 (i, curves + at.s1)) << 8 |
            convert_uint16 (vload16 (i, curves + at.s2)) << 16 |
            convert_uint16 (vload16 (i, curves + at.s3)) << 24;
      }
#endif
      Block cell = { block.z, left, right, top, bottom };
      FOR_EACH_VECTOR (cell, x, y) {
        frame_vector samples =
            load_lanes (from + y * in_grid.stride, in_grid, x);
        IntLanes levels = to_levels (samples, ruler), corners[4];

#if CURVE_SIZE == 1
        LOOK_UP (levels, packed[(uint) levels.lanes[i]]);
        UNROLL
        for (int i = 0; i < 4; i++)
          corners[i].vector = levels.vector >> 8 * i & 0xff;
#else
        LOOK_UP (corners[0], curves[at.s0 + levels.lanes[i]]);
        LOOK_UP (corners[1], curves[at.s1 + levels.lanes[i]]);
        LOOK_UP (corners[2], curves[at.s2 + levels.lanes[i]]);
        LOOK_UP (corners[3], curves[at.s3 + levels.lanes[i]]);
#endif
        Floats across = TO_TILES (TO_FLOATS (x + LANE_NUMBERS), per_tile.x);
        store_lanes (to + y * out_grid.stride, out_grid, x,
            keep_holes (tables, TO_VALUES (samples),
                blend (corners, across - (float) column,
                    TO_TILES (y, per_tile.y) - row)));
      }
    }
  }
}

#endif

/* @per_tile is one over a tile's width and height. */
__kernel void
follow_curves (IN_GRID (in), OUT_GRID (out), Tables tables, float2 per_tile,
    __global const Totals *extremes, __global const Entry *curves)
{
  Block block = find_block (in_grid);
  int set = find_set (tables, in_grid, block.z);

  blend_block (in, in_grid, out, out_grid, block, tables, per_tile,
      make_ruler (&extremes[set], N_LEVELS),
      curves + set * tables.tiles * tables.tiles * N_LEVELS);
}

#endif
