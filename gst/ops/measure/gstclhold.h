/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remembers boxes, so that a detector may miss its object for a few frames. */
#pragma once

#include "gstclredactop.h"

G_BEGIN_DECLS

/* All zeros is an empty one. */
typedef struct {
  GArray *boxes;
  GstClockTime last_time;
} GstCLHold;

void gst_cl_hold_clear (GstCLHold *hold);
gboolean gst_cl_hold_is_empty (const GstCLHold *hold);

/* Remembers the @boxes of @frame, and appends to them those of the last
 * @duration that none of them has taken over. */
void gst_cl_hold_boxes (
    GstCLHold *hold, GArray *boxes, GstBuffer *frame, GstClockTime duration);

G_END_DECLS
