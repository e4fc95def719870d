/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A merge network on a CPU. It follows kernels/window/lines.cl. */

/* On x86 a private pointer can address the frame. The network then writes its
 * results straight there, and reads from there if samples are their own keys.
 * A large network reads too many rows at once to gain by the latter. */
#define WRITES_FRAME X86_AVX2
#define READS_FRAME \
  (X86_AVX2 && RADIUS <= 2 && !sample_FLOAT && !sample_SIGNED && \
      !sample_SWAPPED && sample_DEPTH == 8 * sample_SIZE)
#define AS_LINE(address) ((Lane *) (size_t) (address))
/* Samples at each end of a row whose windows may reach over the border. */
#define EDGE ((HALO + KEY_LANES - 1) / KEY_LANES * KEY_LANES)

/* A sweep along the strip takes REPEATS moves down at each place, and between
 * those what is carried stays in registers. */
#define SWEEP (REPEATS * OUTPUTS)
#define SWEEP_ROWS (SIDE + SWEEP - 1)
#define WARM_UP_ROWS ((SIDE - 1 + SWEEP - 1) / SWEEP * SWEEP)

/* The smallest network is so short that a test for options would show, so its
 * sweep has a copy for each of these. */
enum {
  ANY_OPTIONS,
  NO_OPTIONS,
  THRESHOLD_ALONE
};
#define N_COPIES (RADIUS == 1 ? 3 : 1)

#define CACHE_LINE 64
/* Wide strips are fetched in the order of their addresses, which memory
 * delivers soonest. Narrow ones are fetched a column at a time, and earlier. */
#define WIDE_STRIPS (RADIUS <= 2)
#define PREFETCH_ROWS (WIDE_STRIPS ? SWEEP : 2 * SWEEP)

#define FETCH(row)
#define LOAD(row, column) KEY_AT (rows[move + row] + x + (column) *SPACING)
#define ADD(a, b) (a + b)
#define LOWEST ((Key) 0)
#define ONE ((Key) 1)
#define HIGHEST (~LOWEST)
#define BIT(a, n) ((KeyView){ .mask = (a & (Key) (1 << n)) != LOWEST }).key
#define CHOOSE(bit, a, b) (((KeyView){ bit }).mask ? a : b)
#define CARRIED(i) (REPEATS > 1 ? held : carried)[i]
#define RESULT(i) found[move + i]

#if IGNORE_ZERO
#define RANK(count) rank_of_count (count, short_slope (pass))
#else
#define RANK(count) ((Key) (Lane) pass.rank)
#endif

/* The high half of each lane's product with a 16-bit @factor. */
INLINE Lanes
scale_down (Lanes lanes, uint factor)
{
#if X86_AVX2 && sample_SIZE < 4
#define HIGH_HALVES(words) \
  as_ushort16 (__builtin_ia32_pmulhuw256 ( \
      as_short16 (words), (short16) (short) factor))
  ushort16 words = __builtin_astype (lanes, ushort16);

  return __builtin_astype (sample_SIZE == 2
          ? HIGH_HALVES (words)
          : HIGH_HALVES (words & (ushort) 0x00ff) |
              (HIGH_HALVES (words & (ushort) 0xff00) & (ushort) 0xff00),
      Lanes);
#else
  return CONVERT (UNSIGNED_OF (sample_SIZE), LANES,
      CONVERT (uint, LANES, lanes) * (factor & 0xffff) >> 16);
#endif
}

INLINE Key
rank_of_count (Key count, uint slope)
{
  Key last = MAX (count, ONE) - ONE;
  KeyView among = { last + last };

  UNROLL
  for (int i = 0; i < KEY_PARTS; i++)
    among.parts[i] = scale_down (among.parts[i], slope);
  return (Key) (WINDOW - 1) - last + among.key;
}

/* The next place to fetch in the rows of a later sweep. */
typedef struct {
  __global const uchar *in;
  __global const uchar *out;
  long offset;
} Scout;

INLINE void
prefetch_share (Scout *scout, Picture picture, long x, long row_bytes)
{
  const int share = SWEEP * sizeof (Key);

  if (!WIDE_STRIPS) {
    UNROLL
    for (long i = 0; i < SWEEP; i++) {
      PREFETCH (scout->in + i * picture.in_stride + x * sample_SIZE);
      PREFETCH (scout->out + i * picture.out_stride + x * sample_SIZE);
    }
    return;
  }
  UNROLL
  for (int i = 0; i < share; i += CACHE_LINE) {
    PREFETCH (scout->in + scout->offset + i);
    PREFETCH (scout->out + scout->offset + i);
  }
  scout->offset += share;
  if (SELDOM (scout->offset >= row_bytes)) {
    *scout = (Scout){ scout->in + picture.in_stride,
      scout->out + picture.out_stride, scout->offset - row_bytes };
  }
}

INLINE void
run_network (const Lane *rows[SWEEP_ROWS], long x, Key *carried, Pass pass,
    Key found[SWEEP])
{
  Key held[N_CARRIED];

  UNROLL
  for (int i = 0; REPEATS > 1 && i < N_CARRIED; i++)
    held[i] = carried[i];
  UNROLL
  for (int move = 0; move < SWEEP; move += OUTPUTS) {
    NETWORK
  }
  UNROLL
  for (int i = 0; REPEATS > 1 && i < N_CARRIED; i++)
    carried[i] = held[i];
}

