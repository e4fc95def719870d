/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows wave.cl and tile-keys.cl, for keys of more than 8 bits. A
 * tile's input, SIDE samples wide, is sorted and cut into buckets of equal
 * size, and a sample's label is its bucket. A window's result is then found by
 * a scan of the coordinates of one bucket's members. */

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
  bool backwards = pick & FROM_THE_END;
  uint rank = (pick & ~FROM_THE_END) >> LABEL_BITS, inside;

  if (bucket < 0)
    return 0;

  __global const Chunk *chunk = (__global const Chunk *) (own + wave.members) +
      (bucket + backwards) * (wave.bucket_size / CHUNK) - backwards;
  for (;; chunk += backwards ? -1 : 1) {
    inside = test_chunk (chunk, x, y, 2 * pass.radius + 1);
    if (rank < popcount (inside))
      break;
    rank -= popcount (inside);
  }
  if (backwards)
    rank = popcount (inside) - 1 - rank;
  for (; rank > 0; rank--)
    inside &= inside - 1;

  uint bit = 31 - clz (inside & -inside), word = bit % 4,
       field = bit / FIELD_BITS;
  return load_key (
      tile, pass, chunk->fields[0][word][field], chunk->fields[1][word][field]);
}
