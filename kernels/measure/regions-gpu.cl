/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the regions of a mask on a GPU. A work-item takes one piece, and runs
 * end with their pieces: run k of piece p has the number p * RUNS_PER_PIECE +
 * k. Runs that touch are joined into trees whose root is the first of them:
 * within each tile, and then across the tiles' edges. Only roots have an
 * Extent. The kernels run in the order in which they stand. */

#define TILE_SIZE (TILE_WORDS * TILE_STRIPS)
#define FOR_GROUP(i, count) \
  for (uint i = get_local_id (0); i < (count); i += get_local_size (0))
#define SIZE_ARGS int words, int height, int width
#define N_STRIPS ((height + 1) / 2)
#define ENTRIES_IN_FLIGHT 8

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
#define DEFINE_TREES(name, Parents, AT) \
  INLINE uint name##_root (Parents parents, uint run) \
  { \
    uint parent = SHARED_READ (&parents[AT (run)]), next; \
\
    while ((next = SHARED_READ (&parents[AT (parent)])) != parent) { \
      SHARED_WRITE (&parents[AT (run)], next); \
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
    } while (a != b && !SHARED_HOOK (&parents[AT (a)], a, b)); \
  }

#define IN_FRAME(run) (run)
DEFINE_TREES (frame, volatile __global uint *, IN_FRAME)
/* The gaps put neighbouring pieces into different banks of local memory. */
#define IN_TILE(run) ((run) + (run) / RUNS_PER_PIECE)
DEFINE_TREES (tile, volatile __local uint *, IN_TILE)

/* @rows are the upper and the lower word of the piece that has @number. */
INLINE Piece
to_piece (uint2 rows, uint number)
{
  return make_piece (
      rows.s0, rows.s1, (Piece){ .before = number * RUNS_PER_PIECE - 1 });
}

INLINE uint2
load_rows (__global const uint *mask, int words, uint x, uint strip)
{
  return (
      uint2) (mask[2 * strip * words + x], mask[(2 * strip + 1) * words + x]);
}

#define JOIN_ABOVE(JOIN, parents, here, above) \
  for (Bits contacts = \
           find_contacts (here, above, (Piece){ 0 }, (Piece){ 0 }); \
       contacts; contacts &= contacts - 1) \
  JOIN (parents, find_run (here, contacts), find_run (above, contacts))

/* Sets the pairs of runs that touch across the left edge of the piece @here and
 * that no other join connects, and returns how many there are. */
INLINE int
find_beside (
    Piece here, Piece above, Piece left, Piece upper_left, uint2 *pairs)
{
  uint first = here.before + 1, last = left.before + popcount (left.starts);
  bool rises = left.upper >> 31 & above.lower & ~here.upper;
  bool falls = upper_left.lower >> 31 & here.upper & ~left.upper >> 31;
  bool goes_on = (left.upper | left.lower) >> 31 & here.starts;

  pairs[1] = rises
      ? (uint2) (last, above.before + 1)
      : (uint2) (upper_left.before + popcount (upper_left.starts), first);
  pairs[0] = goes_on ? (uint2) (last, first) : pairs[1];
  return goes_on + (rises || falls);
}

#define JOIN_BESIDE(JOIN, parents, here, above, left, upper_left) \
  do { \
    uint2 pairs[2]; \
    int count = find_beside (here, above, left, upper_left, pairs); \
\
    for (; count > 0; count--, pairs[0] = pairs[1]) \
      JOIN (parents, pairs[0].s0, pairs[0].s1); \
  } while (0)

/* The parts of a large region would queue for its bounds, so those that cannot
 * move them only read, where a read may meet an atomic. */
INLINE void
merge_extent (__global Extent *to, Extent part, bool reads_first)
{
  atomic_add (&to->area, part.area);
  UNROLL
  for (int i = 0; i < 4; i++) {
    if (!(NVIDIA_CAPABILITY && reads_first) || part.bounds[i] > to->bounds[i])
      atomic_max (&to->bounds[i], part.bounds[i]);
  }
}

/* Turns the number of a run in a tile into its number in the frame. */
INLINE uint
to_frame_run (uint run, uint first_piece, int words)
{
  const uint per_strip = TILE_WORDS * RUNS_PER_PIECE;

  return (first_piece + run / per_strip * words) * RUNS_PER_PIECE +
      run % per_strip;
}

/* One group takes one tile. Bit k of a piece's @roots tells whether its run k
 * is a root within the tile. */
