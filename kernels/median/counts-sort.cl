/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows counts-ranks.cl and sort.cl. Sorts the tiles of a wave by one byte of
 * their keys, which is called the digit. The first byte's launches read the
 * picture, and the last one's write the labels and the buckets. Between those,
 * the items go to and fro between two lists.
 *
 * A work-group takes one part of a tile, of PART_ITEMS items. */

/* An item is the bytes of a key that are still to be sorted by, above
 * y * SIDE + x. */
#define KEY_SHIFT 18
#if one_SIZE == 2
typedef uint Item;
#else
typedef ulong Item;
#endif
#define DIGIT_OF(item) ((uint) ((item) >> KEY_SHIFT) % SORT_DIGITS)
#define PLACE_OF(item) ((uint) (item) % (1 << KEY_SHIFT))

typedef struct {
  Tile tile;
  __global uchar *scratch;
  /* The tile's parts, and this one's number and items. */
  int n_parts;
  int number;
  int first;
  int end;
} Part;

INLINE Part
find_part (WAVE_ARGUMENTS)
{
  Tile tile = FIND_TILE (wave.first_tile + get_global_id (1));
  int rows = (tile.height + 2 * pass.radius + BLOCK_ROWS - 1) & -BLOCK_ROWS;
  int count =
      tile.is_filtered ? (rows * SIDE + SORT_BLOCK - 1) & -SORT_BLOCK : 0;
  int number = get_global_id (0) / GROUP;

  return (Part){ tile, TILE_SCRATCH (get_global_id (1)),
    (count + PART_ITEMS - 1) / PART_ITEMS, number, number * PART_ITEMS,
    min ((number + 1) * PART_ITEMS, count) };
}

#define FIND_PART \
  find_part (in, in_offset, in_stride, out, out_offset, out_stride, pass, \
      tiling, scratch, wave)

INLINE __global uint *
counts_of (Part part, Wave wave, int number)
{
  return (__global uint *) (part.scratch + wave.part_counts) +
      number * PART_COUNTS;
}

/* The list that the sort by @key_byte fills. */
INLINE __global Item *
list_of (Part part, Wave wave, int key_byte)
{
  return (__global Item *) (part.scratch + wave.items) +
      key_byte % 2 * SIDE * SIDE;
}

/* Reads the items with these @numbers, and splits off their digits. */
INLINE void
read_items (Part part, Pass pass, Wave wave, const uint *numbers, Item *items,
    uint *digits)
{
  if (wave.key_byte == 0) {
    UNROLL
    for (int i = 0; i < OWN_ITEMS; i++) {
      uint key =
          load_key (part.tile, pass, numbers[i] % SIDE, numbers[i] / SIDE);

      digits[i] = key % SORT_DIGITS;
      items[i] = (Item) (key / SORT_DIGITS) << KEY_SHIFT | numbers[i];
    }
  } else {
    UNROLL
    for (int i = 0; i < OWN_ITEMS; i++) {
      Item item = list_of (part, wave, wave.key_byte - 1)[numbers[i]];

      digits[i] = DIGIT_OF (item);
      items[i] =
          (item >> KEY_SHIFT) / SORT_DIGITS << KEY_SHIFT | PLACE_OF (item);
    }
  }
}

__kernel __attribute__ ((reqd_work_group_size (GROUP, 1, 1))) void
count_digits (WAVE_ARGUMENTS)
{
  __local uint counts[PART_COUNTS];
  Part part = FIND_PART;
  int me = get_local_id (0);
  uint zeros = 0;

  for (int i = me; i < PART_COUNTS; i += GROUP)
    counts[i] = 0;
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int first = part.first + me; first < part.end; first += SORT_BLOCK) {
    uint numbers[OWN_ITEMS], digits[OWN_ITEMS];
    Item items[OWN_ITEMS];

    UNROLL
    for (int i = 0; i < OWN_ITEMS; i++)
      numbers[i] = first + i * GROUP;
    read_items (part, pass, wave, numbers, items, digits);
    UNROLL
    for (int i = 0; i < OWN_ITEMS; i++) {
      atomic_inc (&counts[digits[i]]);
      zeros += digits[i] == 0 && items[i] >> KEY_SHIFT == 0;
    }
  }
  if (IGNORE_ZERO && zeros)
    atomic_add (&counts[SORT_DIGITS], zeros);
  barrier (CLK_LOCAL_MEM_FENCE);

  /* Only the first byte's launch sees whole keys, and can count the zeros. */
  for (int i = me; i < (wave.key_byte ? SORT_DIGITS : PART_COUNTS); i += GROUP)
    counts_of (part, wave, part.number)[i] = counts[i];
}

