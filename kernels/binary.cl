/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Walks two operands and an output, and calls combine() for each vector. The
 * samples A, B and OUT, the number LANES and combine() come before this text.
 *
 * The output is rows, stacked in up to three dimensions. A stride of 0 repeats
 * an operand along a dimension. A row is cut into pieces of PIECE_SAMPLES: on a
 * CPU a long one for each work-item, on a GPU PIECES_PER_ITEM single vectors,
 * whose loads are in flight together. */

typedef struct {
  __global const uchar *a;
  __global const uchar *b;
  __global uchar *out;
  int x;
  /* Samples; 0 past the end. */
  int length;
} Piece;

#define DEFINE_FETCH(name, S) \
  INLINE S##_vector name (__global const uchar *from, int step, int count) \
  { \
    if (step == 0) \
      return (S##_vector) S##_load_some (from, 1).s0; \
    if (count < LANES) \
      return S##_load_some (from, count); \
    if (GPU_SCHEDULE && IS_ALIGNED (from, LANES * S##_SIZE)) \
      return S##_load_aligned (from); \
    return S##_load (from); \
  }
DEFINE_FETCH (fetch_a, A)
DEFINE_FETCH (fetch_b, B)

INLINE void
put (__global uchar *to, OUT_vector value, int count)
{
  if (count < LANES)
    OUT_store_some (to, value, count);
  else if (GPU_SCHEDULE && IS_ALIGNED (to, LANES * OUT_SIZE))
    OUT_store_aligned (to, value);
  else
    OUT_store (to, value);
}

INLINE int
offset_of (int4 position, int4 strides)
{
  int4 terms = position * strides;

  return terms.x + terms.y + terms.z + terms.w;
}

/* Every period but 3 divides a word, and the phase of a long vector. */
INLINE Roles
roles_at (uint x, int period, uint chroma, uint kept)
{
  uint phase = period == 3 ? x % 3 : LANES < 4 ? x % 4 : 0;

  return make_roles (chroma >> phase, kept >> phase);
}

/* Bit n of @chroma and @kept says whether sample n of a row is chroma, and
 * whether it is copied from a. The x of a stride is the step between samples.
 */
__kernel void
binary (__global const uchar *a, int a_offset, int4 a_strides,
    __global const uchar *b, int b_offset, int4 b_strides, __global uchar *out,
    int out_offset, int4 out_strides, int4 size, int period, uint chroma,
    uint kept, int mode, float8 quantization)
{
  const uint pieces_per_row = (size.x + PIECE_SAMPLES - 1) / PIECE_SAMPLES;
  const uint rows = size.y * size.z * size.w;
  Piece pieces[PIECES_PER_ITEM];

  UNROLL
  for (int i = 0; i < PIECES_PER_ITEM; i++) {
    uint index = (get_group_id (0) * PIECES_PER_ITEM + i) * get_local_size (0) +
        get_local_id (0);
    uint row = rows > 1 ? index / pieces_per_row : 0;
    uint column = index - row * pieces_per_row;
    bool inside = row < rows && column < pieces_per_row;
    int4 at = inside ? (int4) (column * PIECE_SAMPLES, row, 0, 0) : (int4) 0;

    if (size.z > 1) {
      at.w = at.y / (size.y * size.z);
      at.z = at.y / size.y % size.z;
      at.y %= size.y;
    }
    pieces[i].a = a + a_offset + offset_of (at, a_strides);
    pieces[i].b = b + b_offset + offset_of (at, b_strides);
    pieces[i].out = out + out_offset + offset_of (at, out_strides);
    pieces[i].x = at.x;
    pieces[i].length = inside ? min (size.x - at.x, PIECE_SAMPLES) : 0;
  }

#if GPU_SCHEDULE
  A_vector from_a[PIECES_PER_ITEM];
  B_vector from_b[PIECES_PER_ITEM];
  bool is_plain = a_strides.x != 0 && b_strides.x != 0;

  UNROLL
  for (int i = 0; i < PIECES_PER_ITEM; i++) {
    is_plain &= pieces[i].length == LANES &&
        IS_ALIGNED (pieces[i].a, LANES * A_SIZE) &&
        IS_ALIGNED (pieces[i].b, LANES * B_SIZE) &&
        IS_ALIGNED (pieces[i].out, LANES * OUT_SIZE);
  }

  /* Kept apart from the general case, where vectors fall into their lanes. */
  if (is_plain) {
    UNROLL
    for (int i = 0; i < PIECES_PER_ITEM; i++) {
      from_a[i] = A_load_aligned (pieces[i].a);
      from_b[i] = B_load_aligned (pieces[i].b);
    }
    UNROLL
    for (int i = 0; i < PIECES_PER_ITEM; i++) {
      OUT_store_aligned (pieces[i].out,
          combine (from_a[i], from_b[i],
              roles_at (pieces[i].x, period, chroma, kept), mode,
              quantization));
    }
    return;
  }
#endif

  UNROLL
  for (int i = 0; i < PIECES_PER_ITEM; i++) {
    const Piece piece = pieces[i];
    int x = 0;

#if !GPU_SCHEDULE
    if (a_strides.x != 0 && b_strides.x != 0 && period != 3) {
      const Roles roles = roles_at (0, period, chroma, kept);

      for (; x + LANES <= piece.length; x += LANES) {
        OUT_store (piece.out + x * OUT_SIZE,
            combine (A_load (piece.a + x * A_SIZE),
                B_load (piece.b + x * B_SIZE), roles, mode, quantization));
      }
    }
#endif
    NO_UNROLL
    for (; x < piece.length; x += LANES) {
      int count = piece.length - x;

      put (piece.out + x * OUT_SIZE,
          combine (fetch_a (piece.a + x * a_strides.x, a_strides.x, count),
              fetch_b (piece.b + x * b_strides.x, b_strides.x, count),
              roles_at (piece.x + x, period, chroma, kept), mode, quantization),
          count);
    }
  }
}
