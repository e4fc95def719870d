/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first or the last rank, which are separable. Keys are turned so that the
 * wanted one is always the largest, and a replicated border then adds nothing:
 * what lies outside the picture counts as 0.
 *
 * extreme_across quadruples the run that each value covers until it is as wide
 * as the window: four rounds at most. extreme_down takes three comparisons a
 * sample at any radius (van Herk, 1992; Gil and Werman, 1993).
 *
 * It follows keys.cl under the prefixes "across" and "sample", the second for
 * extreme_down, and kernels/window/vectors.cl. The scratch has
 * two planes of turned keys, with @pitch keys in a row. */

typedef UNSIGNED_OF (across_SIZE) Key;

/* Where a picture's rows lie in the first plane of the scratch. */
INLINE __global Key *
scratch_row (__global Key *scratch, Pass pass, int pitch, uint picture, int y)
{
  int row = (picture >> (pass.grid.row_spacing - 1)) * pass.grid.height +
      (picture & (pass.grid.row_spacing - 1)) + y * pass.grid.row_spacing;

  return scratch + (size_t) row * pitch;
}

/* An ignored zero, whose key is 0, must lose in both directions. */
#define TURN(type, key) \
  (pass.rank == 0 ? (type) ((type) (Key) (IGNORE_ZERO - 1) - (key)) : (key))

typedef struct __attribute__ ((packed, aligned (across_SIZE))) {
  across_bits keys;
} Unaligned;

#define KEYS_AT(address) (((__local Unaligned *) (address))->keys)
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

INLINE across_bits
load_turned (__global const uchar *row, int x, Pass pass)
{
  if (x >= 0 && x + across_LANES <= pass.grid.row_samples)
    return TURN (
        across_bits, across_to_key (across_load (row + x * across_SIZE)));
  if (x + across_LANES <= 0 || x >= pass.grid.row_samples)
    return 0;

  /* The caller's vectors never straddle the start of the row. */
  int count = pass.grid.row_samples - x;
  union {
    across_bits all;
    Key lanes[across_LANES];
  } keys = { TURN (across_bits,
      across_to_key (across_load_some (row + x * across_SIZE, count))) };

  for (int i = count; i < across_LANES; i++)
    keys.lanes[i] = 0;
  return keys.all;
}

/* The next round's last vector may reach past the last one of @length keys.
 * Only a group of one work-item has vectors. */
INLINE void
clear_overhang (__local Key *keys, int length)
{
  if (across_LANES > 1)
    KEYS_AT (keys + ((length + across_LANES - 1) & -across_LANES)) = 0;
}

/* A work-group takes SEGMENT samples of a row. */
__kernel __attribute__ ((reqd_work_group_size (GROUP, 1, 1))) void
extreme_across (IN_PLANE (in), Pass pass, __global Key *scratch, int pitch)
{
  __local Key buffers[2][SEGMENT + MARGINS];
  int segments = (pass.grid.row_samples + SEGMENT - 1) / SEGMENT;
  int y = get_group_id (0) / segments,
      left = get_group_id (0) % segments * SEGMENT;
  int width = min (SEGMENT, pass.grid.row_samples - left);
  int side = 2 * pass.radius + 1, reach = pass.radius * pass.grid.spacing;
  int skipped = -reach & (across_LANES - 1), length = width + 2 * reach;
  int first = get_local_id (0) * across_LANES, stride = GROUP * across_LANES;
  int current = 0;

  for (int i = first; i < skipped + length; i += stride)
    KEYS_AT (&buffers[0][i]) =
        load_turned (ROW (in, y), left - reach - skipped + i, pass);
  clear_overhang (buffers[0], skipped + length);
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int run = 1; run < side; run *= 4) {
    __local Key *from = buffers[current] + (run == 1 ? skipped : 0);
    __local Key *to = buffers[1 - current];
    int second = min (run, side - run) * pass.grid.spacing;
    int third = min (2 * run, side - run) * pass.grid.spacing;
    int fourth = min (3 * run, side - run) * pass.grid.spacing;

    length -= fourth;
    for (int i = first; i < length; i += stride) {
      across_bits a = KEYS_AT (from + i), b = KEYS_AT (from + i + second);
      across_bits c = KEYS_AT (from + i + third),
                  d = KEYS_AT (from + i + fourth);

      a = LARGER (a, b);
      c = LARGER (c, d);
      KEYS_AT (to + i) = LARGER (a, c);
    }
    clear_overhang (to, length);
    current = 1 - current;
    barrier (CLK_LOCAL_MEM_FENCE);
  }

  /* extreme_down reads whole vectors, so the last is filled with any key. */
  for (int i = first; i < ((width + sample_LANES - 1) & -sample_LANES);
       i += stride) {
    *(__global across_bits *) (scratch + (size_t) y * pitch + left + i) =
        KEYS_AT (&buffers[current][i < width ? i : 0]);
  }
}

