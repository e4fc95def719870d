/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a network's input from video, as TI's examples do with OpenCV.
 *
 * The convert operation does that wherever it is a mean over areas of whole
 * pixels. A kernel of our own does the rest: a crop after resizing, which
 * starts inside a pixel; OpenCV's two taps where one axis shrinks and the other
 * grows; and luma in several planes. */
#pragma once

#include <gst/nn/tidl/run/gsttidlrun.h>
#include <gst/nn/tidl/run/gsttidlresults.h>

G_BEGIN_DECLS

/* The numbered ones are TI's preProcType. */
typedef enum {
  GST_TIDL_PREPROCESS_AUTO = -1,
  GST_TIDL_PREPROCESS_TYPE_0,
  GST_TIDL_PREPROCESS_TYPE_1,
  GST_TIDL_PREPROCESS_TYPE_2,
  GST_TIDL_PREPROCESS_TYPE_3,
  GST_TIDL_PREPROCESS_TYPE_4,
  GST_TIDL_PREPROCESS_GRAY,
} GstTidlPreprocess;

typedef struct _GstTidlPreprocessor GstTidlPreprocessor;

/* @configured is the type that GST_TIDL_PREPROCESS_AUTO starts from. */
GstTidlPreprocessor *gst_tidl_preprocessor_new (GstCLContext *context,
    const GstCLFrameInfo *video, const TidlView *input, GstTidlPreprocess type,
    GstTidlPreprocess configured, GError **error);
void gst_tidl_preprocessor_free (GstTidlPreprocessor *preprocessor);

/* Whether its values have the sign of the network's input. If not, the network
 * takes the same bytes for other numbers, as it would on TI's hardware. */
gboolean gst_tidl_preprocessor_suits_sign (
    const GstTidlPreprocessor *preprocessor);

/* Adds a launch that fills @run's input from @part of @frame. @view
 * becomes what the network sees of it, in the frame's pixels. */
gboolean gst_tidl_preprocessor_run (GstTidlPreprocessor *self,
    GstCLQueue *queue, const GstCLFrame *frame, GstVideoRectangle part,
    GstTidlRun *run, GstNnBox *view, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstTidlPreprocessor, gst_tidl_preprocessor_free)

G_END_DECLS
