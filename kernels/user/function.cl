/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both schedules need to call a user's function for each sample of the
 * output. It follows frame.cl; a schedule, the user's text and gstcl_CALL
 * follow it.
 *
 * The function is inlined for the edges and for the rest. There its frames name
 * the sample that is being computed, and the compiler then drops the clamps
 * from each read at a constant distance. */

#define gstcl_FRAME_PARAMETER(n) Frame gstcl_frame##n,
#define gstcl_FRAME_ARGUMENT(n) gstcl_frame##n,
#define gstcl_EDGE_ARGUMENT(n) gstcl_around (gstcl_frame##n, x, y, c, false),
#define gstcl_INNER_ARGUMENT(n) gstcl_around (gstcl_frame##n, x, y, c, true),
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
  Frame gstcl_frame##n = gstcl_FRAME (n, gstcl_in##n, n);

/* Narrows "inner" to the size that all inputs have. */
#define gstcl_FIT(n) \
  inner.x = gstcl_least (inner.x, frame_width (gstcl_frame##n, c)); \
  inner.y = gstcl_least (inner.y, frame_height (gstcl_frame##n, c));

/* The samples of component c from gstcl_REACH up to "inner" are away from all
 * edges. */
#define gstcl_DECLARE_INNER \
  int2 inner = (int2) (width, height) + gstcl_REACH; \
  gstcl_EACH_INPUT (gstcl_FIT) inner -= gstcl_REACH

#define gstcl_KERNEL_PARAMETERS \
  float4 p, \
      __constant gstcl_Parameters *parameters gstcl_PARAMETERS (out) \
          gstcl_EACH_INPUT (gstcl_PARAMETERS)

#define gstcl_VALUE(ARGUMENT) \
  gstcl_out_from_real (gstcl_call (gstcl_EACH_INPUT (ARGUMENT) x, y, c, p), \
      (float2) (place_out.scale, place_out.zero_point))

INLINE int
gstcl_least (int a, int b)
{
  return a < b ? a : b;
}

INLINE void
gstcl_store (
    Frame out, Frame in, gstcl_Column x, int y, int c, gstcl_out_scalar value)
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
