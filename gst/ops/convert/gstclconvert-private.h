/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of a conversion. */
#pragma once

#include "gstclconvertparams.h"

#include "kernels/convert/abi.h"

#define ALPHA 3
#define N_SITES 4

/* Returns the component of a letter of a Bayer format. */
static inline guint
gst_cl_colour_of_site (gchar letter)
{
  return letter == 'r' ? 0 : 1 + (letter == 'b');
}

/* gstcltone.c: other primaries, and other transfer functions. */

typedef struct {
  /* TONE_ bits, or 0 if the two colorimetries are of one kind. */
  guint stages;
  GstVideoTransferFunction from;
  GstVideoTransferFunction to;
  /* From the input's linear red, green and blue to the output's. */
  gdouble gamut[3][3];
} GstCLTone;

gboolean gst_cl_tone_init (GstCLTone *tone, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, GError **error);

/* Fills the TONE_TABLE_SIZE floats that kernels/convert/tone.cl reads. */
void gst_cl_tone_fill_table (const GstCLTone *tone, cl_float *table);

/* Returns the signal of @info that shows a grey of SDR's @signal. */
gdouble gst_cl_tone_show_sdr (const GstCLFrameInfo *info, gdouble signal);

/* gstclmix.c: what becomes of the numbers. */

/* out = matrix * in + bias. */
typedef struct {
  gdouble matrix[N_SLOTS][N_SLOTS];
  gdouble bias[N_SLOTS];
} GstCLAffine;

typedef struct {
  /* For each output component, a bit for each column of @affine that it depends
   * on under any gain, and for each input component that it depends on. */
  guint terms[N_SLOTS];
  guint reads[N_SLOTS];
  /* Whether the gains belong to the input's components, and not the output's.
   */
  gboolean gains_first;
  /* Whether the input is Bayer whose three colours count as its components. */
  gboolean by_site;
  /* Whether the output has limits besides those of its type. */
  gboolean limits_output;
  /* Whether there is no gain and no offset. */
  gboolean is_plain;
  /* Whether each output is then a constant, or an input as it is. */
  gboolean may_copy;

  /* From real numbers to real numbers: if @adjusts_input, the input goes
   * through the diagonal @first and is kept from 0 to @first_limit. If @tone
   * has stages, @to_signal makes their red, green and blue from 0 to 1. Then
   * comes
   * @affine, and the result is kept from @low to @high. */
  gboolean adjusts_input;
  GstCLAffine first;
  gdouble first_limit;
  GstCLAffine to_signal;
  GstCLTone tone;
  GstCLAffine affine;
  gdouble low[N_SLOTS];
  gdouble high[N_SLOTS];
  /* The output's numbers in a border; for Bayer, one for each site. */
  gdouble border[N_SLOTS];
} GstCLMix;

gboolean gst_cl_mix_init (GstCLMix *mix, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, const GstCLConvertParams *params,
    GError **error);

/* Whether each output component depends on its own input alone. */
gboolean gst_cl_mix_is_diagonal (const GstCLMix *mix);

/* What one kernel is to do. */
typedef struct {
  GstCLContext *context;
  const GstCLFrameInfo *in;
  const GstCLFrameInfo *out;
  GstCLView view;
  GstCLTurn turn;
  GstCLScaleMethod method;
  /* Whether it is from Bayer to Bayer, and scales each colour site apart. */
  gboolean keeps_sites;
  gboolean scales;
  /* Whether each output sample is made of one input sample, chroma included. */
  gboolean moves_samples;
  gboolean has_borders;
  gboolean weighs_alpha;
  GstCLMix mix;
} GstCLConversion;

/* gstcltaps.c: which input samples make an output sample. */

/* Where the samples of a component lie along an axis. */
typedef struct {
  /* log2 of the pixels that a sample covers. */
  guint shift;
  /* On the first of those pixels, and not in their middle. */
  gboolean cosited;
} GstCLGrid;

/* Grid 0 is that of the pixels, and grid 1 that of chroma. */
GstCLGrid gst_cl_grid_of (
    const GstCLFrameInfo *info, GstCLTapAxis axis, guint grid);

/* Whether both have the same subsampling and siting of chroma. */
gboolean gst_cl_grids_match (const GstCLFrameInfo *a, const GstCLFrameInfo *b);

/* Returns at least the most taps that an output has along the input's @axis. */
guint gst_cl_count_taps (const GstCLConversion *conversion, GstCLTapAxis axis);

typedef union {
  cl_int index;
  cl_float weight;
} GstCLTapEntry;

/* Where its two arrays start in the table, and their shape. */
typedef struct {
  cl_int indices;
  cl_int weights;
  cl_int n_taps;
  cl_int length;
} GstCLTapHead;

