/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bilateral filter, over a disc. Where colours are joined, the first three
 * channels share their weights, and a fourth has its own. */
#include "kernels/filters/abi.h"

#define NUMBERS ((__constant Bilateral *) filter.numbers)
#define COLOURS (CHANNELS == 1 ? 1 : 3)
#define BITS(x) REINTERPRET (uint, LANES, x)
#define REALS(x) REINTERPRET (float, LANES, x)
/* Smaller weights are of no account, and a CPU is slow with denormals. */
#define LOWEST_POWER (-40.0f)

typedef struct {
  Lanes centres[CHANNELS];
  /* The weighted differences from the centre. */
  Lanes differences[CHANNELS];
  /* Of the colours, and of a fourth channel. */
  Lanes weights[2];
} Sum;

/* For -0.5 to 0.5. The relative error is 2e-3 for bytes and 3e-7 otherwise,
 * which in both cases moves an integer's result by less than a quarter. */
INLINE Lanes
small_power_of_two (Lanes x)
{
#define TERM(higher, factor) MULTIPLY_ADD (higher, x, (Lanes) factor)
#if sample_SIZE == 1
  return TERM (TERM ((Lanes) 0.23842894f, 0.70344801f), 1.0004431f);
#else
  Lanes power =
      TERM (TERM ((Lanes) 1.3276472e-3f, 9.6755413e-3f), 5.5507133e-2f);

  return TERM (TERM (TERM (power, 0.24022120f), 0.69314697f), 1.0000001f);
#endif
}

#if CLANG_VECTORS && defined(__AVX512F__)

#define AS_SET 4 /* the rounding */
#define COUNTS(power) \
  __builtin_ia32_cmpps512_mask ( \
      power, (Lanes) LOWEST_POWER, 14 /* above */, -1, AS_SET)
#define IF_IT_COUNTS(power, x) \
  __builtin_ia32_selectps_512 (COUNTS (power), x, (Lanes) 0)

INLINE Lanes
weigh (Lanes power)
{
  Lanes whole = __builtin_ia32_rndscaleps_mask (power, 0, power, -1, AS_SET);

  return __builtin_ia32_scalefps512_mask (small_power_of_two (power - whole),
      whole, (Lanes) 0, COUNTS (power), AS_SET);
}

#else

#define IF_IT_COUNTS(power, x) (power > LOWEST_POWER ? x : 0.0f)

INLINE Lanes
weigh (Lanes power)
{
  power = power > LOWEST_POWER ? power : LOWEST_POWER;
#if NVIDIA_CAPABILITY
  return native_exp2 (power);
#else
  /* The low bits of this sum are the nearest whole number. */
  Lanes whole = power + 0x1.8p23f;

  return REALS (BITS (small_power_of_two (power - (whole - 0x1.8p23f))) +
      (BITS (whole) << 23));
#endif
}

#endif

/* Adds a neighbour to the @count channels from @first, which share a weight. */
INLINE void
add_neighbour (Sum *sum, const Row *row, int dx, float nearness, int first,
    int count, Filter filter)
{
  Lanes differences[COLOURS], apart;

  UNROLL
  for (int i = 0; i < count; i++) {
    differences[i] = channel_at (row, first + i, dx) - sum->centres[first + i];

    Lanes size =
        count == 1 ? differences[i] : REALS (BITS (differences[i]) & INT_MAX);
    apart = i == 0 ? size : apart + size;
  }
  apart *= NUMBERS->colour;

  Lanes power = MULTIPLY_ADD (-apart, apart, (Lanes) nearness);
  Lanes weight = weigh (power);

  sum->weights[first > 0] += weight;
  UNROLL
  for (int i = 0; i < count; i++) {
    /* A float that is far away, infinite or NaN must add nothing at all. */
    if (sample_FLOAT)
      differences[i] = IF_IT_COUNTS (power, differences[i]);
    sum->differences[first + i] =
        MULTIPLY_ADD (weight, differences[i], sum->differences[first + i]);
  }
}

INLINE Sum
start (const Lanes *centres, Filter filter)
{
  Sum sum;

  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    sum.centres[c] = centres[c];
    sum.differences[c] = 0;
  }
  sum.weights[0] = sum.weights[1] = 1;
  return sum;
}

INLINE void
add_row (Sum *sum, const Row *row, int dy, Filter filter)
{
  const int radius = RADIUS_X (filter);

  UNROLL_ACROSS
  for (int dx = -radius; dx <= radius; dx++) {
    int distance = dx * dx + dy * dy;
    float nearness = -NUMBERS->space * distance;

    if (distance == 0 || distance > radius * radius)
      continue;
    add_neighbour (sum, row, dx, nearness, 0, COLOURS, filter);
    if (CHANNELS > COLOURS)
      add_neighbour (sum, row, dx, nearness, CHANNELS - 1, 1, filter);
  }
}

INLINE Lanes
finish (const Sum *sum, int channel, Filter filter)
{
  Lanes weight = sum->weights[channel >= COLOURS];

#if NVIDIA_CAPABILITY
  return sum->centres[channel] +
      sum->differences[channel] * native_recip (weight);
#else
  return sum->centres[channel] + sum->differences[channel] / weight;
#endif
}
