/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A depthwise convolution, or with IS_MAXIMUM a pooling, in square windows of
 * TAPS that lie STRIDE apart. An item computes RUN pixels of a row, which share
 * their loads. With HAS_TOTALS, a work-group also sums its outputs for each
 * channel, which spares an excitation from reading them all again. */

#define SPAN ((RUN - 1) * STRIDE + TAPS)

INLINE void
add_row (BUFFERS, const NnChannels *layer, uint image, int y, int left,
    uint channel, int row, bool exists, float4 *sums)
{
  const int last_x = layer->x.in_size - 1, last_y = layer->y.in_size - 1;
  float4 values[SPAN];

  UNROLL
  for (int i = 0; i < SPAN; i++) {
    const int x = left + i;

    /* The nearest pixel to one of the padding is in the same window. */
    if (IS_MAXIMUM)
      values[i] = load_if (heap, IN_STORAGE,
          locate (
              layer->in, image, clamp (y, 0, last_y), clamp (x, 0, last_x)) +
              channel,
          exists);
    else
      values[i] = load_if (heap, IN_STORAGE,
          locate (layer->in, image, y, x) + channel,
          exists & ((uint) y <= (uint) last_y) & ((uint) x <= (uint) last_x));
  }
  UNROLL
  for (int tap = 0; tap < TAPS; tap++) {
    const float4 factor = IS_MAXIMUM
        ? ONE
        : load_constants (weights,
              layer->filters + (row * TAPS + tap) * layer->n_channels +
                  channel);

    UNROLL
    for (int i = 0; i < RUN; i++) {
      const float4 value = values[i * STRIDE + tap];

      sums[i] = IS_MAXIMUM ? fmax (sums[i], value) : value * factor + sums[i];
    }
  }
}

KERNEL
nn_channels (BUFFERS, const NnChannels arguments)
{
  const NnChannels *layer = &arguments;
  const NnEpilogue epilogue = specialize (layer->epilogue);
  uint image = get_group_id (0), line = get_local_id (0);
  const uint slice = take_digit (&image, layer->n_slices);
  const uint share = take_digit (&image, layer->n_shares);
  const uint wanted_channel =
      (slice * layer->across.value + take_digit (&line, layer->across)) * LANES;
  const uint channel = min (wanted_channel, (uint) layer->n_channels - LANES);
  /* A work-group's runs lie below each other, so they share most rows. */
  uint run = share * layer->down + line;
  const int y = take_digit (&run, layer->height), x = run * RUN;
  const bool exists = channel == wanted_channel && line < layer->down;
  float4 sums[RUN], total = 0;

  UNROLL
  for (int i = 0; i < RUN; i++)
    sums[i] = IS_MAXIMUM ? -INFINITY : 0;
#if HAS_PTX && TAPS <= 5
  UNROLL
#else
  NO_UNROLL
#endif
  for (int row = 0; row < TAPS; row++)
    add_row (heap, weights, layer, image, layer->y.origin + y * STRIDE + row,
        layer->x.origin + x * STRIDE, channel, row, exists, sums);

  UNROLL
  for (int i = 0; i < RUN; i++) {
    const int count = exists && x + i < layer->x.out_size ? LANES : 0;
    const float4 value = IS_MAXIMUM
        ? sums[i]
        : complete (heap, weights, &epilogue, sums[i], channel,
              locate (epilogue.residual, image, y, x + i) + channel, count);

    store (heap, epilogue.out.storage, true,
        locate (epilogue.out, image, y, x + i) + channel, value, count);
    total += count > 0 ? value : ZERO;
  }

#if HAS_TOTALS
  __local float4 totals[GROUP_SIZE];

  totals[get_local_id (0)] = total;
  barrier (CLK_LOCAL_MEM_FENCE);
  if (exists && line == 0) {
    for (int i = 1; i < layer->down; i++)
      total += totals[get_local_id (0) + i * layer->across.value];
    store (heap, NN_FLOATS, true,
        layer->totals +
            (image * layer->n_shares.value + share) * layer->n_channels +
            channel,
        total, LANES);
  }
#endif
}
