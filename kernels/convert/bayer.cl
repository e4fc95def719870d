/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Balances the colours of Bayer samples and, for an output with colour,
 * interpolates them by the 5x5 filters of Malvar, He and Cutler (2004). The
 * frame is mirrored about its outermost samples, which keeps their colours. The
 * output starts at the input's pixel @corner, and RED_COLUMN and RED_ROW count
 * from there. */

#define RADIUS 2
#define SIDE (2 * RADIUS + 1)
/* The filters' weights are whole sixteenths. */
#define WEIGHT_BITS 4
#define RED 0
#define GREEN 1
#define BLUE 2

/* Sums of bytes are exact in shorts, of which a CPU's register holds twice as
 * many. They round to the same bytes as floats do. */
#define IN_SHORTS (SUITS_SHORTS && !GPU_SCHEDULE && N_AFTER == 0)
#if IN_SHORTS
typedef short16 Values;
#define TO_VALUES(samples) convert_short16 (samples)
#else
typedef Reals Values;
#define TO_VALUES(samples) words_to_reals (WIDEN (in, samples))
#endif

/* A block's row, shifted by each of the filters' columns. */
typedef struct {
  Values at[SIDE];
} Row;

INLINE int
colour_at (int x, int y)
{
  return ((x ^ RED_COLUMN) & 1) + ((y ^ RED_ROW) & 1);
}

INLINE Values
alternate (Values even, Values odd)
{
  even.odd = odd.odd;
  return even;
}

INLINE int
mirror (int i, int count)
{
  i = max (i, -i);
  i = min (i, 2 * (count - 1) - i);
  return min (max (i, -i), count - 1);
}

/* @x and @y count from the block's corner, whose colour is that of @corner. */
INLINE Values
balance (const Mix *mix, Values values, int x, int y)
{
#if BALANCES
  const int even = colour_at (x, y), odd = colour_at (x + 1, y);

  values = limit (
      MULTIPLY_ADD (values, alternate (mix->in_gain[even], mix->in_gain[odd]),
          alternate (mix->in_offset[even], mix->in_offset[odd])),
      0, mix->in_limit);
#endif
  return values;
}

/* An inner block needs no mirror at its sides, nor on a GPU above and below.
 */
INLINE Row
load_row (const Job *job, int x, int y, int r, bool is_inner)
{
  __global const uchar *from = input_row (job, 0,
      GPU_SCHEDULE && is_inner ? y + r : mirror (y + r, job->in_size.y));
  Row row;

#if GPU_SCHEDULE
  Reals blocks[3];

  FOR_EACH (b, 3) {
    FirstLanes loaded = { (FirstWords) 0 };

    if (is_inner)
      loaded.vector = load_block (from + (x + (b - 1) * LANES) * in_SIZE, 0);
    FOR_EACH (i, LANES) {
      if (!is_inner)
        loaded.lane[i] = load_one (
            from, 0, mirror (x + (b - 1) * LANES + i, job->in_size.x));
    }
    blocks[b] = balance (
        &job->mix, words_to_reals (decode_words (job, loaded.vector, 0)), 0, r);
  }

  float8 left = (float8) (blocks[0], blocks[1]);
  float8 right = (float8) (blocks[1], blocks[2]);
  row.at[0] = left.s2345;
  row.at[1] = left.s3456;
  row.at[2] = blocks[1];
  row.at[3] = right.s1234;
  row.at[4] = right.s2345;
#else
  __global const in_scalar *samples = (__global const in_scalar *) from;
  in_scalar strip[LANES + SIDE - 1];

  /* Only the ends of a whole block's strip need the mirror. */
  bool is_whole = x + LANES <= job->in_size.x;
  if (!is_inner && is_whole)
    vstore16 (vload16 (0, samples + x), 0, strip + RADIUS);
  NO_UNROLL
  for (int i = 0; !is_inner && i < LANES + SIDE - 1;
       i += is_whole && i == RADIUS - 1 ? LANES + 1 : 1)
    strip[i] = samples[mirror (x + i - RADIUS, job->in_size.x)];
  FOR_EACH (k, SIDE) {
    row.at[k] = balance (&job->mix,
        TO_VALUES (is_inner ? in_load (from + (x + k - RADIUS) * in_SIZE)
                            : in_decode (vload16 (0, strip + k))),
        k, r);
  }
#endif
  return row;
}

