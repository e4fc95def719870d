/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sobel edges for clkernel, in any format. A p0 other than 0 is the gain. */

float
sobel (Frame in, int x, int y, int c, float4 p)
{
  if (is_alpha (in, c))
    return sample (in, x, y, c);
  if (is_chroma (in, c))
    return (frame_max (in) + 1) / 2;

  float across = 0, down = 0;
  for (int i = -1; i <= 1; i++) {
    float weight = i == 0 ? 2 : 1;

    across +=
        weight * (sample (in, x + 1, y + i, c) - sample (in, x - 1, y + i, c));
    down +=
        weight * (sample (in, x + i, y + 1, c) - sample (in, x + i, y - 1, c));
  }
  return sqrt (across * across + down * down) * (p.s0 != 0 ? p.s0 : 1);
}
