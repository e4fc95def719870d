/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A merge network on a GPU. A work-item walks down a band with its carried rows
 * in registers. It reads whole words, of the type word_, and writes one sample_
 * vector of up to a word in each row. A Key is one float, or two 16-bit lanes;
 * four bytes take two networks. The host sets PREFETCH, WHOLE_WORDS and
 * OPTIONS. */

#define WORD_SAMPLES word_LANES
#define KEY_LANES (sample_SIZE == 4 ? 1 : 2)
#define NETWORKS (sample_LANES / KEY_LANES)
#define HALO_WORDS ((HALO + WORD_SAMPLES - 1) / WORD_SAMPLES)
#define ROW_WORDS (2 * HALO_WORDS + 1)

typedef uint Key;

#if sample_SIZE == 4
#define MIN min
#define MAX max
#define EACH_LANE(x) ((Key) (x))
#else
#define EACH_LANE(x) ((Key) (x) *0x10001u)
#if NVIDIA_CAPABILITY >= 90
#define TWO_LANES(name, instruction) \
  INLINE Key name (Key a, Key b) \
  { \
    Key result; \
    __asm__(instruction " %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b)); \
    return result; \
  }
TWO_LANES (MIN, "min.u16x2")
TWO_LANES (MAX, "max.u16x2")
#else
#define MIN(a, b) as_uint (min (as_ushort2 (a), as_ushort2 (b)))
#define MAX(a, b) as_uint (max (as_ushort2 (a), as_ushort2 (b)))
#endif
#endif

/* Four of the eight bytes of @low and @high, one for each nibble of @choice. */
INLINE uint
permute_bytes (uint low, uint high, uint choice)
{
  uint result = 0;

#if NVIDIA_CAPABILITY
  __asm__("prmt.b32 %0, %1, %2, %3;"
          : "=r"(result)
          : "r"(low), "r"(high), "r"(choice));
#else
  UNROLL
  for (int i = 0; i < 4; i++) {
    uint byte = choice >> 4 * i & 7;

    result |= ((byte < 4 ? low : high) >> 8 * (byte & 3) & 0xff) << 8 * i;
  }
#endif
  return result;
}

/* The key that starts @at + @half samples into @words. A byte fills its lane
 * twice over, which keeps the order and needs no mask. */
INLINE Key
key_at (const uint *words, int at, int half_word)
{
  uint low = words[at / WORD_SAMPLES];
  uint high = words[min (at / WORD_SAMPLES + 1, ROW_WORDS - 1)];

#if sample_SIZE == 1
  return permute_bytes (low, high, 0x1100 + 0x1111 * (at % 4 + half_word));
#elif sample_SIZE == 2
  return at % 2 ? permute_bytes (low, high, 0x5432) : low;
#else
  return low;
#endif
}

INLINE Key
rank_of_count (Key count, uint slope)
{
  Key last = MAX (count, EACH_LANE (1)) - EACH_LANE (1);
  Key among = (last & 0xffff) * 2 * slope >> 16 |
      ((last >> 16) * 2 * slope & 0xffff0000);

  return EACH_LANE (WINDOW - 1) - last + among;
}

#define FETCH(row) \
  if (network == 0) \
  words_to_keys (keys[row], \
      PREFETCH ? words[row] \
               : fetch_row (words[row], picture, y - RADIUS + row, column), \
      column)
#define LOAD(row, window_column) \
  key_at (keys[row], \
      HALO_WORDS *WORD_SAMPLES + (window_column - RADIUS) * STEP + \
          2 * network, \
      column->in_word)
#define ADD(a, b) (a + b)
#define LOWEST 0u
#define ONE EACH_LANE (1)
#define HIGHEST 0xffffffffu
#define BIT(a, n) ((a >> n & ONE) * (KEY_LANES == 2 ? 0xffffu : HIGHEST))
#define CHOOSE(bit, a, b) ((a & bit) | (b & ~bit))
#define CARRIED(i) carried[network * N_CARRIED + i]
#define RESULT(i) results[i][network]
#if IGNORE_ZERO
#define RANK(count) rank_of_count (count, short_slope (pass))
#else
#define RANK(count) EACH_LANE (pass.rank)
#endif

/* Where a work-item's words come from, in any row. The borders are worked out
 * here, once, because a branch around a load would make each row wait for the
 * one before. */
typedef struct {
  int x;
  int in_word;
  uint bytes[ROW_WORDS][WORD_SAMPLES];
  /* With WHOLE_WORDS, all the samples of a word lie in one aligned word of the
   * row, and this puts them in place. */
  uint order[ROW_WORDS];
} Column;

INLINE void
find_column (Column *column, int x, int row_samples)
{
  column->x = x;
  column->in_word = x & (WORD_SAMPLES - sample_LANES);
  UNROLL
  for (int i = 0; i < ROW_WORDS; i++) {
    column->order[i] = 0;
    UNROLL
    for (int j = 0; j < WORD_SAMPLES; j++) {
      int wanted = x - column->in_word + (i - HALO_WORDS) * WORD_SAMPLES + j;
      uint byte = clamped_column (wanted, row_samples, STEP) * sample_SIZE;

      column->bytes[i][j] = byte;
      column->order[i] |= (sample_SIZE == 1 ? byte % 4 : byte % 4 * 0x11 + 0x10)
          << 4 * sample_SIZE * j;
    }
  }
}

INLINE uint *
fetch_row (uint *words, Picture picture, int y, const Column *column)
{
  __global const uchar *row = clamped_row (picture, y);

  UNROLL
  for (int i = 0; i < ROW_WORDS; i++) {
#if WHOLE_WORDS
    words[i] = *(__global const uint *) (row + (column->bytes[i][0] & ~3));
#else
    words[i] = 0;
    UNROLL
    for (int j = 0; j < WORD_SAMPLES; j++) {
      int at = (i - HALO_WORDS) * WORD_SAMPLES + j;

      if (at >= -HALO && at < WORD_SAMPLES + HALO)
        words[i] |= (uint) *
                (__global const UNSIGNED_OF (sample_SIZE) *) (row +
                    column->bytes[i][j])
            << 8 * sample_SIZE * j;
    }
#endif
  }
  return words;
}

INLINE void
words_to_keys (uint *keys, const uint *words, const Column *column)
{
  UNROLL
  for (int i = 0; i < ROW_WORDS; i++) {
    uint word = WHOLE_WORDS && STEP * sample_SIZE % 4 != 0 && i != HALO_WORDS
        ? permute_bytes (words[i], 0, column->order[i])
        : words[i];

    keys[i] = as_uint (
        word_to_key (word_decode (REINTERPRET (word_TYPE, word_LANES, word))));
  }
}

/* Fetching a step ahead hides the wait for memory. The compiler drops the rows
 * that the network does not load. */
INLINE void
prefetch_step (uint words[STEP_ROWS][ROW_WORDS], Picture picture, int y,
    const Column *column)
{
  UNROLL
  for (int row = 0; PREFETCH && row < STEP_ROWS; row++)
    fetch_row (words[row], picture, y - RADIUS + row, column);
}

INLINE void
run_step (Picture picture, Pass pass, const Column *column, int y,
    uint fetched[STEP_ROWS][ROW_WORDS], Key *carried,
    Key results[OUTPUTS][NETWORKS])
{
  uint words[STEP_ROWS][ROW_WORDS], keys[STEP_ROWS][ROW_WORDS];

  UNROLL
  for (int i = 0; PREFETCH && i < STEP_ROWS * ROW_WORDS; i++)
    words[i / ROW_WORDS][i % ROW_WORDS] = fetched[i / ROW_WORDS][i % ROW_WORDS];
  prefetch_step (fetched, picture, y + OUTPUTS, column);

  {
    const int network = 0;
    NETWORK
  }
#if NETWORKS == 2
  {
    const int network = 1;
    NETWORK
  }
#endif
}

INLINE sample_vector
load_own (__global const uchar *from, int count)
{
  return WHOLE_WORDS ? sample_load_aligned (from)
                     : sample_load_some (from, count);
}

INLINE void
write_result (Picture picture, Pass pass, int x, int y, const Key *keys,
    sample_mask filtered)
{
  __global uchar *to =
      picture.out + (uint) (y * picture.out_stride + x * sample_SIZE);
  int count = pass.row_samples - x;
#if sample_SIZE > 1
  sample_bits key =
      REINTERPRET (UNSIGNED_OF (sample_SIZE), sample_LANES, keys[0]);
#elif NETWORKS == 2
  sample_bits key = as_uchar4 (permute_bytes (keys[0], keys[1], 0x6420));
#else
  sample_bits key = as_uchar4 (keys[0]).even;
#endif
  sample_vector result = sample_from_key (key);

#if OPTIONS
  sample_vector centre =
      load_own (picture.in + y * picture.in_stride + x * sample_SIZE, count);

  result = apply_options (pass, filtered, result, centre,
      pass.keeps_output ? load_own (to, count) : centre);
#endif
  if (WHOLE_WORDS)
    sample_store_aligned (to, result);
  else
    sample_store_some (to, result, count);
}

__kernel void
median (IN_PLANE (in), OUT_PLANE (out), Pass pass, int band)
{
  Picture picture = FIND_PICTURE (get_global_id (2));
  int x = get_global_id (0) * sample_LANES;
  int top = get_global_id (1) * band, bottom = min (top + band, picture.height);
  sample_mask filtered = filtered_lanes (pass, picture, x);
  uint fetched[STEP_ROWS][ROW_WORDS];
  Key carried[NETWORKS * N_CARRIED + 1] = { 0 };
  Key results[OUTPUTS][NETWORKS];
  const int warm_up_steps = N_CARRIED ? WARM_UP_STEPS : 0;
  Column column;

  if (x >= pass.row_samples || top >= bottom)
    return;
  find_column (&column, x, pass.row_samples);
  prefetch_step (fetched, picture, top - warm_up_steps * OUTPUTS, &column);

  /* Unrolled, these steps shrink to the part that is carried. */
  UNROLL
  for (int i = warm_up_steps; i > 0; i--)
    run_step (
        picture, pass, &column, top - i * OUTPUTS, fetched, carried, results);

  NO_UNROLL
  for (int y = top; y < bottom; y += OUTPUTS) {
    run_step (picture, pass, &column, y, fetched, carried, results);
    UNROLL
    for (int i = 0; i < OUTPUTS; i++) {
      if (i == 0 || y + i < bottom)
        write_result (picture, pass, x, y + i, results[i], filtered);
    }
  }
}
