/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the regions of a mask on a CPU. Runs that touch are joined into trees
 * in which a parent precedes its children: within each band of strips, and then
 * across the bands' edges. */

/* The mask, and the memories that have an entry for each run. */
typedef struct {
  __global const uint *mask;
  int words;
  int width;
  __global Node *nodes;
  __global uint4 *bounds;
} Forest;

INLINE Bits
load_bits (Forest f, int y, int word)
{
  __global const uint *from = f.mask + (long) y * f.words + word;

  return from[0] | (word + 1 < f.words ? (Bits) from[1] << WORD_BITS : 0);
}

INLINE Piece
load_piece (Forest f, int y, int word, Piece last)
{
  return make_piece (load_bits (f, y, word), load_bits (f, y + 1, word), last);
}

/* Takes the first run out of @rest, and returns its area and bounds. */
INLINE uint
take_run (Bits *rest, Piece piece, uint x, uint y, uint width, uint *bounds)
{
  Bits run = *rest ^ drop_run (*rest);

  *rest ^= run;
  return measure_runs (piece, run, x, y, width, bounds);
}

/* Makes a tree of each run of a strip, and returns the number after them. */
OUT_OF_LINE uint
plant_strip (const Forest *forest, int y, uint first_run)
{
  Forest f = *forest;
  Piece piece = { 0 };
  ulong run = first_run;
  uint bounds[4];

  for (int word = 0; word < f.words; word += PIECE_BITS / WORD_BITS) {
    piece = load_piece (f, y, word, piece);

    Bits rest = piece.upper | piece.lower;
    if (rest & ~piece.starts & 1) {
      f.nodes[run - 1].area +=
          take_run (&rest, piece, word * WORD_BITS, y, f.width, bounds);
      __global uint *old = (__global uint *) &f.bounds[run - 1];

      UNROLL
      for (int i = 0; i < 4; i++)
        old[i] = max (old[i], bounds[i]);
    }
    NO_UNROLL
    for (; rest; run++) {
      f.nodes[run] = (Node){ run,
        take_run (&rest, piece, word * WORD_BITS, y, f.width, bounds) };
      UNROLL
      for (int i = 0; i < 4; i++)
        ((__global uint *) &f.bounds[run])[i] = bounds[i];
    }
  }
  return run;
}

/* Few runs are more than two steps from their root, and those steps are taken
 * without a test that a CPU would mispredict. */
INLINE uint
find_root (Forest f, uint run)
{
  uint root = f.nodes[f.nodes[run].parent].parent;

  while (SELDOM (f.nodes[root].parent != root)) {
    f.nodes[root].parent = f.nodes[f.nodes[root].parent].parent;
    root = f.nodes[root].parent;
  }
  return f.nodes[run].parent = root;
}

INLINE void
add_to (Forest f, uint to, uint run)
{
  uint area = f.nodes[run].area;

  f.nodes[run].area = 0;
  f.nodes[to].area += area;
  f.bounds[to] = max (f.bounds[to], f.bounds[run]);
}

/* Joins the runs of the strip at @y with those above that they touch. Between
 * two bands, the roots already hold the areas and bounds of their trees. */
INLINE void
join_strips (
    Forest f, int y, uint first_run, uint first_above, bool is_between_bands)
{
  Piece here = { .before = first_run - 1 };
  Piece above = { .before = first_above - 1 };

  for (int word = 0; word < f.words; word += PIECE_BITS / WORD_BITS) {
    Piece last_here = here, last_above = above;

    here = load_piece (f, y, word, here);
    above = load_piece (f, y - 2, word, above);

    Bits contacts = find_contacts (here, above, last_here, last_above);
    /* A run is still alone at its first contact. */
    Bits firsts = is_between_bands ? 0 : keep_first (contacts, here.starts);

    contacts ^= firsts;
    for (; firsts; firsts &= firsts - 1) {
      f.nodes[find_run (here, firsts)].parent =
          f.nodes[find_run (above, firsts)].parent;
    }
    for (; contacts; contacts &= contacts - 1) {
      uint a = find_root (f, find_run (here, contacts));
      uint b = find_root (f, find_run (above, contacts));

      f.nodes[max (a, b)].parent = min (a, b);
      if (is_between_bands)
        add_to (f, min (a, b), max (a, b));
    }
  }
}

