/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Calls a user's function for each sample of the output. It follows frame.cl;
 * the user's text and gstcl_CALL follow it.
 *
 * The function is inlined twice. Near the edges it is as written. Elsewhere its
 * frames name the sample that is being computed, and the compiler then drops
 * the clamps from each read at a constant distance. What remains is a plain
 * loop, which a CPU's compiler turns into vectors, and in which a GPU's shares
 * the loads of neighbours. */

#define gstcl_FRAME_PARAMETER(n) Frame gstcl_frame##n,
#define gstcl_FRAME_ARGUMENT(n) gstcl_frame##n,
#define gstcl_INNER_ARGUMENT(n) gstcl_around (gstcl_frame##n, x, y, c),
#define gstcl_SIGNATURE \
  gstcl_EACH_INPUT (gstcl_FRAME_PARAMETER) int gstcl_x, int gstcl_y, \
      int gstcl_c, float4 gstcl_p

/* Inlined, the function sees each format as constants. */
#define gstcl_CALL(name) \
  static __attribute__ ((flatten)) float gstcl_call (gstcl_SIGNATURE) \
  { \
    return name (gstcl_EACH_INPUT (gstcl_FRAME_ARGUMENT) gstcl_x, gstcl_y, \
        gstcl_c, gstcl_p); \
  } \
  float name (gstcl_SIGNATURE);

INLINE float gstcl_call (gstcl_SIGNATURE);

#define gstcl_PARAMETERS(n) \
  , __global uchar *data0_##n, __global uchar *data1_##n, \
      __global uchar *data2_##n, __global uchar *data3_##n, \
      gstcl_Place place_##n
#define gstcl_ARGUMENTS(n) \
  , data0_##n, data1_##n, data2_##n, data3_##n, place_##n

