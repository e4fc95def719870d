/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a user's function may call; docs/kernels.md describes it. All other
 * names start with gstcl_. For each input n the host adds sample.cl as
 * gstcl_inn, and gstcl_EACH_INPUT (X) expands X (n) for all of them. */

enum {
  gstcl_VIDEO,
  gstcl_NHWC,
  gstcl_NCHW
};

/* Samples from one of a component's to the next, and log2 of its subsampling.
 */
typedef struct {
  int step;
  int w_sub;
  int h_sub;
} gstcl_Component;

/* What is known when the kernel is built. */
typedef struct {
  int kind;
  int sample_size;
  int alpha;
  int is_yuv;
  gstcl_Component c0, c1, c2, c3;
} gstcl_Format;

/* Place in gstclfunctionop.c. */
typedef struct {
  int offset0, offset1, offset2, offset3;
  int stride0, stride1, stride2, stride3;
  int width;
  int height;
  int components;
  int batch;
  float scale;
  float zero_point;
} gstcl_Place;

/* It has no arrays, which a GPU would keep in memory. */
typedef struct {
  __global uchar *data0, *data1, *data2, *data3;
  gstcl_Place place;
  gstcl_Format format;
  int input;
  int components;
  int picture;
  float max;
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
  return f.components;
}

INLINE int
frame_width (Frame f, int c)
{
  c = gstcl_clamp (c, f.components);
  return -(-f.place.width >> gstcl_PICK (c, f.format.c, .w_sub));
}

INLINE int
frame_height (Frame f, int c)
{
  c = gstcl_clamp (c, f.components);
  return -(-f.place.height >> gstcl_PICK (c, f.format.c, .h_sub));
}

INLINE float
frame_max (Frame f)
{
  return f.max;
}

INLINE bool
is_alpha (Frame f, int c)
{
  return c >= 0 && c == f.format.alpha;
}

INLINE bool
is_chroma (Frame f, int c)
{
  return f.format.is_yuv && (c == 1 || c == 2);
}

/* For a sample that exists. */
INLINE __global uchar *
gstcl_address (Frame f, int x, int y, int c)
{
  const int size = f.format.sample_size;

  if (f.format.kind == gstcl_VIDEO) {
    return gstcl_PICK (c, f.data, ) + gstcl_PICK (c, f.place.offset, ) +
        y * gstcl_PICK (c, f.place.stride, ) +
        x * gstcl_PICK (c, f.format.c, .step) * size;
  }

  const bool planar = f.format.kind == gstcl_NCHW;
  int layer = planar ? f.picture * f.components + c : f.picture;
  return f.data0 + f.place.offset0 +
      (layer * f.place.height + y) * f.place.stride0 +
      (planar ? x : x * f.components + c) * size;
}

INLINE float
gstcl_load (Frame f, int x, int y, int c)
{
  __global const uchar *from =
      gstcl_address (f, x, y, gstcl_clamp (c, f.components));
  float2 quantization = (float2) (f.place.scale, f.place.zero_point);

#define gstcl_LOAD(n) \
  if (f.input == n) \
    return gstcl_in##n##_to_real (gstcl_in##n##_load (from), quantization);
  gstcl_EACH_INPUT (gstcl_LOAD);
  return 0;
}

INLINE float
sample (Frame f, int x, int y, int c)
{
  return gstcl_load (f, gstcl_clamp (x, frame_width (f, c)),
      gstcl_clamp (y, frame_height (f, c)), c);
}

INLINE float
sample_mirror (Frame f, int x, int y, int c)
{
  return gstcl_load (f, gstcl_mirror (x, frame_width (f, c)),
      gstcl_mirror (y, frame_height (f, c)), c);
}

INLINE float
sample_wrap (Frame f, int x, int y, int c)
{
  return gstcl_load (f, gstcl_wrap (x, frame_width (f, c)),
      gstcl_wrap (y, frame_height (f, c)), c);
}

INLINE float
sample_or (Frame f, int x, int y, int c, float outside)
{
  return x >= 0 && y >= 0 && x < frame_width (f, c) && y < frame_height (f, c)
      ? gstcl_load (f, x, y, c)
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
