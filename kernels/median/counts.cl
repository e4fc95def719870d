/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows batch.cl. Finds a rank in every window of a tile of labels, at a cost
 * that depends neither on the picture nor on the window's area.
 *
 * A work-item owns a lane: 16 cumulative counters for consecutive labels,
 * packed into words. Neighbouring lanes overlap by a counter, so each can tell
 * alone whether the rank falls within it, and work-items never exchange
 * anything.
 *
 * count_columns slides down a column and leaves a checkpoint at the top of each
 * block of BLOCK_ROWS rows. count_rows slides along a block with the counts of
 * all its rows in registers, and works out the rows below the checkpoint from
 * the labels that enter and leave. A checkpoint for every row would make memory
 * the limit. */

#define COUNTERS 16
/* With IGNORE_ZERO, every lane gives its first counter to the zeros. */
#define LANE_LABELS (COUNTERS - 1 - IGNORE_ZERO)
#define EVEN_BYTES 0x00ff00ffu
#define LOW_HALF 0xffffu

/* A column's counters are bytes. A window's take 16 bits, and are in order. */
typedef uint4 ColumnCounts;
typedef uint8 WindowCounts;

INLINE WindowCounts
widen (ColumnCounts counts)
{
  return (uint8) (counts & EVEN_BYTES, counts >> 8 & EVEN_BYTES);
}

/* A word of a column's counts, if the counters from @first on are 1. It holds
 * those that widen() gives to words @word and @word + 4 of a window's. */
INLINE uint
ones_from (int first, int word)
{
  int low = 2 * word, high = low + COUNTERS / 2;

  return (low >= first) | (high >= first) << 8 | (low + 1 >= first) << 16 |
      (high + 1 >= first) << 24;
}

