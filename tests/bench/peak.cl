/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Multiply-adds that wait neither for memory nor for each other. The host
 * defines N_ROUNDS, N_CHAINS and LANES. */

#pragma OPENCL FP_CONTRACT ON

typedef VECTOR (float, LANES) Vector;

__kernel void
floats (__global Vector *out, float factor)
{
  Vector sums[N_CHAINS], total = 0;

  UNROLL
  for (int i = 0; i < N_CHAINS; i++)
    sums[i] = out[i];
  UNROLL_4
  for (int round = 0; round < N_ROUNDS; round++) {
    UNROLL
    for (int i = 0; i < N_CHAINS; i++)
      sums[i] = sums[i] * factor + factor;
  }
  UNROLL
  for (int i = 0; i < N_CHAINS; i++)
    total += sums[i];
  out[N_CHAINS + get_global_id (0)] = total;
}

#if NVIDIA_CAPABILITY >= 80
__kernel void
halves (__global float *out, float factor)
{
  float sums[N_CHAINS][4] = { 0 }, total = 0;

  for (int round = 0; round < N_ROUNDS; round++) {
    UNROLL
    for (int i = 0; i < N_CHAINS; i++)
      __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                       "{%0, %1, %2, %3}, {%4, %4, %4, %4}, {%4, %4}, "
                       "{%0, %1, %2, %3};"
                       : "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]),
                       "+f"(sums[i][3])
                       : "r"(as_uint (factor) + i));
  }
  UNROLL
  for (int i = 0; i < N_CHAINS; i++)
    total += sums[i][0];
  out[N_CHAINS + get_global_id (0)] = total;
}
#endif
