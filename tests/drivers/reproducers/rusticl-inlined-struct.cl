/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rusticl 25.0 keeps only the last of the structs that this loop stores. With
 * words[1] = 0, words[2] must become 321; it becomes 0. It does not count
 * a copy as a read of the temporary. Without always_inline it is right. */
typedef struct {
  float4 at[5];
} Row;

static inline __attribute__ ((always_inline)) Row
make_row (__global int *words, int r)
{
  Row row;

  for (int k = 0; k < 5; k++)
    row.at[k] = (float4) (words[1] + r + 1);
  return row;
}

__kernel void
inlined_struct (__global int *words)
{
  Row rows[6];

  for (int r = 0; r < 6; r++)
    rows[r] = make_row (words, r);
  words[2] = rows[0].at[2].x + rows[1].at[1].y * 10 + rows[2].at[0].x * 100;
}