/* Entry n counts one sample in the counters from n on. */
INLINE void
fill_singles (__local ColumnCounts *singles)
{
  int n = get_local_id (0);

  if (n <= COUNTERS) {
    singles[n] = (uint4) (ones_from (n, 0), ones_from (n, 1), ones_from (n, 2),
        ones_from (n, 3));
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}

/* Counter i of a lane says how many labels are below @base + i. */
INLINE ColumnCounts
count_one (__local const ColumnCounts *singles, int base, int label)
{
  int first = min (max (label - base + 1, IGNORE_ZERO), COUNTERS);

  return singles[IGNORE_ZERO && label == 0 ? 0 : first];
}

/* A checkpoint has each lane's counts, and then the labels that enter (x and y)
 * and leave (z and w) in the steps down from it. */
INLINE __global uint4 *
find_checkpoint (__global uchar *own, Batch batch, int block, int x)
{
  return (__global uint4 *) (own + batch.checkpoints) +
      (block * batch.columns + x) * (batch.lanes + 1);
}

/* The last block reads rows below the labelled ones. They count only towards
 * rows that have no output. */
__kernel void
count_columns (BATCH_ARGUMENTS)
{
  __local ColumnCounts singles[COUNTERS + 1];
  int lane = get_global_id (0) % batch.lanes;
  int x = get_global_id (0) / batch.lanes;
  int base = lane * LANE_LABELS, side = 2 * pass.radius + 1;

  fill_singles (singles);

  Tile tile = FIND_TILE (batch.first_tile + get_global_id (1));
  if (!tile.is_filtered || x >= tile.width + side - 1)
    return;

  __global uchar *own = TILE_SCRATCH (get_global_id (1));
  __global const uchar *top = own + x, *bottom = top;
  ColumnCounts counts = 0;

  _Pragma ("unroll 4") for (int y = 0; y < side; y++, bottom += batch.columns)
      counts += count_one (singles, base, *bottom);

  for (int block = 0; block * BLOCK_ROWS < tile.height; block++) {
    __global uint4 *checkpoint = find_checkpoint (own, batch, block, x);
    uint entered[2] = { 0, 0 }, left[2] = { 0, 0 };

    checkpoint[lane] = counts;
    UNROLL
    for (int row = 0; row < BLOCK_ROWS; row++) {
      uint entering = *bottom, leaving = *top;

      counts += count_one (singles, base, entering) -
          count_one (singles, base, leaving);
      entered[row / 4] |= entering << row % 4 * 8;
      left[row / 4] |= leaving << row % 4 * 8;
      top += batch.columns;
      bottom += batch.columns;
    }
    if (lane == 0)
      checkpoint[batch.lanes] =
          (uint4) (entered[0], entered[1], left[0], left[1]);
  }
}

/* What the step down from @row of a block adds to a column. */
INLINE ColumnCounts
step_down (__local const ColumnCounts *singles, int base, uint4 labels, int row)
{
  uint2 both = (row < 4 ? labels.xz : labels.yw) >> row % 4 * 8 & 0xffu;

  return count_one (singles, base, both.x) - count_one (singles, base, both.y);
}

/* Writes the pick if it lies in this lane. The first and the last lane also
 * take what lies beyond them. */
INLINE void
pick (WindowCounts counts, Pass pass, Batch batch, int lane, __global uint *to)
{
  int side = 2 * pass.radius + 1, label = lane * LANE_LABELS;
  uint rank = IGNORE_ZERO ? rank_among (pass, side * side, counts.s0 & LOW_HALF)
                          : pass.rank;
  uint before = IGNORE_ZERO ? counts.s0 >> 16 : counts.s0 & LOW_HALF;

  if ((rank < before && lane > 0) ||
      (rank >= counts.s7 >> 16 && lane < batch.lanes - 1))
    return;

  bool past_8 = (counts.s4 & LOW_HALF) <= rank;
  uint4 eight = past_8 ? counts.hi : counts.lo;
  bool past_4 = (eight.z & LOW_HALF) <= rank;
  uint2 four = past_4 ? eight.hi : eight.lo;
  bool past_2 = (four.y & LOW_HALF) <= rank;
  uint two = past_2 ? four.y : four.x;
  bool past_1 = two >> 16 <= rank;

  label += 8 * past_8 + 4 * past_4 + 2 * past_2 + past_1;
  *to = (rank - (past_1 ? two >> 16 : two & LOW_HALF)) << LABEL_BITS | label;
}

__kernel void
count_rows (BATCH_ARGUMENTS)
{
  __local ColumnCounts singles[COUNTERS + 1];
  int lane = get_global_id (0) % batch.lanes;
  int block = get_global_id (0) / batch.lanes % batch.blocks;
  int index = get_global_id (0) / batch.lanes / batch.blocks;
  int base = lane * LANE_LABELS, side = 2 * pass.radius + 1;

  fill_singles (singles);
  if (index >= batch.n_tiles)
    return;

  Tile tile = FIND_TILE (batch.first_tile + index);
  int rows = tile.height - block * BLOCK_ROWS;
  if (!tile.is_filtered || rows <= 0)
    return;

  __global uchar *own = TILE_SCRATCH (index);
  __global uint *picks =
      (__global uint *) (own + batch.picks) + block * BLOCK_ROWS * tiling.width;
  __global const uint4 *left = find_checkpoint (own, batch, block, 0);
  __global const uint4 *right = left;
  WindowCounts windows[BLOCK_ROWS];

  UNROLL
  for (int row = 0; row < BLOCK_ROWS; row++)
    windows[row] = 0;

  for (int x = 0; x < side - 1; x++, right += batch.lanes + 1) {
    ColumnCounts entering = right[lane];
    uint4 labels = right[batch.lanes];

    UNROLL
    for (int row = 0; row < BLOCK_ROWS; row++) {
      windows[row] += widen (entering);
      entering += step_down (singles, base, labels, row);
    }
  }

  for (int x = 0; x < tile.width; x++) {
    ColumnCounts entering = right[lane], leaving = left[lane];
    uint4 right_labels = right[batch.lanes], left_labels = left[batch.lanes];

    UNROLL
    for (int row = 0; row < BLOCK_ROWS; row++) {
      windows[row] += widen (entering);
      if (row < rows)
        pick (windows[row], pass, batch, lane, &picks[row * tiling.width + x]);
      windows[row] -= widen (leaving);
      entering += step_down (singles, base, right_labels, row);
      leaving += step_down (singles, base, left_labels, row);
    }
    left += batch.lanes + 1;
    right += batch.lanes + 1;
  }
}