#define gstcl_SHAPE(name, prefix) \
  { \
    place_##name, prefix##_FORMAT, \
        prefix##_COMPONENTS ? prefix##_COMPONENTS : place_##name.components, \
        (prefix##_MAX - place_##name.zero_point) * place_##name.scale \
  }
#define gstcl_FRAME(name, prefix, input) \
  { \
    data0_##name, data1_##name, data2_##name, data3_##name, \
        gstcl_SHAPE (name, prefix), gstcl_SHAPE (out, gstcl_out), parameters, \
        input, gstcl_clamp (picture, place_##name.batch) \
  }
#define gstcl_DECLARE_FRAME(n) \
  const Frame gstcl_frame##n = gstcl_FRAME (n, gstcl_in##n, n);

/* Narrows "inner" to the size that all inputs have. */
#define gstcl_FIT(n) \
  inner.x = gstcl_least (inner.x, frame_width (gstcl_frame##n, c)); \
  inner.y = gstcl_least (inner.y, frame_height (gstcl_frame##n, c));

/* The samples that a CPU computes before it stores them. */
#define gstcl_RUN 256

#define gstcl_VALUE(ARGUMENT) \
  gstcl_out_from_real (gstcl_call (gstcl_EACH_INPUT (ARGUMENT) x, y, c, p), \
      (float2) (place_out.scale, place_out.zero_point))

INLINE int
gstcl_least (int a, int b)
{
  return a < b ? a : b;
}

INLINE void
gstcl_store (Frame out, Frame in, int x, int y, int c, gstcl_out_scalar value)
{
  const int unused = gstcl_UNUSED * gstcl_out_SIZE;
  __global uchar *to = gstcl_address (out, x, y, c);

  gstcl_out_store (to, value);
#if gstcl_UNUSED && gstcl_KEEPS_FORMAT
  if (c == 0)
    gstcl_out_store (
        to + unused, gstcl_out_load (gstcl_address (in, x, y, 0) + unused));
#elif gstcl_UNUSED
  if (c == 0)
    gstcl_out_store (to + unused, gstcl_out_max ());
#endif
}

#if GPU_SCHEDULE
INLINE
#else
OUT_OF_LINE
#endif
void
gstcl_compute (int left, int top, int picture, float4 p,
    __constant gstcl_Parameters *parameters gstcl_PARAMETERS (out)
        gstcl_EACH_INPUT (gstcl_PARAMETERS))
{
  const Frame out = gstcl_FRAME (out, gstcl_out, -1);
  gstcl_EACH_INPUT (gstcl_DECLARE_FRAME);

#if gstcl_out_COMPONENTS
  UNROLL
#endif
  for (int c = 0; c < frame_components (out); c++) {
    const int width = frame_width (out, c), height = frame_height (out, c);
    /* The samples from gstcl_REACH up to these are away from all edges. */
    int2 inner = (int2) (width, height) + gstcl_REACH;

    gstcl_EACH_INPUT (gstcl_FIT);
    inner -= gstcl_REACH;
    if (top >= height)
      continue;

#if GPU_SCHEDULE
    if (left >= gstcl_REACH && left + gstcl_ACROSS <= inner.x &&
        top >= gstcl_REACH && top + gstcl_DOWN <= inner.y) {
      union {
        gstcl_out_scalar samples[gstcl_ACROSS];
        uint word;
      } rows[gstcl_DOWN];

      UNROLL
      for (int i = 0; i < gstcl_ACROSS * gstcl_DOWN; i++) {
        int x = left + i % gstcl_ACROSS, y = top + i / gstcl_ACROSS;

        rows[y - top].samples[x - left] = gstcl_VALUE (gstcl_INNER_ARGUMENT);
      }
      UNROLL
      for (int i = 0; i < gstcl_DOWN; i++) {
        __global uchar *to = gstcl_address (out, left, top + i, c);

        if (gstcl_ACROSS == 4 && gstcl_out_SIZE == 1 && IS_ALIGNED (to, 4)) {
          *(__global uint *) to = rows[i].word;
          continue;
        }
        UNROLL
        for (int j = 0; j < gstcl_ACROSS; j++)
          gstcl_store (
              out, gstcl_frame0, left + j, top + i, c, rows[i].samples[j]);
      }
      continue;
    }
    NO_UNROLL
    for (int i = 0; i < gstcl_ACROSS * gstcl_DOWN; i++) {
      int x = left + i % gstcl_ACROSS, y = top + i / gstcl_ACROSS;

      if (x < width && y < height)
        gstcl_store (
            out, gstcl_frame0, x, y, c, gstcl_VALUE (gstcl_FRAME_ARGUMENT));
    }
#else
    const int y = top;

    /* Results wait in private memory, which no read of a frame can alias. */
    for (int start = gstcl_REACH; start < inner.x; start += gstcl_RUN) {
      const int count = gstcl_least (gstcl_RUN, inner.x - start);
      gstcl_out_scalar results[gstcl_RUN];

      for (int x = start; x < start + count; x++)
        results[x - start] = gstcl_VALUE (gstcl_INNER_ARGUMENT);
      for (int i = 0; i < count; i++)
        gstcl_store (out, gstcl_frame0, start + i, y, c, results[i]);
    }
    NO_UNROLL
    for (int x = 0; x < width; x++) {
      if (x == gstcl_REACH && inner.x > x)
        x = inner.x;
      if (x < width)
        gstcl_store (
            out, gstcl_frame0, x, y, c, gstcl_VALUE (gstcl_FRAME_ARGUMENT));
    }
#endif
  }
}

/* A work-item has a block of gstcl_ACROSS by gstcl_DOWN samples of each
 * component on a GPU, and one row on a CPU. Dimension 2 counts pictures. */
__kernel void
gstcl_function (float4 p,
    __constant gstcl_Parameters *parameters gstcl_PARAMETERS (out)
        gstcl_EACH_INPUT (gstcl_PARAMETERS))
{
  gstcl_compute (get_global_id (0) * gstcl_ACROSS,
      get_global_id (1) * gstcl_DOWN, get_global_id (2), p,
      parameters gstcl_ARGUMENTS (out) gstcl_EACH_INPUT (gstcl_ARGUMENTS));
}

/* Only a loop with no loops inside becomes vectors, and PoCL unrolls none
 * unless it is told to. This affects only the text that follows. */
#if CLANG_VECTORS && gstcl_UNROLLS
#pragma clang diagnostic ignored "-Wpass-failed"
#define for _Pragma ("clang loop unroll(full)") for
#endif
