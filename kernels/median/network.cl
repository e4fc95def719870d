/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both schedules of a merge network share. The network itself is
 * generated; gstclnetwork.h lists the macros that it needs. One move of
 * the network down the picture filters OUTPUTS rows. */

#define RADIUS (SIDE / 2)
#define WINDOW (SIDE * SIDE)
/* Samples that a window reaches to each side. */
#define HALO (RADIUS * SPACING)

/* rank_among() in 16 bits, which is enough for these windows: the wanted one of
 * j + 1 samples is 2 * j * short_slope() >> 16. */
INLINE uint
short_slope (Pass pass)
{
  return (pass.rank_slope + (1 << 25) - 1) >> 25;
}

#if !GPU_SCHEDULE
/* The lines of kernels/window/lines.cl hold keys. */
typedef UNSIGNED_OF (sample_SIZE) Lane;
typedef sample_bits Lanes;
#define to_lanes sample_to_key

/* A Key is as wide as the CPU's vectors, which may be two Lanes. A test can set
 * KEY_BYTES among the driver's build options. */
#if !defined(KEY_BYTES) && defined(__AVX512BW__)
#define KEY_BYTES 64
#endif
#if CLANG_VECTORS && defined(KEY_BYTES)
#define KEY_LANES (KEY_BYTES / sample_SIZE)
typedef Lane Key __attribute__ ((ext_vector_type (KEY_LANES)));
typedef SIGNED_OF (sample_SIZE) KeyMask
    __attribute__ ((ext_vector_type (KEY_LANES)));
/* Intel's CPUs have one unit for the minima and maxima of such vectors, and a
 * second one that does this in one instruction. */
#define OTHER(a, b) (a ^ b ^ MIN (a, b))
#else
#define KEY_LANES sample_LANES
typedef Lanes Key;
typedef sample_mask KeyMask;
#define OTHER MAX
#endif

#define MIN(a, b) (a < b ? a : b)
#define MAX(a, b) (a < b ? b : a)
#define KEY_PARTS (KEY_LANES / sample_LANES)
#define STRIP_UNIT KEY_LANES

typedef union {
  Key key;
  KeyMask mask;
  Lanes parts[KEY_PARTS];
} KeyView;

typedef struct __attribute__ ((packed)) {
  Key key;
} UnalignedKey;

#define KEY_AT(address) (((const UnalignedKey *) (address))->key)
#endif

/* @centre is the input, and @other what the lanes that are not filtered get. */
INLINE sample_vector
apply_options (Pass pass, sample_mask filtered, sample_vector result,
    sample_vector centre, sample_vector other)
{
  if (pass.threshold >= 0)
    result = sample_apply_threshold (result, centre, pass.threshold);
  return filtered ? result : other;
}
