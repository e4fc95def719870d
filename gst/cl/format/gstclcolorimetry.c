/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcolorimetry.h"

gboolean
gst_cl_transfer_is_hdr (GstVideoTransferFunction transfer)
{
  return transfer == GST_VIDEO_TRANSFER_SMPTE2084 ||
      transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

static GstVideoTransferFunction
kind_of_transfer (GstVideoTransferFunction transfer)
{
  switch (transfer) {
    case GST_VIDEO_TRANSFER_GAMMA22:
    case GST_VIDEO_TRANSFER_GAMMA28:
    case GST_VIDEO_TRANSFER_ADOBERGB:
    case GST_VIDEO_TRANSFER_SMPTE240M:
    case GST_VIDEO_TRANSFER_SRGB:
    case GST_VIDEO_TRANSFER_BT601:
    case GST_VIDEO_TRANSFER_BT2020_10:
    case GST_VIDEO_TRANSFER_BT2020_12:
      return GST_VIDEO_TRANSFER_BT709;
    default:
      return transfer;
  }
}

static GstVideoColorPrimaries
kind_of_primaries (GstVideoColorPrimaries primaries)
{
  switch (primaries) {
    case GST_VIDEO_COLOR_PRIMARIES_BT470M:
    case GST_VIDEO_COLOR_PRIMARIES_BT470BG:
    case GST_VIDEO_COLOR_PRIMARIES_SMPTE170M:
    case GST_VIDEO_COLOR_PRIMARIES_SMPTE240M:
    case GST_VIDEO_COLOR_PRIMARIES_EBU3213:
      return GST_VIDEO_COLOR_PRIMARIES_BT709;
    default:
      return primaries;
  }
}

GstVideoColorimetry
gst_cl_colorimetry_find_kind (
    const GstVideoColorimetry *own, const GstVideoColorimetry *other)
{
  gboolean is_hdr = gst_cl_transfer_is_hdr (own->transfer);
  GstVideoColorimetry kind = *own, assumed = *other;

  if (is_hdr != gst_cl_transfer_is_hdr (other->transfer)) {
    assumed.transfer = GST_VIDEO_TRANSFER_BT709;
    assumed.primaries = is_hdr ? GST_VIDEO_COLOR_PRIMARIES_BT2020
                               : GST_VIDEO_COLOR_PRIMARIES_BT709;
  }
  kind.transfer =
      kind_of_transfer (own->transfer ? own->transfer : assumed.transfer);
  kind.primaries =
      kind_of_primaries (own->primaries ? own->primaries : assumed.primaries);
  return kind;
}
