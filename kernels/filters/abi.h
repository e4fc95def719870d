/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The numbers of the blurs and convolutions. The host compiles this file too.
 */
#ifndef KERNELS_FILTERS_ABI_H
#define KERNELS_FILTERS_ABI_H

#define MAX_BLUR_RADIUS 127
#define MAX_MATRIX_RADIUS 15
#define MAX_MATRIX_SIDE (2 * MAX_MATRIX_RADIUS + 1)

/* Turns a sum into (gain * sum + before) + after. With @absolute, the bracket
 * loses its sign. */
typedef struct {
  float gain;
  float before;
  float after;
  int absolute;
} Scaling;

/* With fixed-point lanes a weight is a fraction of 65536, in both halves of the
 * word. */
typedef union {
  float real;
  unsigned fixed;
} Weight;

/* The centre of each list or matrix is the centre of its array. */
typedef struct {
  /* For samples that are not chroma, and for those that are. */
  Scaling scalings[2];
  /* What fixed-point lanes gain before their fraction is dropped. */
  int rounding;
  Weight across[2 * MAX_BLUR_RADIUS + 1];
  Weight down[2 * MAX_BLUR_RADIUS + 1];
  Weight matrix[MAX_MATRIX_SIDE][MAX_MATRIX_SIDE];
} Linear;

/* A neighbour's weight is 2 to the power of
 * -(space * its distance^2 + (colour * its difference)^2). */
typedef struct {
  float space;
  float colour;
} Bilateral;

/* The levels of box.cl hold the sums of 1, 4, 16 and 64 samples. */
#define BOX_LEVELS 4

#endif
