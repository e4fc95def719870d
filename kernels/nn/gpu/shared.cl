/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the GPU's own kernels share. The host defines GROUP_SIZE, WANTS_PTX, and
 * IN_STORAGE for the input. Where it also defines FUNCTION and its like, they
 * replace the arguments, so that the kernel has no branches between its loads.
 */
#include "kernels/nn/abi.h"
#include "kernels/nn/gpu/abi.h"

#pragma OPENCL FP_CONTRACT ON

#define LANES NN_GPU_LANES
typedef float4 Vector;

#include "kernels/nn/functions.cl"

#define HAS_PTX (WANTS_PTX && NVIDIA_CAPABILITY >= 80)
#define BUFFERS __global float *heap, __global const float *restrict weights
#define KERNEL \
  __kernel __attribute__ ((reqd_work_group_size (GROUP_SIZE, 1, 1))) void

INLINE uint
divide (uint number, NnDivisor divisor)
{
  return (mul_hi (number, (uint) divisor.multiplier) + number) >> divisor.shift;
}

/* Returns the remainder, and leaves the quotient in @number. */
INLINE uint
take_digit (uint *number, NnDivisor divisor)
{
  const uint whole = *number;

  *number = divide (whole, divisor);
  return whole - *number * divisor.value;
}

/* The arithmetic is unsigned because a pixel of the padding may overflow it. */
INLINE uint
locate (NnPixels pixels, uint image, uint y, uint x)
{
  return pixels.offset + image * pixels.image_stride + y * pixels.row_stride +
      x * pixels.pixel_stride;
}

#if HAS_PTX

INLINE float2
widen_pair (uint pair)
{
  float low, high;

  __asm__("{ .reg .f16 l, h; mov.b32 {l, h}, %2; "
          "cvt.f32.f16 %0, l; cvt.f32.f16 %1, h; }"
          : "=f"(low), "=f"(high)
          : "r"(pair));
  return (float2) (low, high);
}

INLINE float4
widen (uint2 halves)
{
  return (float4) (widen_pair (halves.x), widen_pair (halves.y));
}

