/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Precedes the arithmetic of a window filter, which defines:
 *
 *   Sum      what it keeps while it works through a window
 *   Sum start (const Lanes *centres, Filter filter)
 *   void add_row (Sum *sum, const Row *row, int dy, Filter filter)
 *   Lanes finish (const Sum *sum, int channel, Filter filter)
 *
 * add_row gets each row of the window, from the top, and reads it with
 * at (row, dx) or channel_at (row, channel, dx). The distances dx and dy count
 * neighbours from the centre. Each lane is a window of its own. The result is
 * rounded and saturated. Lanes is a vector of floats, or on a GPU maybe one.
 *  There is one channel unless the filter joins colours.
 *
 * A separable filter also defines Lanes across (const Row *row, Filter filter).
 * Its Sum is Lanes, and its add_row reads the result of across as at (row, 0).
 *
 * The host defines REACH_X and REACH_Y, which are the radii, or with
 * RUN_TIME_RADII their bounds. ACROSS, DOWN and FINISH say which of across,
 * add_row and finish this kernel calls. The samples that it reads have the
 * prefix "input", and those that it writes the prefix "sample". */
#include "kernels/window/abi.h"

typedef FilterPass Pass;

typedef struct {
  /* The filter's own numbers, as the host gave them. */
  __constant void *numbers;
  int radius_x;
  int radius_y;
  bool is_chroma;
} Filter;

#if RUN_TIME_RADII
#define RADIUS_X(filter) (REACH_X ? (filter).radius_x : 0)
#define RADIUS_Y(filter) (REACH_Y ? (filter).radius_y : 0)
#define UNROLL_ACROSS
#else
#define RADIUS_X(filter) REACH_X
#define RADIUS_Y(filter) REACH_Y
#define UNROLL_ACROSS UNROLL
#endif

#define LANES sample_LANES
#define HALO (REACH_X * SPACING)

/* A lane holds a sample's value. With FIXED_POINT, it holds 256 times a byte.
 */
#if FIXED_POINT
typedef ushort Lane;
typedef VECTOR (ushort, LANES) Lanes;
#else
typedef float Lane;
typedef VECTOR (float, LANES) Lanes;
#endif

INLINE Lanes
to_lanes (input_vector value)
{
#if FIXED_POINT
  return CONVERT (ushort, LANES, value) << 8;
#elif GPU_SCHEDULE && input_SIZE == 1 && !input_SIGNED
  /* A GPU's conversions are slower than its additions. */
  return REINTERPRET (
             float, LANES, CONVERT (uint, LANES, value) | 0x4b000000u) -
      0x1p23f;
#else
  return input_to_real (value, 0);
#endif
}

INLINE sample_vector
from_lanes (Lanes lanes)
{
#if FIXED_POINT
  return CONVERT (uchar, LANES, lanes >> 8);
#elif NVIDIA_CAPABILITY >= 75 && sample_SIZE == 1 && !sample_SIGNED && \
    LANES == 4
  int4 whole = convert_int4_sat_rte (lanes);
  uint high, word;

  __asm__("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;"
          : "=r"(high)
          : "r"(whole.w), "r"(whole.z));
  __asm__("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
          : "=r"(word)
          : "r"(whole.y), "r"(whole.x), "r"(high));
  return as_uchar4 (word);
#else
  return sample_from_real (lanes, 0);
#endif
}

INLINE sample_vector
apply_options (Pass pass, sample_mask filtered, sample_vector result,
    sample_vector centre, sample_vector other)
{
  return filtered ? result : other;
}

/* A Row is one row of the windows of a vector. */
#define ROW_VECTORS (2 * ((HALO + LANES - 1) / LANES) + 1)
#define ROW_CENTRE (ROW_VECTORS / 2 * LANES)

#if !GPU_SCHEDULE

/* On a CPU it points into the lines of lines.cl, which come later. */
typedef struct {
  const Lane *centre;
} Row;

INLINE Lanes channel_at (const Row *row, int channel, int dx);

#elif RUN_TIME_RADII && REACH_X

/* On a GPU, a row of unknown length is read sample by sample. LANES is 1. */
typedef struct {
  __global const input_scalar *samples[CHANNELS];
  int x;
  int row_samples;
  bool is_inside;
} Row;

INLINE Lanes
channel_at (const Row *row, int channel, int dx)
{
  int x = row->x + dx * SPACING;

  if (!row->is_inside)
    x = clamped_column (x, row->row_samples, SPACING);
  return to_lanes (input_decode (row->samples[channel][x * INTERLEAVE]));
}

#else

/* Any other row lies in a GPU's registers. LANES is 4. */
typedef struct {
  float samples[CHANNELS][ROW_VECTORS * LANES];
} Row;

INLINE Lanes
channel_at (const Row *row, int channel, int dx)
{
  const float *first = &row->samples[channel][ROW_CENTRE + dx * SPACING];

  return (Lanes) (first[0], first[1], first[2], first[3]);
}

#endif

#define at(row, dx) channel_at (row, 0, dx)

/* The kernel has a pair of planes for each channel. */
#if CHANNELS == 1
#define EACH_CHANNEL(X) X (0)
#elif CHANNELS == 3
#define EACH_CHANNEL(X) X (0) X (1) X (2)
#else
#define EACH_CHANNEL(X) X (0) X (1) X (2) X (3)
#endif
#define CHANNEL_PLANES(c) IN_PLANE (in##c), OUT_PLANE (out##c),
#define FILTER_ARGUMENTS \
  EACH_CHANNEL (CHANNEL_PLANES) Pass pass, __constant uchar *numbers, int band

/* Where colours are joined, the grid has a bit for each channel. */
#define FIND_CHANNEL(c) \
  pictures[c] = find_picture (in##c, in##c##_offset, in##c##_stride, out##c, \
      out##c##_offset, out##c##_stride, pass.grid, \
      get_global_id (2) * (CHANNELS > 1 ? pass.layer_spacing : 1)); \
  if (CHANNELS > 1) \
    pictures[c].filtered = pass.grid.filtered >> c & 1 ? ALL_FILTERED : 0;

/* Unrolling the rows lets outputs share more, but a large window would take
 * long to build. */
#if !RUN_TIME_RADII && (ACROSS || !REACH_X || (REACH_X <= 3 && REACH_Y <= 3))
#define UNROLL_DOWN UNROLL
#else
#define UNROLL_DOWN NO_UNROLL
#endif
