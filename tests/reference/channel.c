/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "channel.h"

#include <math.h>

int
ref_count_channels (const RefFrame *frame)
{
  return frame->is_bayer ? 4 : frame->n_components;
}

int
ref_count_colors (const RefFrame *frame)
{
  return ref_count_channels (frame) - (frame->alpha >= 0);
}

int
ref_count_pictures (const RefFrame *frame)
{
  return frame->n_planes / frame->n_components;
}

static int
find_span (int pixels, int samples)
{
  int span = 1;

  while ((pixels + span - 1) / span > samples)
    span *= 2;
  return span;
}

RefChannel
ref_get_plane (const RefFrame *frame, int index)
{
  const RefPlane *plane = &frame->planes[index];
  RefType type = frame->type;

  type.scale = type.zero_point = 0;
  return (RefChannel){ type, plane->width, plane->height,
    find_span (frame->planes[0].width, plane->width),
    find_span (frame->planes[0].height, plane->height), plane->samples, 1,
    plane->width };
}

RefChannel
ref_get_channel (const RefFrame *frame, int picture, int index)
{
  if (!frame->is_bayer)
    return ref_get_plane (frame, picture * frame->n_components + index);

  RefChannel raw = ref_get_plane (frame, 0);
  int x = index % 2, y = index / 2;

  if (x >= raw.width || y >= raw.height)
    return (RefChannel){ raw.type, .across = 2, .down = 2 };
  return (RefChannel){ raw.type, (raw.width - x + 1) / 2,
    (raw.height - y + 1) / 2, 2, 2, raw.first + y * raw.width + x, 2,
    2 * raw.width };
}

double
ref_read (RefChannel channel, int x, int y)
{
  return (double) ref_to_real (
      channel.type, channel.first[y * channel.stride + x * channel.pitch]);
}

void
ref_write (RefChannel channel, int x, int y, double value)
{
  channel.first[y * channel.stride + x * channel.pitch] =
      ref_from_real (channel.type, value);
}

double
ref_black (const RefFrame *frame)
{
  if (frame->is_yuv)
    return ldexp (16, frame->type.bits - 8);
  return frame->type.is_signed ? -ldexp (1, frame->type.bits - 1) : 0;
}

double
ref_white (const RefFrame *frame)
{
  if (frame->is_yuv)
    return ldexp (235, frame->type.bits - 8);
  return frame->type.is_float
      ? 1
      : ref_black (frame) + (double) ref_all_ones (frame->type);
}

void
ref_rgb_to_yuv (const RefFrame *frame, const double *rgb, double *yuv)
{
  double luma = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
  double unit = ldexp (1, frame->type.bits - 8);

  yuv[0] = ref_black (frame) + luma * (ref_white (frame) - ref_black (frame));
  yuv[1] = unit * (128 + 224 * (rgb[2] - luma) / 1.772);
  yuv[2] = unit * (128 + 224 * (rgb[0] - luma) / 1.402);
}

void
ref_yuv_to_rgb (const RefFrame *frame, const double *yuv, double *rgb)
{
  double unit = ldexp (1, frame->type.bits - 8);
  double luma = (yuv[0] / unit - 16) / 219;

  rgb[0] = luma + 1.402 * (yuv[2] / unit - 128) / 224;
  rgb[2] = luma + 1.772 * (yuv[1] / unit - 128) / 224;
  rgb[1] = (luma - 0.299 * rgb[0] - 0.114 * rgb[2]) / 0.587;
}

RefFrame *
ref_frame_new_like (const RefFrame *frame, int count)
{
  RefFrame *blank = ref_frame_new (frame->type, count, 1);

  for (int p = 0; p < count; p++) {
    ref_plane_allocate (
        &blank->planes[p], frame->planes[0].width, frame->planes[0].height);
  }
  return blank;
}

/* Luma is defined in floats, since one level more can change a whole curve. */
RefFrame *
ref_find_luma (const RefFrame *frame, int picture)
{
  RefFrame *luma = ref_frame_new_like (frame, 1);
  RefChannel out = ref_get_plane (luma, 0);
  int first = picture * frame->n_components;

  REF_FOR_EACH (out, x, y) {
    float value = (float) ref_read (ref_get_plane (frame, first), x, y);

    if (!frame->is_yuv && ref_count_colors (frame) == 3) {
      float green = (float) ref_read (ref_get_plane (frame, first + 1), x, y);
      float blue = (float) ref_read (ref_get_plane (frame, first + 2), x, y);

      value = green + 0.299f * (value - green) + 0.114f * (blue - green);
    }
    ref_write (out, x, y, value);
  }
  return luma;
}