INLINE uint
narrow_pair (float low, float high)
{
  uint pair;

  __asm__("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

INLINE uint2
narrow (float4 x)
{
  return (uint2) (narrow_pair (x.s0, x.s1), narrow_pair (x.s2, x.s3));
}

/* These move under a predicate. Branches would wait for each load in turn. */
#define IF_WANTED(operand) "{ .reg .pred p; setp.ne.b32 p, " operand ", 0; @p "

INLINE uint4
load_16_if (__global const void *from, bool is_wanted)
{
  uint x = 0, y = 0, z = 0, w = 0;

  __asm__(IF_WANTED ("%5") "ld.global.nc.v4.b32 {%0, %1, %2, %3}, [%4]; }"
          : "+r"(x), "+r"(y), "+r"(z), "+r"(w)
          : "l"((ulong) from), "r"((uint) is_wanted));
  return (uint4) (x, y, z, w);
}

INLINE uint2
load_8_if (__global const void *from, bool is_wanted)
{
  uint x = 0, y = 0;

  __asm__(IF_WANTED ("%3") "ld.global.nc.v2.b32 {%0, %1}, [%2]; }"
          : "+r"(x), "+r"(y)
          : "l"((ulong) from), "r"((uint) is_wanted));
  return (uint2) (x, y);
}

INLINE void
store_16_if (__global void *to, uint4 value, bool is_wanted)
{
  __asm__ volatile(IF_WANTED ("%5") "st.global.v4.b32 [%4], {%0, %1, %2, %3}; }"
                   :
                   : "r"(value.x), "r"(value.y), "r"(value.z), "r"(value.w),
                   "l"((ulong) to), "r"((uint) is_wanted));
}

INLINE void
store_8_if (__global void *to, uint2 value, bool is_wanted)
{
  __asm__ volatile(
      IF_WANTED ("%3") "st.global.v2.b32 [%2], {%0, %1}; }"
      :
      : "r"(value.x), "r"(value.y), "l"((ulong) to), "r"((uint) is_wanted));
}

INLINE float
limit_value (float x, float low, float high)
{
  __asm__("max.NaN.f32 %0, %0, %1; min.NaN.f32 %0, %0, %2;"
          : "+f"(x)
          : "f"(low), "f"(high));
  return x;
}

INLINE float4
limit (float4 x, float low, float high)
{
  return (float4) (limit_value (x.s0, low, high), limit_value (x.s1, low, high),
      limit_value (x.s2, low, high), limit_value (x.s3, low, high));
}

#else

#if defined(cl_khr_fp16) && !PORTABLE
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

/* A compiler can merge this into a multiply-add of halves to a float. Sums in
 * halves would overflow, and lose the small terms. */
INLINE float4
widen (uint2 halves)
{
  return convert_float4 (as_half4 (halves));
}

INLINE uint2
narrow (float4 x)
{
  return as_uint2 (convert_half4_rte (x));
}

#else

INLINE float4
widen (uint2 halves)
{
  return vload_half4 (0, (const half *) &halves);
}

INLINE uint2
narrow (float4 x)
{
  uint2 halves;

  vstore_half4_rte (x, 0, (half *) &halves);
  return halves;
}

#endif

INLINE uint4
load_16_if (__global const void *from, bool is_wanted)
{
  return is_wanted ? *(__global const uint4 *) from : (uint4) (0);
}

INLINE uint2
load_8_if (__global const void *from, bool is_wanted)
{
  return is_wanted ? *(__global const uint2 *) from : (uint2) (0);
}

INLINE void
store_16_if (__global void *to, uint4 value, bool is_wanted)
{
  if (is_wanted)
    *(__global uint4 *) to = value;
}

INLINE void
store_8_if (__global void *to, uint2 value, bool is_wanted)
{
  if (is_wanted)
    *(__global uint2 *) to = value;
}

#define limit clip

#endif

/* Returns the aligned vector at @index, or zeros. */
INLINE float4
load_if (__global const float *heap, int storage, uint index, bool is_wanted)
{
  if (storage == NN_HALVES)
    return widen (
        load_8_if ((__global const ushort *) heap + index, is_wanted));
  return as_float4 (load_16_if (heap + index, is_wanted));
}

INLINE float
load_value (__global const float *heap, int storage, uint index)
{
  return storage == NN_HALVES ? vload_half (index, (__global const half *) heap)
                              : heap[index];
}

INLINE float4
load_constants (__global const float *weights, uint index)
{
  return *(__global const float4 *) (weights + index);
}

/* Stores the first @count lanes, which are all or none if @is_aligned. */
INLINE void
store (__global float *heap, int storage, bool is_aligned, uint index,
    float4 value, int count)
{
  if (!is_aligned) {
    NO_UNROLL
    for (int i = 0; i < min (count, LANES); i++, value = value.s1230) {
      if (storage == NN_HALVES)
        vstore_half_rte (value.s0, index + i, (__global half *) heap);
      else
        heap[index + i] = value.s0;
    }
  } else if (storage == NN_HALVES) {
    store_8_if ((__global ushort *) heap + index, narrow (value), count > 0);
  } else {
    store_16_if (heap + index, as_uint4 (value), count > 0);
  }
}

/* @filter counts the biases. The result is not yet clipped. */
INLINE float4
activate (__global const float *weights, NnActivation activation, float4 sum,
    uint filter)
{
  const int function = activation.function;
  const float4 x = sum * activation.scale +
      load_constants (weights, activation.biases + filter);

#if HAS_PTX
  /* NVIDIA's native functions are within a few units of the last place. */
  if (function == NN_SIGMOID || function == NN_SILU)
    return native_divide (function == NN_SILU ? x : ONE, 1 + native_exp (-x));
#endif
  return apply_fusable (function, x,
      load_constants (weights, activation.slopes + filter), activation.a,
      activation.b);
}

/* Turns sums into outputs, of which the first @count exist. */
INLINE float4
complete (BUFFERS, const NnEpilogue *epilogue, float4 sum, uint filter,
    uint residual, int count)
{
  const NnActivation activation = epilogue->activation;
  const int storage = epilogue->residual.storage;
  float4 value = activate (weights, activation, sum, filter);

  if (storage != NN_ABSENT && epilogue->is_aligned) {
    value += load_if (heap, storage, residual, count > 0);
  } else if (storage != NN_ABSENT) {
    NO_UNROLL
    for (int i = 0; i < LANES; i++, value = value.s1230)
      value.s0 += i < count ? load_value (heap, storage, residual + i) : 0;
  }
  return limit (value, activation.low, activation.high);
}

INLINE NnEpilogue
specialize (NnEpilogue epilogue)
{
#ifdef FUNCTION
  epilogue.activation.function = FUNCTION;
  epilogue.out.storage = OUT_STORAGE;
  epilogue.residual.storage = RESIDUAL_STORAGE;
  epilogue.is_aligned = IS_ALIGNED_OUTPUT;
#endif
  return epilogue;
}
