/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a user's function may call; docs/kernels.md describes it. All other
 * names start with gstcl_. For each input n the host adds sample.cl as
 * gstcl_inn, and gstcl_EACH_INPUT (X) expands X (n) for all of them. */
#include "kernels/user/abi.h"

/* A CPU's line has a tile's samples, and those that reads around them reach.
 * Its ring has the lines that one row reaches. */
#define gstcl_MARGIN 48
#define gstcl_LINE (gstcl_MARGIN + gstcl_TILE_WIDTH + 4 * gstcl_REACH)
#define gstcl_RING (2 * gstcl_REACH + 1)

/* In the width of an address, a CPU's compiler sees that neighbours adjoin. */
#if GPU_SCHEDULE
typedef int gstcl_Column;
#else
typedef ptrdiff_t gstcl_Column;
#endif

enum {
  gstcl_VIDEO,
  gstcl_NHWC,
  gstcl_NCHW
};

typedef struct {
  /* The first component of its plane, and the samples from that to this. */
  int lead;
  int distance;
  /* The samples from one of its own to the next. */
  int step;
  /* log2 of its subsampling. */
  int w_sub;
  int h_sub;
} gstcl_Component;

/* What is known when the kernel is built. */
typedef struct {
  int kind;
  int sample_size;
  int alpha;
  int is_yuv;
  /* For Bayer, two bits for each site of a 2x2 cell: its colour plus one. */
  int sites;
  gstcl_Component c0, c1, c2, c3;
} gstcl_Format;

typedef struct {
  gstcl_Place place;
  gstcl_Format format;
  int components;
  float max;
} gstcl_Shape;

/* It has no arrays, which a GPU would keep in memory. */
typedef struct {
  __global uchar *data0, *data1, *data2, *data3;
  gstcl_Shape shape;
  gstcl_Shape output;
  __constant gstcl_Parameters *parameters;
  /* The number of the input, or -1 for the output, which cannot be read. */
  int input;
  int picture;
  /* With @is_inner, sample @x of component @c is gstcl_REACH or more from the
   * left and the right edge. On a GPU the same holds for @y. */
  int is_inner;
  int x, y, c;
  /* Whether @lines is a ring for each component, from column @origin on. */
  int has_lines;
  int origin;
  float *lines;
} Frame;

