/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A window filter on a GPU. It follows fold.cl. A work-item takes one vector in
 * each of OUTPUTS rows, and uses no local memory. With ALIGNED, all rows are
 * whole, aligned vectors. */

struct Windows {
  Picture pictures[CHANNELS];
  int x;
  int y;
  int row_samples;
};

/* The vector that is @offset samples from the work-item's own. No branch is
 * around a load, since that would make each row wait for the last. */
INLINE Lanes
read_vector (const Windows *windows, int channel, int offset, int y)
{
  __global const uchar *row =
      clamped_row (windows->pictures[channel], windows->y + y);
  int x = windows->x + offset;

#if ALIGNED
  int inside = offset < 0 ? max (x, 0)
      : offset > 0        ? min (x, windows->row_samples - LANES)
                          : x;
#endif
#if ALIGNED && NVIDIA_CAPABILITY && input_SIZE == 1 && !input_SIGNED
  uint word = *(__global const uint *) (row + (uint) inside), bits[LANES];

  /* One instruction picks a byte, border or not, and makes it 2^23 + byte. */
  UNROLL
  for (int i = 0; i < LANES; i++) {
    int byte =
        x == inside ? i : i % SPACING + (offset < 0 ? 0 : LANES - SPACING);

    __asm__("prmt.b32 %0, %1, 0x4b000000, %2;"
            : "=r"(bits[i])
            : "r"(word), "r"(0x7440 + byte));
  }
  return as_float4 ((uint4) (bits[0], bits[1], bits[2], bits[3])) - 0x1p23f;
#elif ALIGNED
  Lanes lanes =
      to_lanes (input_load_aligned (row + (uint) inside * input_SIZE));

  if (x == inside || SPACING == LANES)
    return lanes;
  if (offset < 0)
    return SPACING == 1 ? lanes.xxxx : lanes.xyxy;
  return SPACING == 1 ? lanes.wwww : lanes.zwzw;
#else
  input_lanes stored;

  UNROLL
  for (int i = 0; i < LANES; i++) {
    stored.lanes[i] = ((__global const input_scalar *) row)[INTERLEAVE *
        (uint) clamped_column (x + i, windows->row_samples, SPACING)];
  }
  return to_lanes (input_decode (stored.vector));
#endif
}

INLINE Lanes
read_centre (const Windows *windows, int channel, int y, Filter filter)
{
  return read_vector (windows, channel, 0, y);
}

#if RUN_TIME_RADII && REACH_X

INLINE void
read_row (Row *row, const Windows *windows, int y, Filter filter)
{
  int halo = filter.radius_x * SPACING;

  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    row->samples[c] = (__global const input_scalar *) clamped_row (
        windows->pictures[c], windows->y + y);
  }
  row->x = windows->x;
  row->row_samples = windows->row_samples;
  row->is_inside = row->x >= halo && row->x + halo < row->row_samples;
}

#else

INLINE void
put_vector (float *to, Lanes lanes)
{
  to[0] = lanes.x;
  to[1] = lanes.y;
  to[2] = lanes.z;
  to[3] = lanes.w;
}

INLINE void
read_row (Row *row, const Windows *windows, int y, Filter filter)
{
  UNROLL
  for (int i = 0; i < CHANNELS * ROW_VECTORS; i++) {
    int channel = i / ROW_VECTORS, first = i % ROW_VECTORS * LANES;

    put_vector (&row->samples[channel][first],
        read_vector (windows, channel, first - ROW_CENTRE, y));
  }
#if ACROSS && DOWN
  put_vector (&row->samples[0][ROW_CENTRE], across (row, filter));
#endif
}

#endif

/* What a lane that is not filtered gets, in output row @y. */
INLINE sample_vector
read_other (const Windows *windows, Grid grid, int channel, int y)
{
  Picture picture = windows->pictures[channel];
  int row = windows->y + y, count = grid.row_samples - windows->x;

  if (KEEPS_OUTPUT)
    return load_some_at (
        picture.out + (uint) (row * picture.out_stride), windows->x, count);
#if DOWN && FINISH
  return ALIGNED ? sample_load_aligned (clamped_row (picture, row) +
                       (uint) windows->x * sample_SIZE)
                 : load_some_at (clamped_row (picture, row), windows->x, count);
#else
  /* The other launch has another type of sample. */
  return from_lanes (read_vector (windows, channel, 0, y));
#endif
}

/* A GPU would take a vector of bytes apart to choose between them. */
INLINE sample_vector
choose (sample_mask filtered, sample_vector result, sample_vector other)
{
#if sample_SIZE * LANES == 4
  return REINTERPRET (sample_TYPE, LANES,
      bitselect (as_uint (other), as_uint (result), as_uint (filtered)));
#else
  return filtered ? result : other;
#endif
}

__kernel void
window_filter (FILTER_ARGUMENTS)
{
  const Filter filter = { numbers, pass.radius_x, pass.radius_y,
    pass.is_chroma };
  Windows windows;
  Picture *pictures = windows.pictures;
  Lanes found[OUTPUTS][CHANNELS];

  EACH_CHANNEL (FIND_CHANNEL)
  windows.x = get_global_id (0) * LANES;
  windows.y = get_global_id (1) * OUTPUTS;
  windows.row_samples = pass.grid.row_samples;
  if (windows.x >= windows.row_samples || windows.y >= pictures[0].height)
    return;
  fold (&windows, filter, found);

  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    const Picture picture = pictures[c];
    const sample_mask filtered = filtered_lanes (pass.grid, picture, windows.x);

    UNROLL
    for (int i = 0; i < OUTPUTS; i++) {
      __global uchar *to =
          picture.out + (uint) ((windows.y + i) * picture.out_stride);
      sample_vector result = from_lanes (found[i][c]);

      if (i > 0 && windows.y + i >= picture.height)
        continue;
      if (COPIES)
        result =
            choose (filtered, result, read_other (&windows, pass.grid, c, i));
      if (ALIGNED)
        sample_store_aligned (to + (uint) windows.x * sample_SIZE, result);
      else
        store_some_at (to, windows.x, result, windows.row_samples - windows.x);
    }
  }
}
