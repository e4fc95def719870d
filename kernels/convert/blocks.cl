/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads and stores the samples of LANES pixels of a row. Subsampled chroma
 * fills only the first lanes of its vector, and the compiler drops the rest. */

#define UNALIGNED(type, address) \
  (((__global struct __attribute__ ((packed)) { type value; } *) (address)) \
          ->value)
#define WITH_ZEROS(type, low) ((type) (low, (low) - (low)))

/* Bytes from a sample of a component to the next. */
#define IN_PITCH(c) (IN_STEP (c) * first_SIZE)
#define OUT_PITCH(plane) (OUT_PERIOD (plane) * last_SIZE)
#define IN_COUNT(c) (LANES >> IN_GRID (c) * IN_X_SHIFT)
#define OUT_COUNT(plane) (LANES >> OUT_PLANE_GRID (plane) * OUT_X_SHIFT)

/* A CPU reads a whole pixel where that is a word, and the components share the
 * load. Pass the results through isolate(). */
#define READS_PIXELS(c) \
  (!GPU_SCHEDULE && first_SIZE < 4 && (IN_PITCH (c) == 2 || IN_PITCH (c) == 4))

INLINE FirstWord
load_one (__global const uchar *row, int c, uint x)
{
  if (READS_PIXELS (c) && IN_PITCH (c) == 2)
    return UNALIGNED (ushort, row + (size_t) x * 2);
  if (READS_PIXELS (c))
    return UNALIGNED (uint, row + (size_t) x * 4);
  return ((__global const UNSIGNED_OF (
      first_SIZE) *) row)[(size_t) x * IN_STEP (c) + IN_FIRST (c)];
}

INLINE FirstWords
select_component (FirstWords pixels, int c)
{
  return pixels >> IN_FIRST (c) * 8 * first_SIZE & SAMPLE_MASK (first);
}

INLINE FirstWords
isolate (FirstWords loaded, int c)
{
  return READS_PIXELS (c) ? select_component (loaded, c) : loaded;
}

/* Sorts the components of @plane by their place in its groups. */
INLINE void
fill_slots (const LastWords *result, int plane, LastWords *slots)
{
  FOR_EACH (c, OUT_SLOTS) {
    if (OUT_PLANE_OF (c) != plane)
      continue;
    if (OUT_STEP (c) == OUT_PERIOD (plane)) {
      slots[OUT_FIRST (c)] = result[c];
    } else {
      slots[OUT_FIRST (c)] = WITH_ZEROS (LastWords, result[c].even);
      slots[OUT_FIRST (c) + OUT_STEP (c)] =
          WITH_ZEROS (LastWords, result[c].odd);
    }
  }
}

/* Stores the first @count groups, at any address. */
INLINE void
store_some (__global uchar *to, int plane, const LastWords *slots, int count)
{
  FOR_EACH (slot, N_SLOTS) {
    LastLanes words = { slots[slot] };

    NO_UNROLL
    for (int i = 0; slot < OUT_PERIOD (plane) && i < count; i++) {
      ((__global UNSIGNED_OF (last_SIZE) *) to)[i * OUT_PERIOD (plane) + slot] =
          words.lane[i];
    }
  }
}

#if GPU_SCHEDULE

/* A block moves in the widest accesses that divide it, and needs their
 * alignment. Samples are then bit fields of registers. */
#define ACCESS_SIZE(bytes) min ((bytes) & -(bytes), 16)
#define MAX_QUADS(prefix) (LANES * N_SLOTS * prefix##_SIZE / 16)

INLINE bool
is_aligned (__global const uchar *plane, int stride, int bytes)
{
  return IS_ALIGNED ((size_t) plane | stride, ACCESS_SIZE (bytes));
}

INLINE bool
can_load_blocks (const Job *job)
{
  bool can = first_SIZE <= 4;

  FOR_EACH (c, IN_COMPONENTS) {
    can &= is_aligned (job->from[IN_PLANE_OF (c)],
        job->from_stride[IN_PLANE_OF (c)], IN_COUNT (c) * IN_PITCH (c));
  }
  return can;
}

