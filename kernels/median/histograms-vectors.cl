/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic of histograms.cl. A column's histogram is a uchar16, and a
 * window's a ushort16. A Windows holds those of ABREAST neighbours. A test can
 * set KEY_BYTES among the driver's build options. */

#define BINS 16
#define RUN 16

#if X86_AVX2 && defined(__AVX512BW__) && KEY_BYTES != 32
#define X86_AVX512 1
#define ABREAST 2
typedef ushort Windows __attribute__ ((ext_vector_type (32)));
typedef ulong8 WindowWords;
#else
#define X86_AVX512 0
#define ABREAST 1
typedef ushort16 Windows;
typedef ulong4 WindowWords;
#endif
#define STEPS (RUN / ABREAST)

typedef union {
  Windows all;
  WindowWords words;
  ushort16 each[ABREAST];
} WindowsView;

/* Stops the compiler from folding a pointer into longer sums at each use. */
#if X86_AVX2
#define IN_REGISTER(pointer) __asm__("" : "+r"(pointer))
#else
#define IN_REGISTER(pointer)
#endif

#if X86_AVX2
typedef char Bytes __attribute__ ((ext_vector_type (32)));

#define TOP_BITS(vector) \
  ((uint) __builtin_ia32_pmovmskb256 (__builtin_astype (vector, Bytes)))
#endif

INLINE ushort16
widen (uchar16 counts)
{
#if CLANG_VECTORS
  return __builtin_convertvector(counts, ushort16);
#else
  return convert_ushort16 (counts);
#endif
}

#define FOUR_FROM(i) i, i + 1, i + 2, i + 3
#define SIXTEEN_FROM(i) \
  FOUR_FROM (i), FOUR_FROM (i + 4), FOUR_FROM (i + 8), FOUR_FROM (i + 12)
#define FOUR_OF(i) i, i, i, i
#define SIXTEEN_OF(i) FOUR_OF (i), FOUR_OF (i), FOUR_OF (i), FOUR_OF (i)

#if X86_AVX512

typedef uchar_32 TwoColumns __attribute__ ((aligned (16)));

INLINE Windows
load_columns (__global const uchar16 *columns)
{
  return __builtin_convertvector(
      *(__global const TwoColumns *) columns, Windows);
}

#define JOIN(first, second) \
  __builtin_shufflevector (first, second, SIXTEEN_FROM (0), SIXTEEN_FROM (16))
#define LAST_WINDOW(windows) (windows).hi
#define ADD_WINDOWS(windows) ((windows).lo + (windows).hi)
/* A window is two steps from the one that had its place. */
#define WITH_STEP_BEFORE(change, before) \
  (change + \
      __builtin_shufflevector ( \
          before, change, SIXTEEN_FROM (16), SIXTEEN_FROM (32)))

#else

#define load_columns(columns) widen (*(columns))
#define JOIN(first, second) (first)
#define LAST_WINDOW(windows) (windows)
#define ADD_WINDOWS(windows) (windows)
#define WITH_STEP_BEFORE(change, before) (change)

#endif

/* Windows that move along a row of columns. */
typedef struct {
  Windows counts, change;
} Slider;

/* @before is the window to the left of the first. */
INLINE Slider
start_sliding (ushort16 before)
{
  Slider slider = { JOIN (before, before), (Windows) 0 };

  return slider;
}

INLINE Windows
slide (Slider *slider, __global const uchar16 *entering,
    __global const uchar16 *leaving)
{
  Windows change = load_columns (entering) - load_columns (leaving);

  slider->counts += WITH_STEP_BEFORE (change, slider->change);
  slider->change = change;
  return slider->counts;
}

/* The sum of an odd @count of columns. */
INLINE ushort16
add_columns (__global const uchar16 *columns, long count)
{
  Windows sum = 0;

  UNROLL_4
  for (long x = 1; x < count; x += ABREAST)
    sum += load_columns (columns + x);
  return widen (*columns) + ADD_WINDOWS (sum);
}

/* Adds to each counter those before it in its window. */
INLINE Windows
accumulate (Windows counts)
{
  WindowsView view = { counts };

  /* No sum overflows into the next counter of its word. */
  view.words += view.words << 16;
  view.words += view.words << 32;
#if X86_AVX2
#define ZERO (ABREAST * BINS)
#define OWN_HALF(i) \
  FOUR_OF (ZERO), FOUR_OF (i + 3), FOUR_OF (ZERO), FOUR_OF (i + 11)
#define FIRST_HALF(i) \
  FOUR_OF (ZERO), FOUR_OF (ZERO), FOUR_OF (i + 7), FOUR_OF (i + 7)
#if X86_AVX512
#define PICK(list) \
  __builtin_shufflevector (view.all, (Windows) 0, list (0), list (BINS))
#else
#define PICK(list) __builtin_shufflevector (view.all, (Windows) 0, list (0))
#endif
  view.all += PICK (OWN_HALF);
  view.all += PICK (FIRST_HALF);
#else
  view.all +=
      (ushort16) ((ushort4) 0, view.all.s3333, (ushort4) 0, view.all.sbbbb);
  view.all.hi += view.all.s7;
#endif
  return view.all;
}

/* compare() tests ascending counters against ranks. From a run's tests,
 * count_reached() tells for each window how many counters are at most its rank.
 */
