/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Generates a merge network for the middle rank as a few small functions, for
 * windows whose straight-line network would overflow a CPU's instruction cache.
 * It merges as gstclnetwork.h describes, along the vertical axis only, but each
 * shape of merge is compiled once and called wherever it is needed. */
#pragma once

#include <glib.h>

/* Appends the functions, and these two that call them:
 *
 *   merge_rows (carried, move, lines)     sorts the @outputs new rows of move
 *                                         number @move, and merges blocks of
 * rows find_middles (carried, move, results) finds the move's results
 *
 * @carried is N_CARRIED Keys that last from move to move. The results are right
 * once @side - 1 rows have gone through earlier moves. The text needs the
 * definitions of kernels/median/stages.cl. @outputs is a power of two below
 * @side. */
void gst_cl_network_write_stages (GString *source, gint side, gint outputs);
