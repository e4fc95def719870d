/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the 8-connected regions of a mask on a GPU. Run k of word w has the number
 * w * RUNS_PER_WORD + k. Runs that touch are joined into trees whose root is
 * the first of them: within each tile, and then across the tiles' edges. Only
 * roots have an Extent. The kernels run in the order in which they stand. */
#include "kernels/measure/abi.h"

#define TILE_SIZE (TILE_WORDS * TILE_ROWS)
#define FOR_GROUP(i, count) \
  for (uint i = get_local_id (0); i < (count); i += get_local_size (0))

INLINE uint
find_starts (uint word)
{
  return word & ~(word << 1);
}

/* The bits up to the lowest set one. */
INLINE uint
up_to_lowest (uint bits)
{
  return bits ^ (bits - 1);
}

/* A parent only ever moves closer to its root, so a stale one does no harm.
 * OpenCL promises that only of atomics, and NVIDIA also of volatile words. */
#if NVIDIA_CAPABILITY
#define SHARED_READ(parent) (*(parent))
#define SHARED_WRITE(parent, run) (*(parent) = (run))
#else
#define SHARED_READ(parent) atomic_or (parent, 0)
#define SHARED_WRITE(parent, run) atomic_min (parent, run)
#endif
#define SHARED_HOOK(parent, root, run) \
  (atomic_cmpxchg (parent, root, run) == (root))