INLINE bool
can_store_blocks (const Job *job)
{
  bool can = last_SIZE <= 4;

  FOR_EACH (p, OUT_PLANES) {
    can &= is_aligned (
        job->to[p], job->to_stride[p], OUT_COUNT (p) * OUT_PITCH (p));
  }
  return can;
}

INLINE FirstWords
load_block (__global const uchar *from, int c)
{
  const int bytes = IN_COUNT (c) * IN_PITCH (c), access = ACCESS_SIZE (bytes);
  uint words[4 * MAX_QUADS (first)];
  FirstLanes samples = { (FirstWords) 0 };

  FOR_EACH (i, 4 * MAX_QUADS (first)) {
    if (4 * i >= bytes || 4 * i % access != 0)
      continue;
    if (access == 16)
      vstore4 (*(__global const uint4 *) (from + 4 * i), 0, words + i);
    else if (access == 8)
      vstore2 (*(__global const uint2 *) (from + 4 * i), 0, words + i);
    else if (access == 4)
      words[i] = *(__global const uint *) (from + 4 * i);
    else
      words[i] = *(__global const ushort *) from;
  }

  FOR_EACH (i, LANES) {
    int byte = i * IN_PITCH (c) + IN_FIRST (c) * first_SIZE;

    if (i < IN_COUNT (c))
      samples.lane[i] = words[byte / 4] >> byte % 4 * 8 & SAMPLE_MASK (first);
  }
  return samples.vector;
}

INLINE void
store_block (__global uchar *to, int plane, const LastWords *slots)
{
  const int bytes = OUT_COUNT (plane) * OUT_PITCH (plane);
  const int access = ACCESS_SIZE (bytes);
  uint words[4 * MAX_QUADS (last)];

  FOR_EACH (i, 4 * MAX_QUADS (last))
    words[i] = 0;
  FOR_EACH (slot, N_SLOTS) {
    LastLanes samples = { slots[slot] };

    FOR_EACH (i, LANES) {
      int byte = i * OUT_PITCH (plane) + slot * last_SIZE;

      /* A sum, because a multiply-add shifts and merges in one instruction. */
      if (slot < OUT_PERIOD (plane) && i < OUT_COUNT (plane))
        words[byte / 4] += (uint) samples.lane[i] << byte % 4 * 8;
    }
  }

  FOR_EACH (i, 4 * MAX_QUADS (last)) {
    if (4 * i >= bytes || 4 * i % access != 0)
      continue;
    if (access == 16)
      *(__global uint4 *) (to + 4 * i) =
          (uint4) (words[i], words[i + 1], words[i + 2], words[i + 3]);
    else if (access == 8)
      *(__global uint2 *) (to + 4 * i) = (uint2) (words[i], words[i + 1]);
    else if (access == 4)
      *(__global uint *) (to + 4 * i) = words[i];
    else
      *(__global ushort *) to = words[i];
  }
}

#else

/* A group of up to four bytes is a lane, and its samples are bit fields. Wider
 * ones move sample by sample. */
#define can_load_blocks(job) true
#define can_store_blocks(job) true

#if X86_AVX2
typedef char Bytes __attribute__ ((ext_vector_type (32)));
typedef union {
  Bytes vector;
  char lane[32];
  uchar16 halves[2];
} ByteLanes;
#endif

