/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of a conversion. */
#pragma once

#include "gstclconvertop.h"

#include "kernels/convert/abi.h"

#define N_SLOTS GST_CL_MAX_COMPONENTS
#define ALPHA 3

/* gstclmix.c: what becomes of the numbers. */

/* out = matrix * in + bias. */
typedef struct {
  gdouble matrix[N_SLOTS][N_SLOTS];
  gdouble bias[N_SLOTS];
} GstCLAffine;

typedef struct {
  /* A bit for each input component that an output component depends on, under
   * any gain. */
  guint terms[N_SLOTS];
  /* Whether the gains belong to the input's components, and not the output's.
   */
  gboolean gains_first;
  /* Whether the output has limits besides those of its type. */
  gboolean limits_output;
  /* Whether there is no gain and no offset. */
  gboolean is_plain;
  /* Whether each output is then a constant, or an input as it is. */
  gboolean may_copy;

  /* From real numbers to real numbers: if @adjusts_input, the input goes
   * through the diagonal @first and is kept from 0 to @first_limit. Then comes
   * @affine, and the result is kept from @low to @high. */
  gboolean adjusts_input;
  GstCLAffine first;
  gdouble first_limit;
  GstCLAffine affine;
  gdouble low[N_SLOTS];
  gdouble high[N_SLOTS];
} GstCLMix;

gboolean gst_cl_mix_init (GstCLMix *mix, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, const GstCLConvertParams *params,
    GError **error);

/* Whether each output component depends on its own input alone. */
gboolean gst_cl_mix_is_diagonal (const GstCLMix *mix);

/* gstcltaps.c: which input samples make an output sample. */

/* Where the samples of a component lie along an axis. */
typedef struct {
  guint pixels;
  /* log2 of the pixels that a sample covers. */
  guint shift;
  /* On the first of those pixels, and not in their middle. */
  gboolean cosited;
} GstCLGrid;

/* Grid 0 is that of the pixels, and grid 1 that of chroma. */
GstCLGrid gst_cl_grid_of (
    const GstCLFrameInfo *info, GstCLTapAxis axis, guint grid);

/* Whether the chroma of both lies in the same places along @axis. */
gboolean gst_cl_grids_match (
    const GstCLFrameInfo *a, const GstCLFrameInfo *b, GstCLTapAxis axis);

gboolean gst_cl_may_have_fields (const GstCLFrameInfo *info);

GstMemory *gst_cl_taps_new (GstCLContext *context, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, GstCLScaleMethod method, GError **error);

/* gstclcast.c: conversions sample by sample, for a diagonal mix. */

void gst_cl_cast_step (GstCLStep *step, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, const GstCLMix *mix);

/* Whether a float would round some of the samples. */
gboolean gst_cl_sample_exceeds_float (const GstCLSample *sample);

GstCLCarrier *gst_cl_tensor_carrier_new (
    const GstCLFrameInfo *in, const GstCLFrameInfo *out, const GstCLMix *mix);

/* gstclpictureop.c: conversions of one picture of up to four components. */

GstCLCarrier *gst_cl_picture_carrier_new (GstCLContext *context,
    const GstCLFrameInfo *in, const GstCLFrameInfo *out, const GstCLMix *mix,
    GstCLScaleMethod method);
