/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Generates merge networks: straight-line code of minima and maxima that finds
 * one rank of a square window, for a few outputs stacked on top of each other.
 *
 * Each row of a window is sorted once. The rows that all the outputs share are
 * merged, the ranks that cannot be the answer are dropped, and the outputs are
 * halved until one is left. Work is shared along the vertical axis only. */
#pragma once

#include <glib.h>

typedef enum {
  GST_CL_NETWORK_MIDDLE,
  /* The rank is RANK (0), the same in all lanes. */
  GST_CL_NETWORK_ANY_RANK,
  /* The rank is RANK (the number of keys in the window that are not 0). */
  GST_CL_NETWORK_COUNTED_RANK,
} GstCLNetworkKind;

typedef struct {
  GstCLNetworkKind kind;
  guint side;
  /* A power of two below @side; 2 unless the rank is the middle one. */
  guint outputs;
  /* Whether a move hands its sorted rows to the move below it. That saves work
   * and costs registers. */
  gboolean carry;
} GstCLNetworkShape;

/* Appends SIDE, OUTPUTS, N_CARRIED and NETWORK. The last is one move, written
 * with the type Key and these macros:
 *
 *   FETCH (row)         precedes the first use of a row of the stacked windows
 *   LOAD (row, column)  a key of it
 *   MIN, MAX, ADD (a, b); LOWEST, ONE, HIGHEST; RANK (count)
 *   OTHER (a, b)        MAX (a, b), where MIN (a, b) is needed too
 *   BIT (a, n)          all ones if bit n of a is set
 *   CHOOSE (bit, a, b)  a if bit is all ones, else b
 *   CARRIED (i)         a variable that lasts until the next move
 *   RESULT (i)          the variable for an output
 *
 * Results are right once SIDE - 1 rows have gone through earlier moves. Returns
 * N_CARRIED. */
guint gst_cl_network_write (GString *source, const GstCLNetworkShape *shape);

/* Appends statements that sort LOAD (2, 0) to LOAD (2, @count - 1) into
 * RESULT (0) and on. */
void gst_cl_network_write_sort (GString *source, gint count);

/* Appends statements that merge the sorted runs LOAD (0, i) and LOAD (1, i),
 * and put the keys from number @first to before @end into RESULT (0) and on. */
void gst_cl_network_write_merge (
    GString *source, gint a_length, gint b_length, gint first, gint end);
