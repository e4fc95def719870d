/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the methods that work on tiles share; see kernels/median/tile.cl. */
#pragma once

#include "gstclmedianmethod.h"

/* The most scratch that they take, for a frame of any size. */
#define GST_CL_MEDIAN_MAX_TILE_SCRATCH (480 * 1000 * 1000)

typedef Tiling GstCLMedianTiling;

/* The fewest tiles of at most @side by @side outputs, as equal as can be. */
GstCLMedianTiling gst_cl_median_tiling (const GstCLMedianPass *pass, gint side);

/* Starts a source that has the tiles and, if @with_keys, access to their
 * samples. */
GString *gst_cl_median_tile_source_new (
    const GstCLMedianJob *job, gboolean with_keys);
