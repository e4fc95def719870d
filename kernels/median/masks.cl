/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows tile-keys.cl and sort.cl. For a GPU: a work-group filters a small
 * tile, SIDE inputs wide and high, without leaving local memory.
 *
 * It sorts the inputs. Each column of outputs then gets a mask with a bit for
 * each sorted sample, which is set if the column's windows reach that sample's
 * column; each row gets the like. The AND of two masks marks one window's
 * samples in ascending order, so the result is its set bit number "rank".
 *
 * The bits are counted in buckets of GROUP, and one bucket is then searched. */

#define BUCKETS OWN_ITEMS
#define BUCKET_WORDS (GROUP / 32)
#define MASK_WORDS (BUCKETS * BUCKET_WORDS)
/* A work-item has two columns and two rows of outputs. */
#define OWN_OUTPUTS 4

/* An item is the key's bits that the first round leaves, above the sample's
 * coordinates. Those count back from the last one that their bits can hold. */
#define FIRST_ROUND_BITS 12
#define COORDINATE_BITS 6
#define LAST_COORDINATE (MASKS_MAX_INPUTS - 1)
#define KEY_SHIFT (2 * COORDINATE_BITS)
#define COORDINATES(item) ((item) & ((1 << KEY_SHIFT) - 1))

/* The word after each 32 samples, and the line after each bucket's masks, keep
 * the work-items out of each other's memory banks. */
typedef union {
  ushort samples[MASK_WORDS][34];
  uint pairs[MASK_WORDS][17];
} Order;

typedef union {
  uint words[BUCKET_WORDS];
  uint2 pairs[BUCKET_WORDS / 2];
  uint4 halves[2];
} Line;

typedef struct {
  Line columns[MASKS_MAX_OUTPUTS];
  Line rows[MASKS_MAX_OUTPUTS];
  Line padding;
} Bucket;

typedef struct {
  union {
    Sorter sorter;
    Bucket buckets[BUCKETS];
  } phase;
  Order order;
  uint zeros;
} Shared;

typedef char SharedFits[sizeof (Shared) <= MASKS_BYTES (BUCKETS) ? 1 : -1];

/* Fills in the order and the zeros. The samples that only fill the last bucket
 * lie below the tile, where no window reaches them. */
INLINE void
sort_tile (__local Shared *shared, Tile tile, Pass pass)
{
  __local Sorter *sorter = &shared->phase.sorter;
  uint me = get_local_id (0), zeros = 0;
  uint items[OWN_ITEMS], numbers[OWN_ITEMS], places[OWN_ITEMS];

  if (IGNORE_ZERO && me == 0)
    shared->zeros = 0;
  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++) {
    uint x = (i * GROUP + me) % SIDE;
    uint y = min ((i * GROUP + me) / SIDE, (uint) LAST_COORDINATE);
    uint key = load_key (tile, pass, x, y);

    zeros += key == 0;
    items[i] = key >> FIRST_ROUND_BITS << KEY_SHIFT |
        COORDINATES (~(y << COORDINATE_BITS | x));
#if one_DEPTH < FIRST_ROUND_BITS
    /* The spare bits spread equal keys over several counters. */
    numbers[i] = key << (FIRST_ROUND_BITS - one_DEPTH) |
        me % (SORT_COUNTERS >> one_DEPTH);
#else
    numbers[i] = key % SORT_COUNTERS;
#endif
  }
  order_by_number (sorter, numbers, places);
  if (IGNORE_ZERO && zeros)
    atomic_add (&shared->zeros, zeros);

  NO_UNROLL
  for (int bit = 0; bit < one_DEPTH - FIRST_ROUND_BITS; bit += ROUND_BITS) {
    exchange_items (sorter, items, places);
    order_by_digit (sorter, items, KEY_SHIFT + bit, places);
  }
  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++)
    shared->order.samples[places[i] / 32][places[i] % 32] =
        COORDINATES (items[i]);
  barrier (CLK_LOCAL_MEM_FENCE);
}

/* @a where @mask is set, and else @b. NVIDIA's compiler would make several
 * instructions of this if it knew the mask. */
