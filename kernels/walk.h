/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the point-wise kernels share. */
#ifndef KERNELS_WALK_H
#define KERNELS_WALK_H

/* A multiple of every number of lanes, and of every period up to 4. */
#define CPU_PIECE_SAMPLES 49152
#define GPU_PIECES_PER_ITEM 2

/* The byte of xRGB that is no component. */
#define UNUSED_COMPONENT 4
/* The lookup kernel has a table for each component, and one for that byte. */
#define N_TABLES (UNUSED_COMPONENT + 1)

typedef struct {
  int row_samples;
  int rows;
  int pieces_per_row;
  /* Components repeat after this many samples. Up to 4, each has a nibble in
   * @slots; beyond that they count up from 0. */
  int period;
  int slots;
  /* If above 1, they go by row instead, and repeat after this many. */
  int row_period;
} Walk;

#endif
