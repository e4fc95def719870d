/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows wave.cl, tile-keys.cl and sort.cl, for keys of more than 8 bits. A
 * tile's input, SIDE samples wide, is sorted and cut into buckets of equal
 * size, and a sample's label is its bucket. A window's result is then found by
 * a scan of the coordinates of one bucket's members. */

#define DIGITS ((one_DEPTH + DIGIT_BITS - 1) / DIGIT_BITS)
/* An item is a key above y * SIDE + x. */
#define KEY_SHIFT (ITEM_SIZE * 4)

/* Coordinates are packed into words, each with its top bit to spare. */
#if SIDE <= 128
typedef uchar Coordinate;
#define EACH_FIELD 0x01010101u
#else
typedef ushort Coordinate;
#define EACH_FIELD 0x00010001u
#endif
#define FIELD_BITS (8 * (int) sizeof (Coordinate))
#define FIELD_TOP (1u << (FIELD_BITS - 1))
#define WORD_FIELDS (32 / FIELD_BITS)
/* Members that are tested at once. Number i is field i / 4 of word i % 4. */
#define CHUNK (4 * WORD_FIELDS)

typedef union {
  uint4 words[2];
  Coordinate fields[2][4][WORD_FIELDS];
} Chunk;

/* Lists the samples as items, and finds where each digit's first one belongs.
 */
INLINE void
list_items (Tile tile, Pass pass, int count, __global Item *items,
    __local uint *places, __local int *zeros)
{
  int me = get_local_id (0), own_zeros = 0;

  for (int i = me; i < DIGITS * RADIX; i += GROUP)
    places[i] = 0;
  if (me == 0)
    *zeros = 0;
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int first = me; first < count; first += SORT_BLOCK) {
    uint keys[OWN_ITEMS];

    UNROLL
    for (int i = 0; i < OWN_ITEMS; i++) {
      uint place = first + i * GROUP;

      keys[i] = load_key (tile, pass, place % SIDE, place / SIDE);
    }
    UNROLL
    for (int i = 0; i < OWN_ITEMS; i++) {
      uint place = first + i * GROUP;

      items[place] = (Item) keys[i] << KEY_SHIFT | place;
      own_zeros += keys[i] == 0;
      UNROLL
      for (int digit = 0; digit < DIGITS; digit++)
        atomic_inc (
            &places[digit * RADIX + digit_of (keys[i], digit * DIGIT_BITS)]);
    }
  }
  if (IGNORE_ZERO)
    atomic_add (zeros, own_zeros);
  barrier (CLK_LOCAL_MEM_FENCE);

  if (me < DIGITS) {
    for (uint i = 0, place = 0; i < RADIX; i++) {
      uint total = places[me * RADIX + i];

      places[me * RADIX + i] = place;
      place += total;
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/* @member counts from the first sample that is not an ignored zero. */
INLINE void
label_sample (__global uchar *own, Wave wave, uint place, int member)
{
  __global uchar *label = own + LABEL_PLACE (place % SIDE, place / SIDE, SIDE);

  if (member < 0) {
    *label = 0;
    return;
  }

  __global Chunk *chunk =
      (__global Chunk *) (own + wave.members) + member / CHUNK;
  int word = member % 4, field = member % CHUNK / 4;

  *label = IGNORE_ZERO + (uint) member / wave.bucket_size;
  chunk->fields[0][word][field] = place % SIDE;
  chunk->fields[1][word][field] = place / SIDE;
}

/* A work-group takes a tile. */
__kernel __attribute__ ((reqd_work_group_size (GROUP, 1, 1))) void
label_tiles (WAVE_ARGUMENTS)
{
  __local Sorter sorter;
  __local uint places[DIGITS * RADIX];
  __local int zeros;
  Tile tile = FIND_TILE (wave.first_tile + get_group_id (1));
  __global uchar *own = TILE_SCRATCH (get_group_id (1));
  __global Item *items = (__global Item *) (own + wave.items);
  int rows = (tile.height + 2 * pass.radius + BLOCK_ROWS - 1) & -BLOCK_ROWS;
  int area = tile.is_filtered ? rows * SIDE : 0;
  int blocks = (area + SORT_BLOCK - 1) / SORT_BLOCK;

  list_items (tile, pass, blocks * SORT_BLOCK, items, places, &zeros);

  /* The items go to and fro between two lists. */
  NO_UNROLL
  for (int n = 0; n < DIGITS * blocks; n++) {
    int digit = n / blocks;

    distribute_block (&sorter, places + digit * RADIX,
        items + digit % 2 * SIDE * SIDE + n % blocks * SORT_BLOCK,
        items + (1 - digit % 2) * SIDE * SIDE, KEY_SHIFT + digit * DIGIT_BITS);
  }

  items += DIGITS % 2 * SIDE * SIDE;
  for (int first = get_local_id (0); first < blocks * SORT_BLOCK;
       first += SORT_BLOCK) {
    uint own_places[OWN_ITEMS];

    UNROLL
    for (int i = 0; i < OWN_ITEMS; i++)
      own_places[i] = (uint) items[first + i * GROUP] % (SIDE * SIDE);
    UNROLL
    for (int i = 0; i < OWN_ITEMS; i++)
      label_sample (own, wave, own_places[i], first + i * GROUP - zeros);
  }
}

/* Sets the top bit of the fields that are at least @start and below @end. */
INLINE uint4
test_range (uint4 fields, uint start, uint end)
{
  return (fields + (FIELD_TOP - start) * EACH_FIELD) &
      ~(fields + (FIELD_TOP - end) * EACH_FIELD);
}

/* A bit for each member that lies in the window at (@x, @y), in their order. */
INLINE uint
test_chunk (__global const Chunk *chunk, int x, int y, int side)
{
  uint4 inside = test_range (chunk->words[0], x, x + side) &
      test_range (chunk->words[1], y, y + side) & FIELD_TOP * EACH_FIELD;

  return inside.x >> 3 | inside.y >> 2 | inside.z >> 1 | inside.w;
}

/* The scan ends within the bucket, which the counts have shown to hold the
 * result. */
INLINE Key
find_key (__global const uchar *own, Wave wave, Tile tile, Pass pass, int x,
    int y, uint pick)
{
  int bucket = (int) (pick % (1 << LABEL_BITS)) - IGNORE_ZERO;
  uint rank = pick >> LABEL_BITS, inside;

  if (bucket < 0)
    return 0;

  __global const Chunk *chunk = (__global const Chunk *) (own + wave.members) +
      bucket * (wave.bucket_size / CHUNK);
  for (;; chunk++) {
    inside = test_chunk (chunk, x, y, 2 * pass.radius + 1);
    if (rank < popcount (inside))
      break;
    rank -= popcount (inside);
  }
  for (; rank > 0; rank--)
    inside &= inside - 1;

  uint bit = 31 - clz (inside & -inside), word = bit % 4,
       field = bit / FIELD_BITS;
  return load_key (
      tile, pass, chunk->fields[0][word][field], chunk->fields[1][word][field]);
}
