/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the input's components at the places of an output grid, in two ways.
 * Gathering follows the table and suits any size. A stencil suits an axis whose
 * size stays, where only chroma is halved or doubled: its weights are constants
 * and its loads are whole blocks. Both sum down and then across, in the same
 * order, so their results are the same. */

#define STENCIL_TAPS 3

/* Returns the weights at @entry of @taps: one for each lane if the lanes run
 * along that axis, and else the same for all. */
INLINE Reals
load_weights (Taps taps, int entry, bool by_lane, int count)
{
  RealLanes weights = { (Reals) 0 };

  if (!by_lane)
    return taps.weights[entry];
  FOR_EACH (n, LANES) {
    if (n < count)
      weights.lane[n] = (taps.weights + entry)[n];
  }
  return weights.vector;
}

/* Loads component @c at a tap of each lane. Its column and row are doubled
 * @shift times, and @step pixels further on. */
INLINE Reals
load_taps (const Job *job, int c, __global const int *columns,
    __global const int *rows, int count, int2 shift, int2 step)
{
  FirstLanes loaded = { (FirstWords) 0 };

  FOR_EACH (n, LANES) {
    if (n >= count)
      continue;

    int2 at = (int2) (columns[TRANSPOSES ? 0 : n], rows[TRANSPOSES ? n : 0]);
    if (shift.x + shift.y > 0)
      at = min ((at << shift) + step, job->in_size - 1);
    loaded.lane[n] = load_one (input_row (job, c, at.y), c, at.x);
  }
  return words_to_reals (decode_words (job, isolate (loaded.vector, c), c));
}

/* The alpha of a sample of chroma is the sum of that of its pixels. */
INLINE Reals
load_cover (const Job *job, int in_grid, __global const int *columns,
    __global const int *rows, int count)
{
  const int2 shift = in_grid * (int2) (IN_X_SHIFT, IN_Y_SHIFT);
  Reals alpha = 0;

  NO_UNROLL
  for (int i = 0; i < 1 << (shift.x + shift.y); i++) {
    alpha += load_taps (job, ALPHA, columns, rows, count, shift,
        (int2) (i & ((1 << shift.x) - 1), i >> shift.x));
  }
  return cover_of (alpha);
}

/* @x and @y count the samples of the output's grid. */
INLINE void
gather (const Job *job, int out_grid, int in_grid, int x, int y, Reals *sums)
{
  const int count = LANES >> out_grid * OUT_X_SHIFT;
  Taps columns = find_taps (job->table, GST_CL_COLUMNS, out_grid, in_grid);
  Taps rows = find_taps (job->table, job->row_axis, out_grid, in_grid);
  Reals covered = 0;

  NO_UNROLL
  for (int i = TRANSPOSES ? y : x; i < columns.n_taps * columns.length;
       i += columns.length) {
    Reals column[N_SLOTS], column_covered = 0;

    FOR_EACH (c, IN_COMPONENTS)
      column[c] = EMPTY_SUM;
    NO_UNROLL
    for (int j = TRANSPOSES ? x : y; j < rows.n_taps * rows.length;
         j += rows.length) {
      __global const int *across = columns.indices + i,
                         *down = rows.indices + j;
      Reals weight = load_weights (rows, j, TRANSPOSES, count);
      Reals colour_weight = weight;

      if (WEIGHS_ALPHA) {
        colour_weight *= load_cover (job, in_grid, across, down, count);
        column_covered += colour_weight;
      }
      FOR_EACH (c, IN_COMPONENTS) {
        if (IS_SUMMED (out_grid, in_grid, c)) {
          column[c] = add_tap (column[c],
              load_taps (job, c, across, down, count, (int2) 0, (int2) 0),
              c == ALPHA ? weight : colour_weight);
        }
      }
    }

    Reals weight = load_weights (columns, i, !TRANSPOSES, count);
    covered = MULTIPLY_ADD (column_covered, weight, covered);
    FOR_EACH (c, IN_COMPONENTS) {
      if (IS_SUMMED (out_grid, in_grid, c))
        sums[c] = add_tap (sums[c], column[c], weight);
    }
  }

  FOR_EACH (c, ALPHA) {
    if (WEIGHS_ALPHA && IS_SUMMED (out_grid, in_grid, c))
      sums[c] = uncover (sums[c], covered);
  }
}

#if STENCIL_X

/* The weight of the sample before (tap 0), at or after the one that an output
 * starts in. @change is 1 when samples are halved, and -1 when they are
 * doubled; then @is_odd tells the two outputs apart. */
