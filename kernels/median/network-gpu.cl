/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A merge network on a GPU. A work-item walks down a band with its carried rows
 * in registers. It reads whole words, of the type word_, and writes one sample_
 * vector in each row. A Key is one float, or two 16-bit lanes; four bytes or
 * two floats take two networks. The host sets MAX_GROUP, WHOLE_WORDS, OPTIONS
 * and KEEPS_OUTPUT. */

#define WORD_SAMPLES word_LANES
#define KEY_LANES (sample_SIZE == 4 ? 1 : 2)
#define NETWORKS (sample_LANES / KEY_LANES)
#define HALO_WORDS ((HALO + WORD_SAMPLES - 1) / WORD_SAMPLES)
#define OWN_WORDS ((sample_LANES + WORD_SAMPLES - 1) / WORD_SAMPLES)
#define ROW_WORDS (2 * HALO_WORDS + OWN_WORDS)
/* Rows that a move looks at. */
#define MOVE_ROWS (SIDE + OUTPUTS - 1)
/* Moves before the first one with results. */
#define WARM_UP_MOVES ((SIDE - 1 + OUTPUTS - 1) / OUTPUTS)

/* A row's words that hold the work-item's own columns, and their own part. */
#if OWN_WORDS == 2
typedef uint2 OwnWords;
#define OWN_WORDS_OF(row) (uint2) (row[HALO_WORDS], row[HALO_WORDS + 1])
#else
typedef uint OwnWords;
#define OWN_WORDS_OF(row) row[HALO_WORDS]
#endif
#if sample_LANES >= WORD_SAMPLES
#define OWN_BITS OwnWords
#else
#define OWN_BITS ushort
#endif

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
/* As a macro, this would cast a constant to a vector, on which Rusticl aborts.
 */
#define TWO_LANES(name, function) \
  INLINE Key name (Key a, Key b) \
  { \
    return as_uint (function (as_ushort2 (a), as_ushort2 (b))); \
  }
TWO_LANES (MIN, min)
TWO_LANES (MAX, max)
#endif
#endif

/* The maximum is a + b - MIN (a, b), in both lanes at once. NVIDIA's
 * multipliers are otherwise idle, and get the work if the compiler cannot tell
 * that @one is 1. It costs registers, which the networks that carry nothing
 * lack. */
