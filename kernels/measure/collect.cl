/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Concludes a count by handing it on: first the totals of all sets, and then
 * their counts. */

typedef int Workspace;

CONCLUSION
conclude (const Counted *counted, SHARED Workspace *workspace)
{
  Counted c = *counted;
  __global Totals *totals = (__global Totals *) c.out;
  __global uint *counts =
      (__global uint *) (totals + c.tables.n_sets) + c.number * c.tables.n_bins;

  if (ITEM == 0) {
    totals[c.number] = c.totals[c.number];
    c.totals[c.number] = (Totals){ 0 };
  }
  FOR_GROUP (bin, c.tables.n_bins) {
    uint sum = 0;

    for (int part = 0; part < c.tables.parts; part++) {
      sum += c.table[part * c.tables.n_bins + bin];
      c.table[part * c.tables.n_bins + bin] = 0;
    }
    counts[bin] = sum;
  }
}