INLINE float
stencil_weight (int change, int siting, bool is_odd, int tap)
{
  float4 weights = (float4) (0, 1, 0, 0);

  if (change > 0 && siting == CENTRED)
    weights = (float4) (0, 0.5f, 0.5f, 0);
  else if (change > 0 && siting == COSITED)
    weights = (float4) (0.25f, 0.5f, 0.25f, 0);
  else if (change < 0 && siting == CENTRED)
    weights =
        is_odd ? (float4) (0, 0.75f, 0.25f, 0) : (float4) (0.25f, 0.75f, 0, 0);
  else if (change < 0 && siting == COSITED && is_odd)
    weights = (float4) (0, 0.5f, 0.5f, 0);
  return tap == 0 ? weights.s0 : tap == 1 ? weights.s1 : weights.s2;
}

INLINE Reals
apply_stencil (int change, int siting, bool is_odd, const Reals *taps)
{
  Reals sum = EMPTY_SUM;

  FOR_EACH (tap, STENCIL_TAPS) {
    float weight = stencil_weight (change, siting, is_odd, tap);

    if (weight == 1)
      sum = taps[tap];
    else if (weight != 0)
      sum = MULTIPLY_ADD (taps[tap], (Reals) weight, sum);
  }
  return sum;
}

/* A block's samples, and those to its left and right in two lanes of @ends. */
typedef struct {
  Reals block;
  Reals ends;
} Span;

/* An end that the stencil does not use is not loaded. */
INLINE Span
load_span (const Job *job, int c, int x, int y, bool has_left, bool has_right)
{
  const int shift = IN_GRID (c) * IN_X_SHIFT, start = x >> shift;
  __global const uchar *row = input_row (job, c, y);
  int left = max (start - 1, 0);
  int right =
      min (start + IN_COUNT (c), subsampled (job->in_size.x, shift) - 1);
  FirstWords ends = load_one (row, c, has_left ? left : right);

  ends.s1 = load_one (row, c, has_right ? right : left);

  Span span = {
    words_to_reals (
        decode_words (job, load_block (row + start * IN_PITCH (c), c), c)),
    words_to_reals (decode_words (job, isolate (ends, c), c)),
  };
  return span;
}

/* Row @r of the block at pixel row @y. */
INLINE Span
sum_down (const Job *job, int out_grid, int c, int x, int y, int r,
    bool has_left, bool has_right)
{
  const int in_shift = IN_GRID (c) * IN_Y_SHIFT;
  const int out_shift = out_grid * OUT_Y_SHIFT;
  Span sum = { (Reals) EMPTY_SUM, (Reals) EMPTY_SUM };

#if STENCIL_Y
  const int change = out_shift - in_shift;
  const int siting = change > 0 ? OUT_Y_SITING : IN_Y_SITING;
  int last_row = subsampled (job->in_size.y, in_shift) - 1;
  Reals blocks[STENCIL_TAPS], ends[STENCIL_TAPS];

  FOR_EACH (tap, STENCIL_TAPS) {
    int row = (y >> in_shift) + ((r >> in_shift) + tap - 1);
    Span span = load_span (
        job, c, x, max (min (row, last_row), 0), has_left, has_right);

    blocks[tap] = span.block;
    ends[tap] = span.ends;
  }
  sum.block = apply_stencil (change, siting, r & 1, blocks);
  sum.ends = apply_stencil (change, siting, r & 1, ends);
#else
  Taps rows = find_taps (job->table, job->row_axis, out_grid, IN_GRID (c));

  NO_UNROLL
  for (int j = (y + r) >> out_shift; j < rows.n_taps * rows.length;
       j += rows.length) {
    Span span = load_span (job, c, x, rows.indices[j], has_left, has_right);

    sum.block = add_tap (sum.block, span.block, rows.weights[j]);
    sum.ends = add_tap (sum.ends, span.ends, rows.weights[j]);
  }
#endif
  return sum;
}

INLINE Reals
resample_block (const Job *job, int out_grid, int c, int x, int y, int r)
{
  const int change = out_grid * OUT_X_SHIFT - IN_GRID (c) * IN_X_SHIFT;
  const int siting = change > 0 ? OUT_X_SITING : IN_X_SITING;
  Span span = sum_down (job, out_grid, c, x, y, r,
      stencil_weight (change, siting, false, 0) != 0, change < 0);
  RealLanes block = { span.block }, left = block, right = block;

  FOR_EACH (i, LANES) {
    left.lane[i] = i > 0 ? block.lane[max (i - 1, 0)] : span.ends.s0;
    right.lane[i] =
        i + 1 < IN_COUNT (c) ? block.lane[(i + 1) % LANES] : span.ends.s1;
  }

  if (change > 0) {
    Reals taps[] = { WITH_ZEROS (Reals, left.vector.even),
      WITH_ZEROS (Reals, span.block.even), WITH_ZEROS (Reals, span.block.odd) };

    return apply_stencil (change, siting, false, taps);
  }
  if (change < 0) {
    Reals taps[] = { left.vector, span.block, right.vector }, doubled = 0;

    doubled.even = apply_stencil (change, siting, false, taps).lo;
    doubled.odd = apply_stencil (change, siting, true, taps).lo;
    return doubled;
  }
  return span.block;
}

#endif
