/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one kernel of all point-wise operations: it loads samples as first_,
 * calls chain() and stores them as last_. Input and output may be the same. */

typedef struct {
  Step step[N_STEPS];
} Steps;

INLINE Components
find_components (Walk walk, int x, int y)
{
  int row_component = component_of_row (walk, y);
#if MIXED
  union {
    Components vector;
    int lanes[LANES];
  } c;
  int slot = first_slot (walk, x);

  UNROLL
  for (int i = 0; i < LANES; i++) {
    c.lanes[i] = component_of (walk, slot, row_component);
    slot = next_slot (walk, slot);
  }
  return c.vector;
#else
  return component_of (walk, 0, row_component);
#endif
}

#if GPU_SCHEDULE

__kernel void
pointwise (IN_PLANE (in), OUT_PLANE (out), Walk walk, Steps steps)
{
  first_vector samples[PIECES_PER_ITEM];

  UNROLL
  for (int i = 0; i < PIECES_PER_ITEM; i++) {
    Piece piece = find_piece (walk, i);
    __global const uchar *from = ROW (in, piece.y) + piece.x * first_SIZE;

    samples[i] = piece.length == LANES && IS_ALIGNED (from, sizeof samples[0])
        ? first_load_aligned (from)
        : first_load_some (from, piece.length);
  }

  UNROLL
  for (int i = 0; i < PIECES_PER_ITEM; i++) {
    Piece piece = find_piece (walk, i);
    __global uchar *to = ROW (out, piece.y) + piece.x * last_SIZE;
    Components c = find_components (walk, piece.x, piece.y);
    last_vector result = chain (samples[i], c, steps.step);

    if (piece.length == LANES && IS_ALIGNED (to, sizeof result))
      last_store_aligned (to, result);
    else
      last_store_some (to, result, piece.length);
  }
}

#else

/* The end of a row goes through these two. They are plain loops, which compile
 * several times faster than the unrolled ones of sample.cl. */
INLINE first_vector
load_rest (__global const uchar *from, int count)
{
  first_lanes stored = { (first_vector) 0 };

  NO_UNROLL
  for (int i = 0; i < count; i++)
    stored.lanes[i] = ((__global const first_scalar *) from)[i];
  return first_decode (stored.vector);
}

INLINE void
store_rest (__global uchar *to, last_vector value, int count)
{
  last_lanes stored = { last_encode (value) };

  NO_UNROLL
  for (int i = 0; i < count; i++)
    ((__global last_scalar *) to)[i] = stored.lanes[i];
}

OUT_OF_LINE void
run_piece (__global const uchar *from, __global uchar *to, Piece piece,
    const Walk *given_walk, const Steps *given_steps)
{
  const Walk walk = *given_walk;
  const Steps steps = *given_steps;
  /* Vectors this far apart hold the same components. Taking them in one pass
   * moves all that depends on the component out of the inner loop. */
  int distance = LANES % walk.period == 0
      ? LANES
      : min (walk.period, PIECE_SAMPLES) * LANES;

  NO_UNROLL
  for (int start = 0; start < min (distance, piece.length); start += LANES) {
    Components c = find_components (walk, piece.x + start, piece.y);
    long x = start;

    NO_UNROLL
    for (; x <= piece.length - LANES; x += distance)
      last_store (to + x * last_SIZE,
          chain (first_load (from + x * first_SIZE), c, steps.step));
    if (x < piece.length) {
      first_vector rest = load_rest (from + x * first_SIZE, piece.length - x);

      store_rest (
          to + x * last_SIZE, chain (rest, c, steps.step), piece.length - x);
    }
  }
}

__kernel void
pointwise (IN_PLANE (in), OUT_PLANE (out), Walk walk, Steps steps)
{
  Piece piece = find_piece (walk, 0);

  run_piece (ROW (in, piece.y) + piece.x * first_SIZE,
      ROW (out, piece.y) + piece.x * last_SIZE, piece, &walk, &steps);
}

#endif
