/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mean of a square window, at a cost that hardly depends on its size.
 * box_across sums the rows of the windows into the scratch, which has @pitch
 * sums in a row, and box_down sums those.
 *
 * Floats are never subtracted, so that a huge value, an infinity or a NaN
 * reaches only the windows that hold it.
 *
 * This follows kernels/window/vectors.cl, and sample.cl under the prefixes
 * "across" and "sample" for the two kernels. */
#include "kernels/filters/abi.h"

/* Integers are summed from their lowest value, so the sums have no sign. */
#if sample_FLOAT
#define PART float
#define TOTAL float
#elif sample_SIZE == 1
#define PART ushort
#define TOTAL uint
#else
#define PART uint
#define TOTAL uint
#endif

typedef VECTOR (PART, across_LANES) Run;
typedef struct __attribute__ ((packed, aligned (sizeof (PART)))) {
  Run run;
} UnalignedRun;

/* A GPU's group shares a segment of one component, in local memory. A CPU's
 * work-item has a segment of interleaved components to itself. */
#if GPU_SCHEDULE
#define SHARED __local
#define LEVEL_SPACING 1
#define RUNS 1
#define SYNCHRONIZE() barrier (CLK_LOCAL_MEM_FENCE)
#else
#define SHARED
#define LEVEL_SPACING SPACING
/* Vectors that share the branches of the last sum. */
#define RUNS 4
#define SYNCHRONIZE()
#endif
#define PHASES (SPACING / LEVEL_SPACING)
#define LEVEL \
  (SEGMENT + (2 * MAX_BLUR_RADIUS + 2) * LEVEL_SPACING + \
      2 * RUNS * across_LANES)
#define RUN_AT(address) (((SHARED UnalignedRun *) (address))->run)

INLINE Run
to_run (across_vector value, int side)
{
#if sample_FLOAT
  /* Dividing first keeps the sums from overflowing. */
  return across_to_real (value, 0) * (1.0f / side);
#else
  return CONVERT (PART, across_LANES, value) - (Run) (PART) across_min ();
#endif
}

/* Fills @line with the @length samples from column @first of a row, with
 * replicated borders. On a GPU they are those of one component. */
INLINE void
read_segment (SHARED PART *line, __global const uchar *row, int first,
    int length, int row_samples, int side)
{
#if GPU_SCHEDULE
  for (int i = get_local_id (0); i < length; i += get_local_size (0)) {
    int x = clamped_column (first + i * SPACING, row_samples, SPACING);

    line[i] = to_run (across_load (row + x * across_SIZE), side);
  }
#else
  int from = max (first, 0), to = min (first + length, row_samples);
  PART *column = line - first, edge[SPACING];
  long x = from;

  for (; x + across_LANES <= to; x += across_LANES)
    RUN_AT (column + x) = to_run (across_load (row + x * across_SIZE), side);
  if (x < to)
    RUN_AT (column + x) =
        to_run (across_load_some (row + x * across_SIZE, to - x), side);

  for (int i = 0; i < SPACING; i++)
    edge[i] = column[from + i];
  for (long pixel = 0; pixel < (from - first) / SPACING; pixel++) {
    for (int i = 0; i < SPACING; i++)
      line[pixel * SPACING + i] = edge[i];
  }
  for (int i = 0; i < SPACING; i++)
    edge[i] = column[to - SPACING + i];
  for (x = to; x < first + length; x += SPACING) {
    for (int i = 0; i < SPACING; i++)
      column[x + i] = edge[i];
  }
#endif
}

/* A group takes SEGMENT outputs in each of @n_rows rows. Level n holds the sums
 * of 4^n neighbours, and the digits of the window's side in base 4 say how many
 * of each it takes. */