INLINE uint
find_first_run (Forest f, int y)
{
  return y / 2 * ((f.width + 1) / 2);
}

OUT_OF_LINE Band
label_band (const Forest *forest, int top, int bottom, uint min_area,
    __global uint *list)
{
  Forest f = *forest;
  uint start = find_first_run (f, top), end = start, strip = start;
  uint first_strip_end = 0, n_listed = 0;

  for (int y = top; y < bottom; y += 2) {
    uint above = strip;

    strip = end;
    end = plant_strip (forest, y, strip);
    if (y == top)
      first_strip_end = end;
    else if (above < strip && strip < end)
      join_strips (f, y, strip, above, false);
  }

  /* Going backwards, a run is whole when it is added to its parent. A root is
   * added to itself, which changes nothing, and so only roots keep an area. */
  for (uint run = end; run-- > start;) {
    add_to (f, f.nodes[run].parent, run);

    uint area = f.nodes[run].area;
    bool may_grow = run < first_strip_end | f.bounds[run].s3 == bottom;
    list[start + n_listed] = run;
    n_listed += area >= (may_grow ? 1 : min_area);
  }
  return (Band){ strip, n_listed };
}

/* A work-item takes a band of @band_rows, which is even. It lists the roots
 * that are large enough or may grow, from the number of its first run on. */
__kernel void
label_bands (int words, int height, int width, int band_rows, uint min_area,
    __global const uint *mask, __global Node *nodes, __global uint4 *bounds,
    __global uint *list, __global Band *bands)
{
  Forest f = { mask, words, width, nodes, bounds };
  int top = get_global_id (0) * band_rows;

  bands[get_global_id (0)] =
      label_band (&f, top, min (top + band_rows, height), min_area, list);
}

/* Larger regions have larger keys, and so have earlier ones of equal area. */
INLINE ulong
to_key (Found region)
{
  return upsample (region.area, ~region.order);
}

/* Puts @region into a heap whose least key is first, at @place or below. */
INLINE void
sink (__global Found *heap, uint count, uint place, Found region)
{
  for (uint child; (child = 2 * place + 1) < count; place = child) {
    child +=
        child + 1 < count && to_key (heap[child + 1]) < to_key (heap[child]);
    if (to_key (heap[child]) > to_key (region))
      break;
    heap[place] = heap[child];
  }
  heap[place] = region;
}

OUT_OF_LINE uint
join_and_choose (const Forest *forest, int height, int band_rows, uint min_area,
    __global const uint *list, __global const Band *bands, uint max_regions,
    __global Found *heap)
{
  Forest f = *forest;
  uint count = 0;

  for (int y = band_rows; y < height; y += band_rows) {
    join_strips (
        f, y, find_first_run (f, y), bands[y / band_rows - 1].last_strip, true);
  }
  for (int y = 0; y < height; y += band_rows) {
    for (uint i = bands[y / band_rows].n_listed; i-- > 0;) {
      uint run = list[find_first_run (f, y) + i], area = f.nodes[run].area;
      Found region = to_found (area, f.bounds[run], f.width);

      /* The heap fills from its end, so what follows a place is in order. */
      if (area >= min_area &&
          (count++ < max_regions || to_key (region) > to_key (heap[0])))
        sink (heap, max_regions, sub_sat (max_regions, count), region);
    }
  }
  for (uint i = 0; count < max_regions && i < count; i++)
    heap[i] = heap[max_regions - count + i];
  return count;
}

/* One work-item joins the bands, and writes the @max_regions largest regions
 * after @results. */
__kernel void
join_bands (int words, int height, int width, int band_rows, uint min_area,
    __global const uint *mask, __global Node *nodes, __global uint4 *bounds,
    __global const uint *list, __global const Band *bands, uint max_regions,
    __global Census *results)
{
  Forest f = { mask, words, width, nodes, bounds };

  results->count = join_and_choose (&f, height, band_rows, min_area, list,
      bands, max_regions, (__global Found *) (results + 1));
}
