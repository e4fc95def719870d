/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows histograms.cl, for keys of more than 8 bits. A tile's input is sorted
 * and cut into 256 buckets of equal size, and a sample's label is its bucket.
 * The histograms give each window's bucket, and the rank that is wanted among
 * those of its members that lie in the window; a scan of their coordinates
 * finds that one. */

#define AREA (SIDE * SIDE)
#define LAST_LABEL 255
#define BUCKET_SIZE (AREA / (LAST_LABEL + 1))
/* Members that are tested at once. */
#define CHUNK 64

#define DIGITS ((one_DEPTH + 11) / 12)
#define DIGIT_BITS ((one_DEPTH + DIGITS - 1) / DIGITS)
#define RADIX (1 << DIGIT_BITS)

#if SIDE <= 256
#define COORDINATE uchar
#else
#define COORDINATE ushort
#endif
#define COORDINATE_BITS (8 * (int) sizeof (COORDINATE))
#define KEY_SHIFT (2 * COORDINATE_BITS)

/* From the top: key, y and x. */
#if ITEM_SIZE == 4
typedef uint Item;
#else
typedef ulong Item;
#endif

typedef struct {
  Histograms histograms;
  /* Of the sorted samples, less the zeros that are ignored. */
  COORDINATE xs[AREA] __attribute__ ((aligned (CHUNK)));
  COORDINATE ys[AREA];
  Item items[2][AREA];
  uint places[DIGITS][RADIX];
  Key row[SIDE];
} Scratch;

INLINE uint
digit_of (uint key, int digit)
{
  return key >> digit * DIGIT_BITS & (RADIX - 1);
}

/* Makes @items of the keys of row @y, and counts their digits. Returns how many
 * are zeros to be ignored. */
INLINE int
list_row (__global Scratch *s, __global Item *items, int columns, int y)
{
  const uint8 lanes = (uint8) (0, 1, 2, 3, 4, 5, 6, 7);
  int zeros = 0;
  long x = 0;

  for (; x + 8 <= columns; x += 8) {
    vstore8 (CONVERT (UNSIGNED_OF (ITEM_SIZE), 8, vload8 (0, s->row + x))
                << KEY_SHIFT |
            CONVERT (UNSIGNED_OF (ITEM_SIZE), 8,
                lanes + (uint) ((y << COORDINATE_BITS) + x)),
        0, items + x);
  }
  for (; x < columns; x++)
    items[x] =
        (Item) s->row[x] << KEY_SHIFT | (uint) (y << COORDINATE_BITS | x);

  UNROLL_4
  for (x = 0; x < columns; x++) {
    Key key = s->row[x];

    zeros += IGNORE_ZERO && key == 0;
    UNROLL
    for (int digit = 0; digit < DIGITS; digit++)
      s->places[digit][digit_of (key, digit)]++;
  }
  return zeros;
}

/* A radix sort. Returns how many samples are zeros to be ignored. */
INLINE int
sort_tile (__global Scratch *s, Tile tile, Pass pass, int columns, int rows)
{
  int zeros = 0;

  for (int digit = 0; digit < DIGITS; digit++) {
    for (int i = 0; i < RADIX; i++)
      s->places[digit][i] = 0;
  }
  for (int y = 0; y < rows; y++) {
    __global Item *items = &s->items[0][y * columns];

    load_row (tile, pass, y, s->row);
    zeros += list_row (s, items, columns, y);
  }

  UNROLL
  for (int digit = 0; digit < DIGITS; digit++) {
    __global uint *places = s->places[digit];
    __global const Item *from = s->items[digit % 2];
    __global Item *to = s->items[1 - digit % 2];

    for (uint i = 0, place = 0; i < RADIX; i++) {
      uint count = places[i];

      places[i] = place;
      place += count;
    }
    UNROLL_4
    for (int i = 0; i < columns * rows; i++) {
      Item item = from[i];

      to[places[digit_of (item >> KEY_SHIFT, digit)]++] = item;
    }
  }
  return zeros;
}

INLINE void
set_label (__global Scratch *s, Item item, uchar label)
{
  s->histograms
      .labels[(COORDINATE) (item >> COORDINATE_BITS)][(COORDINATE) item] =
      label;
}

/* Where the zeros take a label, the last one may stand for two buckets. */
INLINE void
label_members (__global Scratch *s, __global const Item *members, int count)
{
  for (int i = 0; i < count; i += 16) {
    uint16 places = convert_uint16 (vload16 (0, members + i));

    *(__global VECTOR (COORDINATE, 16) *) &s->xs[i] =
        CONVERT (COORDINATE, 16, places);
    *(__global VECTOR (COORDINATE, 16) *) &s->ys[i] =
        CONVERT (COORDINATE, 16, places >> COORDINATE_BITS);
  }
  for (int first = 0; first < count; first += BUCKET_SIZE) {
    uchar label = min (IGNORE_ZERO + first / BUCKET_SIZE, LAST_LABEL);
    int end = min (first + BUCKET_SIZE, count);

    UNROLL_4
    for (int i = first; i < end; i++)
      set_label (s, members[i], label);
  }
}