/* Filters the columns from @first to @end of the rows from @top to @bottom. */
OUT_OF_LINE void
filter_strip (const Picture *in_picture, const Pass *in_pass, int first,
    int end, int top, int bottom)
{
  const Picture picture = *in_picture;
  const Pass pass = *in_pass;
  Lane lines[SWEEP_ROWS][LINE] __attribute__ ((aligned (32))) = { { 0 } };
  Lane results[SWEEP][STRIP] __attribute__ ((aligned (32)));
  Key columns[STRIP / KEY_LANES][N_CARRIED] = { { LOWEST } };
  sample_mask filtered[4];
  bool options = pass.threshold >= 0 || picture.filtered != ALL_FILTERED;
  int oldest = 0, width = end - first;
  /* The strip's parts: from a line, from the frame, and from a line again. */
  int cuts[4] = { 0, width, width, width };

  if (READS_FRAME) {
    int inside = (pass.grid.row_samples - HALO - first) & -KEY_LANES;

    cuts[1] = clamp (EDGE - first, 0, width);
    cuts[2] = clamp (inside, cuts[1], width);
  }

  find_filtered (filtered, pass.grid, picture, first);

  NO_UNROLL
  for (int y = top - WARM_UP_ROWS; y < bottom; y += SWEEP) {
    const Lane *rows[SWEEP_ROWS];

    NO_UNROLL
    for (int i = 0; i < SWEEP; i++) {
      __global const uchar *row = clamped_row (picture, y + RADIUS + i);

      if (cuts[1] > 0)
        stage_row (
            lines[oldest], row, first, first + cuts[1], pass.grid.row_samples);
      if (cuts[2] < width)
        stage_row (lines[oldest] + cuts[2], row, first + cuts[2], end,
            pass.grid.row_samples);
      oldest = oldest + 1 == SWEEP_ROWS ? 0 : oldest + 1;
    }

    __global uchar *to =
        picture.out + max (y, top) * picture.out_stride + first * sample_SIZE;
    __global const uchar *from =
        picture.in + max (y, top) * picture.in_stride + first * sample_SIZE;
    bool writes_frame = WRITES_FRAME && width % KEY_LANES == 0 && y >= top &&
        y + SWEEP <= bottom;
    int copy = N_COPIES == 1               ? ANY_OPTIONS
        : !options || !writes_frame        ? NO_OPTIONS
        : picture.filtered == ALL_FILTERED ? THRESHOLD_ALONE
                                           : ANY_OPTIONS;
    Scout scout = { clamped_row (picture, y + PREFETCH_ROWS + RADIUS) +
          first * sample_SIZE,
      to + (writes_frame ? PREFETCH_ROWS * picture.out_stride : 0) };
    Lane *targets[SWEEP];
    Key *carried = columns[0];
    long x = 0;

    UNROLL
    for (int i = 0; i < SWEEP; i++)
      targets[i] =
          writes_frame ? AS_LINE (to + i * picture.out_stride) : results[i];

    NO_UNROLL
    for (int part = 1; part <= (READS_FRAME ? 3 : 1); part++) {
      UNROLL
      for (int i = 0; i < SWEEP_ROWS; i++) {
        rows[i] = READS_FRAME && part == 2
            ? AS_LINE (clamped_row (picture, y - RADIUS + i)) + first - HALO
            : lines[oldest + i < SWEEP_ROWS ? oldest + i
                                            : oldest + i - SWEEP_ROWS];
      }
      /* Unrolling this loop makes the copies. Only the one numbered @copy runs.
       */
      UNROLL
      for (int own = 0; own < N_COPIES; own++) {
        NO_UNROLL
        for (long cut = own == copy ? cuts[part] : 0; x < cut;
             x += KEY_LANES, carried += N_CARRIED) {
          Key found[SWEEP];

          prefetch_share (&scout, picture, x, width * sample_SIZE);
          run_network (rows, x, carried, pass, found);
          UNROLL
          for (int n = 0; n < SWEEP * KEY_PARTS; n++) {
            int i = n / KEY_PARTS;
            long at = x + n % KEY_PARTS * LANES;
            __global const uchar *row = from + i * picture.in_stride;
            sample_vector result =
                sample_from_key (((KeyView){ found[i] }).parts[n % KEY_PARTS]);

            if (own == THRESHOLD_ALONE)
              result = sample_apply_threshold (
                  result, sample_load (row + at * sample_SIZE), pass.threshold);
            else if (own == ANY_OPTIONS && options && writes_frame)
              result = apply_options_at (
                  row, to + i * picture.out_stride, at, pass, filtered, result);
            RESULTS_AT (targets[i] + at) =
                sample_to_bits (sample_encode (result));
          }
        }
      }
    }

    NO_UNROLL
    for (int i = 0; !writes_frame && y >= top && i < min (SWEEP, bottom - y);
         i++) {
      write_row (results[i], from + i * picture.in_stride,
          to + i * picture.out_stride, width, pass, options, filtered);
    }
  }
}

__kernel void
median (IN_PLANE (in), OUT_PLANE (out), Pass pass, int band)
{
  Picture picture = FIND_PICTURE (pass.grid, get_global_id (2));
  Strip strip = find_strip (pass.grid, picture, band);

  if (strip.top < strip.bottom)
    filter_strip (
        &picture, &pass, strip.first, strip.end, strip.top, strip.bottom);
}
