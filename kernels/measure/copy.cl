/* SPDX-License-Identifier: LGPL-2.1-or-later */

__kernel void
copy (IN_GRID (in), OUT_GRID (out))
{
  Block block = find_block (in_grid);

  FOR_EACH_VECTOR (block, x, y) {
    store_lanes (GRID_ROW (out, block.z, y), out_grid, x,
        load_lanes (GRID_ROW (in, block.z, y), in_grid, x));
  }
}
