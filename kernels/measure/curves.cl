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
typedef VECTOR (UNSIGNED_OF (CURVE_SIZE), 8) Entries;
#define TO_ENTRIES(levels) CONVERT (UNSIGNED_OF (CURVE_SIZE), 8, levels)

/* Rounds half to even, for numbers from 0 to 2^22. */
#define ROUND(x) (((x) + 0x1p23f) - 0x1p23f)

#define N_VECTORS (N_LEVELS / 8)

typedef struct {
  uint sums[GPU_SCHEDULE ? MAX_GROUP : 1];
  uint total;
  uint lowest;
} Workspace;

INLINE uint
add_lanes (uint8 counts)
{
  uint4 four = counts.lo + counts.hi;

  return four.s0 + four.s1 + four.s2 + four.s3;
}

/* Adds to each lane those before it. */
INLINE uint8
accumulate (uint8 v)
{
  v += (uint8) (0, v.s012, 0, v.s456);
  v += (uint8) (0, 0, v.s01, 0, 0, v.s45);
  return v + (uint8) ((uint4) 0, v.s3333);
}

/* Turns a table into a curve. The totals of floats move behind those of all
 * sets, where they stay while the frame is mapped. */
CONCLUSION
conclude (const Counted *counted, SHARED Workspace *w)
{
  Counted c = *counted;
  __global uint8 *table = (__global uint8 *) c.table;
  __global Entries *curve = (__global Entries *) c.out + c.number * N_VECTORS;
  int share = max (N_VECTORS / GROUP_SIZE, 1);
  int start = min (ITEM * share, N_VECTORS);
  int end = min (start + share, N_VECTORS);

  if (ITEM == 0) {
    w->total = 0;
    w->lowest = N_LEVELS - 1;
  }
  if (frame_FLOAT && ITEM == 0 && c.number < c.tables.n_sets) {
    c.totals[c.tables.n_sets + c.number] = c.totals[c.number];
    c.totals[c.number] = (Totals){ 0 };
  }
  GROUP_BARRIER ();

  for (int part = 1; part < c.tables.parts; part++) {
    for (int i = start; i < end; i++) {
      table[i] += table[part * N_VECTORS + i];
      table[part * N_VECTORS + i] = 0;
    }
  }
  uint8 sums = 0;
  UNROLL_4
  for (int i = start; i < end; i++)
    sums += table[i];
  if (add_lanes (sums)) {
    int level = start * 8;

    while (!IS_CLAHE && c.table[level] == 0)
      level++;
#if GPU_SCHEDULE
    atomic_add (&w->total, add_lanes (sums));
    atomic_min (&w->lowest, level);
#else
    w->total = add_lanes (sums);
    w->lowest = level;
#endif
  }
  GROUP_BARRIER ();

  /* Plain equalization leaves the lowest level out, so that it becomes black.
   */
  uint total = w->total;
  uint limit =
      IS_CLAHE ? max (take_share (c.goal.shares[0], total), 1u) : UINT_MAX;
  if (!IS_CLAHE && w->lowest / 8 >= start && w->lowest / 8 < end)
    c.table[w->lowest] = 0;
  sums = 0;
  UNROLL_4
  for (int i = start; i < end; i++)
    sums += min (table[i], (uint8) limit);
  w->sums[ITEM] = add_lanes (sums);
  GROUP_BARRIER ();

  uint8 below = 0;
  uint kept = 0;
  for (int i = 0; i < min (GROUP_SIZE, N_VECTORS); i++) {
    below += i < ITEM ? w->sums[i] : 0;
    kept += w->sums[i];
  }

  /* What was clipped is shared evenly, and its remainder at equal gaps. The
   * gaps up to a level are counted from half a level further on, so that the
   * product's error cannot change its whole part. */
  uint clipped = IS_CLAHE ? total - kept : 0, full = kept + clipped;
  uint each = clipped / N_LEVELS, rest = clipped % N_LEVELS;
  float per_gap = 1.0f / (N_LEVELS / max (rest, 1u));
  float scale = (float) (c.goal.levels[1] - c.goal.levels[0]) / max (full, 1u);
  float8 middles = start * 8 + (float8) (0, 1, 2, 3, 4, 5, 6, 7) + 0.5f;

  below += start * 8 * each;
  for (int i = start; i < end; i++, middles += 8) {
    uint8 counts = accumulate (min (table[i], (uint8) limit) + each);
    int8 sum = as_int8 (below + counts);

    if (IS_CLAHE)
      sum += min (convert_int8 (middles * per_gap) + 1, (int8) rest);
    below += counts.s7;
    table[i] = 0;

    /* The low bits of a sum with 2^23 are the rounded number. */
    int8 level = as_int8 (convert_float8 (sum) * scale + 0x1p23f) +
        (c.goal.levels[0] - as_int (0x1p23f));
    curve[i] = TO_ENTRIES (min (level, (int8) c.goal.levels[1]));
  }
  for (int level = start * 8; !full && level < end * 8; level++)
    ((__global Entry *) curve)[level] = level;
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
    __global const Totals *totals, __global const Entry *curves)
{
  Block block = find_block (in_grid);
  int set = find_set (tables, in_grid, block.z);
  Ruler ruler = make_ruler (&totals[tables.n_sets + set], N_LEVELS);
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

#define find_cell(grid, tables, per_tile) find_block (grid)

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

/* Returns the first position at or past the centre of @tile. */
INLINE int
find_centre (int tile, int length, float per_tile)
{
  int position = max ((int) ((tile + 0.5f) / per_tile * 0.999f), 0);

  while (position < length && TO_TILES (position, per_tile) < tile)
    position++;
  return min (position, length);
}

/* A CPU's work-item takes a cell between four tiles' centres, so that it needs
 * only four curves in its cache. Where cells are few, it takes a part of one.
 */
INLINE Block
find_cell (Grid grid, Tables tables, float2 per_tile)
{
  uint side = tables.tiles + 1, rest = get_group_id (0) / grid.count;
  uint n_parts = get_num_groups (0) / (grid.count * side * side);
  uint part = rest % n_parts;
  int column = rest / n_parts % side, row = rest / n_parts / side;
  int top = find_centre (row - 1, grid.height, per_tile.y);
  int height = find_centre (row, grid.height, per_tile.y) - top;

  return (Block){ get_group_id (0) % grid.count,
    find_centre (column - 1, grid.width, per_tile.x),
    find_centre (column, grid.width, per_tile.x),
    top + find_edge (height, n_parts, part),
    top + find_edge (height, n_parts, part + 1) };
}

/* For bytes, the four curves are first packed into one, so that a sample costs
 * one look-up. */
OUT_OF_LINE void
blend_block (IN_GRID (in), OUT_GRID (out), Block block, Tables tables,
    float2 per_tile, Ruler ruler, __global const Entry *curves)
{
  __global const uchar *from = GRID_ROW (in, block.z, 0);
  __global uchar *to = GRID_ROW (out, block.z, 0);
  int row = find_tile_before (TO_TILES (block.top, per_tile.y));
  int column = find_tile_before (TO_TILES (block.left, per_tile.x));
  int4 at = find_corners (tables, column, row);
  __global const Entry *four[] = { curves + at.s0, curves + at.s1,
    curves + at.s2, curves + at.s3 };

  in_grid.width = out_grid.width = block.right;
#if CURVE_SIZE == 1
  uint16 words[N_LEVELS / 16];
  const uint *packed = (const uint *) words;

  for (int i = 0; i < N_LEVELS / 16; i++) {
    words[i] = 0;
    UNROLL
    for (int k = 0; k < 4; k++)
      words[i] |= convert_uint16 (vload16 (i, four[k])) << 8 * k;
  }
#endif
  FOR_EACH_VECTOR (block, x, y) {
    frame_vector samples = load_lanes (from + y * in_grid.stride, in_grid, x);
    IntLanes levels = to_levels (samples, ruler), corners[4];

#if CURVE_SIZE == 1
    LOOK_UP (levels, packed[(uint) levels.lanes[i]]);
    UNROLL
    for (int k = 0; k < 4; k++)
      corners[k].vector = levels.vector >> 8 * k & 0xff;
#else
    union {
      VECTOR (ushort, LANES) vector;
      ushort lanes[LANES];
    } entries[4];

    UNROLL
    for (int i = 0; i < LANES; i++) {
      UNROLL
      for (int k = 0; k < 4; k++)
        entries[k].lanes[i] = four[k][(uint) levels.lanes[i]];
    }
    UNROLL
    for (int k = 0; k < 4; k++)
      corners[k].vector = TO_INTS (entries[k].vector);
#endif
    Floats across = TO_TILES (TO_FLOATS (x + LANE_NUMBERS), per_tile.x);
    store_lanes (to + y * out_grid.stride, out_grid, x,
        keep_holes (tables, TO_VALUES (samples),
            blend (corners, across - (float) column,
                TO_TILES (y, per_tile.y) - row)));
  }
}

#endif

/* @per_tile is one over a tile's width and height. */
__kernel void
follow_curves (IN_GRID (in), OUT_GRID (out), Tables tables, float2 per_tile,
    __global const Totals *totals, __global const Entry *curves)
{
  Block block = find_cell (in_grid, tables, per_tile);
  int set = find_set (tables, in_grid, block.z);

  blend_block (in, in_grid, out, out_grid, block, tables, per_tile,
      make_ruler (&totals[tables.n_sets + set], N_LEVELS),
      curves + set * tables.tiles * tables.tiles * N_LEVELS);
}

#endif
