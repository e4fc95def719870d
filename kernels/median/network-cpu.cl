/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A merge network on a CPU. A work-item walks down a strip of one band, and the
 * lanes of a vector run along its rows. A row is copied once into a line, as
 * keys and with its borders, so the network needs no clamps. */

#define LANES sample_LANES
#define LINE (STRIP + (2 * HALO + LANES - 1) / LANES * LANES)

typedef sample_bits Key;
typedef UNSIGNED_OF (sample_SIZE) Lane;
typedef struct __attribute__ ((packed)) {
  Key key;
} UnalignedKey;

#define KEY_AT(lanes) (((UnalignedKey *) (lanes))->key)

/* An x86 has one kind of memory, so the network can take the frame for a line:
 * for its results, and for its input if samples are their own keys. A large
 * network reads too many rows at once for that to pay. */
#define WRITES_FRAME X86_AVX2
#define READS_FRAME \
  (X86_AVX2 && RADIUS <= 2 && !sample_FLOAT && !sample_SIGNED && \
      !sample_SWAPPED && sample_DEPTH == 8 * sample_SIZE)
#define AS_LINE(address) ((Lane *) (size_t) (address))
/* Samples at each end of a row whose windows may reach over the border. */
#define EDGE ((HALO + LANES - 1) / LANES * LANES)

#define PREFETCH_ROWS (2 * OUTPUTS)

#define FETCH(row)
#define LOAD(row, column) KEY_AT (rows[row] + x + (column) *STEP)
#define MIN(a, b) (a < b ? a : b)
#define MAX(a, b) (a < b ? b : a)
#define OTHER MAX
#define ADD(a, b) (a + b)
#define LOWEST ((Key) 0)
#define ONE ((Key) 1)
#define HIGHEST (~LOWEST)
#define BIT(a, n) \
  REINTERPRET (UNSIGNED_OF (sample_SIZE), LANES, (a & (Key) (1 << n)) != LOWEST)
#define CHOOSE(bit, a, b) \
  (REINTERPRET (SIGNED_OF (sample_SIZE), LANES, bit) ? a : b)
#define CARRIED(i) carried[i]
#define RESULT(i) found[i]

#if IGNORE_ZERO
#define RANK(count) rank_of_count (count, short_slope (pass))
#else
#define RANK(count) ((Key) (Lane) pass.rank)
#endif

INLINE Key
rank_of_count (Key count, uint slope)
{
  Key last = MAX (count, ONE) - ONE;
  VECTOR (uint, LANES)
  among = CONVERT (uint, LANES, last + last) * (slope & 0xffff) >> 16;

  return (Key) (WINDOW - 1) - last +
      CONVERT (UNSIGNED_OF (sample_SIZE), LANES, among);
}

/* Fills @line with the keys of columns @first - HALO to @end + HALO. */
INLINE void
stage_row (
    Lane *line, __global const uchar *row, int first, int end, int row_samples)
{
  int from = max (first - HALO, 0), to = min (end + HALO, row_samples);
  Lane *column = line + HALO - first;

  if (to - from >= LANES) {
    UNROLL_4
    for (long x = from; x < to - LANES; x += LANES)
      KEY_AT (column + x) = sample_to_key (sample_load (row + x * sample_SIZE));
    KEY_AT (column + to - LANES) =
        sample_to_key (sample_load (row + (to - LANES) * sample_SIZE));
  } else {
    KEY_AT (column + from) =
        sample_to_key (sample_load_some (row + from * sample_SIZE, to - from));
  }

  NO_UNROLL
  for (int x = from - 1; x >= first - HALO; x--)
    column[x] = column[x + STEP];
  NO_UNROLL
  for (int x = to; x < end + HALO; x++)
    column[x] = column[x - STEP];
}

INLINE sample_vector
load_result (const Lane *results)
{
  return sample_decode (sample_from_bits (KEY_AT (results)));
}

/* @filtered has a mask for each column modulo the period. */
INLINE sample_vector
apply_options_at (__global const uchar *in, __global const uchar *out, long x,
    Pass pass, const sample_mask *filtered, sample_vector result)
{
  __global const uchar *other = pass.keeps_output ? out : in;

  return apply_options (pass, filtered[STEP == 3 ? (uint) x % 3 : x & 3],
      result, sample_load (in + x * sample_SIZE),
      sample_load (other + x * sample_SIZE));
}

INLINE void
write_row (const Lane *results, __global const uchar *in, __global uchar *out,
    int width, Pass pass, bool options, const sample_mask *filtered)
{
  __global const uchar *other = pass.keeps_output ? out : in;
  long last = width - LANES;

  if (width < LANES) {
    sample_store_some (out,
        apply_options (pass, filtered[0], load_result (results),
            sample_load_some (in, width), sample_load_some (other, width)),
        width);
  } else if (!options) {
    UNROLL_4
    for (long x = 0; x < last; x += LANES)
      sample_store (out + x * sample_SIZE, load_result (results + x));
    sample_store (out + last * sample_SIZE, load_result (results + last));
  } else {
    for (long next = 0; next < width; next += LANES) {
      long x = next < last ? next : last;

      sample_store (out + x * sample_SIZE,
          apply_options_at (
              in, out, x, pass, filtered, load_result (results + x)));
    }
  }
}

