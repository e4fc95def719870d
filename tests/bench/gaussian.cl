/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The 5x5 Gaussian of clblur, as a user would write it for clkernel. */

__constant float weights[5] = { 1, 4, 6, 4, 1 };
float
gauss (Frame in, int x, int y, int c, float4 p)
{
  float sum = 0;
  for (int j = -2; j <= 2; j++)
    for (int i = -2; i <= 2; i++)
      sum += weights[i + 2] * weights[j + 2] * sample (in, x + i, y + j, c);
  return sum / 256;
}