#define LOAD_GROUPS(type) \
  (IN_COUNT (c) == LANES \
          ? convert_uint16 (UNALIGNED (type##16, from)) \
          : (uint16) (convert_uint8 (UNALIGNED (type##8, from)), (uint8) 0))
#define STORE_GROUPS(type) \
  (OUT_COUNT (plane) == LANES \
          ? (void) (UNALIGNED (type##16, to) = convert_##type##16(groups)) \
          : (void) (UNALIGNED (type##8, to) = convert_##type##8(groups.lo)))

/* Sixteen groups of three bytes are three vectors. */
INLINE uint16
load_triples (__global const uchar *from)
{
  return (uint16) (as_uint4 (UNALIGNED (uchar16, from).s0122345567889abb),
      as_uint4 (UNALIGNED (uchar16, from + 12).s0122345567889abb),
      as_uint4 (UNALIGNED (uchar16, from + 24).s0122345567889abb),
      as_uint4 (UNALIGNED (uchar16, from + 32).s45667899abccdeff));
}

INLINE void
store_triples (__global uchar *to, uint16 groups)
{
  uchar16 last = as_uchar16 (groups.scdef).s01245689acdeeeee;

  /* Each store overwrites the excess of the one before. */
  UNALIGNED (uchar16, to) = as_uchar16 (groups.s0123).s01245689acdeeeee;
  UNALIGNED (uchar16, to + 12) = as_uchar16 (groups.s4567).s01245689acdeeeee;
  UNALIGNED (uchar16, to + 24) = as_uchar16 (groups.s89ab).s01245689acdeeeee;
  UNALIGNED (ulong, to + 36) = as_ulong2 (last).s0;
  UNALIGNED (uint, to + 44) = as_uint4 (last).s2;
}

INLINE FirstWords
load_block (__global const uchar *from, int c)
{
  FirstLanes samples = { (FirstWords) 0 };

#if first_SIZE <= 4
  switch (IN_PITCH (c)) {
    case 1:
      return LOAD_GROUPS (uchar);
    case 2:
      return select_component (LOAD_GROUPS (ushort), c);
    case 3:
      return select_component (load_triples (from), c);
    case 4:
      return select_component (LOAD_GROUPS (uint), c);
  }
#endif
  FOR_EACH (i, LANES) {
    if (i < IN_COUNT (c))
      samples.lane[i] = load_one (from, c, i);
  }
  return samples.vector;
}

INLINE void
store_block (__global uchar *to, int plane, const LastWords *slots)
{
#if last_SIZE <= 4
  uint16 groups = 0;

  FOR_EACH (slot, N_SLOTS) {
    if (slot < OUT_PERIOD (plane))
      groups |= slots[slot] << slot * 8 * last_SIZE;
  }
  switch (OUT_PITCH (plane)) {
    case 1:
      return STORE_GROUPS (uchar);
    case 2:
      return STORE_GROUPS (ushort);
    case 3:
      return store_triples (to, groups);
    case 4:
      return STORE_GROUPS (uint);
  }
#endif
  FOR_EACH (i, LANES) {
    FOR_EACH (slot, N_SLOTS) {
      LastLanes samples = { slots[slot] };

      if (slot < OUT_PERIOD (plane) && i < OUT_COUNT (plane)) {
        ((__global UNSIGNED_OF (
            last_SIZE) *) to)[i * OUT_PERIOD (plane) + slot] = samples.lane[i];
      }
    }
  }
}

#endif

#define HAS_ROW(grid, r) ((r) % (1 << (grid) *OUT_Y_SHIFT) == 0)

/* Stores the planes of an output grid for the block at pixel @x, @y, whole or
 * as far as the picture goes. */
INLINE void
store_grid (const Job *job, int grid, int x, int y, const LastWords *result,
    bool is_whole)
{
  const int shift = grid * OUT_X_SHIFT;

  FOR_EACH (p, OUT_PLANES) {
    __global uchar *to = job->to[p] +
        ((y >> grid * OUT_Y_SHIFT) * job->to_stride[p] +
            (x >> shift) * OUT_PITCH (p));
    LastWords slots[N_SLOTS] = { 0, 0, 0, 0 };

    if (OUT_PLANE_GRID (p) != grid)
      continue;
    fill_slots (result, p, slots);
    /* A quarter of a block is too small for a wide store. */
    if (is_whole && shift <= 1)
      store_block (to, p, slots);
    else
      store_some (
          to, p, slots, subsampled (min (job->out_size.x - x, LANES), shift));
  }
}

/* Stores row @r of the block at @x, @y. */
INLINE void
store_row (
    const Job *job, int x, int y, int r, const LastWords *result, bool is_whole)
{
  FOR_EACH (grid, OUT_GRIDS) {
    if (HAS_ROW (grid, r))
      store_grid (job, grid, x, y + r, result, is_whole);
  }
}
