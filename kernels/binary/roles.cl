/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which lanes of a vector are chroma, and which are copied from the first
 * operand. Each is a mask of whole lanes, in the type Lanes. A GPU has no
 * vectors of bytes, so there Lanes holds them four to a word. */

#if GPU_SCHEDULE && LANES == 16 && !OUT_SIGNED && !OUT_QUANTIZED && \
    defined(__ENDIAN_LITTLE__)
#define PACKED_BYTES 1
#define LOW_BITS 0x01010101u
#define HIGH_BITS 0x80808080u
typedef uint4 Lanes;
#define TO_LANES(vector) as_uint4 (vector)
#define FROM_LANES(lanes) as_uchar16 (lanes)

INLINE Lanes
spread (uint bits)
{
  /* The product has bit n of a nibble at the bottom of byte n. */
  const uint spreader = 1 | 1 << 7 | 1 << 14 | 1 << 21;
  uint4 nibbles = (uint4) (bits, bits >> 4, bits >> 8, bits >> 12) & 15u;

  return (nibbles * spreader & LOW_BITS) * 255u;
}
#else
#define PACKED_BYTES 0
typedef OUT_bits Lanes;
#define TO_LANES(vector) OUT_to_bits (vector)
#define FROM_LANES(lanes) OUT_from_bits (lanes)

INLINE Lanes
spread (uint bits)
{
  OUT_lanes mask;

  UNROLL
  for (int i = 0; i < LANES; i++)
    mask.lanes[i] = (OUT_scalar) (bits >> i & 1);
  return REINTERPRET (
      UNSIGNED_OF (OUT_SIZE), LANES, mask.vector != (OUT_vector) 0);
}
#endif

typedef struct {
  Lanes chroma;
  Lanes kept;
  bool has_chroma;
} Roles;

INLINE Roles
make_roles (uint chroma, uint kept)
{
  Roles roles = { spread (chroma), spread (kept), chroma != 0 };

  return roles;
}

INLINE Lanes
choose (Lanes mask, Lanes if_set, Lanes if_clear)
{
  return (if_set & mask) | (if_clear & ~mask);
}
