/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows sample.cl. A key is an unsigned integer, as wide as the sample, that
 * sorts as the sample should on any device: for floats, -inf < -0 < +0 < +inf <
 * NaN. With IGNORE_ZERO, zeros have the key 0 and nothing else does. */

#define K_KEY(x) ((S (bits)) (UNSIGNED_OF (S (SIZE))) (x))
#define K_SIGN (1u << (8 * S (SIZE) - 1))
/* The NaNs with a sign bit would sort first; subtracting their number wraps
 * them round to the end. */
#define K_NANS (S (SIZE) == 4 ? 0x7fffffu : 0x3ffu)
#if S(FLOAT)
#define K_FIRST_ZERO K_KEY (K_SIGN - K_NANS - 1)
#define K_LAST_ZERO K_KEY (K_SIGN - K_NANS)
#else
#define K_FIRST_ZERO K_KEY (K_SIGN)
#define K_LAST_ZERO K_KEY (K_SIGN)
#endif

/* All ones where the top bit is set. */
INLINE
S (bits) S (spread_sign) (S (bits) bits)
{
  return REINTERPRET (UNSIGNED_OF (S (SIZE)), S (LANES),
      (S (mask)) (REINTERPRET (SIGNED_OF (S (SIZE)), S (LANES), bits) >>
          (8 * S (SIZE) - 1)));
}

INLINE
S (bits) S (to_key) (S (vector) value)
{
  S (bits) key = S (to_bits) (value);

#if S(FLOAT)
  key = (key ^ (S (spread_sign) (key) | K_KEY (K_SIGN))) - K_KEY (K_NANS);
#elif S(SIGNED)
  key ^= K_KEY (K_SIGN);
#endif
#if IGNORE_ZERO && (S(FLOAT) || S(SIGNED))
  key = key > K_LAST_ZERO  ? key
      : key < K_FIRST_ZERO ? key + K_KEY (1)
                           : K_KEY (0);
#endif
  return key;
}

INLINE
S (vector) S (from_key) (S (bits) key)
{
#if IGNORE_ZERO && (S(FLOAT) || S(SIGNED))
  key = key > K_LAST_ZERO ? key
      : key == K_KEY (0)  ? K_LAST_ZERO
                          : key - K_KEY (1);
#endif
#if S(FLOAT)
  key += K_KEY (K_NANS);
  key ^= ~S (spread_sign) (key) | K_KEY (K_SIGN);
#elif S(SIGNED)
  key ^= K_KEY (K_SIGN);
#endif
  return S (from_bits) (key);
}

/* @result where it differs from @centre by more than @threshold, which is not
 * negative; else @centre. */
INLINE
S (vector)
S (apply_threshold) (S (vector) result, S (vector) centre, float threshold)
{
#if S(FLOAT)
  const float2 unused = 0;
  S (real)
  difference = S (to_real) (result, unused) - S (to_real) (centre, unused);

  return CONVERT (
             SIGNED_OF (S (SIZE)), S (LANES), fabs (difference) <= threshold)
      ? centre
      : result;
#else
  S (bits)
  difference = S (to_bits) (result > centre ? result : centre) -
      S (to_bits) (result > centre ? centre : result);

  return difference > K_KEY ((uint) threshold) ? result : centre;
#endif
}

#undef K_KEY
#undef K_SIGN
#undef K_NANS
#undef K_FIRST_ZERO
#undef K_LAST_ZERO
