/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The numbers that tune a CPU's methods. None of them changes what is computed,
 * beyond rounding. */
#pragma once

/* A task has at most this many chunks for each core. More of them even out the
 * load, and each costs an atomic addition. */
#define CHUNKS_PER_CORE 32
/* Cores beyond this number take their chunks from the share of another. */
#define MAX_SHARES 16
/* A launch ends after this many operations. A thread that has given up waiting
 * joins in again at the next launch. */
#define LAUNCH_OPERATIONS 4e8

/* A layer is cut into at least this many work units for each core, if it can.
 */
#define UNITS_PER_CORE 8
/* The inputs of a band of pixels should stay in the first-level cache. */
#define BAND_INPUT_BYTES (12 << 10)
/* Weights above this size would not stay in the second-level cache, so each
 * core takes some of the filters and not some of the pixels. */
#define CACHED_WEIGHTS_BYTES (256 << 10)
/* A band has at least this many tiles to pay for fetching its weights. */
#define MIN_BAND_TILES 2
#define MIN_BAND_TILES_OF_LARGE_WEIGHTS 4

/* Turning the inputs into integers pays with this many of them and of filters.
 */
#define INTEGER_MIN_CHANNELS 32

/* The most rows in a band of strips. */
#define STRIP_BAND_ROWS 8

/* Winograd's transforms only pay with this many inputs and filters, and its
 * larger weights with this many patches in each image. */
#define WINOGRAD_MIN_CHANNELS 8
#define WINOGRAD_MIN_PATCHES 24
/* Its work unit has this many tiles of patches, or twice as many if the
 * transformed weights are larger than these bytes. */
#define WINOGRAD_UNIT_TILES 2
#define WINOGRAD_CACHED_BYTES (1 << 20)