/* Returns @sum plus @x times so many sixteenths. Shorts count in sixteenths. */
INLINE Values
add (Values sum, short weight, Values x)
{
#if IN_SHORTS
  return sum + x * weight;
#else
  return MULTIPLY_ADD (x, (Values) (weight / (float) (1 << WEIGHT_BITS)), sum);
#endif
}

INLINE Values
times (short weight, Values x)
{
#if IN_SHORTS
  return x * weight;
#else
  return x * (weight / (float) (1 << WEIGHT_BITS));
#endif
}

/* Finds the red, green and blue of the middle one of five rows,
 * which is row @r of its block. */
INLINE void
interpolate (const Row *rows, int r, Values *colours)
{
  Values own = rows[2].at[2];
  Values beside = rows[2].at[1] + rows[2].at[3];
  Values far_beside = rows[2].at[0] + rows[2].at[4];
  Values above = rows[1].at[2] + rows[3].at[2];
  Values far_above = rows[0].at[2] + rows[4].at[2];
  Values corners =
      (rows[1].at[1] + rows[1].at[3]) + (rows[3].at[1] + rows[3].at[3]);
  Values far = far_beside + far_above;
  Values at_green = add (times (10, own), -2, corners);

  Values kept = times (16, own);
  Values green = add (add (times (8, own), 4, beside + above), -2, far);
  Values opposite = add (add (times (12, own), 4, corners), -3, far);
  Values across =
      add (add (add (at_green, 8, beside), -2, far_beside), 1, far_above);
  Values down =
      add (add (add (at_green, 8, above), -2, far_above), 1, far_beside);

  const bool green_is_even = colour_at (0, r) == GREEN;
  const int colour = colour_at (green_is_even, r);
  colours[colour] =
      green_is_even ? alternate (across, kept) : alternate (kept, across);
  colours[GREEN] =
      green_is_even ? alternate (kept, green) : alternate (green, kept);
  colours[BLUE - colour] =
      green_is_even ? alternate (down, opposite) : alternate (opposite, down);
}

#if IN_SHORTS

/* Rounds half to even. */
INLINE short16
round_sum (short16 sum)
{
  const short half_less_one = (1 << (WEIGHT_BITS - 1)) - 1;

  return (sum + half_less_one + (sum >> WEIGHT_BITS & (short) 1)) >>
      WEIGHT_BITS;
}

#if X86_AVX2

/* A pixel has its own sample and two that are interpolated. One instruction
 * saturates both of those, and shuffles within each half of a register then put
 * its eight pixels in order. */
INLINE void
store_pixels (__global uchar *to, int r, short16 own, const Values *colours)
{
  const int pitch = OUT_PITCH (0), none = -1;
  const bool green_is_even = colour_at (0, r) == GREEN;
  const int colour = colour_at (green_is_even, r);
  Bytes made = __builtin_ia32_packuswb256 (
      round_sum (green_is_even ? alternate (colours[colour], colours[GREEN])
                               : alternate (colours[GREEN], colours[colour])),
      round_sum (colours[BLUE - colour]));
  ByteLanes parts[2];

  FOR_EACH (part, 2) {
    ByteLanes of_made, of_own, opaque;

    FOR_EACH (i, 32) {
      int byte = 16 * part + i % 16, pixel = min (byte / pitch, 7), c = ALPHA;

      FOR_EACH (k, 3)
        c = OUT_FIRST (k) == byte % pitch ? k : c;

      bool is_own = c == colour_at (pixel, r);
      of_made.lane[i] =
          is_own || c == ALPHA ? none : pixel + 8 * (c == BLUE - colour);
      of_own.lane[i] = is_own ? 2 * pixel : none;
      opaque.lane[i] = c == ALPHA ? -1 : 0;
    }
    parts[part].vector = __builtin_ia32_pshufb256 (made, of_made.vector) |
        __builtin_ia32_pshufb256 (
            __builtin_astype (own, Bytes), of_own.vector) |
        opaque.vector;
  }
  FOR_EACH (h, 2) {
    UNALIGNED (uchar16, to + 8 * pitch * h) = parts[0].halves[h];
    if (pitch == 3)
      UNALIGNED (uchar8, to + 8 * pitch * h + 16) = parts[1].halves[h].lo;
    else
      UNALIGNED (uchar16, to + 8 * pitch * h + 16) = parts[1].halves[h];
  }
}

