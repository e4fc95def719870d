/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds where the pixels of the output come from. The coordinates are computed
 * for each frame, because that takes less time than reading a table of them. As
 * in OpenCV, whole numbers are the centres of pixels. */
#include "kernels/remap/abi.h"

#define LANES sample_LANES
typedef VECTOR (float, LANES) Floats;
typedef VECTOR (int, LANES) Ints;

typedef struct {
  Floats x, y;
} Points;

#if LANES == 2
#define LANE_NUMBERS (Floats) (0, 1)
#elif LANES == 4
#define LANE_NUMBERS (Floats) (0, 1, 2, 3)
#else
#define LANE_NUMBERS (Floats) (0, 1, 2, 3, 4, 5, 6, 7)
#endif

#define LANES_OF(type) \
  union { \
    VECTOR (type, LANES) vector; \
    type lanes[LANES]; \
  }

/* Returns a * b + c for vectors and scalars. A CPU that has no instruction for
 * fma() would take very long over it. */
#if GPU_SCHEDULE || X86_AVX2
#define MAD(a, b, c) MULTIPLY_ADD ((Floats) (a), (Floats) (b), (Floats) (c))
#else
#define MAD(a, b, c) ((Floats) (a) * (Floats) (b) + (Floats) (c))
#endif

#if MODEL == MODEL_HOMOGRAPHY || MODEL == MODEL_PINHOLE
INLINE Points
project (Floats x, Floats y, Warp warp)
{
#define DOT(row) \
  MAD (x, warp.matrix[3 * row], \
      MAD (y, warp.matrix[3 * row + 1], warp.matrix[3 * row + 2]))
  Floats scale = 1 / DOT (2);

  return (Points){ DOT (0) * scale, DOT (1) * scale };
}
#endif

#if MODEL == MODEL_FISHEYE
/* Returns atan (r) / r from the square of r, by formula 4.4.49 of Abramowitz
 * and Stegun. PoCL's atan() is a call for each vector. */
INLINE Floats
angle_over_radius (Floats square)
{
  Ints is_wide = square > 1;
  Floats inverse = 1 / sqrt (is_wide ? square : 1);
  Floats z = is_wide ? inverse * inverse : square;
  Floats sum = MAD (0.0028662257f, z, -0.0161657367f);

  sum = MAD (MAD (sum, z, 0.0429096138f), z, -0.0752896400f);
  sum = MAD (MAD (sum, z, 0.1065626393f), z, -0.1420889944f);
  sum = MAD (MAD (MAD (sum, z, 0.1999355085f), z, -0.3333314528f), z, 1);
  return is_wide ? MAD (-inverse, sum, M_PI_2_F) * inverse : sum;
}
#endif

#if MODEL != MODEL_MAP
INLINE Points
locate_in_frame (Floats x, float y, Warp warp)
{
#if MODEL == MODEL_HOMOGRAPHY
  return project (x, y, warp);
#else
  Floats dx = x - warp.cx, u = dx * warp.inverse_fx;
  float dy = y - warp.cy, v = dy * warp.inverse_fy;
  Floats r2 = MAD (u, u, v * v);

#if MODEL == MODEL_FISHEYE
  Floats ratio = angle_over_radius (r2), t2 = ratio * ratio * r2;
  Floats sum = MAD (MAD (MAD (warp.k4, t2, warp.k3), t2, warp.k2), t2, warp.k1);
  Floats growth = MAD (MAD (sum, t2, 1), ratio, -1);

  return (Points){ MAD (dx, growth, x), MAD (dy, growth, y) };
#else
  Floats radial = MAD (MAD (warp.k3, r2, warp.k2), r2, warp.k1);
  Floats tangential = MAD (u, 2 * warp.p2, 2 * warp.p1 * v);

#if MODEL == MODEL_BROWN
  /* Only the displacement is rounded, so a lens with no distortion is exact. */
  Floats growth = MAD (radial, r2, tangential);

  return (Points){ MAD (dx, growth, MAD (r2, warp.fx * warp.p2, x)),
    MAD (dy, growth, MAD (r2, warp.fy * warp.p1, y)) };
#else
  Floats below = MAD (MAD (MAD (warp.k6, r2, warp.k5), r2, warp.k4), r2, 1);
  Floats gain = MAD (radial, r2, 1) / below + tangential;

  return project (MAD (u, gain, r2 * MAD (warp.s2, r2, warp.s1 + warp.p2)),
      MAD (v, gain, r2 * MAD (warp.s4, r2, warp.s3 + warp.p1)), warp);
#endif
#endif
#endif
}
#else
INLINE float2
map_entry (IN_PLANE (map), int x, int y, RemapPass pass)
{
  return vload2 (min (x, pass.map_width - 1),
      (__global const float *) ROW (map, min (y, pass.map_height - 1)));
}

#define MAP_ENTRY(x, y) map_entry (map, map_offset, map_stride, x, y, pass)

/* A chroma pixel that lies between entries of the map takes their mean. */
INLINE Points
locate_in_map (IN_PLANE (map), int column, float y, RemapPass pass)
{
  int top = (int) y, bottom = (int) (y + 0.5f);

  if ((PLAIN || pass.sub_x * pass.sub_y == 1) &&
      column + LANES <= pass.map_width) {
    VECTOR (float, TWICE_LANES)
    pairs = VECTOR (vload, TWICE_LANES) (
        0, (__global const float *) ROW (map, top) + 2 * column);

    return (Points){ pairs.even, pairs.odd };
  }

  LANES_OF (float) xs, ys;
  UNROLL
  for (int i = 0; i < LANES; i++) {
    float x = (column + i) * pass.sub_x + pass.site_x;
    int left = (int) x, right = (int) (x + 0.5f);
    float2 point = PLAIN ? MAP_ENTRY (left, top)
                         : 0.25f *
            ((MAP_ENTRY (left, top) + MAP_ENTRY (right, top)) +
                (MAP_ENTRY (left, bottom) + MAP_ENTRY (right, bottom)));

    xs.lanes[i] = point.x;
    ys.lanes[i] = point.y;
  }
  return (Points){ xs.vector, ys.vector };
}
#endif

/* Returns the places in the input's plane, or in its field, for the pixels of
 * @row from @column on. With PLAIN, neither differs from the frame. */
INLINE Points
locate (IN_PLANE (map), int column, int row, Warp warp, RemapPass pass)
{
  Floats x = (float) column + LANE_NUMBERS;
  float y = row;

  if (!PLAIN) {
    x = MAD (x, pass.sub_x, pass.site_x);
    y = y * pass.sub_y + pass.site_y;
  }
#if MODEL == MODEL_MAP
  Points at = locate_in_map (map, map_offset, map_stride, column, y, pass);
#else
  Points at = locate_in_frame (x, y, warp);
#endif
  if (!PLAIN) {
    float fields = pass.interlaced ? 0.5f : 1;
    float top = pass.site_y + (row & pass.interlaced) * pass.sub_y;

    at.x = MAD (at.x, pass.inverse_sub_x, -pass.site_x * pass.inverse_sub_x);
    at.y = MAD (
        at.y, pass.inverse_sub_y * fields, -top * pass.inverse_sub_y * fields);
  }
  return at;
}