typedef struct {
  /* Where the part's next item with each digit goes. */
  volatile int next[SORT_DIGITS];
  /* From a place in the sorted block to a place in the tile. */
  volatile int moves[SORT_DIGITS];
  volatile int totals[PART_COUNTS];
} Targets;

#define DIGIT_RUN 16

INLINE void
find_targets (__local Targets *targets, Part part, Wave wave)
{
  int me = get_local_id (0);

  for (int digit = me; digit < SORT_DIGITS + IGNORE_ZERO; digit += GROUP) {
    int total = 0, earlier = 0;

    UNROLL_4
    for (int i = 0; i < part.n_parts; i++) {
      int count = counts_of (part, wave, i)[digit];

      total += count;
      earlier += i < part.number ? count : 0;
    }
    targets->totals[digit] = total;
    if (digit < SORT_DIGITS)
      targets->next[digit] = earlier;
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  /* The moves are still free, and hold the totals of runs of digits. */
  if (me < SORT_DIGITS / DIGIT_RUN) {
    int sum = 0;

    for (int digit = me * DIGIT_RUN; digit < (me + 1) * DIGIT_RUN; digit++) {
      targets->next[digit] += sum;
      sum += targets->totals[digit];
    }
    targets->moves[me] = sum;
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int digit = me; digit < SORT_DIGITS; digit += GROUP) {
    int sum = 0;

    for (int run = 0; run < digit / DIGIT_RUN; run++)
      sum += targets->moves[run];
    targets->next[digit] += sum;
  }
}

/* Leaves in the sorter the digits of the block from item @first, in order, each
 * below its item's number. */
ALWAYS_INLINE void
sort_block (__local Sorter *sorter, Part part, Pass pass, Wave wave, int first)
{
  uint numbers[OWN_ITEMS], digits[OWN_ITEMS], places[OWN_ITEMS];
  Item items[OWN_ITEMS];

  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++)
    numbers[i] = first + i * GROUP + get_local_id (0);
  read_items (part, pass, wave, numbers, items, digits);
  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++) {
    digits[i] += numbers[i] * SORT_DIGITS;
    places[i] = numbers[i] - first;
  }
  NO_UNROLL
  for (int shift = 0; shift < 8; shift += ROUND_BITS) {
    exchange_items (sorter, digits, places);
    order_by_digit (sorter, digits, shift, places);
  }
  store_items (sorter, digits, places);
}

/* Writes the sorted block, so that neighbouring work-items mostly write to
 * neighbouring addresses. */
INLINE void
move_block (__local Sorter *sorter, __local Targets *targets, Part part,
    Pass pass, Wave wave)
{
  uint me = get_local_id (0), numbers[OWN_ITEMS], digits[OWN_ITEMS];
  int places[OWN_ITEMS];
  Item items[OWN_ITEMS];

  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++) {
    uint place = i * GROUP + me, sorted = sorter->items[SKEWED (place)];
    uint digit = sorted % SORT_DIGITS;

    numbers[i] = sorted / SORT_DIGITS;
    if (place == 0 || sorter->items[SKEWED (place - 1)] % SORT_DIGITS != digit)
      targets->moves[digit] = targets->next[digit] - place;
  }
  read_items (part, pass, wave, numbers, items, digits);
  barrier (CLK_LOCAL_MEM_FENCE);

  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++) {
    uint place = i * GROUP + me;

    places[i] = place + targets->moves[digits[i]];
    if (place == SORT_BLOCK - 1 ||
        sorter->items[SKEWED (place + 1)] % SORT_DIGITS != digits[i])
      targets->next[digits[i]] = places[i] + 1;
  }

  int zeros = IGNORE_ZERO ? targets->totals[SORT_DIGITS] : 0;
  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++) {
    if (wave.key_byte == one_SIZE - 1)
      label_sample (part.scratch, wave, PLACE_OF (items[i]), places[i] - zeros);
    else
      list_of (part, wave, wave.key_byte)[places[i]] = items[i];
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}

__kernel __attribute__ ((reqd_work_group_size (GROUP, 1, 1))) void
move_items (WAVE_ARGUMENTS)
{
  __local Sorter sorter;
  __local Targets targets;
  Part part = FIND_PART;

  find_targets (&targets, part, wave);
  NO_UNROLL
  for (int first = part.first; first < part.end; first += SORT_BLOCK) {
    sort_block (&sorter, part, pass, wave, first);
    move_block (&sorter, &targets, part, pass, wave);
  }
}
