/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Conversion and scaling, one sample at a time. */
#pragma once

#include "frame.h"

/* What the caps say of a frame beyond its samples. Pairs are across, down. */
typedef struct {
  bool is_tensor;
  bool is_full_range;
  double kr;
  double kb;
  int chroma_span[2]; /* pixels */
  bool is_cosited[2];
} RefCoding;

typedef struct {
  char method; /* 'n'earest, 'a'rea, or 0 for bilinear */
  bool is_bgr;
  /* The lengths of the lists: 0 for no gain and offset, 1 for single values. */
  int count;
  double gains[4];
  double offsets[4];
} RefConvertSettings;

typedef struct {
  const RefFrame *in;
  const RefFrame *out; /* only its shape is read */
  RefCoding in_coding;
  RefCoding out_coding;
  RefConvertSettings settings;
} RefConvert;

/* The real number at @x, @y of the output's @plane, before it is rounded. */
long double ref_convert (const RefConvert *convert, int plane, int x, int y);
