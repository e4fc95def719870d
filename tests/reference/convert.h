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
  /* Bayer's four letters, or none. */
  char sites[5];
  /* '7' for BT.709 and its kind, '2' for BT.2020, '3' for P3, or 0 if unknown.
   */
  char primaries;
  /* BT.'7'09, 's'RGB, 'l'inear, 'p'Q, 'h'LG, or 0 if unknown. */
  char transfer;
} RefCoding;

typedef struct {
  /* 'n'earest, 'a'rea, a'u'to, bi'c'ubic, 'l'anczos, or 0 for bilinear. */
  char method;
  bool is_bgr;
  /* The lengths of the lists: 0 for no gain and offset, 1 for single values. */
  int count;
  double gains[4];
  double offsets[4];
  /* Left, right, top and bottom. */
  int crop[4];
  /* As video-direction names it, or NULL. */
  const char *direction;
  /* 'b'orders, 'c'rop, or 0 to stretch. Pixels are square. */
  char fit;
  uint32_t border;
} RefConvertSettings;

typedef struct {
  const RefFrame *in;
  const RefFrame *out; /* only its shape is read */
  RefCoding in_coding;
  RefCoding out_coding;
  RefConvertSettings settings;
} RefConvert;

/* Whether the output's rows are the input's columns. */
bool ref_convert_transposes (const RefConvertSettings *settings);

/* Returns the real number at @x, @y of the output's @plane, before it is
 * rounded. @slack is how far from it a result may lie because a table, a
 * division or a scratch frame is on the way. */
long double ref_convert (
    const RefConvert *convert, int plane, int x, int y, long double *slack);

/* convert-tone.c: changes red, green and blue from 0 to 1 between two codings,
 * if they differ in kind. Returns the slack, as a share of white. */
long double ref_convert_tone (
    const RefCoding *from, const RefCoding *to, bool is_grey, long double *rgb);
