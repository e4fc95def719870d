/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds a grid's samples to tables of counts. The program defines a Workspace
 * and conclude(), with which one group reads a full table and clears it. */

#define COUNTED_ARGS \
  Tables tables, Goal goal, __global uint *counts, __global Totals *totals, \
      __global Search *searches, __global uchar *out

/* One group for each table concludes it, where count() has not. */
__kernel void
conclude_tables (COUNTED_ARGS)
{
  SHARED Workspace workspace;
  int number = get_group_id (0);
  Counted counted = { tables, goal, number,
    counts + number * tables.parts * tables.n_bins, totals, searches, out };

  conclude (&counted, &workspace);
}

#if NVIDIA_CAPABILITY
#define DEVICE_FENCE() __asm__ volatile("membar.gl;" : : : "memory")
#else
#define DEVICE_FENCE() mem_fence (CLK_GLOBAL_MEM_FENCE)
#endif

/* Returns whether the other @quota - 1 bands of a table are counted. */
INLINE bool
is_last_band (__global uint *ticket, uint quota)
{
  DEVICE_FENCE ();
  if (atomic_inc (ticket) + 1 < quota)
    return false;
  atomic_xchg (ticket, 0);
  DEVICE_FENCE ();
  return true;
}

/* Each tile of each channel has @bands. A GPU's group takes one band, and a
 * CPU's its share of them all. Unless @quota is 0, it is the number of bands of
 * each table, and whoever counts the last one concludes the table. */
__kernel void
count (IN_GRID (in), int bands, int quota, __global uint *tickets, COUNTED_ARGS)
{
  SHARED Workspace workspace;
  int n_tiles = tables.tiles * tables.tiles;
#if GPU_SCHEDULE
  __local Tally tally;
  __local int is_last;
  uint unit = get_group_id (0);
#else
  long n_units = in_grid.count * n_tiles * bands;
  uint end = n_units * (get_group_id (0) + 1) / get_num_groups (0);

  for (uint unit = n_units * get_group_id (0) / get_num_groups (0); unit < end;
       unit++)
#endif
  {
    uint z = unit % in_grid.count, band = unit / in_grid.count % bands;
    uint tile = unit / in_grid.count / bands;
    int set = find_set (tables, in_grid, z), number = set * n_tiles + tile;
    int left = tile % tables.tiles * tables.tile_width;
    int top = tile / tables.tiles * tables.tile_height;
    int4 edges =
        (int4) (left, top + find_edge (tables.tile_height, bands, band),
            left + tables.tile_width,
            top + find_edge (tables.tile_height, bands, band + 1));
    /* A CPU that fills each table in one go reuses one that is in its cache. */
    int place = !GPU_SCHEDULE && quota == 1 ? get_group_id (0) : number;
    Counted counted = { tables, goal, number,
      counts + place * tables.parts * tables.n_bins, totals, searches, out };
    Sorter s = { tables, .shift = goal.shift, .min_key = UINT_MAX };

    if (MODE == COUNT_DIGITS) {
      s.prefixes[0] = searches[set].prefixes[0];
      s.prefixes[1] = searches[set].prefixes[1];
    } else if (MODE != COUNT_RANGE) {
      s.ruler = make_ruler (&totals[set], tables.n_bins);
    }

#if GPU_SCHEDULE
    count_band (&s, GRID_ROW (in, z, 0), edges, in_grid, counted.table,
        &totals[set], &tally);
#if CONCLUDES
    barrier (CLK_GLOBAL_MEM_FENCE);
    if (ITEM == 0)
      is_last = quota > 0 && is_last_band (&tickets[number], quota);
    barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    /* PoCL 3.1 miscompiles a branch with barriers that does not end in one. */
    if (is_last) {
      GROUP_BARRIER ();
      conclude (&counted, &workspace);
      GROUP_BARRIER ();
    }
#endif
#else
    count_band (&s, GRID_ROW (in, z, 0), edges, &in_grid,
        counted.table + band % tables.parts * tables.n_bins, &totals[set]);
    if (CONCLUDES && quota > 0 && is_last_band (&tickets[number], quota))
      conclude (&counted, &workspace);
#endif
  }
}