INLINE sample_vector
load_up_to (__global const uchar *from, int count)
{
  return count >= sample_LANES ? sample_load (from)
                               : sample_load_some (from, count);
}

INLINE void
store_result (Picture picture, Pass pass, int x, int y, sample_bits turned,
    sample_mask filtered)
{
  __global const uchar *centre =
      picture.in + y * picture.in_stride + x * sample_SIZE;
  __global uchar *to = picture.out + y * picture.out_stride + x * sample_SIZE;
  sample_vector result = sample_from_key (TURN (sample_bits, turned));
  int count = pass.grid.row_samples - x;

  if (pass.threshold >= 0)
    result = sample_apply_threshold (
        result, load_up_to (centre, count), pass.threshold);
  if (picture.filtered != ALL_FILTERED)
    result = filtered
        ? result
        : load_up_to (pass.grid.keeps_output ? to : centre, count);

  if (count < sample_LANES)
    sample_store_some (to, result, count);
  else if (GPU_SCHEDULE && IS_ALIGNED (to, sizeof (result)))
    sample_store_aligned (to, result);
  else
    sample_store (to, result);
}

/* A work-item takes SPAN vectors of a band as high as the window. All the
 * band's windows contain one row, the pivot. It goes up from there and keeps
 * the running results in the second plane, and then down. It reads DEPTH rows
 * at once, since tall bands leave a GPU few work-items to hide its waits
 * behind. */
__kernel void
extreme_down (IN_PLANE (in), OUT_PLANE (out), Pass pass, __global Key *scratch,
    int pitch, int groups, int bands)
{
  int side = 2 * pass.radius + 1, band = get_group_id (0) / groups;
  int left = (get_group_id (0) % groups * GROUP + get_local_id (0)) * SPAN *
      sample_LANES;
  Picture picture = FIND_PICTURE (pass.grid, band / bands);
  int top = band % bands * side, end = min (top + side, picture.height);
  int vectors = min (
      SPAN, (pass.grid.row_samples - left + sample_LANES - 1) / sample_LANES);

  if (left >= pass.grid.row_samples || top >= end)
    return;

  __global Key *corner =
      scratch_row (scratch, pass, pitch, band / bands, 0) + left;
  __global const sample_bits *restrict rows =
      (__global const sample_bits *) corner;
  __global sample_bits *restrict above = (__global sample_bits *) (corner +
      (size_t) pass.grid.layers * pass.grid.height * pitch);
  size_t stride = pitch / sample_LANES * pass.grid.row_spacing;
  int last = picture.height - 1;
  sample_bits running[SPAN];
  sample_mask filtered[SPAN];

  for (int i = 0; i < SPAN; i++) {
    running[i] = 0;
    filtered[i] = picture.filtered == ALL_FILTERED
        ? (sample_mask) -1
        : filtered_lanes (pass.grid, picture, left + i * sample_LANES);
  }
  for (int y = min (top + side - 1, last + pass.radius); y >= top; y -= DEPTH) {
    for (int i = 0; i < SPAN && i < vectors; i++) {
      sample_bits keys[DEPTH];

      UNROLL
      for (int j = 0; j < DEPTH; j++)
        keys[j] = rows[max (y - j - pass.radius, 0) * stride + i];
      UNROLL
      for (int j = 0; j < DEPTH; j++) {
        running[i] = LARGER (running[i], keys[j]);
        if (y - j < end && y - j >= top)
          above[(y - j) * stride + i] = running[i];
      }
    }
  }

  for (int i = 0; i < SPAN; i++)
    running[i] = 0;
  for (int y = top; y < end; y += DEPTH) {
    for (int i = 0; i < SPAN && i < vectors; i++) {
      sample_bits keys[DEPTH], upper[DEPTH];

      UNROLL
      for (int j = 0; j < DEPTH; j++) {
        keys[j] = rows[min (y + j + pass.radius, last) * stride + i];
        upper[j] = above[min (y + j, end - 1) * stride + i];
      }
      UNROLL
      for (int j = 0; j < DEPTH; j++) {
        running[i] = LARGER (running[i], keys[j]);
        if (y + j < end)
          store_result (picture, pass, left + i * sample_LANES, y + j,
              LARGER (running[i], upper[j]), filtered[i]);
      }
    }
  }
}
