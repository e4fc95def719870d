/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A rank over the last FRAMES frames. It follows keys.cl under the prefix
 * "run". A work-item sorts the history of a few samples at a time with
 * SORT_NETWORK, a list of ORDER (i, j). The history holds values and not keys,
 * since those change with IGNORE_ZERO. */

#define ORDER(i, j) \
  { \
    run_bits a = keys[i], b = keys[j]; \
\
    keys[i] = a < b ? a : b; \
    keys[j] = a < b ? b : a; \
  }

#define KEY(number) ((run_bits) (UNSIGNED_OF (run_SIZE)) (number))

INLINE run_vector
pick (run_vector newest, __global const run_bits *history, size_t slot_size,
    Ring ring)
{
  run_bits keys[FRAMES], rank = KEY (ring.rank), result;

  /* An empty slot sorts last, where no rank reaches it. */
  UNROLL
  for (int i = 0; i < FRAMES; i++) {
    if (i == ring.slot)
      keys[i] = run_to_key (newest);
    else if (i < ring.filled)
      keys[i] = run_to_key (run_from_bits (history[i * slot_size]));
    else
      keys[i] = KEY (-1);
  }
  SORT_NETWORK

#if IGNORE_ZERO
  UNROLL
  for (int i = 0; i < FRAMES; i++)
    rank += keys[i] == KEY (0) ? KEY (ring.rank_rises >> i & 1) : KEY (0);
#endif
  result = keys[0];
  UNROLL
  for (int i = 1; i < FRAMES; i++)
    result = rank == KEY (i) ? keys[i] : result;
  return run_from_key (result);
}

/* A row has @workers work-items, and each takes SPAN vectors. */
__kernel void
temporal_median (IN_PLANE (in), OUT_PLANE (out), __global run_bits *history,
    Ring ring, int workers)
{
  int vectors = (ring.row_samples + run_LANES - 1) / run_LANES;
  size_t slot_size = (size_t) vectors * ring.rows;
  int y = (uint) get_global_id (0) / workers;
  int first = (uint) get_global_id (0) % workers * SPAN;

  if (y >= ring.rows)
    return;

  NO_UNROLL
  for (int i = first; i < min (first + SPAN, vectors); i++) {
    __global const uchar *from = ROW (in, y) + i * sizeof (run_vector);
    __global uchar *to = ROW (out, y) + i * sizeof (run_vector);
    __global run_bits *own = history + y * vectors + i;
    int count = ring.row_samples - i * run_LANES;
    bool is_aligned = GPU_SCHEDULE &&
        IS_ALIGNED ((size_t) from | (size_t) to, sizeof (run_vector));
    run_vector newest = count < run_LANES ? run_load_some (from, count)
        : is_aligned                      ? run_load_aligned (from)
                                          : run_load (from);
    run_vector result = pick (newest, own, slot_size, ring);

    own[ring.slot * slot_size] = run_to_bits (newest);
    if (count < run_LANES)
      run_store_some (to, result, count);
    else if (is_aligned)
      run_store_aligned (to, result);
    else
      run_store (to, result);
  }
}