__kernel void
box_across (IN_PLANE (in), Grid grid, int radius, __global PART *scratch,
    int pitch, int segments, int n_rows)
{
#if GPU_SCHEDULE
  __local PART levels[BOX_LEVELS][LEVEL];
#else
  PART levels[BOX_LEVELS][LEVEL] __attribute__ ((aligned (64))) = { { 0 } };
#endif
  const int side = 2 * radius + 1, segment = get_group_id (0) % segments;
  const int left = segment / PHASES * PHASES * SEGMENT + segment % PHASES;
  const int width =
      min (SEGMENT, (grid.row_samples - left + PHASES - 1) / PHASES);
  const int own = get_local_id (0) * across_LANES;
  const int stride = GPU_SCHEDULE ? get_local_size (0) : across_LANES;
  const int top = get_group_id (0) / segments * n_rows;
  const int bottom = min (top + n_rows, grid.height * grid.layers);

  /* A GPU's group takes one row, so no barrier is needed between rows. */
  for (int y = top; y < (GPU_SCHEDULE ? top + 1 : bottom); y++) {
    int length = width + 2 * radius * LEVEL_SPACING;

    read_segment (levels[0], ROW (in, y), left - radius * SPACING, length,
        grid.row_samples, side);
    UNROLL
    for (int n = 1; n < BOX_LEVELS; n++) {
      const int gap = (1 << 2 * (n - 1)) * LEVEL_SPACING;

      SYNCHRONIZE ();
      length = side >> 2 * n ? length - 3 * gap : 0;
      for (int i = own; i < length; i += stride) {
        SHARED PART *from = &levels[n - 1][i];

        RUN_AT (&levels[n][i]) = (RUN_AT (from) + RUN_AT (from + gap)) +
            (RUN_AT (from + 2 * gap) + RUN_AT (from + 3 * gap));
      }
    }
    SYNCHRONIZE ();

    __global PART *to = scratch + (size_t) y * pitch + left;
    for (int i = own; i < width; i += RUNS * stride) {
      Run sums[RUNS] = { 0 };

      UNROLL
      for (int n = BOX_LEVELS - 1; n >= 0; n--) {
        SHARED PART *from =
            &levels[n][i + (side & -(4 << 2 * n)) * LEVEL_SPACING];

        NO_UNROLL
        for (int k = side >> 2 * n & 3; k > 0; k--) {
          UNROLL
          for (int j = 0; j < RUNS; j++)
            sums[j] += RUN_AT (from + j * stride);
          from += (1 << 2 * n) * LEVEL_SPACING;
        }
      }
      UNROLL
      for (int j = 0; j < RUNS; j++) {
        if (i + j * stride < width)
          *(__global Run *) (to + (i + j * stride) * PHASES) = sums[j];
      }
    }
  }
}

typedef VECTOR (PART, sample_LANES) Parts;
typedef VECTOR (TOTAL, sample_LANES) Totals;

#define WIDEN(parts) CONVERT (TOTAL, sample_LANES, parts)

/* With @is_plain, the vector is whole and all its lanes are filtered. */
INLINE void
write_mean (Picture picture, Grid grid, long x, int y, Totals total, int side,
    sample_mask filtered, bool is_plain)
{
  __global uchar *to = picture.out + y * picture.out_stride;
  const int count = is_plain ? sample_LANES : grid.row_samples - x;
#if sample_FLOAT
  sample_real mean = total * (1.0f / side);
#else
  /* A CPU converts signed integers sooner, and only 16 bits need the sign. */
  sample_real mean =
      (sample_DEPTH < 16 ? CONVERT (float, sample_LANES,
                               REINTERPRET (int, sample_LANES, total))
                         : CONVERT (float, sample_LANES, total)) *
          (1.0f / (side * side)) +
      sample_min ();
#endif
  sample_vector result = sample_from_real (mean, 0);

  if (!is_plain && picture.filtered != ALL_FILTERED) {
    __global const uchar *other =
        grid.keeps_output ? to : picture.in + y * picture.in_stride;

    result = filtered          ? result
        : count < sample_LANES ? load_some_at (other, x, count)
                               : load_at (other, x);
  }
  if (count < sample_LANES)
    store_some_at (to, x, result, count);
  else if (GPU_SCHEDULE && IS_ALIGNED (to, sizeof (result)))
    sample_store_aligned (to + x * sample_SIZE, result);
  else
    store_at (to, x, result);
}

/* Returns a window's sum, and moves @total one row down. @other is the row that
 * leaves, or for floats the part of the first window that is still inside. */
