/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the output. It follows interpolate.cl. */

/* A CPU locates a run of a row's pixels before it interpolates them, so that
 * the loads need not wait for the arithmetic. */
#define RUN (GPU_SCHEDULE ? 1 : 32)
#define BAND (GPU_SCHEDULE ? GPU_BAND : CPU_BAND)

INLINE sample_vector
to_samples (Floats values, float2 quantization)
{
#if IS_PLAIN_UNSIGNED && TAPS < 4
  /* A mean of samples is in range. */
  return CONVERT (
      sample_TYPE, LANES, REINTERPRET (uint, LANES, values + 0x1p23f));
#else
  return sample_from_real (values, quantization);
#endif
}

#if CHANNELS == PERIOD && defined(__ENDIAN_LITTLE__) && \
    (PIXEL_BYTES == 1 || PIXEL_BYTES == 2 || PIXEL_BYTES == 4)
#define PACKS 1
typedef VECTOR (UNSIGNED_OF (PIXEL_BYTES), LANES) Packed;
typedef struct __attribute__ ((packed, aligned (GPU_SCHEDULE ? 4 : 1))) {
#if GPU_SCHEDULE && PIXEL_BYTES < 4
  uint pixels;
#define TO_STORED as_uint
#else
  Packed pixels;
#define TO_STORED
#endif
} UnalignedPixels;
#else
#define PACKS 0
#endif

/* Writes the first @count pixels. */
INLINE void
store_pixels (__global uchar *to, Pixels pixels, int count, RemapPass pass)
{
  sample_lanes stored[CHANNELS];

  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    stored[c].vector = sample_encode (to_samples (
        pixels.channels[c], (float2) (pass.scale, pass.zero_point)));
  }
#if PACKS
  if (count >= LANES && (!GPU_SCHEDULE || pass.aligned)) {
    Words words = 0;

    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
      words |= CONVERT (uint, LANES, sample_to_bits (stored[c].vector))
          << c * sample_SIZE * 8;
    }
    ((__global UnalignedPixels *) to)->pixels =
        TO_STORED (CONVERT (UNSIGNED_OF (PIXEL_BYTES), LANES, words));
    return;
  }
#endif
  UNROLL
  for (int i = 0; i < LANES; i++) {
    if (i >= count)
      break;
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
      ((__global sample_scalar *) to)[i * PERIOD + c * SPACING] =
          stored[c].lanes[i];
    }
  }
}

INLINE Source
find_source (IN_PLANE (in), RemapPass pass, int layer, int row)
{
  int interlaced = !PLAIN && pass.interlaced, field = row & interlaced;
  int channel = layer % pass.layer_period;
  Source source = { ROW (in, layer * pass.in_height + field),
    in_stride << interlaced, pass.in_width,
    (pass.in_height + interlaced - field) >> interlaced,
    (float2) (pass.scale, pass.zero_point) };

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    source.border[c] = pass.border[c];
  if (channel > 0) {
    source.border[0] = channel == 1 ? pass.border[1]
        : channel == 2              ? pass.border[2]
        : channel == 3              ? pass.border[3]
                                    : 0;
  }
  return source;
}

#if GPU_SCHEDULE
INLINE
#else
OUT_OF_LINE
#endif
void
remap_band (IN_PLANE (in), OUT_PLANE (out), IN_PLANE (map),
    const Warp *shared_warp, const RemapPass *shared_pass, int first, int end,
    int top, int layer)
{
  const Warp warp = *shared_warp;
  const RemapPass pass = *shared_pass;

  for (int row = top; row < min (top + BAND, pass.out_height); row++) {
    Source source = find_source (in, in_offset, in_stride, pass, layer, row);
    __global uchar *to = ROW (out, layer * pass.out_height + row);

    for (int start = first; start < end; start += RUN * LANES) {
      int count = GPU_SCHEDULE ? 1 : min (RUN, (end - start - 1) / LANES + 1);
      Points points[RUN];

      for (int i = 0; i < count; i++) {
        points[i] = locate (
            map, map_offset, map_stride, start + i * LANES, row, warp, pass);
      }
      for (int i = 0; i < count; i++) {
        int x = start + i * LANES;
        bool needs_care = !is_inside (source, points[i]) ||
            (GPU_SCHEDULE && BY_WORDS && !pass.aligned);
        Pixels pixels = SELDOM (needs_care)
            ? interpolate_anywhere (source, points[i])
            : interpolate_inside (source, points[i]);

        store_pixels (to + x * PIXEL_BYTES, pixels, end - x, pass);
      }
      if (GPU_SCHEDULE)
        break;
    }
  }
}

/* A work-item has a band of rows: one vector wide on a GPU, and whole on a CPU.
 * Dimension 2 counts layers. */
__kernel void
remap (
    IN_PLANE (in), OUT_PLANE (out), IN_PLANE (map), Warp warp, RemapPass pass)
{
  remap_band (in, in_offset, in_stride, out, out_offset, out_stride, map,
      map_offset, map_stride, &warp, &pass, get_global_id (0) * LANES,
      pass.out_width, get_global_id (1) * BAND, get_global_id (2));
}
