/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which colorimetries count as the same. */
#pragma once

#include <gst/cl/cl-prelude.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

/**
 * gst_cl_transfer_is_hdr:
 * @transfer: a transfer function
 *
 * Returns: whether @transfer is PQ or HLG
 */
GST_CL_API
gboolean gst_cl_transfer_is_hdr (GstVideoTransferFunction transfer);

/**
 * gst_cl_colorimetry_find_kind: (skip)
 * @own: a colorimetry
 * @other: the one that it is compared with
 *
 * Names BT.709 in place of all primaries and transfer functions that screens
 * show alike. Unknown ones are those of @other, unless only one of the two is
 * HDR. Two pictures need a conversion by way of linear light if their kinds
 * differ in primaries or in transfer function.
 *
 * Returns: the kind of @own
 */
GST_CL_API
GstVideoColorimetry gst_cl_colorimetry_find_kind (
    const GstVideoColorimetry *own, const GstVideoColorimetry *other);

G_END_DECLS
