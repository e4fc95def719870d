/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The commands other than kernels. Each is started, and returned as a fence. */
#pragma once

#include "gstclfence-private.h"

/* Copies @size bytes between @host and @device once @waits have ended. The copy
 * fails if @input, which may be NULL, does. */
GstCLFence *gst_cl_transfer_copy (GstCLChannel *channel, gboolean to_device,
    gpointer host, cl_mem device, gsize size, GPtrArray *waits,
    GstCLFence *input, GError **error);

/* Fills @device with zeros. */
GstCLFence *gst_cl_transfer_clear (
    GstCLChannel *channel, cl_mem device, gsize size, GError **error);
