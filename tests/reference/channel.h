/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame as the measuring references see it: channels of stored values, with
 * Bayer's four sites apart. */
#pragma once

#include "frame.h"

typedef struct {
  RefType type; /* never quantized */
  int width;
  int height;
  /* The pixels across and down one sample. */
  int across;
  int down;
  uint64_t *first;
  int pitch;
  int stride;
} RefChannel;

/* These two count the channels of one picture. */
int ref_count_channels (const RefFrame *frame);
int ref_count_colors (const RefFrame *frame);
int ref_count_pictures (const RefFrame *frame);

RefChannel ref_get_channel (const RefFrame *frame, int picture, int index);
/* One of the frame's planes, which for Bayer holds all sites. */
RefChannel ref_get_plane (const RefFrame *frame, int index);

double ref_read (RefChannel channel, int x, int y);
void ref_write (RefChannel channel, int x, int y, double value);

/* YUV is taken as BT.601 of limited range. */
double ref_black (const RefFrame *frame);
double ref_white (const RefFrame *frame);
/* Red, green and blue run from 0 to 1. */
void ref_rgb_to_yuv (const RefFrame *frame, const double *rgb, double *yuv);
void ref_yuv_to_rgb (const RefFrame *frame, const double *yuv, double *rgb);

/* Returns @count planes of zeros with the size and type of @frame's first. */
RefFrame *ref_frame_new_like (const RefFrame *frame, int count);

/* Returns one plane: the luma of RGB, or else a copy of the first. */
RefFrame *ref_find_luma (const RefFrame *frame, int picture);

#define REF_FOR_EACH(channel, x, y) \
  for (int y = 0; y < (channel).height; y++) \
    for (int x = 0; x < (channel).width; x++)
