/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Access to one type of sample. gst_cl_source_add_sample() includes this once
 * for each prefix, and S (name) stands for prefix_name. It also defines
 * prefix_TYPE and the numbers prefix_LANES, _SIZE, _SIGNED, _FLOAT, _DEPTH,
 * _SHIFT, _SWAPPED, _QUANTIZED and _PRECISE.
 *
 * A sample has three forms: as it is stored; its value, with byte order and
 * shift undone (for a half, its bits); and the real number that it means. */

#define S_CONVERT(type, x) CONVERT (type, S (LANES), x)
#define S_AS(type, x) REINTERPRET (type, S (LANES), x)
#define S_BYTES (S (SIZE) * S (LANES))
#if S(PRECISE) && defined(cl_khr_fp64)
#define S_REAL double
#else
#define S_REAL float
#endif

typedef S (TYPE) S (scalar);
typedef VECTOR (S (TYPE), S (LANES)) S (vector);
typedef S_REAL S (real_scalar);
typedef VECTOR (S_REAL, S (LANES)) S (real);
/* The same bits as an unsigned integer, and the type of a comparison. */
typedef VECTOR (UNSIGNED_OF (S (SIZE)), S (LANES)) S (bits);
typedef VECTOR (SIGNED_OF (S (SIZE)), S (LANES)) S (mask);

INLINE
S (bits) S (to_bits) (S (vector) value)
{
  return S_AS (UNSIGNED_OF (S (SIZE)), value);
}

INLINE
S (vector) S (from_bits) (S (bits) bits)
{
  return S_AS (S (TYPE), bits);
}

#if !S(FLOAT)
INLINE
S (scalar) S (max) (void)
{
  return (S (scalar)) (ULONG_MAX >> (64 - S (DEPTH) + S (SIGNED)));
}

INLINE
S (scalar) S (min) (void)
{
  return S (SIGNED) ? (S (scalar)) ~S (max) () : 0;
}
#endif

INLINE
S (vector) S (decode) (S (vector) stored)
{
#if S(SWAPPED)
  stored = stored << 8 | stored >> 8;
#endif
#if S(DEPTH) < 8 * S(SIZE)
  stored = (stored >> S (SHIFT)) & (S (vector)) S (max) ();
#endif
  return stored;
}

INLINE
S (vector) S (encode) (S (vector) value)
{
#if S(SHIFT)
  value <<= S (SHIFT);
#endif
#if S(SWAPPED)
  value = value << 8 | value >> 8;
#endif
  return value;
}

/* These two take any address that is aligned for one sample. */
typedef struct __attribute__ ((packed, aligned (S (SIZE)))) {
  S (vector) samples;
} S (unaligned);

INLINE
S (vector) S (load) (__global const uchar *from)
{
  return S (decode) (((__global const S (unaligned) *) from)->samples);
}

INLINE void
S (store) (__global uchar *to, S (vector) value)
{
  ((__global S (unaligned) *) to)->samples = S (encode) (value);
}

/* A GPU moves an unaligned vector sample by sample, and an aligned one at once
 * only if it is typed as whole words. */
#if S_BYTES == 16
#define S_WORDS uint4
#elif S_BYTES == 8
#define S_WORDS uint2
#elif S_BYTES == 4
#define S_WORDS uint
#else
#define S_WORDS VECTOR (S (TYPE), S (LANES))
#endif

INLINE
S (vector) S (load_aligned) (__global const uchar *from)
{
  return S (decode) (S_AS (S (TYPE), *(__global const S_WORDS *) from));
}

INLINE void
S (store_aligned) (__global uchar *to, S (vector) value)
{
  *(__global S_WORDS *) to = PASTE (as_, S_WORDS) (S (encode) (value));
}

/* These two move only the first @count samples, for the end of a row. */
typedef union {
  S (vector) vector;
  S (scalar) lanes[S (LANES)];
} S (lanes);

INLINE
S (vector) S (load_some) (__global const uchar *from, int count)
{
  S (lanes) stored = { (S (vector)) 0 };

  UNROLL
  for (int i = 0; i < S (LANES); i++) {
    if (i < count)
      stored.lanes[i] = ((__global const S (scalar) *) from)[i];
  }
  return S (decode) (stored.vector);
}

INLINE void
S (store_some) (__global uchar *to, S (vector) value, int count)
{
  S (lanes) stored = { S (encode) (value) };

  UNROLL
  for (int i = 0; i < S (LANES); i++) {
    if (i < count)
      ((__global S (scalar) *) to)[i] = stored.lanes[i];
  }
}

/* @quantization is the scale and the zero point; others ignore it. */
INLINE
S (real) S (to_real) (S (vector) value, float2 quantization)
{
#if S(FLOAT) && S(SIZE) == 2
  return S_CONVERT (S_REAL,
      VECTOR (vload_half, S (LANES)) (0, (const __private half *) &value));
#elif GPU_SCHEDULE && S(SIZE) == 2 && !S(SIGNED) && !S(QUANTIZED) && !S(PRECISE)
  /* A GPU's conversions are slower than its additions. */
  return S_AS (float, S_CONVERT (uint, value) | as_uint (0x1p23f)) - 0x1p23f;
#elif S(QUANTIZED)
  return (S_CONVERT (S_REAL, value) - (S_REAL) quantization.y) *
      (S_REAL) quantization.x;
#else
  return S_CONVERT (S_REAL, value);
#endif
}

/* Rounds half to even and saturates. For an integer, NaN counts as zero. */
INLINE
S (vector) S (from_real) (S (real) x, float2 quantization)
{
#if S(FLOAT) && S(SIZE) == 2
  S (vector) value;

  PASTE (VECTOR (vstore_half, S (LANES)), _rte)
  (x, 0, (__private half *) &value);
  return value;
#elif S(FLOAT)
  return S_CONVERT (float, x);
#elif S(SIZE) > 2
  /* NVIDIA converts a NaN to the lowest long. */
  x = x == x ? x : (S (real)) 0;
  return PASTE (PASTE (convert_, VECTOR (S (TYPE), S (LANES))), _sat_rte) (x);
#else
  const S_REAL zero = S (QUANTIZED) ? quantization.y : 0;
  const S (real) low = S (min) () - zero, high = S (max) () - zero;
  /* Adding this leaves no bits for a fraction, so the sum is rounded. That is
   * quicker than rint() on a CPU and on a GPU. */
  const S_REAL rounder = sizeof (S_REAL) == 4 ? 0x1.8p23f : 0x1.8p52f;

#if S(QUANTIZED)
  x /= (S_REAL) quantization.x;
#endif
#if S(SIGNED) || S(QUANTIZED)
  x = x == x ? x : (S (real)) 0;
#endif
  x = x > low ? x : low;
  x = x < high ? x : high;
#if S(PRECISE)
  return S_CONVERT (
      S (TYPE), S_CONVERT (int, (x + rounder) - (rounder - zero)));
#else
  /* The low bits of the sum are the integer. */
  return S_CONVERT (
      S (TYPE), S_AS (int, x + rounder) - (as_int (rounder) - (int) zero));
#endif
#endif
}

#undef S_CONVERT
#undef S_AS
#undef S_BYTES
#undef S_REAL
#undef S_WORDS