INLINE uint
select_bits (uint mask, uint a, uint b)
{
#if NVIDIA_CAPABILITY >= 50
  __asm__("lop3.b32 %0, %1, %0, %2, 0xca;" : "+r"(a) : "r"(mask), "r"(b));
  return a;
#else
  return bitselect (b, a, mask);
#endif
}

/* Swaps bit j of word i with bit i of word j. */
INLINE void
transpose_bits (uint words[32])
{
  UNROLL
  for (int level = 4; level >= 0; level--) {
    int distance = 1 << level;
    uint low = 0xffffffffu / ((1u << distance) + 1);

    UNROLL
    for (int pair = 0; pair < 16; pair++) {
      int i = pair + (pair & -distance);
      uint a = words[i], b = words[i + distance];

      words[i] = select_bits (low, a, b << distance);
      words[i + distance] = select_bits (low, a >> distance, b);
    }
  }
}

/* A work-item makes one word of all the columns' masks, or of all the rows'. */
INLINE void
make_masks (__local Shared *shared, Pass pass)
{
  uint me = get_local_id (0), word = me % MASK_WORDS;
  bool of_rows = me >= MASK_WORDS;

  if (me < 2 * MASK_WORDS) {
    __local Bucket *bucket = &shared->phase.buckets[word / BUCKET_WORDS];
    __local Line *lines = of_rows ? bucket->rows : bucket->columns;
    /* These are the outputs whose windows reach the last coordinate. */
    ulong reach = ~0ul << (LAST_COORDINATE - 2 * pass.radius);
    uint bits[32];

    UNROLL
    for (int i = 0; i < 32; i += 2) {
      uint pair =
          shared->order.pairs[word][i / 2] >> (of_rows ? COORDINATE_BITS : 0);

      bits[i] = reach >> (pair & LAST_COORDINATE);
      bits[i + 1] = reach >> (pair >> 16 & LAST_COORDINATE);
    }
    transpose_bits (bits);
    UNROLL
    for (int i = 0; i < MASKS_MAX_OUTPUTS; i++)
      lines[i].words[word % BUCKET_WORDS] = bits[i];
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}

/* The outputs are dealt to the work-items as NVIDIA's matrix instruction deals
 * its results: 32 work-items share 16 columns of 8 rows. */
INLINE uint2
own_output (uint i)
{
  uint me = get_local_id (0);

  return (uint2) (me / 32 % 2 * 16 + me % 32 / 4 + i / 2 * 8,
      me / 64 * 8 + me % 4 * 2 + i % 2);
}

/* The bits of word @word that stand for a bucket's first @count samples. */
INLINE uint
first_samples (int count, uint word)
{
  int bits = count - 32 * (int) (word % BUCKET_WORDS);

  return count >= GROUP || bits >= 32 ? ~0u : (1u << max (bits, 0)) - 1;
}

/* Adds to each output's sum how many of the bucket's first @count samples lie
 * in its window. All the work-items must call this together. */
INLINE void
count_bucket (__local const Bucket *bucket, int count, uint sums[OWN_OUTPUTS])
{
#if NVIDIA_CAPABILITY >= 80 && NVIDIA_CAPABILITY <= 90
  uint me = get_local_id (0), pair = me % 4;
  uint2 left = bucket->columns[own_output (0).x].pairs[pair];
  uint2 right = bucket->columns[own_output (2).x].pairs[pair];
  uint2 row = bucket->rows[me / 64 * 8 + me % 32 / 4].pairs[pair];

  __asm__ volatile(
      "mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(left.x), "r"(right.x), "r"(left.y), "r"(right.y),
      "r"(row.x & first_samples (count, 2 * pair)),
      "r"(row.y & first_samples (count, 2 * pair + 1)));
#else
  for (uint word = 0; word < BUCKET_WORDS; word++) {
    UNROLL
    for (int i = 0; i < OWN_OUTPUTS; i++) {
      sums[i] += popcount (bucket->columns[own_output (i).x].words[word] &
          bucket->rows[own_output (i).y].words[word] &
          first_samples (count, word));
    }
  }
#endif
}

/* One round of a binary search, whose lower part has @count set bits among
 * @width. Returns whether the search goes on in the upper part. */
INLINE bool
skips (uint count, uint width, uint *rank, uint *place)
{
  bool skipped = count <= *rank;

  *rank -= skipped ? count : 0;
  *place += skipped ? width : 0;
  return skipped;
}

/* The place in @bucket of the sample that is number @rank of those in the
 * window of @output. */
INLINE uint
search_bucket (__local const Bucket *bucket, uint2 output, uint rank)
{
  __local const uint4 *column = bucket->columns[output.x].halves,
                      *row = bucket->rows[output.y].halves;
  uint4 four = column[0] & row[0], counts = popcount (four);
  uint place = 0;

  if (skips (counts.x + counts.y + counts.z + counts.w, 128, &rank, &place))
    four = column[1] & row[1];

  uint2 two = skips (popcount (four.x) + popcount (four.y), 64, &rank, &place)
      ? four.hi
      : four.lo;
  uint bits = skips (popcount (two.x), 32, &rank, &place) ? two.y : two.x;

  UNROLL
  for (uint width = 16; width > 0; width /= 2) {
    if (skips (popcount (bits << (32 - width)), width, &rank, &place))
      bits >>= width;
  }
  return place;
}

/* Finds the place of each output's result among the sorted samples. */
INLINE void
find_results (__local const Shared *shared, Pass pass, uint *places)
{
  __local const Bucket *buckets = shared->phase.buckets;
  int side = 2 * pass.radius + 1;
  uint sums[OWN_OUTPUTS] = { 0 }, found[OWN_OUTPUTS] = { 0 };
  uint before[OWN_OUTPUTS];

  /* The ignored zeros come first in the order. */
  for (uint first = 0; IGNORE_ZERO && first < shared->zeros; first += GROUP)
    count_bucket (buckets + first / GROUP, shared->zeros - first, sums);

  /* A sum is negative until it has passed the result, so the last negative one
   * is the largest unsigned one. */
  UNROLL
  for (int i = 0; i < OWN_OUTPUTS; i++) {
    before[i] = sums[i] =
        ~(IGNORE_ZERO ? rank_among (pass, side * side, sums[i]) : pass.rank);
  }
  UNROLL_4
  for (int bucket = 0; bucket < BUCKETS - 1; bucket++) {
    count_bucket (buckets + bucket, GROUP, sums);
    UNROLL
    for (int i = 0; i < OWN_OUTPUTS; i++) {
      found[i] += sums[i] >> 31;
      before[i] = max (before[i], sums[i]);
    }
  }
  UNROLL
  for (int i = 0; i < OWN_OUTPUTS; i++) {
    places[i] = found[i] * GROUP +
        search_bucket (buckets + found[i], own_output (i), ~before[i]);
  }
}

__kernel __attribute__ ((reqd_work_group_size (GROUP, 1, 1))) void
filter_tiles (IN_PLANE (in), OUT_PLANE (out), Pass pass, Tiling tiling)
{
  __local Shared shared;
  uint column = get_global_id (0) / GROUP, spacing = pass.grid.spacing;
  Tile tile = place_tile (FIND_PICTURE (pass.grid, get_global_id (2)), pass,
      tiling, column % spacing, column / spacing, get_global_id (1));
  uint places[OWN_OUTPUTS];
  Key keys[OWN_OUTPUTS] = { 0 };

  if (tile.is_filtered) {
    sort_tile (&shared, tile, pass);
    make_masks (&shared, pass);
    find_results (&shared, pass, places);
    UNROLL
    for (int i = 0; i < OWN_OUTPUTS; i++) {
      uint at = ~shared.order.samples[places[i] / 32][places[i] % 32];

      keys[i] = load_key (tile, pass, at & LAST_COORDINATE,
          at >> COORDINATE_BITS & LAST_COORDINATE);
    }
  }
  UNROLL
  for (int i = 0; i < OWN_OUTPUTS; i++) {
    int2 output = as_int2 (own_output (i));

    if (output.x < tile.width && output.y < tile.height)
      store_key (tile, pass, output.x, output.y, keys[i]);
  }
}