__kernel void
median (IN_PLANE (in), OUT_PLANE (out), Pass pass, int band)
{
  Picture picture = FIND_PICTURE (get_global_id (2));
  /* The strips are of nearly equal width, in whole vectors. */
  int vectors = (pass.row_samples + LANES - 1) / LANES;
  int first = get_global_id (0) * vectors / get_global_size (0) * LANES;
  int end = min (
      (int) ((get_global_id (0) + 1) * vectors / get_global_size (0) * LANES),
      pass.row_samples);
  int top = get_global_id (1) * band, bottom = min (top + band, picture.height);

  Lane lines[STEP_ROWS][LINE] __attribute__ ((aligned (32))) = { { 0 } };
  Lane results[OUTPUTS][STRIP] __attribute__ ((aligned (32)));
  Key columns[STRIP / LANES][N_CARRIED] = { { LOWEST } };
  sample_mask filtered[4];
  bool options = pass.threshold >= 0 || picture.filtered != ALL_FILTERED;
  int oldest = 0, width = end - first;
  /* The strip's parts: from a line, from the frame, and from a line again. */
  int cuts[4] = { 0, width, width, width };

  if (READS_FRAME) {
    int inside = (pass.row_samples - HALO - first) & -LANES;

    cuts[1] = clamp (EDGE - first, 0, width);
    cuts[2] = clamp (inside, cuts[1], width);
  }

  if (top >= bottom)
    return;
  NO_UNROLL
  for (int i = 0; i < 4; i++)
    filtered[i] = filtered_lanes (pass, picture, first + i);

  NO_UNROLL
  for (int y = top - WARM_UP_STEPS * OUTPUTS; y < bottom; y += OUTPUTS) {
    const Lane *rows[STEP_ROWS];

    NO_UNROLL
    for (int i = 0; i < OUTPUTS; i++) {
      __global const uchar *row = clamped_row (picture, y + RADIUS + i);

      if (cuts[1] > 0)
        stage_row (
            lines[oldest], row, first, first + cuts[1], pass.row_samples);
      if (cuts[2] < width)
        stage_row (lines[oldest] + cuts[2], row, first + cuts[2], end,
            pass.row_samples);
      oldest = oldest + 1 == STEP_ROWS ? 0 : oldest + 1;
    }

    __global const uchar *next_in =
        clamped_row (picture, y + PREFETCH_ROWS + RADIUS) + first * sample_SIZE;
    __global uchar *to =
        picture.out + max (y, top) * picture.out_stride + first * sample_SIZE;
    __global const uchar *from =
        picture.in + max (y, top) * picture.in_stride + first * sample_SIZE;
    bool writes_frame =
        WRITES_FRAME && width % LANES == 0 && y >= top && y + OUTPUTS <= bottom;
    __global const uchar *next_out =
        to + (writes_frame ? PREFETCH_ROWS * picture.out_stride : 0);
    Lane *targets[OUTPUTS];
    Key *carried = columns[0];
    long x = 0;

    UNROLL
    for (int i = 0; i < OUTPUTS; i++)
      targets[i] =
          writes_frame ? AS_LINE (to + i * picture.out_stride) : results[i];

    NO_UNROLL
    for (int part = 1; part <= (READS_FRAME ? 3 : 1); part++) {
      UNROLL
      for (int i = 0; i < STEP_ROWS; i++) {
        rows[i] = READS_FRAME && part == 2
            ? AS_LINE (clamped_row (picture, y - RADIUS + i)) + first - HALO
            : lines[oldest + i < STEP_ROWS ? oldest + i
                                           : oldest + i - STEP_ROWS];
      }
      NO_UNROLL
      for (long cut = cuts[part]; x < cut; x += LANES, carried += N_CARRIED) {
        Key found[OUTPUTS];

        UNROLL
        for (long i = 0; i < OUTPUTS; i++) {
          PREFETCH (next_in + i * picture.in_stride + x * sample_SIZE);
          PREFETCH (next_out + i * picture.out_stride + x * sample_SIZE);
        }
        NETWORK
        UNROLL
        for (int i = 0; i < OUTPUTS; i++) {
          sample_vector result = sample_from_key (found[i]);

          if (options && writes_frame)
            result = apply_options_at (from + i * picture.in_stride,
                to + i * picture.out_stride, x, pass, filtered, result);
          KEY_AT (targets[i] + x) = sample_to_bits (sample_encode (result));
        }
      }
    }

    NO_UNROLL
    for (int i = 0; !writes_frame && y >= top && i < min (OUTPUTS, bottom - y);
         i++) {
      write_row (results[i], from + i * picture.in_stride,
          to + i * picture.out_stride, width, pass, options, filtered);
    }
  }
}
