/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sorts samples into bins. MODE says by what. LOCAL_BINS is the size of the
 * table that a group fills first, or 0 where that would be too large. */

#define HAS_TOTALS (MODE == COUNT_BINS || MODE == COUNT_RANGE)
/* Each key then has a bin, so zeros are dropped once and not at each sample. */
#define IS_PLAIN \
  (!frame_FLOAT && LOCAL_BINS && \
      (MODE == COUNT_LEVELS || \
          (MODE == COUNT_DIGITS && KEY_BITS == DIGIT_BITS)))
#define NO_BIN (-1)

/* What a work-item needs to sort samples, and what it has summed so far. */
typedef struct {
  Tables tables;
  Ruler ruler;
  uint prefixes[2];
  int shift;

  uint min_key;
  uint max_key;
  uint count;
  uint zeros;
  ulong sum;
  ulong squares_low;
  ulong squares_high;
} Sorter;

INLINE int
sort_sample (Sorter *s, one_scalar sample)
{
  uint key = to_key (sample);
  bool is_zero = key == ZERO_KEY (s->tables);

  if (IS_PLAIN)
    return key;
  if (!is_finite_key (key) || (is_zero && s->tables.ignore_zero))
    return NO_BIN;

  if (MODE == COUNT_DIGITS) {
    uint prefix = key >> s->shift >> DIGIT_BITS;
    int digit = key >> s->shift & (N_DIGITS - 1);

    if (prefix == s->prefixes[0])
      return digit;
    return prefix == s->prefixes[1] ? N_DIGITS + digit : NO_BIN;
  }
  if (MODE == COUNT_RANGE || (MODE == COUNT_BINS && !frame_FLOAT)) {
    s->min_key = min (s->min_key, key);
    s->max_key = max (s->max_key, key);
  }
  if (MODE == COUNT_RANGE)
    return NO_BIN;

#if frame_FLOAT
  uint distance = measure_distance (s->ruler, from_key (key));
  int bin = find_bin (s->ruler, distance, s->tables.n_bins);
  ulong square = (ulong) distance * distance;
#else
  uint distance = key;
  int bin = MODE == COUNT_BINS ? key * s->tables.n_bins >> KEY_BITS : key;
  ulong square = distance * distance;
#endif
  if (MODE == COUNT_BINS) {
    s->count++;
    s->zeros += is_zero;
    s->sum += distance;
    s->squares_low += (uint) square;
    s->squares_high += square >> 32;
  }
  return bin;
}

/* OpenCL 1.2 has no 64-bit atomics, so the carry is added on its own. */
#define ADD_WIDE(words, value) \
  do { \
    uint low = (value); \
    uint high = ((value) >> 32) + (atomic_add (&(words)[0], low) > ~low); \
\
    if (high) \
      atomic_add (&(words)[1], high); \
  } while (0)

/* A macro, because the totals are in local or in global memory. */
#define ADD_TOTALS(totals, s) \
  do { \
    if (MODE == COUNT_RANGE || !frame_FLOAT) { \
      atomic_max (&(totals)->inverted_min_key, ~(s).min_key); \
      atomic_max (&(totals)->max_key, (s).max_key); \
    } \
    if (MODE == COUNT_BINS && (s).count) { \
      atomic_add (&(totals)->count, (s).count); \
      if ((s).zeros) \
        atomic_add (&(totals)->zeros, (s).zeros); \
      ADD_WIDE ((totals)->sum, (s).sum); \
      ADD_WIDE ((totals)->squares_low, (s).squares_low); \
      if (frame_FLOAT) \
        ADD_WIDE ((totals)->squares_high, (s).squares_high); \
    } \
  } while (0)

INLINE void
add_count (__global uint *table, Tables tables, int bin, uint count)
{
  if (count && !(IS_PLAIN && tables.ignore_zero && bin == ZERO_KEY (tables)))
    atomic_add (&table[bin], count);
}

/* Tiles that reach past the picture see it mirrored about its last sample. */
INLINE int
mirror (int position, int length)
{
  if (position < length)
    return position;
  position %= max (2 * length - 2, 1);
  return position < length ? position : 2 * length - 2 - position;
}
