/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclhostblock-private.h"
#include "gstclmemory-private.h"

/* Returns the struct of @backing, whose own fields are zeros. */
gpointer gst_cl_memory_new_backed (GstCLContext *context,
    const GstCLBacking *backing, GstMemoryFlags flags, gsize size);
