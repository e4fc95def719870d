/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changes the type of a sample, with a gain and an offset for each component.
 */
#include "kernels/steps/cast.h"

/* A double gets back what the float of a parameter left out. */
#if IN(PRECISE) && defined(cl_khr_fp64)
#define PARAMETER(first) \
  (CONVERT (double, LANES, PICK_REAL (p, first, c)) + \
      CONVERT (double, LANES, PICK_REAL (p, first + CAST_REMAINDERS, c)))
#else
#define PARAMETER(first) PICK_REAL (p, first, c)
#endif

INLINE
OUT (vector) STEP (finish) (IN (real) x, Components c, Step p)
{
  return OUT (from_real) (
      MULTIPLY_ADD (x, PARAMETER (CAST_GAINS), PARAMETER (CAST_OFFSETS)),
      p.out_quantization);
}

INLINE
OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
{
  /* No real type holds every 64-bit integer. */
#if !IN(FLOAT) && !OUT(FLOAT)
  if (p.mode & CAST_KEEPS_NUMBERS)
    return PASTE (PASTE (convert_, VECTOR (OUT (TYPE), LANES)), _sat) (x);
#elif !IN(FLOAT) && OUT(SIZE) == 4
  if (p.mode & CAST_KEEPS_NUMBERS)
    return CONVERT (float, LANES, x);
#endif
  return STEP (finish) (IN (to_real) (x, p.in_quantization), c, p);
}

#undef PARAMETER
