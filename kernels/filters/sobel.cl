/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The length of Sobel's gradient. It follows linear.cl. */

typedef struct {
  Lanes across;
  Lanes down;
} Sum;

INLINE Sum
start (const Lanes *centres, Filter filter)
{
  return (Sum){ 0, 0 };
}

INLINE void
add_row (Sum *sum, const Row *row, int dy, Filter filter)
{
  Lanes left = at (row, -1), middle = at (row, 0), right = at (row, 1);

  sum->across += (dy == 0 ? 2.0f : 1.0f) * (right - left);
  if (dy != 0)
    sum->down += (float) dy * (left + right + (middle + middle));
}

INLINE Lanes
finish (const Sum *sum, int channel, Filter filter)
{
  Lanes square = sum->across * sum->across + sum->down * sum->down;

#if NVIDIA_CAPABILITY && !sample_FLOAT
  return scale (native_sqrt (square), filter);
#else
  return scale (sqrt (square), filter);
#endif
}
