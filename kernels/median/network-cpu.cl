/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A merge network on a CPU. A work-item walks down a strip of one band, and the
 * lanes of a vector run along its rows. Each row is copied once, as keys and
 * with its borders, so the network needs no clamps and reads from the nearest
 * cache; the frame itself is read and written row by row. */

#define LANES sample_LANES
#define LINE (STRIP + (2 * HALO + LANES - 1) / LANES * LANES)

typedef sample_bits Key;
typedef UNSIGNED_OF (sample_SIZE) Lane;
typedef struct __attribute__ ((packed)) {
  Key key;
} UnalignedKey;

#define KEY_AT(lanes) (((UnalignedKey *) (lanes))->key)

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
#define RESULT(i) KEY_AT (results[i] + x)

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

/* @filtered has a mask for each column modulo the period. */
INLINE void
write_row (const Lane *keys, __global const uchar *in, __global uchar *out,
    int width, Pass pass, bool options, const sample_mask *filtered)
{
  __global const uchar *other = pass.keeps_output ? out : in;
  long last = width - LANES;

  if (width < LANES) {
    sample_store_some (out,
        apply_options (pass, filtered[0], sample_from_key (KEY_AT (keys)),
            sample_load_some (in, width), sample_load_some (other, width)),
        width);
  } else if (!options) {
    UNROLL_4
    for (long x = 0; x < last; x += LANES)
      sample_store (out + x * sample_SIZE, sample_from_key (KEY_AT (keys + x)));
    sample_store (
        out + last * sample_SIZE, sample_from_key (KEY_AT (keys + last)));
  } else {
    for (long next = 0; next < width; next += LANES) {
      long x = next < last ? next : last, byte = x * sample_SIZE;

      sample_store (out + byte,
          apply_options (pass, filtered[STEP == 3 ? (uint) x % 3 : x & 3],
              sample_from_key (KEY_AT (keys + x)), sample_load (in + byte),
              sample_load (other + byte)));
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
  int oldest = 0;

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
      stage_row (lines[oldest], clamped_row (picture, y + RADIUS + i), first,
          end, pass.row_samples);
      oldest = oldest + 1 == STEP_ROWS ? 0 : oldest + 1;
    }
    UNROLL
    for (int i = 0; i < STEP_ROWS; i++)
      rows[i] =
          lines[oldest + i < STEP_ROWS ? oldest + i : oldest + i - STEP_ROWS];

    __global const uchar *next_in =
        clamped_row (picture, y + OUTPUTS + RADIUS) + first * sample_SIZE;
    __global const uchar *next_out =
        picture.out + max (y, top) * picture.out_stride + first * sample_SIZE;
    Key *carried = columns[0];
    NO_UNROLL
    for (long x = 0; x < end - first; x += LANES, carried += N_CARRIED) {
      /* The copies would otherwise wait for memory with nothing else to do. */
      UNROLL
      for (long i = 0; i < OUTPUTS; i++) {
        PREFETCH (next_in + i * picture.in_stride + x * sample_SIZE);
        PREFETCH (next_out + i * picture.out_stride + x * sample_SIZE);
      }
      NETWORK
    }

    NO_UNROLL
    for (int i = 0; y >= top && i < min (OUTPUTS, bottom - y); i++) {
      write_row (results[i],
          picture.in + (y + i) * picture.in_stride + first * sample_SIZE,
          picture.out + (y + i) * picture.out_stride + first * sample_SIZE,
          end - first, pass,
          pass.threshold >= 0 || picture.filtered != ALL_FILTERED, filtered);
    }
  }
}
