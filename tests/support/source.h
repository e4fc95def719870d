/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element "seededsrc": a seekable stream of random frames at 30 a second,
 * of which a test can make any frame again. It has these properties:
 *
 * formats  short forms for test_caps(), separated by |, which take turns
 * period   the number of frames in each turn
 * length   the number of frames in the stream
 * seed     chooses the samples and the placements
 *
 * A buffer's offset is the number of buffers that the element made before it.
 * Tight frames come from downstream's pool, if it offers one. */
#pragma once

#include "frames.h"

#define TEST_FRAME_RATE 30

void test_source_register (void);

GstClockTime test_source_get_time (guint index);
guint test_source_get_index (GstClockTime time);

/* The frame that @source gives at @index. */
RefFrame *test_source_get_frame (GstElement *source, guint index);
