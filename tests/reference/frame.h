/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames as the references see them: one array of values for each component,
 * with no packing, strides or byte order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int bits;
  bool is_signed;
  bool is_float;
  double scale; /* 0 unless quantized */
  int zero_point;
} RefType;

typedef struct {
  int width;
  int height;
  int component;
  /* Bit patterns of the type's width, row by row. */
  uint64_t *samples;
} RefPlane;

typedef struct {
  RefType type;
  int n_components;
  int alpha; /* a component, or -1 */
  bool is_yuv;
  bool is_bayer;
  bool is_interlaced;
  /* Each component of the first picture of a batch, then of the next. */
  int n_planes;
  RefPlane *planes;
} RefFrame;

RefFrame *ref_frame_new (RefType type, int n_components, int batch);
/* Gives a plane its size, filled with zeros. */
void ref_plane_allocate (RefPlane *plane, int width, int height);
RefFrame *ref_frame_copy (const RefFrame *frame);
void ref_frame_free (RefFrame *frame);

uint64_t ref_all_ones (RefType type);

/* A long double holds every 64-bit integer on the machines that we test. */
long double ref_to_real (RefType type, uint64_t sample);

/* Rounds half to even; integers saturate, and take NaN as zero. */
uint64_t ref_from_real (RefType type, long double real);
