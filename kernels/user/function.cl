/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Calls a user's function for each sample of the output, whose format is that
 * of input 0. It follows frame.cl; the user's text and gstcl_CALL follow it. */

#define gstcl_FRAME_PARAMETER(n) Frame gstcl_frame##n,
#define gstcl_FRAME_ARGUMENT(n) gstcl_frame##n,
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

#define gstcl_FRAME(name, n) \
  { \
    data0_##name, data1_##name, data2_##name, data3_##name, place_##name, \
        gstcl_in##n##_FORMAT, n, \
        gstcl_in##n##_COMPONENTS ? gstcl_in##n##_COMPONENTS \
                                 : place_##name.components, \
        gstcl_clamp (picture, place_##name.batch), \
        (gstcl_in##n##_MAX - place_##name.zero_point) * place_##name.scale \
  }
#define gstcl_DECLARE_FRAME(n) const Frame gstcl_frame##n = gstcl_FRAME (n, n);

/* A work-item has one pixel on a GPU, and one row on a CPU. */
__kernel void
gstcl_function (
    float4 p gstcl_PARAMETERS (out) gstcl_EACH_INPUT (gstcl_PARAMETERS))
{
  const uint item = get_global_id (0);
  const uint row = GPU_SCHEDULE ? item / place_out.width : item;
  const int start = GPU_SCHEDULE ? item - row * place_out.width : 0;
  const int picture = row / place_out.height;
  const int y = row - picture * place_out.height;
  const Frame out = gstcl_FRAME (out, 0);
  gstcl_EACH_INPUT (gstcl_DECLARE_FRAME);

  if (picture >= place_out.batch)
    return;

#if gstcl_in0_COMPONENTS
  UNROLL
#endif
  for (int c = 0; c < out.components; c++) {
    int end = y < frame_height (out, c) ? frame_width (out, c) : 0;

    for (int x = start; x < end; x++) {
      __global uchar *to = gstcl_address (out, x, y, c);
      float value =
          gstcl_call (gstcl_EACH_INPUT (gstcl_FRAME_ARGUMENT) x, y, c, p);

      gstcl_in0_store (to,
          gstcl_in0_from_real (
              value, (float2) (place_out.scale, place_out.zero_point)));
      if (gstcl_UNUSED != 0 && c == 0) {
        const int distance = gstcl_UNUSED * gstcl_in0_SIZE;

        gstcl_in0_store (to + distance,
            gstcl_in0_load (gstcl_address (gstcl_frame0, x, y, 0) + distance));
      }
      if (GPU_SCHEDULE)
        break;
    }
  }
}
