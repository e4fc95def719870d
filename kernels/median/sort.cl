/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sorts a block of items by one digit, for a stable radix sort. This is for a
 * work-group of GROUP work-items.
 */

#if ITEM_SIZE == 4
typedef uint Item;
#else
typedef ulong Item;
#endif

#if GROUP < 16
#error "The median of large windows needs work-groups of 16. Lower the radius."
#endif

#define DIGIT_BITS 4
#define RADIX (1 << DIGIT_BITS)
/* Items that a work-item, and the group, take at once. */
#define OWN_ITEMS 8
#define SORT_BLOCK (GROUP * OWN_ITEMS)
/* The counters are summed in runs of RADIX; this many runs belong to a digit.
 */
#define DIGIT_RUNS (GROUP / RADIX)

typedef struct {
  /* How many of each digit each work-item has; then, where its first one goes.
   * They are volatile for PoCL 7, which would else repeat a load after a
   * barrier to save keeping its value, and find the sums in place of the
   * counts. */
  volatile union {
    ushort of[RADIX][GROUP];
    uint4 runs[GROUP][2];
  } counters;
  Item sorted[SORT_BLOCK];
  uint run_totals[GROUP];
  uint digit_totals[RADIX];
  /* From a place in the sorted block to a place in the output. */
  int moves[RADIX];
} Sorter;

INLINE uint
digit_of (Item item, int shift)
{
  return (uint) (item >> shift) % RADIX;
}

#define BOTH_HALVES 0x10001u

/* For a word of two counters: the sums before each, starting from @total. */
INLINE uint
sum_word (uint pair, uint *total)
{
  uint sums = *total * BOTH_HALVES + (pair << 16);

  *total += pair * BOTH_HALVES >> 16;
  return sums;
}

INLINE uint4
sum_words (uint4 pairs, uint *total)
{
  pairs.x = sum_word (pairs.x, total);
  pairs.y = sum_word (pairs.y, total);
  pairs.z = sum_word (pairs.z, total);
  pairs.w = sum_word (pairs.w, total);
  return pairs;
}

/* Replaces each counter by the sum of those before it. */
INLINE void
sum_counters (__local Sorter *sorter, __local uint *places)
{
  int me = get_local_id (0), digit = me / DIGIT_RUNS;
  uint total = 0, in_digit = 0, before_digit = 0;
  uint4 front = sum_words (sorter->counters.runs[me][0], &total);
  uint4 back = sum_words (sorter->counters.runs[me][1], &total);

  sorter->run_totals[me] = total;
  barrier (CLK_LOCAL_MEM_FENCE);

  UNROLL
  for (int i = 0; i < DIGIT_RUNS; i++)
    in_digit +=
        i < me % DIGIT_RUNS ? sorter->run_totals[digit * DIGIT_RUNS + i] : 0;
  if (me % DIGIT_RUNS == DIGIT_RUNS - 1)
    sorter->digit_totals[digit] = in_digit + total;
  barrier (CLK_LOCAL_MEM_FENCE);

  UNROLL
  for (int i = 0; i < RADIX; i++)
    before_digit += i < digit ? sorter->digit_totals[i] : 0;
  if (me % DIGIT_RUNS == 0) {
    sorter->moves[digit] = places[digit] - before_digit;
    places[digit] += sorter->digit_totals[digit];
  }

  uint start = (before_digit + in_digit) * BOTH_HALVES;
  sorter->counters.runs[me][0] = front + start;
  sorter->counters.runs[me][1] = back + start;
  barrier (CLK_LOCAL_MEM_FENCE);
}

/* Moves SORT_BLOCK items to the @places of their digits at @shift, and advances
 * those. It sorts them in local memory first, so that neighbouring work-items
 * write to neighbouring addresses. */
INLINE void
distribute_block (__local Sorter *sorter, __local uint *places,
    __global const Item *from, __global Item *to, int shift)
{
  int me = get_local_id (0);
  Item items[OWN_ITEMS];
  ushort earlier[OWN_ITEMS];

  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++)
    items[i] = from[me * OWN_ITEMS + i];
  UNROLL
  for (int digit = 0; digit < RADIX; digit++)
    sorter->counters.of[digit][me] = 0;
  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++)
    earlier[i] = sorter->counters.of[digit_of (items[i], shift)][me]++;
  barrier (CLK_LOCAL_MEM_FENCE);

  sum_counters (sorter, places);

  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++) {
    uint first = sorter->counters.of[digit_of (items[i], shift)][me];

    sorter->sorted[first + earlier[i]] = items[i];
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++) {
    int place = i * GROUP + me;
    Item item = sorter->sorted[place];

    to[place + sorter->moves[digit_of (item, shift)]] = item;
  }
  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
