/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes buffers for any caps, and reads them into the references' form. It uses
 * GStreamer's unpack functions, and nothing of the library under test. */
#pragma once

#include <gst/gst.h>
#include <reference/frame.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RefFrame, ref_frame_free)

/* How a buffer is laid out. A tensor is always as in the first two. */
typedef enum {
  TEST_TIGHT, /* default strides, no meta */
  TEST_UNALIGNED, /* the same, starting at an odd address */
  TEST_PADDED, /* offsets and wider strides, in a GstVideoMeta */
  TEST_ODD_STRIDE, /* the same, splitting 16-bit samples over words */
  TEST_SEPARATE, /* a memory for each plane */
  TEST_N_PLACEMENTS,
} TestPlacement;

/* Caps from a short form, at 30 frames a second: "I420 64x48", "bayer:rggb
 * 8x8", "float32 3:8:8:1", each with optional further fields: "int8 4:1:1:1
 * scale=0.5". Anything with a slash is taken as caps. */
GstCaps *test_caps (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* Random bytes, padding and unused bits included. Tensors are rich in zeros,
 * extremes and numbers near 1. */
GstBuffer *test_random_buffer (
    GstCaps *caps, GRand *rand, TestPlacement placement);

/* A buffer with a copy of @data. */
#define test_buffer_of(array) gst_buffer_new_memdup (array, sizeof (array))

RefFrame *test_read_frame (GstCaps *caps, GstBuffer *buffer);

/* How far a result may be from the reference. */
typedef enum {
  TEST_SAME_BITS,
  /* The same, but any NaN stands for any other. */
  TEST_SAME_VALUE,
  /* Integers and halves: one step, or 2^-40 of the value. Floats: 4 ulp, or
   * 1e-6. */
  TEST_CLOSE,
} TestTolerance;

/* Fails the test at the first difference, and quotes @what. */
void test_assert_frames_match (const RefFrame *actual, const RefFrame *expected,
    TestTolerance tolerance, const gchar *what);