/* A macro, because OpenCL 1.2 has no pointers that suit every memory. */
#define DEFINE_TREES(name, Parents, ACCESS, AT) \
  INLINE uint name##_root (Parents parents, uint run) \
  { \
    uint parent = ACCESS##_READ (&parents[AT (run)]), next; \
\
    while ((next = ACCESS##_READ (&parents[AT (parent)])) != parent) { \
      ACCESS##_WRITE (&parents[AT (run)], next); \
      run = parent; \
      parent = next; \
    } \
    return parent; \
  } \
\
  INLINE void name##_join (Parents parents, uint a, uint b) \
  { \
    do { \
      uint one = name##_root (parents, a), other = name##_root (parents, b); \
\
      a = max (one, other); \
      b = min (one, other); \
    } while (a != b && !ACCESS##_HOOK (&parents[AT (a)], a, b)); \
  }

#define IN_FRAME(run) (run)
DEFINE_TREES (frame, volatile __global uint *, SHARED, IN_FRAME)
/* The gaps put neighbouring words into different banks of local memory. */
#define IN_TILE(run) ((run) + (run) / RUNS_PER_WORD)
DEFINE_TREES (tile, volatile __local uint *, SHARED, IN_TILE)

/* Calls JOIN for each run of @word, whose first is @run, with each run that it
 * touches in the word @above, whose first is @above_run. A pair is met once:
 * where the later of the two starts. */
#define JOIN_ABOVE(JOIN, parents, word, run, above, above_run) \
  do { \
    uint starts = find_starts (word), above_starts = find_starts (above); \
    uint below_older = starts & ((above) | (above) << 1); \
    uint before_newer = (word) &above_starts >> 1; \
\
    for (; below_older; below_older &= below_older - 1) { \
      uint seen = up_to_lowest (below_older); \
\
      JOIN (parents, (run) + popcount (starts & seen) - 1, \
          (above_run) + popcount (above_starts & seen) - 1); \
    } \
    for (; before_newer; before_newer &= before_newer - 1) { \
      uint seen = up_to_lowest (before_newer); \
\
      JOIN (parents, (run) + popcount (starts & seen) - 1, \
          (above_run) + popcount (above_starts & seen)); \
    } \
  } while (0)

/* Calls JOIN for the runs that touch across the left edge of a word. The four
 * @words are the one before it, itself, and the two above those. */
#define JOIN_BESIDE(JOIN, parents, words, run, above_run) \
  do { \
    bool left = (words).s0 >> 31, right = (words).s1 & 1; \
    bool upper_left = (words).s2 >> 31, upper_right = (words).s3 & 1; \
\
    if (left ? right || upper_right : right && upper_left) { \
      uint a = (left ? (run) : (above_run)) - RUNS_PER_WORD - 1 + \
          popcount (find_starts (left ? (words).s0 : (words).s2)); \
\
      JOIN (parents, a, right ? (run) : (above_run)); \
    } \
  } while (0)

INLINE void
merge_extent (__global Extent *to, Extent part, bool is_shared)
{
  if (is_shared) {
    atomic_add (&to->area, part.area);
    atomic_min (&to->left, part.left);
    atomic_max (&to->right, part.right);
    atomic_max (&to->bottom, part.bottom);
  } else {
    *to = (Extent){ to->area + part.area, min (to->left, part.left),
      max (to->right, part.right), max (to->bottom, part.bottom) };
  }
}

/* Turns the number of a run in a tile into its number in the frame. */
INLINE uint
to_frame_run (uint run, uint first_word, int words)
{
  const uint per_row = TILE_WORDS * RUNS_PER_WORD;

  return (first_word + run / per_row * words) * RUNS_PER_WORD + run % per_row;
}

/* One group takes one tile. Bit k of a word of @roots tells whether its run k
 * is a root within the tile. */
__kernel void
label_tiles (int words, int height, __global const uint *mask,
    __global uint *parents, __global Extent *extents, __global ushort *roots,
    __global Census *census)
{
  __local uint bits[TILE_SIZE], links[IN_TILE (TILE_SIZE * RUNS_PER_WORD)];
  uint across = (words + TILE_WORDS - 1) / TILE_WORDS;
  uint left = (uint) get_group_id (0) % across * TILE_WORDS;
  uint top = (uint) get_group_id (0) / across * TILE_ROWS;
  uint first_word = top * words + left;

  if (get_global_id (0) == 0)
    *census = (Census){ 0, 0 };
  FOR_GROUP (i, TILE_SIZE) {
    uint x = left + i % TILE_WORDS, y = top + i / TILE_WORDS;
    uint word = bits[i] = x < words && y < height ? mask[y * words + x] : 0;

    for (uint k = 0; word && k < RUNS_PER_WORD; k++)
      links[IN_TILE (i * RUNS_PER_WORD) + k] = i * RUNS_PER_WORD + k;
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  FOR_GROUP (i, TILE_SIZE) {
    uint run = i * RUNS_PER_WORD, above_run = run - TILE_WORDS * RUNS_PER_WORD;
    uint above = i >= TILE_WORDS ? bits[i - TILE_WORDS] : 0;

    JOIN_ABOVE (tile_join, links, bits[i], run, above, above_run);
    if (i % TILE_WORDS > 0) {
      uint4 square = (uint4) (bits[i - 1], bits[i],
          i >= TILE_WORDS ? bits[i - TILE_WORDS - 1] : 0, above);

      JOIN_BESIDE (tile_join, links, square, run, above_run);
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  FOR_GROUP (i, TILE_SIZE) {
    uint x = left + i % TILE_WORDS, y = top + i / TILE_WORDS, found = 0;
    uint n_runs = popcount (find_starts (bits[i]));

    for (uint k = 0; k < n_runs; k++) {
      uint run = i * RUNS_PER_WORD + k;

      found |= (links[IN_TILE (run)] == run) << k;
    }
    for (uint rest = found; rest; rest &= rest - 1) {
      uint run =
          (y * words + x) * RUNS_PER_WORD + popcount (up_to_lowest (rest)) - 1;

      parents[run] = run;
      extents[run] = (Extent){ 0, UINT_MAX, 0, 0 };
    }
    if (x < words && y < height)
      roots[y * words + x] = found;
  }
  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  /* The runs of a word that share a root are added to it together. */
  FOR_GROUP (i, TILE_SIZE) {
    uint column = i % TILE_WORDS, row = i / TILE_WORDS;
    uint x = (left + column) * WORD_BITS, run = i * RUNS_PER_WORD;
    bool is_on_edge = column == 0 || column == TILE_WORDS - 1 || row == 0 ||
        row == TILE_ROWS - 1;
    uint rest = bits[i], root = rest ? tile_root (links, run) : 0;

    while (rest) {
      uint group_root = root, before = rest;
      uint frame_root = to_frame_run (root, first_word, words);

      do {
        if (is_on_edge)
          parents[to_frame_run (run, first_word, words)] = frame_root;
        rest &= rest + (rest & -rest);
        run++;
      } while (rest && (root = tile_root (links, run)) == group_root);

      uint taken = before ^ rest;
      merge_extent (&extents[frame_root],
          (Extent){ popcount (taken), x + popcount (up_to_lowest (taken)) - 1,
              x + WORD_BITS - 1 - clz (taken), top + row },
          GPU_SCHEDULE);
    }
  }
}

/* The next three kernels take a word in each work-item of a GPU, and a band of
 * rows in each of a CPU. */
#define FOR_EACH_WORD(x, y) \
  for (uint y = (uint) get_global_id (0) / words, \
            x = (uint) get_global_id (0) % words; \
       y < height; y = height)

__kernel void
join_tiles (
    int words, int height, __global const uint *mask, __global uint *parents)
{
  FOR_EACH_WORD (x, y) {
    bool is_top = y % TILE_ROWS == 0;

    if (!is_top && x % TILE_WORDS != 0)
      continue;

    uint i = y * words + x, above = y > 0 ? mask[i - words] : 0;
    uint run = i * RUNS_PER_WORD, above_run = run - words * RUNS_PER_WORD;

    if (is_top)
      JOIN_ABOVE (frame_join, parents, mask[i], run, above, above_run);
    if (x > 0) {
      uint4 square = (uint4) (mask[i - 1], mask[i],
          y > 0 ? mask[i - words - 1] : 0, above);

      JOIN_BESIDE (frame_join, parents, square, run, above_run);
    }
  }
}

/* Adds the tiles' roots to the frame's, and leaves only those in @roots. */
__kernel void
gather_tiles (int words, int height, __global uint *parents,
    __global Extent *extents, __global ushort *roots)
{
  FOR_EACH_WORD (x, y) {
    uint i = y * words + x;

    for (uint rest = roots[i]; rest; rest &= rest - 1) {
      uint run = i * RUNS_PER_WORD + popcount (up_to_lowest (rest)) - 1;
      uint root = frame_root (parents, run);

      if (root != run) {
        merge_extent (&extents[root], extents[run], true);
        roots[i] ^= rest & -rest;
      }
    }
  }
}

/* Lists the area and the root of each region that is large enough. */
__kernel void
list_regions (int words, int height, uint min_area,
    __global const Extent *extents, __global const ushort *roots,
    __global Census *census, __global uint2 *list)
{
  uint max_area = 0;

  FOR_EACH_WORD (x, y) {
    uint i = y * words + x, large = 0;

    for (uint rest = roots[i]; rest; rest &= rest - 1) {
      uint area =
          extents[i * RUNS_PER_WORD + popcount (up_to_lowest (rest)) - 1].area;

      large |= area >= min_area ? rest & -rest : 0;
    }

    uint next = large ? atomic_add (&census->count, popcount (large)) : 0;
    for (; large; large &= large - 1) {
      uint run = i * RUNS_PER_WORD + popcount (up_to_lowest (large)) - 1;

      list[next++] = (uint2) (extents[run].area, run);
      max_area = max (max_area, extents[run].area);
    }
  }
  if (max_area)
    atomic_max (&census->max_area, max_area);
}

/* Larger regions have larger keys, and so have earlier ones of equal area. */
INLINE ulong
to_key (uint2 entry, int run_bits)
{
  return ((ulong) (entry.s0 + 1) << run_bits) - 1 - entry.s1;
}

/* One group copies the @max_regions largest regions of the list to @results. It
 * finds the least key among them digit by digit, in linear time. */
__kernel void
choose_regions (int words, int height, uint max_regions,
    __global const Extent *extents, __global const Census *census,
    __global const uint2 *list, __global Census *results)
{
  __local uint digits[N_DIGITS], wanted, n_written;
  __local ulong least;
  __global Found *found = (__global Found *) (results + 1);
  uint count = census->count;
  int run_bits = 32 - clz ((uint) words * height * RUNS_PER_WORD);
  int key_bits = run_bits + 32 - clz (census->max_area);
  int n_passes =
      count > max_regions ? (key_bits + DIGIT_BITS - 1) / DIGIT_BITS : 0;

  if (get_local_id (0) == 0) {
    *results = *census;
    wanted = max_regions;
    n_written = least = 0;
  }
  for (int pass = n_passes - 1; pass >= 0; pass--) {
    int shift = pass * DIGIT_BITS;

    FOR_GROUP (digit, N_DIGITS) {
      digits[digit] = 0;
    }
    barrier (CLK_LOCAL_MEM_FENCE);

    ulong prefix = least >> shift;
    FOR_GROUP (i, wanted ? count : 0) {
      ulong digit = (to_key (list[i], run_bits) >> shift) - prefix;

      if (digit < N_DIGITS)
        atomic_inc (&digits[digit]);
    }
    barrier (CLK_LOCAL_MEM_FENCE);

    /* No more are wanted once all the keys with a digit are taken. */
    if (get_local_id (0) == 0 && wanted) {
      uint digit = N_DIGITS - 1, rest = wanted;

      for (; digit > 0 && digits[digit] < rest; digit--)
        rest -= digits[digit];
      least |= (ulong) digit << shift;
      wanted = digits[digit] == rest ? 0 : rest;
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  FOR_GROUP (i, count) {
    if (to_key (list[i], run_bits) >= least) {
      uint run = list[i].s1;
      Extent extent = extents[run];

      found[atomic_inc (&n_written)] = (Found){ run, extent.area, extent.left,
        run / RUNS_PER_WORD / words, extent.right + 1, extent.bottom + 1 };
    }
  }
}