/* In these tests, a coordinate before the window wraps round to a large one. */
#if X86_AVX2 && defined(__BMI2__)

#define TEST_LANES (X86_AVX512 && SIDE <= 256 ? 64 : 32)
/* Chunks that are tested with no branch, since none could be foreseen. */
#define CHUNKS (!X86_AVX512 || BUCKET_SIZE < 4 * CHUNK ? 1 : 4)

typedef COORDINATE Coordinates
    __attribute__ ((ext_vector_type (TEST_LANES), aligned (32)));

/* A bit for each member, from number @first, that lies in the window. */
INLINE ulong
test_members (
    __global const Scratch *s, long first, COORDINATE x, COORDINATE y, int side)
{
  Coordinates distance = __builtin_elementwise_max (
      *(__global const Coordinates *) &s->xs[first] - (Coordinates) x,
      *(__global const Coordinates *) &s->ys[first] - (Coordinates) y);
  Coordinates most = (COORDINATE) (side - 1);

#if X86_AVX512 && SIDE <= 256
  typedef char Chunk __attribute__ ((ext_vector_type (CHUNK)));

  return __builtin_ia32_ucmpb512_mask (__builtin_astype (distance, Chunk),
      __builtin_astype (most, Chunk), AT_MOST, ~0ul);
#elif X86_AVX512
  return compare (distance, most);
#else
  return TOP_BITS (__builtin_convertvector(distance <= most, Bytes));
#endif
}

/* The member that is number @rank, from @first on, of those in the window. */
INLINE int
find_member (
    __global const Scratch *s, int first, int rank, int x, int y, int side)
{
  for (;; first += CHUNKS * CHUNK) {
    ulong insides[CHUNKS];
    int befores[CHUNKS], count = 0, chunk = -1;

    UNROLL
    for (long i = 0; i < CHUNKS; i++) {
      insides[i] = 0;
      UNROLL
      for (long lane = 0; lane < CHUNK; lane += TEST_LANES)
        insides[i] |= test_members (s, first + i * CHUNK + lane, x, y, side)
            << lane;
      befores[i] = count;
      chunk += i == 0 || count <= rank;
      count += __builtin_popcountl (insides[i]);
    }
    if (rank < count)
      return first + chunk * CHUNK +
          __builtin_ctzl (__builtin_ia32_pdep_di (
              1ul << (rank - befores[chunk]), insides[chunk]));
    rank -= count;
  }
}

#else

typedef VECTOR (COORDINATE, 16) Coordinates;

INLINE ulong
test_members (
    __global const Scratch *s, long first, COORDINATE x, COORDINATE y, int side)
{
  const uchar8 bits = (uchar8) (1, 2, 4, 8, 16, 32, 64, 128);
  Coordinates distance = max (*(__global const Coordinates *) &s->xs[first] - x,
      *(__global const Coordinates *) &s->ys[first] - y);
  ulong2 halves = as_ulong2 (
      as_uchar16 (convert_char16 (distance <= (COORDINATE) (side - 1))) &
      (uchar16) (bits, bits));

  /* Such a product adds up a word's bytes in its highest. */
  return (halves.x * 0x0101010101010101 >> 56) |
      (halves.y * 0x0101010101010101 >> 56 << 8);
}

INLINE int
find_member (
    __global const Scratch *s, int first, int rank, int x, int y, int side)
{
  ulong inside;

  for (;; first += CHUNK) {
    inside = 0;
    UNROLL
    for (int lane = 0; lane < CHUNK; lane += 16)
      inside |= test_members (s, first + lane, x, y, side) << lane;
    if (rank < (int) popcount (inside))
      break;
    rank -= popcount (inside);
  }
  UNROLL
  for (int step = CHUNK / 2; step > 0; step /= 2) {
    int below = popcount (inside & ((1ul << step) - 1));
    int passes = -(rank >= below);

    rank -= below & passes;
    first += step & passes;
    inside >>= step & passes;
  }
  return first;
}

#endif

INLINE void
filter_tile (__global Scratch *s, Tile tile, Pass pass)
{
  __global Histograms *h = &s->histograms;
  int side = 2 * pass.radius + 1;
  int columns = tile.width + side - 1, rows = tile.height + side - 1;
  int zeros = sort_tile (s, tile, pass, columns, rows);
  __global const Item *sorted = s->items[DIGITS % 2], *members = sorted + zeros;

  clear_last_runs (h, columns, rows);
  for (int i = 0; i < zeros; i++)
    set_label (s, sorted[i], 0);
  label_members (s, members, columns * rows - zeros);

  for (int y = 0; y < tile.height; y++) {
    search_row (h, pass, tile.width, y);
    NO_UNROLL
    for (int x = 0; x < tile.width; x++) {
      int first = (h->found[x] - IGNORE_ZERO) * BUCKET_SIZE;

      s->row[x] = first < 0 ? 0
                            : members[find_member (s, first,
                                  rank_within_label (h, x), x, y, side)] >>
              KEY_SHIFT;
    }
    store_row (tile, pass, y, s->row);
  }
}