#if NVIDIA_CAPABILITY && N_CARRIED
INLINE uint
multiply_add (uint a, uint b, uint c)
{
  uint result;

  __asm__("mad.lo.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
  return result;
}

INLINE Key
other_of (Key a, Key b, uint one)
{
  return multiply_add (MIN (a, b), -one, multiply_add (a, one, b));
}
#define OTHER(a, b) other_of (a, b, pass.radius / RADIUS)
#else
#define OTHER MAX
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

/* The key that starts @at + @half_word samples into @words. A byte may fill its
 * lane twice over, which keeps the order and needs no mask. */
INLINE Key
key_at (const uint *words, int at, int half_word)
{
  uint low = words[at / WORD_SAMPLES];
  uint high = words[min (at / WORD_SAMPLES + 1, ROW_WORDS - 1)];

#if sample_SIZE == 1 && NVIDIA_CAPABILITY
  return permute_bytes (low, high, 0x1100 + 0x1111 * (at % 4 + half_word));
#elif sample_SIZE == 1
  uint pair = upsample (high, low) >> 8 * (at % 4 + half_word);

  return (pair & 0xff) | (pair & 0xff00) << 8;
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

#define LOAD(row, column) \
  key_at (keys[row], \
      HALO_WORDS *WORD_SAMPLES + (column - RADIUS) * SPACING + \
          KEY_LANES * network, \
      in_word)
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

/* Where the samples of a word come from, in any row. The borders are worked out
 * once, because a branch around a load would make each row wait for the last.
 */
typedef struct {
  uint bytes[WORD_SAMPLES];
  /* With WHOLE_WORDS they all lie in one aligned word of the row, and this puts
   * them in place. */
  uint order;
} Origin;

INLINE Origin
find_origin (int x, int row_samples)
{
  Origin origin = { { 0 }, 0 };

  UNROLL
  for (int i = 0; i < WORD_SAMPLES; i++) {
    uint byte = origin.bytes[i] =
        clamped_column (x + i, row_samples, SPACING) * sample_SIZE;

    origin.order |= (sample_SIZE == 1 ? byte % 4 : byte % 4 * 0x11 + 0x10)
        << 4 * sample_SIZE * i;
  }
  return origin;
}

INLINE uint
read_word (__global const uchar *row, Origin origin)
{
#if WHOLE_WORDS
  return *(__global const uint *) (row + (origin.bytes[0] & ~3));
#else
  uint word = 0;

  UNROLL
  for (int i = 0; i < WORD_SAMPLES; i++)
    word |= (uint) *
            (__global const UNSIGNED_OF (sample_SIZE) *) (row + origin.bytes[i])
        << 8 * sample_SIZE * i;
  return word;
#endif
}

INLINE uint
word_as_keys (uint word, Origin origin, bool is_inside)
{
  if (WHOLE_WORDS && SPACING * sample_SIZE % 4 != 0 && !is_inside)
    word = permute_bytes (word, 0, origin.order);
  return as_uint (
      word_to_key (word_decode (REINTERPRET (word_TYPE, word_LANES, word))));
}

INLINE sample_vector
load_own (__global const uchar *from, int count)
{
  return WHOLE_WORDS ? sample_load_aligned (from)
                     : sample_load_some (from, count);
}

#if !sample_FLOAT && sample_LANES == WORD_SAMPLES

#define SAMPLE_ONES (sample_SIZE == 1 ? 0xffu : 0xffffu)
#define EACH_SAMPLE(x) ((x) * (0xffffffffu / SAMPLE_ONES))
#define TOP_BITS EACH_SAMPLE (SAMPLE_ONES / 2 + 1)

INLINE uint
distances (uint a, uint b)
{
#if sample_SIZE == 2
  return MAX (a, b) - MIN (a, b);
#elif NVIDIA_CAPABILITY
  uint result;

  __asm__("vabsdiff4.u32.u32.u32 %0, %1, %2, %3;"
          : "=r"(result)
          : "r"(a), "r"(b), "r"(0));
  return result;
#else
  return as_uint (abs_diff (as_uchar4 (a), as_uchar4 (b)));
#endif
}

/* apply_options() on a whole word. A sample is replaced if its distance from
 * the result overflows the room that the threshold leaves. */
INLINE sample_vector
apply_word_options (Pass pass, sample_mask filtered, sample_vector result,
    sample_vector centre, sample_vector other)
{
  uint sign = sample_SIGNED ? TOP_BITS : 0;
  uint apart = distances (as_uint (result) ^ sign, as_uint (centre) ^ sign);
  uint room = EACH_SAMPLE (SAMPLE_ONES - max ((int) pass.threshold, 0)) &
      as_uint (filtered);
  uint sum = (apart & ~TOP_BITS) + (room & ~TOP_BITS);
  uint overflows = ((apart & room) | ((apart | room) & sum)) & TOP_BITS;
  uint replaced = (overflows >> (8 * sample_SIZE - 1)) * SAMPLE_ONES;
  uint word = CHOOSE (replaced, as_uint (result), as_uint (centre));

  if (KEEPS_OUTPUT)
    word = CHOOSE (as_uint (filtered), word, as_uint (other));
  return REINTERPRET (sample_TYPE, sample_LANES, word);
}

#else
#define apply_word_options apply_options
#endif

/* @centre_words are those of the input from the one that holds column @x. */
INLINE void
write_result (Picture picture, Pass pass, int x, int y, const Key *keys,
    OwnWords centre_words, sample_mask filtered)
{
  __global uchar *to =
      picture.out + (uint) (y * picture.out_stride + x * sample_SIZE);
  int count = pass.grid.row_samples - x;
#if OWN_WORDS == 2
  sample_bits key = (uint2) (keys[0], keys[1]);
#elif sample_SIZE > 1
  sample_bits key =
      REINTERPRET (UNSIGNED_OF (sample_SIZE), sample_LANES, keys[0]);
#elif NETWORKS == 2
  sample_bits key = as_uchar4 (permute_bytes (keys[0], keys[1], 0x6420));
#else
  sample_bits key = as_uchar4 (keys[0]).even;
#endif
  sample_vector result = sample_from_key (key);

#if OPTIONS
  sample_vector centre = sample_decode (REINTERPRET (sample_TYPE, sample_LANES,
      (OWN_BITS) (centre_words >> x % WORD_SAMPLES * 8 * sample_SIZE)));

  result = apply_word_options (pass, filtered, result, centre,
      KEEPS_OUTPUT ? load_own (to, count) : centre);
#endif
  if (WHOLE_WORDS)
    sample_store_aligned (to, result);
  else
    sample_store_some (to, result, count);
}

#if N_CARRIED

#define FETCH(row)
#define IS_OWN(word) ((word) >= HALO_WORDS && (word) < HALO_WORDS + OWN_WORDS)

/* The compiler drops the rows that are carried instead of loaded. The options
 * need the centres all the same, and a move that @follows another has some. */
INLINE void
read_move (uint words[MOVE_ROWS][ROW_WORDS], Picture picture, int y,
    const Origin *origins, bool follows)
{
  UNROLL
  for (int row = 0; row < MOVE_ROWS; row++) {
    UNROLL
    for (int i = 0; i < ROW_WORDS; i++) {
      words[row][i] =
          OPTIONS && follows && IS_OWN (i) && row + OUTPUTS < MOVE_ROWS
          ? words[row + OUTPUTS][i]
          : read_word (clamped_row (picture, y - RADIUS + row), origins[i]);
    }
  }
}

/* Reading a move ahead hides the wait for memory. */
INLINE void
run_move (Picture picture, Pass pass, int y, int in_word, const Origin *origins,
    uint words[MOVE_ROWS][ROW_WORDS], Key *carried,
    Key results[OUTPUTS][NETWORKS])
{
  uint keys[MOVE_ROWS][ROW_WORDS];

  UNROLL
  for (int row = 0; row < MOVE_ROWS; row++) {
    UNROLL
    for (int i = 0; i < ROW_WORDS; i++)
      keys[row][i] = word_as_keys (words[row][i], origins[i], IS_OWN (i));
  }
  read_move (words, picture, y + OUTPUTS, origins, true);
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

__kernel void
median (IN_PLANE (in), OUT_PLANE (out), Pass pass, int band)
{
  Picture picture = FIND_PICTURE (pass.grid, get_global_id (2));
  int x = get_global_id (0) * sample_LANES,
      in_word = x & (OWN_WORDS * WORD_SAMPLES - sample_LANES);
  int top = get_global_id (1) * band, bottom = min (top + band, picture.height);
  sample_mask filtered = filtered_lanes (pass.grid, picture, x);
  Origin origins[ROW_WORDS];
  uint words[MOVE_ROWS][ROW_WORDS];
  Key carried[NETWORKS * N_CARRIED] = { 0 };
  Key results[OUTPUTS][NETWORKS];

  if (x >= pass.grid.row_samples || top >= bottom)
    return;
  UNROLL
  for (int i = 0; i < ROW_WORDS; i++)
    origins[i] = find_origin (
        x - in_word + (i - HALO_WORDS) * WORD_SAMPLES, pass.grid.row_samples);
  read_move (words, picture, top - WARM_UP_MOVES * OUTPUTS, origins, false);

  /* Unrolled, these moves shrink to the part that is carried. */
  UNROLL
  for (int i = WARM_UP_MOVES; i > 0; i--)
    run_move (picture, pass, top - i * OUTPUTS, in_word, origins, words,
        carried, results);

  NO_UNROLL
  for (int y = top; y < bottom; y += OUTPUTS) {
    OwnWords centres[OUTPUTS];

    UNROLL
    for (int i = 0; i < OUTPUTS; i++)
      centres[i] = OWN_WORDS_OF (words[RADIUS + i]);
    run_move (picture, pass, y, in_word, origins, words, carried, results);
    UNROLL
    for (int i = 0; i < OUTPUTS; i++) {
      if (i == 0 || y + i < bottom)
        write_result (
            picture, pass, x, y + i, results[i], centres[i], filtered);
    }
  }
}

#else

#define TILE_WORDS (MAX_GROUP + 2 * HALO_WORDS)
#define FETCH(row) read_tile (keys[row], own + row * TILE_WORDS)

INLINE void
read_tile (uint *keys, __local const uint *words)
{
  UNROLL
  for (int i = 0; i < ROW_WORDS; i++)
    keys[i] = words[i];
}

/* A large network has no registers to spare for carried rows or for addresses.
 * A work-item takes one move, and its group shares a tile of keys. */
__kernel void
median (IN_PLANE (in), OUT_PLANE (out), Pass pass, int band)
{
  __local uint tile[MOVE_ROWS][TILE_WORDS];
  Picture picture = FIND_PICTURE (pass.grid, get_global_id (2));
  int x = get_global_id (0) * sample_LANES, y = get_global_id (1) * OUTPUTS;
  int first_word =
      get_group_id (0) * get_local_size (0) * sample_LANES / WORD_SAMPLES;
  int n_words =
      (get_local_size (0) * sample_LANES + WORD_SAMPLES - 1) / WORD_SAMPLES +
      2 * HALO_WORDS;
  uint keys[MOVE_ROWS][ROW_WORDS];
  Key results[OUTPUTS][NETWORKS];

  for (int i = get_local_id (0); y < picture.height && i < n_words;
       i += get_local_size (0)) {
    Origin origin = find_origin (
        (first_word + i - HALO_WORDS) * WORD_SAMPLES, pass.grid.row_samples);

    UNROLL
    for (int row = 0; row < MOVE_ROWS; row++)
      tile[row][i] = word_as_keys (
          read_word (clamped_row (picture, y - RADIUS + row), origin), origin,
          false);
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  if (x >= pass.grid.row_samples || y >= picture.height)
    return;

  __local const uint *own = &tile[0][x / WORD_SAMPLES - first_word];
  const int network = 0, in_word = x & (WORD_SAMPLES - sample_LANES);
  NETWORK

  sample_mask filtered = filtered_lanes (pass.grid, picture, x);
  Origin origin = find_origin (x - in_word, pass.grid.row_samples);
  uint centres[OUTPUTS];

  UNROLL
  for (int i = 0; i < OUTPUTS; i++)
    centres[i] = read_word (clamped_row (picture, y + i), origin);
  UNROLL
  for (int i = 0; i < OUTPUTS; i++) {
    if (y + i < picture.height)
      write_result (picture, pass, x, y + i, results[i], centres[i], filtered);
  }
}

#endif
