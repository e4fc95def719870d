/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds two percentiles exactly, and spreads what lies between them. */

#define CHUNK 16
#define N_CHUNKS (N_DIGITS / CHUNK)

/* Returns the entry of @counts in which @rank falls, and makes @rank relative
 * to that entry. */
INLINE int
find_rank (SHARED const uint *counts, uint *rank)
{
  uint sum = 0, before = 0;
  int entry = 0;

  UNROLL_4
  for (int i = 0; i < CHUNK - 1; i++) {
    sum += counts[i];
    entry += sum <= *rank;
    before = sum <= *rank ? sum : before;
  }
  *rank -= before;
  return entry;
}

/* A frame with nothing between its percentiles leaves the ends as they are. */
INLINE void
move_ends (Search *search, float weight)
{
  search->has_ends &= weight < 1;
  if (search->count == 0 || search->prefixes[0] == search->prefixes[1])
    return;
  for (int i = 0; i < 2; i++) {
    float old = search->ends[i], end = from_key (search->prefixes[i]);

    if (search->has_ends)
      end = LIMIT (
          old * (1 - weight) + end * weight, fmin (old, end), fmax (old, end));
    search->ends[i] = end;
  }
  search->has_ends = true;
}

typedef struct {
  uint digits[2 * N_DIGITS];
  uint chunks[2 * N_CHUNKS];
} Workspace;

INLINE void
narrow (Counted c, SHARED const uint *digits, SHARED const uint *chunks)
{
  Search search = c.searches[c.number];
  if (c.goal.shift + DIGIT_BITS >= KEY_BITS) {
    search.count = 0;
    for (int chunk = 0; chunk < N_CHUNKS; chunk++)
      search.count += chunks[chunk];
    search.ranks[0] = take_share (c.goal.shares[0], max (search.count, 1u) - 1);
    search.ranks[1] = take_share (c.goal.shares[1], max (search.count, 1u) - 1);
  }

  bool are_apart = search.prefixes[0] != search.prefixes[1];
  UNROLL
  for (int i = 0; i < 2; i++) {
    int side = i && are_apart;
    uint rank = search.ranks[i];
    int digit = CHUNK * find_rank (chunks + side * N_CHUNKS, &rank);

    digit += find_rank (digits + side * N_DIGITS + digit, &rank);
    search.ranks[i] = rank;
    search.prefixes[i] = search.prefixes[i] << DIGIT_BITS | digit;
  }
  if (c.goal.shift == 0) {
    move_ends (&search, c.goal.weight);
    search.prefixes[0] = search.prefixes[1] = 0;
  }
  c.searches[c.number] = search;
}

/* Appends a digit to both keys of a set. */
CONCLUSION
conclude (const Counted *counted, SHARED Workspace *workspace)
{
  Counted c = *counted;
  SHARED uint *digits = workspace->digits, *chunks = workspace->chunks;

  FOR_GROUP (i, c.tables.n_bins) {
    digits[i] = c.table[i];
    c.table[i] = 0;
  }
  GROUP_BARRIER ();
  FOR_GROUP (chunk, c.tables.n_bins / CHUNK) {
    uint sum = 0;

    UNROLL_4
    for (int i = 0; i < CHUNK; i++)
      sum += digits[chunk * CHUNK + i];
    chunks[chunk] = sum;
  }
  GROUP_BARRIER ();
  if (ITEM == 0)
    narrow (c, digits, chunks);
}

INLINE frame_vector
stretch_lanes (
    frame_vector samples, Tables tables, float2 range, float low, float gain)
{
  Floats before = TO_VALUES (samples);
  Floats after = (before * 0.5f - low) * gain + range.s0;

  return keep_holes (tables, before,
      FROM_VALUES (LIMIT (after, (Floats) range.s0, (Floats) range.s1)));
}

/* Bit i of @kept stands for the samples at i modulo 4, which are copied. */
__kernel void
stretch (IN_GRID (in), OUT_GRID (out), Tables tables, float2 range, int kept,
    __global const Search *searches)
{
  Block block = find_block (in_grid);
  __global const Search *search =
      &searches[find_set (tables, in_grid, block.z)];
  /* The difference of two halves cannot overflow. */
  float low = 0.5f * (search->has_ends ? search->ends[0] : range.s0);
  float high = 0.5f * (search->has_ends ? search->ends[1] : range.s1);
  float gain = (range.s1 - range.s0) / (high - low);
  frame_mask is_kept = CONVERT (SIGNED_OF (frame_SIZE), LANES,
      ((Ints) kept >> (LANE_NUMBERS & 3) & 1) != 0);
  __global const uchar *from = GRID_ROW (in, block.z, 0);
  __global uchar *to = GRID_ROW (out, block.z, 0);

#if CAN_SHUFFLE
  if (in_grid.pitch == 1 && out_grid.pitch == 1) {
    uchar16 table[16];

    NO_UNROLL
    for (int i = 0; i < 16; i++)
      table[i] = stretch_lanes (PIECE (i), tables, range, low, gain);
    block.left = shuffle_rows (
        from, in_grid.stride, to, out_grid.stride, block, table, is_kept);
  }
#endif
  FOR_EACH_VECTOR (block, x, y) {
    frame_vector samples = load_lanes (from + y * in_grid.stride, in_grid, x);

    store_lanes (to + y * out_grid.stride, out_grid, x,
        is_kept ? samples : stretch_lanes (samples, tables, range, low, gain));
  }
}