/* Returns zeros, or NULL if there are too many for the host or a kernel. */
GstCLTapEntry *gst_cl_tap_entries_new (guint64 count);

/* How a kernel wants its table. */
typedef struct {
  /* The input's pixel that it counts from. */
  cl_int2 origin;
  gboolean in_quads;
} GstCLTableForm;

/* Returns the table of kernels/convert/taps.cl, with the tone's curves if there
 * are any. */
GstMemory *gst_cl_taps_new (const GstCLConversion *conversion,
    const GstCLTableForm *form, GError **error);

/* gstclquads.c: returns @table in quads, or NULL if that is too large. Of the
 * first @n_kept entries, only the heads change. */

GstCLTapEntry *gst_cl_taps_group_in_quads (
    const GstCLTapEntry *table, guint64 n_kept, guint64 *n_entries);

/* gstcllayout.c: what the kernels on kernels/convert/layout.cl share. */

/* A frame's components, with each channel of NCHW as a plane, and the x of a
 * format such as xRGB in a fourth slot. */
typedef struct {
  guint n_slots;
  guint n_planes;
  guint plane[N_SLOTS];
  guint first[N_SLOTS];
  guint step[N_SLOTS];
  guint grid[N_SLOTS];
  /* By plane. */
  guint period[N_SLOTS];
  guint plane_grid[N_SLOTS];
} GstCLSlots;

GstCLSlots gst_cl_slots_of (const GstCLFrameInfo *info);

/* Finds the planes of gst_cl_slots_of(), as they are from the pixel @origin on.
 * Those that @frame lacks repeat its first. */
void gst_cl_find_planes (
    const GstCLFrame *frame, cl_int2 origin, GstCLPlane *planes);

/* Returns a bit for each input component that the output's @grid needs. */
guint gst_cl_find_reads (const GstCLConversion *conversion, guint grid);

/* The start of the struct of each such kernel's carrier. */
typedef struct {
  GstCLCarrier parent;
  gboolean gpu;
  /* The kernel sees @in_size pixels of the input, from @origin on. */
  cl_int2 origin;
  cl_int2 in_size;
  cl_int4 picture;
  gboolean keeps_fields;
  gboolean has_tone;
  Mix mix;
  Tone tone;
} GstCLLayoutCarrier;

/* Fills in all of @carrier but its source, name and launch function. Returns
 * the start of its source, up to kernels/convert/blocks.cl. */
GString *gst_cl_layout_carrier_init (GstCLLayoutCarrier *carrier,
    const GstCLConversion *conversion, guint lanes);

/* Launches @kernel with JOB_PARAMETERS, and then with @more. */
gboolean gst_cl_layout_carrier_launch (const GstCLLayoutCarrier *carrier,
    GstCLQueue *queue, GstCLKernel *kernel, const GstCLRange *range,
    const GstCLFrame *in, const GstCLFrame *out, const GstCLArg *steps,
    const GstCLArg *more, guint n_more, GError **error);

/* Returns a work-item for each block of @lanes by @rows pixels of @out on a
 * GPU, and for each band of BAND_ROWS on a CPU. */
GstCLRange gst_cl_layout_carrier_find_range (const GstCLLayoutCarrier *carrier,
    GstCLKernel *kernel, guint rows, const GstCLFrameInfo *out);

/* gstclcast.c: conversions sample by sample, for a diagonal mix. */

void gst_cl_cast_step (GstCLStep *step, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, const GstCLMix *mix);

/* Whether a float would round some of the samples. */
gboolean gst_cl_sample_exceeds_float (const GstCLSample *sample);

GstCLCarrier *gst_cl_tensor_carrier_new (const GstCLConversion *conversion);

/* gstclpictureop.c: any conversion of one picture of up to four components. */

GstCLCarrier *gst_cl_picture_carrier_new (
    const GstCLConversion *conversion, GstCLTableForm *form);

/* Whether that kernel loads whole blocks for @conversion, and gathers none. */
gboolean gst_cl_picture_suits_stencil (const GstCLConversion *conversion);

/* gstclscaleop.c: the same, one axis after the other. It returns NULL where
 * that does not fit the device, or gains nothing. */

GstCLCarrier *gst_cl_scale_carrier_new (
    const GstCLConversion *conversion, GstCLTableForm *form);

/* gstclturnop.c: crops and turns that only move samples. It returns NULL for
 * any other conversion. */

GstCLCarrier *gst_cl_turn_carrier_new (const GstCLConversion *conversion);

/* gstclbayerop.c: white balance and demosaicing of the view's part of the
 * input, for an output of that size with no subsampling. */

GstCLCarrier *gst_cl_bayer_carrier_new (const GstCLConversion *conversion);