#define gstcl_PICK(c, name, field) \
  (c == 1          ? name##1 field \
          : c == 2 ? name##2 field \
          : c == 3 ? name##3 field \
                   : name##0 field)

INLINE int
gstcl_clamp (int i, int size)
{
  i = i < size ? i : size - 1;
  return i > 0 ? i : 0;
}

INLINE int
gstcl_wrap (int i, int size)
{
  if ((uint) i < (uint) size)
    return i;
  i %= size;
  return i < 0 ? i + size : i;
}

INLINE int
gstcl_mirror (int i, int size)
{
  if ((uint) i < (uint) size)
    return i;

  uint period = size > 1 ? 2 * (uint) (size - 1) : 1;
  uint phase = abs (i) % period;
  return phase < size ? phase : period - phase;
}

INLINE int
frame_components (Frame f)
{
  return f.shape.components;
}

INLINE int
frame_width (Frame f, int c)
{
  c = gstcl_clamp (c, f.shape.components);
  return -(-f.shape.place.width >> gstcl_PICK (c, f.shape.format.c, .w_sub));
}

INLINE int
frame_height (Frame f, int c)
{
  c = gstcl_clamp (c, f.shape.components);
  return -(-f.shape.place.height >> gstcl_PICK (c, f.shape.format.c, .h_sub));
}

INLINE float
frame_max (Frame f)
{
  return f.shape.max;
}

INLINE bool
is_alpha (Frame f, int c)
{
  return c >= 0 && c == f.shape.format.alpha;
}

INLINE bool
is_chroma (Frame f, int c)
{
  return f.shape.format.is_yuv && (c == 1 || c == 2);
}

INLINE Frame
output_frame (Frame f)
{
  f.shape = f.output;
  f.input = -1;
  f.has_lines = 0;
  return f;
}

INLINE int
bayer_color (Frame f, int x, int y)
{
  return (f.shape.format.sites >> (2 * (x & 1) + 4 * (y & 1)) & 3) - 1;
}

INLINE float
parameter (Frame f, int index)
{
  return f.parameters
      ->values[(uint) index < gstcl_MAX_PARAMETERS ? index
                                                   : gstcl_MAX_PARAMETERS];
}

INLINE int
parameter_count (Frame f)
{
  return f.parameters->count;
}

INLINE Frame
gstcl_around (Frame f, int x, int y, int c, bool is_inner)
{
  f.is_inner = is_inner;
  f.x = x;
  f.y = y;
  f.c = c;
  return f;
}

/* Whether a column is sure to exist. That becomes a constant for most reads. */
INLINE bool
gstcl_has_column (Frame f, int x, int c)
{
  c = gstcl_clamp (c, f.shape.components);

  int own = gstcl_clamp (f.c, f.shape.components);
  return f.is_inner && (uint) x - (uint) f.x + gstcl_REACH <= 2 * gstcl_REACH &&
      gstcl_PICK (c, f.shape.format.c, .w_sub) <=
      gstcl_PICK (own, f.shape.format.c, .w_sub);
}

/* On a CPU, rows are found outside the loop, so their clamps cost nothing. */
INLINE bool
gstcl_has_row (Frame f, int y, int c)
{
  c = gstcl_clamp (c, f.shape.components);

  int own = gstcl_clamp (f.c, f.shape.components);
  return GPU_SCHEDULE && f.is_inner &&
      (uint) y - f.y + gstcl_REACH <= 2 * gstcl_REACH &&
      gstcl_PICK (c, f.shape.format.c, .h_sub) <=
      gstcl_PICK (own, f.shape.format.c, .h_sub);
}

/* Reads a sample, and lets @border bring its coordinates into the frame. */
#define gstcl_READ(border) \
  gstcl_load (f, \
      gstcl_has_column (f, x, c) \
          ? (gstcl_Column) f.x + (int) ((uint) x - (uint) f.x) \
          : border (x, frame_width (f, c)), \
      gstcl_has_row (f, y, c) ? y : border (y, frame_height (f, c)), c)

/* Returns the address of a sample that exists. */
INLINE __global uchar *
gstcl_address (Frame f, gstcl_Column x, int y, int c)
{
  const int size = f.shape.format.sample_size;

  if (f.shape.format.kind == gstcl_VIDEO) {
    const int lead = gstcl_PICK (c, f.shape.format.c, .lead);

    return gstcl_PICK (lead, f.data, ) +
        gstcl_PICK (lead, f.shape.place.offset, ) +
        y * gstcl_PICK (lead, f.shape.place.stride, ) +
        (x * gstcl_PICK (c, f.shape.format.c, .step) +
            gstcl_PICK (c, f.shape.format.c, .distance)) *
        size;
  }

  const bool planar = f.shape.format.kind == gstcl_NCHW;
  int layer = planar ? f.picture * f.shape.components + c : f.picture;
  return f.data0 + f.shape.place.offset0 +
      (layer * f.shape.place.height + y) * f.shape.place.stride0 +
      (planar ? x : x * f.shape.components + c) * size;
}

INLINE float
gstcl_load (Frame f, gstcl_Column x, int y, int c)
{
  __global const uchar *from =
      gstcl_address (f, x, y, gstcl_clamp (c, f.shape.components));
  float2 quantization =
      (float2) (f.shape.place.scale, f.shape.place.zero_point);

#define gstcl_LOAD(n) \
  if (f.input == n) \
    return gstcl_in##n##_to_real (gstcl_in##n##_load (from), quantization);
  gstcl_EACH_INPUT (gstcl_LOAD);
  return 0;
}

INLINE bool
gstcl_shares_grid (gstcl_Format a, int of_a, gstcl_Format b, int of_b)
{
  return gstcl_PICK (of_a, a.c, .w_sub) == gstcl_PICK (of_b, b.c, .w_sub) &&
      gstcl_PICK (of_a, a.c, .h_sub) == gstcl_PICK (of_b, b.c, .h_sub);
}

INLINE float *
gstcl_line (Frame f, int y, int c)
{
  return f.lines +
      (c * gstcl_RING + (uint) (y + gstcl_REACH) % gstcl_RING) * gstcl_LINE;
}

INLINE float
sample (Frame f, int x, int y, int c)
{
#if !GPU_SCHEDULE
  const int dx = (uint) x - (uint) f.x, dy = (uint) y - (uint) f.y;

  c = gstcl_clamp (c, f.shape.components);
  if (f.has_lines && (uint) dx + gstcl_REACH <= 2 * gstcl_REACH &&
      (uint) dy + gstcl_REACH <= 2 * gstcl_REACH &&
      gstcl_shares_grid (f.shape.format, c, f.output.format, f.c))
    return gstcl_line (f, y, c)[(gstcl_Column) f.x - f.origin + dx];
#endif
  return gstcl_READ (gstcl_clamp);
}

INLINE float
sample_mirror (Frame f, int x, int y, int c)
{
  return gstcl_READ (gstcl_mirror);
}

INLINE float
sample_wrap (Frame f, int x, int y, int c)
{
  return gstcl_READ (gstcl_wrap);
}

INLINE float
sample_or (Frame f, int x, int y, int c, float outside)
{
  float value = sample (f, x, y, c);

  return (gstcl_has_column (f, x, c) || (uint) x < frame_width (f, c)) &&
          (gstcl_has_row (f, y, c) || (uint) y < frame_height (f, c))
      ? value
      : outside;
}

INLINE float
sample_linear (Frame f, float x, float y, int c)
{
  /* This also turns a NaN into 0. */
  x = fmin (fmax (x, 0.0f), (float) (frame_width (f, c) - 1));
  y = fmin (fmax (y, 0.0f), (float) (frame_height (f, c) - 1));

  int left = (int) x, top = (int) y;
  float across = x - left, down = y - top;
  int right = left + (across > 0), bottom = top + (down > 0);
  float upper = sample (f, left, top, c) * (1 - across) +
      sample (f, right, top, c) * across;
  float lower = sample (f, left, bottom, c) * (1 - across) +
      sample (f, right, bottom, c) * across;
  return upper * (1 - down) + lower * down;
}
