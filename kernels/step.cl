/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the function of a point-wise step may use. A step's source defines
 *
 *   INLINE OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
 *
 * where IN (name) and OUT (name) are the names of sample.cl for its input and
 * output, and STEP (name) keeps its own names apart from other steps'. A source
 * may appear several times in a program, so it must undefine its macros. */
#include "kernels/walk.h"

/* GstCLStepParams. */
typedef struct {
  ulong integers[4];
  float reals[16];
  float2 in_quantization;
  float2 out_quantization;
  int mode;
  int components;
} Step;

/* The component of each lane. */
typedef VECTOR (int, LANES) Components;

#define PICK_(type, lane_type, c, v0, v1, v2, v3) \
  (CONVERT (lane_type, LANES, c) == (lane_type) 1          ? (type) (v1) \
          : CONVERT (lane_type, LANES, c) == (lane_type) 2 ? (type) (v2) \
          : CONVERT (lane_type, LANES, c) == (lane_type) 3 ? (type) (v3) \
                                                           : (type) (v0))

/* For each lane, the bits of p.integers[c] as an IN (vector). */
#define PICK_INTEGER(p, c) \
  IN (from_bits) \
  (PICK_ (IN (bits), SIGNED_OF (IN (SIZE)), c, p.integers[0], p.integers[1], \
      p.integers[2], p.integers[3]))

/* For each lane, p.reals[first + c] as a vector of floats. */
#define PICK_REAL(p, first, c) \
  PICK_ (VECTOR (float, LANES), int, c, p.reals[first], p.reals[first + 1], \
      p.reals[first + 2], p.reals[first + 3])
