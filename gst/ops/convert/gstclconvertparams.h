/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a conversion is asked to do, besides what its two frames say. */
#pragma once

#include "gstclview.h"

typedef enum {
  GST_CL_SCALE_BILINEAR,
  GST_CL_SCALE_NEAREST,
  GST_CL_SCALE_AREA,
  GST_CL_SCALE_AUTO,
  GST_CL_SCALE_BICUBIC,
  GST_CL_SCALE_LANCZOS,
} GstCLScaleMethod;

typedef enum {
  GST_CL_CHANNELS_RGB,
  GST_CL_CHANNELS_BGR,
} GstCLChannelOrder;

/* No value, one for all components, or one for each. */
typedef struct {
  guint count;
  gdouble values[GST_CL_MAX_COMPONENTS];
} GstCLConvertList;

typedef struct {
  /* Zeros stand for the whole input, stretched over the whole output. */
  GstCLView view;
  GstCLScaleMethod method;
  /* ARGB. In a tensor it goes through the gains, as the picture does. */
  guint32 border_color;
  GstCLChannelOrder channel_order;
  /* out = in * gain + offset. A tensor's are in the order of its channels, and
   * apply to the video's own numbers: 0 to 255 for 8 bits, 0 to 1023 for 10. */
  GstCLConvertList gains;
  GstCLConvertList offsets;
} GstCLConvertParams;
