/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clremap does. */
#pragma once

#include "frame.h"

typedef struct {
  /* Pixels across the filter: 1, 2 or 4. */
  int taps;
  /* The first of these that is given applies. The matrix takes the output to
   * the input, and the map has x and y for each pixel of the output. */
  const float *map;
  double matrix[9];
  double camera[4];
  double distortion[14];
  bool is_fisheye;
  /* Whether chroma lies on the first of its pixels, across and down. */
  bool is_cosited[2];
  /* For each component, the real number outside the input. */
  double border[4];
} RefRemap;

/* Moves a point of the output to the input, by the matrix or the camera. */
void ref_remap_locate (const RefRemap *remap, double *x, double *y);

/* @params points to a RefRemap. @out has the output's size already. */
void ref_remap (const RefFrame *in, RefFrame *out, const void *params);