#if X86_AVX512

typedef uint Tests;
typedef short SignedWindows __attribute__ ((ext_vector_type (32)));

#define AT_MOST 2

INLINE Tests
compare (Windows counts, Windows ranks)
{
  return __builtin_ia32_ucmpw512_mask (__builtin_astype (counts, SignedWindows),
      __builtin_astype (ranks, SignedWindows), AT_MOST, ~0u);
}

INLINE uchar16
count_reached (const Tests tests[STEPS])
{
  uint16 masks = __builtin_convertvector(
      as_ushort16 ((uint8) (tests[0], tests[1], tests[2], tests[3], tests[4],
          tests[5], tests[6], tests[7])),
      uint16);

  return (uchar) 32 -
      __builtin_convertvector(
          __builtin_ia32_vplzcntd_512 (as_int16 (masks)), uchar16);
}

#elif X86_AVX2

/* How far each counter exceeds the rank, or 0. */
typedef ushort16 Tests;
typedef short Words __attribute__ ((ext_vector_type (16)));
typedef int DoubleWords __attribute__ ((ext_vector_type (8)));

INLINE Tests
compare (Windows counts, Windows ranks)
{
  return (counts > ranks ? counts : ranks) - ranks;
}

#define PACK_DOUBLE_WORDS(a, b) \
  __builtin_ia32_packusdw256 ( \
      __builtin_astype (a, DoubleWords), __builtin_astype (b, DoubleWords))

/* Counts the excesses of two windows, in four halves. */
INLINE long4
count_excesses (const Tests *excesses)
{
  uchar_32 bytes = as_uchar_32 (__builtin_ia32_packsswb256 (
      as_short16 (excesses[0]), as_short16 (excesses[1])));

  return __builtin_ia32_psadbw256 (
      as_char_32 (__builtin_elementwise_min (bytes, (uchar_32) 1)), (Bytes) 0);
}

INLINE uchar16
count_reached (const Tests tests[STEPS])
{
  Words fours[RUN / 4];

  UNROLL
  for (int i = 0; i < RUN / 4; i++) {
    fours[i] = PACK_DOUBLE_WORDS (
        count_excesses (tests + 4 * i), count_excesses (tests + 4 * i + 2));
  }

  uchar_32 halves = as_uchar_32 (
      __builtin_ia32_packuswb256 (PACK_DOUBLE_WORDS (fours[0], fours[1]),
          PACK_DOUBLE_WORDS (fours[2], fours[3])));
  return (uchar) BINS - halves.lo - halves.hi;
}

#else

typedef char16 Tests;

#define compare(counts, ranks) convert_char16 ((counts) <= (ranks))
#define ADD_PAIRS(a, b) ((Tests) (a.even, b.even) + (Tests) (a.odd, b.odd))

/* Each round halves the terms of every sum, and so the number of vectors. */
INLINE uchar16
count_reached (const Tests tests[STEPS])
{
  Tests sums[STEPS];

  UNROLL
  for (int i = 0; i < STEPS; i++)
    sums[i] = tests[i];
  UNROLL
  for (int count = STEPS / 2; count > 0; count /= 2) {
    UNROLL
    for (int i = 0; i < STEPS / 2; i++) {
      if (i < count)
        sums[i] = ADD_PAIRS (sums[2 * i], sums[2 * i + 1]);
    }
  }
  return as_uchar16 (-sums[0]);
}

#endif

/* A bit for each value among @bins. */
INLINE uint
set_of (uchar16 bins)
{
  ushort16 bits = (ushort16) 1 << widen (bins);
  ushort8 eight = bits.lo | bits.hi;
  ushort4 four = eight.lo | eight.hi;

  return four.x | four.y | four.z | four.w;
}

/* Moves the cumulative @counts of RUN columns down a row of labels. */
INLINE void
count_coarse (__global uchar16 *counts, uchar16 entering, uchar16 leaving)
{
  const uchar16 ends = (uchar16) (SIXTEEN_FROM (0)) * (uchar) BINS;

#if X86_AVX2
  typedef uchar Four __attribute__ ((ext_vector_type (64), aligned (16)));
  const Four all_ends = __builtin_shufflevector (ends, ends, SIXTEEN_FROM (0),
      SIXTEEN_FROM (0), SIXTEEN_FROM (0), SIXTEEN_FROM (0));

#define BELOW(labels, i) \
  __builtin_astype (__builtin_shufflevector (labels, labels, SIXTEEN_OF (i), \
                        SIXTEEN_OF (i + 1), SIXTEEN_OF (i + 2), \
                        SIXTEEN_OF (i + 3)) < all_ends, \
      Four)
#define MOVE_FOUR(i) \
  *(__global Four *) &counts[i] += BELOW (leaving, i) - BELOW (entering, i)
  MOVE_FOUR (0);
  MOVE_FOUR (4);
  MOVE_FOUR (8);
  MOVE_FOUR (12);
#else
  union {
    uchar16 all;
    uchar each[RUN];
  } gained = { entering }, lost = { leaving };

  UNROLL
  for (int i = 0; i < RUN; i++)
    counts[i] += as_uchar16 ((lost.each[i] < ends) - (gained.each[i] < ends));
#endif
}