INLINE Totals
slide (Totals *total, Parts entering, Parts other)
{
  Totals sum = sample_FLOAT ? *total + WIDEN (other) : *total;

  *total += sample_FLOAT ? WIDEN (entering) : WIDEN (entering) - WIDEN (other);
  return sum;
}

/* A work-item takes SPAN vectors down a band, and reads DEPTH rows at once. It
 * sums the first window upwards. For integers it then adds the row that enters
 * and subtracts the one that leaves. For floats a band is as high as a window,
 * and each window is the sum of a part of the first one, which is kept in a
 * second plane of the scratch, and of the rows that have entered since. */
__kernel void
box_down (IN_PLANE (in), OUT_PLANE (out), Grid grid, int radius,
    __global PART *scratch, int pitch, int band)
{
  const uint number = get_global_id (2);
  const Picture picture = FIND_PICTURE (grid, number);
  const int side = 2 * radius + 1, last = picture.height - 1;
  const int left = get_global_id (0) * SPAN * sample_LANES;
  const int top = get_global_id (1) * band, end = min (top + band, last + 1);
  const int vectors = GPU_SCHEDULE
      ? 1
      : min (SPAN, (grid.row_samples - left + sample_LANES - 1) / sample_LANES);

  if (left >= grid.row_samples || top >= end)
    return;

  const size_t stride = pitch / sample_LANES * grid.row_spacing;
  const int first_row =
      number / grid.row_spacing * grid.height + number % grid.row_spacing;
  __global Parts *rows =
      (__global Parts *) (scratch + (size_t) first_row * pitch + left);
  __global Parts *kept =
      rows + (size_t) grid.layers * grid.height * (pitch / sample_LANES);
  Totals totals[SPAN];
  sample_mask filtered[3];

#define ROW_OF_PARTS(y) (rows + min (max (y, 0), last) * stride)

  /* The masks repeat after three vectors, whatever the period. */
  for (int i = 0; i < (GPU_SCHEDULE ? 1 : 3); i++)
    filtered[i] = filtered_lanes (grid, picture, left + i * sample_LANES);
  for (int i = 0; i < vectors; i++)
    totals[i] = 0;

  for (int y = top + side - 1; y >= top; y -= DEPTH) {
    for (int i = 0; i < vectors; i++) {
      Parts parts[DEPTH];

      UNROLL
      for (int j = 0; j < DEPTH; j++)
        parts[j] = ROW_OF_PARTS (y - j - radius)[i];
      UNROLL
      for (int j = 0; j < DEPTH; j++) {
        if (y - j < top)
          continue;
        totals[i] += WIDEN (parts[j]);
#if sample_FLOAT
        if (y - j < end)
          kept[(y - j) * stride + i] = totals[i];
#endif
      }
    }
  }
  for (int i = 0; sample_FLOAT && i < vectors; i++)
    totals[i] = 0;

  /* On a CPU, the vectors that need no tests have a loop of their own. */
  const int plain = !GPU_SCHEDULE && picture.filtered == ALL_FILTERED
      ? min (SPAN, (grid.row_samples - left) / sample_LANES)
      : 0;

  for (int y = top; y < end; y += DEPTH) {
    __global const Parts *entering[DEPTH], *others[DEPTH];

    UNROLL
    for (int j = 0; j < DEPTH; j++) {
      entering[j] = ROW_OF_PARTS (y + j + radius + 1);
      others[j] = sample_FLOAT ? kept + min (y + j, end - 1) * stride
                               : ROW_OF_PARTS (y + j - radius);
    }
    NO_UNROLL
    for (long i = 0; i < plain; i++)
      write_mean (picture, grid, left + i * sample_LANES, y,
          slide (&totals[i], entering[0][i], others[0][i]), side, 0, true);
    for (int i = plain; i < vectors; i++) {
      Parts parts[DEPTH][2];

      UNROLL
      for (int j = 0; j < DEPTH; j++) {
        parts[j][0] = entering[j][i];
        parts[j][1] = others[j][i];
      }
      UNROLL
      for (int j = 0; j < DEPTH; j++) {
        if (y + j < end)
          write_mean (picture, grid, left + i * sample_LANES, y + j,
              slide (&totals[i], parts[j][0], parts[j][1]), side,
              filtered[SPACING == 3 ? i % 3 : 0], false);
      }
    }
  }
}