__kernel void
label_tiles (SIZE_ARGS, __global const uint *mask, __global uint *parents,
    __global Extent *extents, __global ushort *roots, __global Census *census)
{
  __local uint2 rows[TILE_SIZE];
  __local uint links[IN_TILE (TILE_SIZE * RUNS_PER_PIECE)];
  uint across = (words + TILE_WORDS - 1) / TILE_WORDS;
  uint left = (uint) get_group_id (0) % across * TILE_WORDS;
  uint top = (uint) get_group_id (0) / across * TILE_STRIPS;
  uint first_piece = top * words + left;

  if (get_global_id (0) == 0)
    *census = (Census){ 0, 0 };
  FOR_GROUP (i, TILE_SIZE) {
    uint x = left + i % TILE_WORDS, strip = top + i / TILE_WORDS;

    rows[i] = x < words && strip < N_STRIPS ? load_rows (mask, words, x, strip)
                                            : (uint2) 0;
    for (uint k = 0; k < RUNS_PER_PIECE; k++)
      links[IN_TILE (i * RUNS_PER_PIECE) + k] = i * RUNS_PER_PIECE + k;
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  FOR_GROUP (i, TILE_SIZE) {
    uint up = i - TILE_WORDS;
    Piece here = to_piece (rows[i], i);
    Piece above = to_piece (i >= TILE_WORDS ? rows[up] : (uint2) 0, up);

    JOIN_ABOVE (tile_join, links, here, above);
    if (i % TILE_WORDS > 0) {
      JOIN_BESIDE (tile_join, links, here, above, to_piece (rows[i - 1], i - 1),
          to_piece (i >= TILE_WORDS ? rows[up - 1] : (uint2) 0, up - 1));
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  FOR_GROUP (i, TILE_SIZE) {
    uint x = left + i % TILE_WORDS, strip = top + i / TILE_WORDS, found = 0;
    uint n_runs = popcount (to_piece (rows[i], i).starts);

    for (uint k = 0; k < n_runs; k++) {
      uint run = i * RUNS_PER_PIECE + k;

      found |= (links[IN_TILE (run)] == run) << k;
    }
    for (uint rest = found; rest; rest &= rest - 1) {
      uint run = (strip * words + x) * RUNS_PER_PIECE + find_lowest (rest);

      parents[run] = run;
      extents[run] = (Extent){ 0 };
    }
    if (x < words && strip < N_STRIPS)
      roots[strip * words + x] = found;
  }
  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  /* The runs of a piece that share a root are added to it together. */
  FOR_GROUP (i, TILE_SIZE) {
    uint column = i % TILE_WORDS, strip = i / TILE_WORDS;
    uint run = i * RUNS_PER_PIECE;
    bool is_on_edge = column == 0 || column == TILE_WORDS - 1 || strip == 0 ||
        strip == TILE_STRIPS - 1;
    Piece piece = to_piece (rows[i], i);
    Bits rest = piece.upper | piece.lower;
    uint root = rest ? tile_root (links, run) : 0;

    while (rest) {
      uint group_root = root, before = rest;
      uint frame_root = to_frame_run (root, first_piece, words);
      Extent part;

      do {
        if (is_on_edge)
          parents[to_frame_run (run, first_piece, words)] = frame_root;
        rest = drop_run (rest);
        run++;
      } while (rest && (root = tile_root (links, run)) == group_root);

      part.area = measure_runs (piece, before ^ rest,
          (left + column) * WORD_BITS, 2 * (top + strip), width, part.bounds);
      merge_extent (&extents[frame_root], part, false);
    }
  }
}

/* The next three kernels take a piece in each work-item. */
__kernel void
join_tiles (SIZE_ARGS, __global const uint *mask, __global uint *parents)
{
  uint i = get_global_id (0), strip = i / words, x = i % words;
  bool is_top = strip % TILE_STRIPS == 0;

  if (strip >= N_STRIPS || (!is_top && x % TILE_WORDS != 0))
    return;

#define PIECE_AT(left, up) \
  to_piece (strip >= (up) ? load_rows (mask, words, x - (left), strip - (up)) \
                          : (uint2) 0, \
      i - (left) - (up) *words)
  Piece here = PIECE_AT (0, 0), above = PIECE_AT (0, 1);

  if (is_top)
    JOIN_ABOVE (frame_join, parents, here, above);
  if (x > 0) {
    JOIN_BESIDE (
        frame_join, parents, here, above, PIECE_AT (1, 0), PIECE_AT (1, 1));
  }
}

/* Adds the tiles' roots to the frame's, and leaves only those in @roots. */
__kernel void
gather_tiles (SIZE_ARGS, __global uint *parents, __global Extent *extents,
    __global ushort *roots)
{
  uint i = get_global_id (0), rest = i < words * N_STRIPS ? roots[i] : 0;

  for (uint left_over = rest; rest; rest &= rest - 1) {
    uint run = i * RUNS_PER_PIECE + find_lowest (rest);

    if (SHARED_READ (&parents[run]) != run) {
      merge_extent (&extents[frame_root (parents, run)], extents[run], true);
      roots[i] = left_over ^= rest & -rest;
    }
  }
}

/* Lists the area, the first pixel and the root of each region that is large
 * enough. A group asks for its place in the list once. */
__kernel void
list_regions (SIZE_ARGS, uint min_area, __global const Extent *extents,
    __global const ushort *roots, __global Census *census, __global uint4 *list)
{
  __local uint count, max_area;
  uint i = get_global_id (0), large = 0;

  if (get_local_id (0) == 0)
    count = max_area = 0;
  barrier (CLK_LOCAL_MEM_FENCE);

  for (uint rest = i < words * N_STRIPS ? roots[i] : 0; rest;
       rest &= rest - 1) {
    uint area = extents[i * RUNS_PER_PIECE + find_lowest (rest)].area;

    if (area >= min_area) {
      large |= rest & -rest;
      atomic_max (&max_area, area);
    }
  }
  uint next = large ? atomic_add (&count, popcount (large)) : 0;
  barrier (CLK_LOCAL_MEM_FENCE);

  if (get_local_id (0) == 0 && count > 0) {
    atomic_max (&census->max_area, max_area);
    count = atomic_add (&census->count, count);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  for (next += count; large; large &= large - 1) {
    uint run = i * RUNS_PER_PIECE + find_lowest (large);

    list[next++] = (uint4) (extents[run].area, ~extents[run].bounds[0], run, 0);
  }
}

/* Larger regions have larger keys, and so have earlier ones of equal area. */
INLINE ulong
to_key (uint4 entry, int place_bits)
{
  return ((ulong) (entry.s0 + 1) << place_bits) - 1 - entry.s1;
}

/* The work-items of a group share the list, and each has several loads under
 * way. */
#define FOR_EACH_ENTRY(entry, count, statement) \
  for (uint at = get_local_id (0); at < (count); \
       at += ENTRIES_IN_FLIGHT * get_local_size (0)) { \
    uint4 some[ENTRIES_IN_FLIGHT]; \
\
    UNROLL \
    for (uint k = 0; k < ENTRIES_IN_FLIGHT; k++) \
      some[k] = list[min (at + k * (uint) get_local_size (0), (count) -1)]; \
    UNROLL \
    for (uint k = 0; k < ENTRIES_IN_FLIGHT; k++) { \
      uint4 entry = some[k]; \
\
      if (at + k * get_local_size (0) < (count)) \
        statement; \
    } \
  }

INLINE void
count_digit (__local uint *digits, ulong digit)
{
  if (digit < N_DIGITS)
    atomic_inc (&digits[digit]);
}

/* One group copies the @max_regions largest regions of the list to @results. It
 * finds the least key among them digit by digit, in linear time. */
__kernel void
choose_regions (SIZE_ARGS, uint max_regions, __global const Extent *extents,
    __global const Census *census, __global const uint4 *list,
    __global Census *results)
{
  __local uint digits[N_DIGITS], wanted, n_written;
  __local ulong least;
  __global Found *found = (__global Found *) (results + 1);
  uint count = census->count;
  int place_bits = 32 - clz ((uint) width * height);
  int key_bits = place_bits + 32 - clz (census->max_area);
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
    FOR_EACH_ENTRY (entry, wanted ? count : 0,
        count_digit (digits, (to_key (entry, place_bits) >> shift) - prefix));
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

  FOR_EACH_ENTRY (entry, count, {
    if (to_key (entry, place_bits) >= least)
      found[atomic_inc (&n_written)].order = entry.s2;
  });
  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  FOR_GROUP (i, n_written) {
    __global const Extent *extent = &extents[found[i].order];

    found[i] = to_found (extent->area, vload4 (0, extent->bounds), width);
  }
}
