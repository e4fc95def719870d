/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rounds of a radix sort in local memory. A work-group of GROUP work-items
 * holds OWN_ITEMS items in each. A round finds the place to which each item
 * goes, and exchange_items() takes them there. */

#if GROUP < 16
#error "The median of large windows needs work-groups of 16. Lower the radius."
#endif

#define ROUND_BITS 4
#define SORT_BLOCK (GROUP * OWN_ITEMS)
/* The first half of the counters are the low halves of the words, and the rest
 * the high halves, so one running sum serves both. */
#define SORT_COUNTERS (GROUP << ROUND_BITS)
#define COUNTER_WORDS (SORT_COUNTERS / 2)

#define HAS_SHUFFLE (NVIDIA_CAPABILITY >= 70 && GROUP >= 32)
/* The work-items' totals are summed in runs of this many. */
#define SUM_RUN (HAS_SHUFFLE ? 32 : 16)

/* This keeps the work-items out of each other's memory banks. */
#define SKEWED(place) ((place) + (OWN_ITEMS % 2 ? 0 : (place) / 32))

/* The members are volatile for PoCL 7, which would else repeat a load after a
 * barrier to save keeping its value, and find that it has changed. */
typedef struct {
  volatile union {
    uint words[COUNTER_WORDS];
    ushort halves[COUNTER_WORDS][2];
    uint4 shares[GROUP][2];
  } counters;
  volatile uint totals[GROUP];
  volatile uint run_totals[GROUP / SUM_RUN];
  volatile uint items[SKEWED (SORT_BLOCK)];
} Sorter;

#define COUNTER(sorter, i) \
  (sorter)->counters.halves[(i) % COUNTER_WORDS][(i) / COUNTER_WORDS]

/* Fills in the totals of the runs, and returns the sum of @total over the
 * earlier work-items of this one's run. */
INLINE uint
sum_run (__local Sorter *sorter, uint total)
{
  uint me = get_local_id (0);
#if HAS_SHUFFLE
  uint sum = total;

  UNROLL
  for (uint distance = 1; distance < SUM_RUN; distance *= 2) {
    uint other;

    __asm__ volatile("shfl.sync.up.b32 %0, %1, %2, 0, -1;"
                     : "=r"(other)
                     : "r"(sum), "r"(distance));
    sum += me % SUM_RUN >= distance ? other : 0;
  }
  if (me % SUM_RUN == SUM_RUN - 1)
    sorter->run_totals[me / SUM_RUN] = sum;
  barrier (CLK_LOCAL_MEM_FENCE);
  return sum - total;
#else
  sorter->totals[me] = total;
  barrier (CLK_LOCAL_MEM_FENCE);
  if (me < GROUP / SUM_RUN) {
    uint sum = 0;

    for (uint i = me * SUM_RUN; i < (me + 1) * SUM_RUN; i++) {
      uint term = sorter->totals[i];

      sorter->totals[i] = sum;
      sum += term;
    }
    sorter->run_totals[me] = sum;
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  return sorter->totals[me];
#endif
}

/* For each of @terms, the sum of those before it. */
INLINE uint4
sums_before (uint4 terms)
{
  return (uint4) (0, terms.x, terms.x + terms.y, terms.x + terms.y + terms.z);
}

/* Replaces each counter by the sum of those before it. */
INLINE void
sum_counters (__local Sorter *sorter)
{
  uint me = get_local_id (0), all = 0;

  barrier (CLK_LOCAL_MEM_FENCE);

  uint4 front = sorter->counters.shares[me][0];
  uint4 back = sorter->counters.shares[me][1];
  uint4 front_sums = sums_before (front);
  uint4 back_sums = sums_before (back) + (front_sums.w + front.w);
  uint start = sum_run (sorter, back_sums.w + back.w);

  UNROLL
  for (uint i = 0; i < GROUP / SUM_RUN; i++) {
    uint total = sorter->run_totals[i];

    all += total;
    start += i < me / SUM_RUN ? total : 0;
  }
  start += all << 16;
  sorter->counters.shares[me][0] = front_sums + start;
  sorter->counters.shares[me][1] = back_sums + start;
  barrier (CLK_LOCAL_MEM_FENCE);
}

/* A work-item clears the counters that it uses in order_by_digit(). */
INLINE void
clear_counters (__local Sorter *sorter)
{
  UNROLL
  for (int i = 0; i < COUNTER_WORDS; i += GROUP)
    sorter->counters.words[i + get_local_id (0)] = 0;
}

/* Finds the @places that order the @items by their ROUND_BITS bits at @shift.
 * Items with the same digit keep their order. */
ALWAYS_INLINE void
order_by_digit (
    __local Sorter *sorter, const uint *items, int shift, uint *places)
{
  __local volatile ushort *own = sorter->counters.halves[get_local_id (0)];
  uint offsets[OWN_ITEMS];

  clear_counters (sorter);
  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++) {
    uint digit = items[i] >> shift;

    /* This is the way from @own to counter digit * GROUP + me. */
    offsets[i] = (digit & 7) * 2 * GROUP + (digit >> 3 & 1);
    places[i] = own[offsets[i]]++;
  }
  sum_counters (sorter);
  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++)
    places[i] += own[offsets[i]];
}

/* Finds the @places that order the @numbers, which are below SORT_COUNTERS.
 * Equal ones end in any order, so this suits only a sort's first round. */
INLINE void
order_by_number (__local Sorter *sorter, const uint *numbers, uint *places)
{
  clear_counters (sorter);
  barrier (CLK_LOCAL_MEM_FENCE);
  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++) {
    uint shift = numbers[i] / COUNTER_WORDS * 16;

    places[i] =
        (ushort) (atomic_add (
                      &sorter->counters.words[numbers[i] % COUNTER_WORDS],
                      1u << shift) >>
            shift);
  }
  sum_counters (sorter);
  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++)
    places[i] += COUNTER (sorter, numbers[i]);
}

INLINE void
store_items (__local Sorter *sorter, const uint *items, const uint *places)
{
  UNROLL
  for (int i = 0; i < OWN_ITEMS; i++)
    sorter->items[SKEWED (places[i])] = items[i];
  barrier (CLK_LOCAL_MEM_FENCE);
}

/* Afterwards, work-item n has the @items from place n * OWN_ITEMS on. */
ALWAYS_INLINE void
exchange_items (__local Sorter *sorter, uint *items, const uint *places)
{
  store_items (sorter, items, places);
  UNROLL
  for (uint i = 0; i < OWN_ITEMS; i++)
    items[i] = sorter->items[SKEWED ((uint) get_local_id (0) * OWN_ITEMS + i)];
}
