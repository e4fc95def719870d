/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows wave.cl. Finds a rank in every window of a tile of labels, at a cost
 * that depends neither on the picture nor on the window's area.
 *
 * A work-item owns a slice of the range of labels: 16 cumulative counters for
 * consecutive labels, packed into words. Neighbouring slices overlap by a
 * counter, so each can tell alone whether the rank falls within it, and
 * work-items never exchange anything.
 *
 * count_columns slides down a column and leaves a checkpoint at the top of each
 * block of rows, from which counts-rows.cl goes on. A checkpoint for every row
 * would make memory the limit. */

#define LABELS (1 << LABEL_BITS)
#define EVEN_BYTES 0x00ff00ffu
#define LOW_HALF 0xffffu

/* The counters of a row or a column are bytes. A window's take 16 bits, and are
 * in order. */
typedef uint4 LineCounts;
typedef uint8 WindowCounts;

INLINE uint
odd_bytes (uint word)
{
#if NVIDIA_CAPABILITY
  __asm__("prmt.b32 %0, %0, 0, 0x4341;" : "+r"(word));
  return word;
#else
  return word >> 8 & EVEN_BYTES;
#endif
}

INLINE WindowCounts
widen (LineCounts counts)
{
  return (uint8) (counts & EVEN_BYTES, odd_bytes (counts.x),
      odd_bytes (counts.y), odd_bytes (counts.z), odd_bytes (counts.w));
}

/* A word of a line's counts, if the counters from @first on are 1. It holds
 * those that widen() gives to words @word and @word + 4 of a window's. */
INLINE uint
ones_from (int first, int word)
{
  int low = 2 * word, high = low + COUNTERS / 2;

  return (low >= first) | (high >= first) << 8 | (low + 1 >= first) << 16 |
      (high + 1 >= first) << 24;
}

/* Counter i of a slice says how many labels are below the slice's first plus i.
 * Returns the counts of a single sample for @slice, by label. */
INLINE __local const LineCounts *
fill_singles (__local LineCounts table[2 * LABELS], int slice)
{
  for (int i = get_local_id (0); i < 2 * LABELS; i += get_local_size (0)) {
    int first = i - LABELS + 1;

    table[i] = (uint4) (ones_from (first, 0), ones_from (first, 1),
        ones_from (first, 2), ones_from (first, 3));
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  return table + LABELS - slice * SLICE_LABELS;
}

/* The label of @row among those of a block's column. */
INLINE uint
label_of (uint2 labels, int row)
{
  return (row < 4 ? labels.x : labels.y) >> row % 4 * 8 & 0xffu;
}

/* A checkpoint has each slice's counts, and then the labels that enter (lo) and
 * leave (hi) in the moves down from it. */
INLINE __global uint4 *
find_checkpoint (__global uchar *own, Wave wave, int block, int x)
{
  return (__global uint4 *) (own + wave.checkpoints) +
      (block * wave.columns + x) * (wave.slices + 1);
}

__kernel void
count_columns (WAVE_ARGUMENTS)
{
  __local LineCounts table[2 * LABELS];
  int slice = get_global_id (0) % wave.slices;
  int x = get_global_id (0) / wave.slices, side = 2 * pass.radius + 1;
  __local const LineCounts *singles = fill_singles (table, slice);
  Tile tile = FIND_TILE (wave.first_tile + get_global_id (1));

  if (!tile.is_filtered || x >= tile.width + side - 1)
    return;

  __global uchar *own = TILE_SCRATCH (get_global_id (1));
  __global const ulong *labels = (__global const ulong *) own + x;
  int last_block = (tile.height + side - 2) / BLOCK_ROWS;
  int lead = side / BLOCK_ROWS, shift = side % BLOCK_ROWS * 8;
  LineCounts counts = 0;

  for (int block = 0; block < lead; block++) {
    uint2 column = as_uint2 (labels[block * wave.columns]);

    UNROLL
    for (int row = 0; row < BLOCK_ROWS; row++)
      counts += singles[label_of (column, row)];
  }

  ulong upper = labels[lead * wave.columns];
  for (int bit = 0; bit < shift; bit += 8)
    counts += singles[upper >> bit & 0xff];

  /* What enters from below the tile counts only towards rows with no output. */
  for (int block = 0; block * BLOCK_ROWS < tile.height; block++) {
    __global uint4 *checkpoint = find_checkpoint (own, wave, block, x);
    ulong lower = labels[min (block + lead + 1, last_block) * wave.columns];
    uint2 entering = as_uint2 (upper >> shift | lower << (64 - shift));
    uint2 leaving = as_uint2 (labels[block * wave.columns]);

    checkpoint[slice] = counts;
    if (slice == 0)
      checkpoint[wave.slices] = (uint4) (entering, leaving);
    UNROLL
    for (int row = 0; row < BLOCK_ROWS; row++)
      counts +=
          singles[label_of (entering, row)] - singles[label_of (leaving, row)];
    upper = lower;
  }
}