#endif

INLINE void
finish_row (const Job *job, int x, int y, int r, Values own,
    const Values *colours, bool is_inner)
{
  bool is_whole = is_inner || x + LANES <= job->out_size.x;
  LastWords words[N_SLOTS];

#if X86_AVX2
  if (is_whole) {
    store_pixels (job->to[0] + (y + r) * job->to_stride[0] + x * OUT_PITCH (0),
        r, own, colours);
    return;
  }
#endif
  FOR_EACH (c, OUT_SLOTS) {
    words[c] = c < ALPHA ? convert_uint16 (clamp (round_sum (colours[c]),
                               (short16) 0, (short16) UCHAR_MAX))
                         : (LastWords) UCHAR_MAX;
  }
  store_row (job, x, y, r, words, is_whole);
}

#else

INLINE void
finish_row (const Job *job, int x, int y, int r, Values own,
    const Values *colours, bool is_inner)
{
  Reals components[N_SLOTS] = { 0, 0, 0, 0 };
  LastWords result[N_SLOTS];

  FOR_EACH (c, 3)
    components[c] =
        SATURATES ? colours[c] : limit (colours[c], 0, job->mix.in_limit);
  mix_components (job, false, 0, x, y + r, components, result);
  store_row (job, x, y, r, result,
      is_inner || (x + LANES <= job->out_size.x && can_store_blocks (job)));
}

#endif

INLINE void
convert_block (const Job *job, int2 corner, int x, int y, bool is_inner)
{
  Row rows[BLOCK_ROWS + SIDE - 1];

  FOR_EACH (r, BLOCK_ROWS + SIDE - 1)
    rows[r] = load_row (job, corner.x + x, corner.y + y, r - RADIUS, is_inner);
  FOR_EACH (r, BLOCK_ROWS) {
    Values own = rows[r + RADIUS].at[RADIUS];
    Values colours[3] = { times (16, own), 0, 0 };

    if (OUT_COMPONENTS > 1)
      interpolate (rows + r, r, colours);
    if (r == 0 || (GPU_SCHEDULE && is_inner) || y + r < job->out_size.y)
      finish_row (job, x, y, r, own, colours, is_inner);
  }
}

/* Returns the first x of an inner block, and the first x after them. */
INLINE int2
find_inner (const Job *job, int2 corner)
{
  const int reach = GPU_SCHEDULE ? LANES : RADIUS;
  bool is_aligned = can_load_blocks (job) && can_store_blocks (job) &&
      (!GPU_SCHEDULE || corner.x % LANES == 0);
  int end = min (job->out_size.x, job->in_size.x - corner.x - reach) & -LANES;

  return (int2) (corner.x < reach ? LANES : 0, is_aligned ? end : 0);
}

#if !GPU_SCHEDULE
OUT_OF_LINE void
convert_band (const Job *given, int2 corner, int top)
{
  const Job copy = *given, *job = &copy;
  int2 inner = find_inner (job, corner);

  NO_UNROLL
  for (int y = top; y < min (top + BAND_ROWS, job->out_size.y);
       y += BLOCK_ROWS) {
    NO_UNROLL
    for (int x = inner.x; x < inner.y; x += LANES)
      convert_block (job, corner, x, y, true);
    NO_UNROLL
    for (int x = 0; x < job->out_size.x; x += LANES) {
      if (x >= inner.x && x < inner.y)
        x = inner.y - LANES;
      else
        convert_block (job, corner, x, y, false);
    }
  }
}
#endif

__kernel void
convert_bayer (JOB_PARAMETERS, int2 corner)
{
  const Job job = JOB_OF_PARAMETERS;
#if GPU_SCHEDULE
  int2 inner = find_inner (&job, corner);
  int x = get_global_id (0) * LANES;
  int y = (get_global_id (2) * get_global_size (1) + get_global_id (1)) *
      BLOCK_ROWS;

  if (x >= out_size.x || y >= out_size.y)
    return;
  if (x >= inner.x && x < inner.y && corner.y + y >= RADIUS &&
      y + BLOCK_ROWS <= min (out_size.y, in_size.y - corner.y - RADIUS))
    convert_block (&job, corner, x, y, true);
  else
    convert_block (&job, corner, x, y, false);
#else
  convert_band (&job, corner, get_global_id (1) * BAND_ROWS);
#endif
}
