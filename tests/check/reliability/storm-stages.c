/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "storm-stages.h"

#include <reference/channel.h>
#include <reference/combine.h>
#include <reference/contrast.h>
#include <reference/convert.h>
#include <reference/filters.h>
#include <reference/median.h>
#include <reference/regions.h>
#include <reference/remap.h>
#include <support/sweep.h>

#include <reference/pointwise.h>

#define HISTORY 3
#define FLIP "videoflip video-direction=horiz"
#define SPARE " t. ! " FLIP " ! tee name=spare allow-not-linked=true"
#define QUEUE "queue max-size-buffers=3"

static RefFrame *
apply (const RefFrame *in, SweepReference reference, const void *params)
{
  RefFrame *out = ref_frame_copy (in);

  reference (in, out, params);
  return out;
}

static RefFrame *
flip (const StageInput *input)
{
  RefFrame *out = ref_frame_copy (input->in);

  for (gint p = 0; p < out->n_planes; p++) {
    const RefPlane *from = &input->in->planes[p];

    for (gint i = 0; i < from->width * from->height; i++) {
      out->planes[p].samples[i] =
          from->samples[i + from->width - 1 - 2 * (i % from->width)];
    }
  }
  return out;
}

static RefFrame *
bitwise (const StageInput *input)
{
  const gint64 scalars[] = { 85, 1, 240 };

  return apply (input->in, ref_bitwise,
      &(RefBitwise){ '^', 1, { scalars[input->variant] } });
}

static RefFrame *
threshold (const StageInput *input)
{
  const gchar *modes[] = { "to-zero", "truncate" };

  return apply (
      input->in, ref_threshold, &(RefThreshold){ modes[input->variant], 100 });
}

static RefFrame *
count_zeros (const StageInput *input)
{
  return apply (input->in, ref_clz, NULL);
}

static RefFrame *
add (const StageInput *input)
{
  return apply (input->in, ref_activation,
      &(RefActivation){ "linear", 1, 7 * input->variant });
}

static RefFrame *
magnify (const StageInput *input)
{
  return apply (input->in, ref_remap,
      &(RefRemap){ 1,
          .matrix = {
              input->variant ? 0.5 : 0.25, 0, 0, 0, 0.25, 0, 0, 0, 1 } });
}

static RefFrame *
median_by_rank (const StageInput *input)
{
  return apply (
      input->in, ref_median, &(RefMedian){ 1, input->variant ? 25 : 50 });
}

static RefFrame *
median_by_radius (const StageInput *input)
{
  const gint radii[] = { 1, 0, 2 };

  return apply (
      input->in, ref_median, &(RefMedian){ radii[input->variant], 50 });
}

static RefFrame *
box_blur (const StageInput *input)
{
  return apply (
      input->in, ref_blur, &(RefBlur){ REF_BOX, input->variant ? 0 : 3 });
}

static RefFrame *
sharpen (const StageInput *input)
{
  static const gdouble weights[] = { 0, -1, 0, -1, 5, -1, 0, -1, 0 };

  return apply (input->in, ref_convolve,
      &(RefConvolve){ 3, 3, weights, 1, 7 * input->variant });
}

static RefFrame *
temporal_median (const StageInput *input)
{
  g_autoptr (GPtrArray) history =
      g_ptr_array_new_with_free_func ((GDestroyNotify) ref_frame_free);
  RefFrame *out = ref_frame_copy (input->in);
  guint64 samples[HISTORY];

  for (guint back = 0; back < MIN (input->age + 1, HISTORY); back++)
    g_ptr_array_add (
        history, test_source_get_frame (input->source, input->index - back));
  for (gint p = 0; p < out->n_planes; p++) {
    for (gint i = 0; i < out->planes[p].width * out->planes[p].height; i++) {
      for (guint f = 0; f < history->len; f++)
        samples[f] = ((RefFrame *) history->pdata[f])->planes[p].samples[i];
      out->planes[p].samples[i] = ref_pick_rank (out->type, samples,
          (gint) history->len, input->variant ? 100 : 50, false);
    }
  }
  return out;
}

static RefFrame *
blank_like (const RefFrame *in, gint width, gint height)
{
  RefFrame *out = ref_frame_copy (in);

  for (gint p = 0; p < out->n_planes; p++) {
    gint span = in->is_yuv && p > 0 ? 2 : 1;

    free (out->planes[p].samples);
    ref_plane_allocate (&out->planes[p], width / span, height / span);
  }
  return out;
}

static RefFrame *
scale (const StageInput *input)
{
  const RefFrame *in = input->in;
  RefFrame *out = blank_like (in, input->variant ? 10 : 32, 8);
  gint span = in->is_yuv ? 2 : 1;
  RefCoding coding = { false, !in->is_yuv, 0.299, 0.114, { span, span } };
  RefConvert convert = { in, out, coding, coding, { 'n' } };
  long double slack;

  for (gint p = 0; p < out->n_planes; p++) {
    RefPlane *plane = &out->planes[p];

    for (gint i = 0; i < plane->width * plane->height; i++) {
      plane->samples[i] = ref_from_real (out->type,
          ref_convert (
              &convert, p, i % plane->width, i / plane->width, &slack));
    }
  }
  return out;
}

static RefFrame *
subtract (const StageInput *input)
{
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (input->bin), "side");
  g_autoptr (RefFrame) side = test_source_get_frame (source, input->index);
  RefFrame *out = ref_frame_copy (input->in);

  fail_unless (
      ref_combine (input->in, side, input->variant ? "absolute" : "wrap", out));
  return out;
}

static RefFrame *
xor_mirror (const StageInput *input)
{
  g_autoptr (RefFrame) mirror = flip (input);
  RefFrame *out = ref_frame_copy (input->in);
  fail_unless (ref_combine (input->in, mirror, "xor", out));
  return out;
}

static RefFrame *
turn (const StageInput *input)
{
  return input->variant ? flip (input) : ref_frame_copy (input->in);
}

static RefFrame *
xor_with_mirror (const StageInput *input)
{
  return input->variant ? xor_mirror (input) : bitwise (input);
}

static RefFrame *
concat (const StageInput *input)
{
  g_autoptr (RefFrame) copy = ref_frame_copy (input->in);
  g_autoptr (RefFrame) mirror = flip (input);
  RefFrame *parts[] = { copy, copy, mirror };
  gint count = 2 + (gint) input->variant;
  RefFrame *out =
      blank_like (copy, count * copy->planes[0].width, copy->planes[0].height);

  fail_unless (ref_concat (parts, count, "width", out));
  return out;
}

/* Equal percentiles only limit the samples to their range, which is exact. */
static RefFrame *
equalize (const StageInput *input)
{
  return apply (input->in, ref_equalize,
      &(RefEqualize){ 's', false, input->variant, 50, 50 });
}

/* Each frame has a region, whose margin covers it all. */
static RefFrame *
fill (const StageInput *input)
{
  RefFrame *out = ref_frame_copy (input->in);
  RefRegion whole = { 0, 0, out->planes->width, out->planes->height };

  ref_redact (
      out, &(RefRedact){ 'f', input->variant * 0xffffff }, whole, NULL, whole);
  return out;
}

static RefFrame *
show_luma (const StageInput *input)
{
  g_autoptr (RefFrame) luma = ref_find_luma (input->in, 0);
  RefChannel values = ref_get_plane (luma, 0);

  luma->type.bits = 8;
  RefFrame *out = ref_frame_new_like (luma, 4);
  for (gint c = 0; c < 4; c++) {
    REF_FOR_EACH (values, x, y) {
      ref_write (
          ref_get_plane (out, c), x, y, c == 3 ? 255 : ref_read (values, x, y));
    }
  }
  return out;
}

static const StageKind kinds[] = {
  { QUEUE },
  { QUEUE },
  { "identity drop-allocation=true" },
  { FLIP, flip },
  /* A second sink that prerolled would hold up a query behind any tee. */
  { "tee name=t ! " QUEUE " t. ! " QUEUE
    " ! clmedian ! valve drop=true ! fakesink async=false",
      NULL, STAGE_SINK },
  { "clupload ! capsfilter name=it caps-change-mode=delayed ! cldownload", NULL,
      STAGE_LAGS, "caps",
      { "video/x-raw", "video/x-raw(memory:OpenCLMemory)" } },
  { "clhistogram name=it", NULL, 0, "bins", { "256", "3" } },
  { "clequalize name=it low=50 high=50", equalize, STAGE_LONG, "ignore-zero",
      { "false", "true" } },
  { "clregions ! clredact name=it method=fill margin=10", fill,
      STAGE_FIRST | STAGE_LAST | STAGE_LONG, "color", { "0", "16777215" } },
  { "clcolormap map=gray min=0 max=255", show_luma, STAGE_LAST | STAGE_LONG },
  { "clfloor" },
  { "tee name=t ! identity name=valve ! clbitwise name=it operation=xor "
    "t. ! " FLIP " ! it.sink_1",
      xor_mirror, STAGE_VALVE },
  { "tee name=t ! " QUEUE " ! identity name=valve ! clbitwise name=it "
    "operation=xor t. ! " FLIP " ! " QUEUE " ! it.sink_1",
      xor_mirror, STAGE_VALVE | STAGE_LIVE },
  { "cloverlay" },
  /* It is last, so that nothing draws its results. */
  { "cltidl name=it preprocess=type-4", NULL,
      STAGE_MODEL | STAGE_LAST | STAGE_LONG, "top-k", { "1", "3" } },
#ifdef HAVE_ONNX
  { "clonnx name=it deviation=255", NULL,
      STAGE_ONNX_MODEL | STAGE_LAST | STAGE_LONG, "interval", { "1", "3" } },
#endif
  { "clbitwise name=it operation=xor", bitwise, 0, "scalar",
      { "85", "1", "240" } },
  { "clthreshold name=it threshold=100", threshold, STAGE_LONG, "mode",
      { "to-zero", "truncate" } },
  { "clclz", count_zeros, STAGE_LONG },
  { "clactivation name=it function=linear", add, STAGE_LONG, "b",
      { "0", "7" } },
  { "clkernel name=it expression=x+p0", add, STAGE_LONG, "p0", { "0", "7" } },
  { "clblur name=it method=box radius=3", box_blur, STAGE_LONG, "radius",
      { "3", "0" } },
  { "clconvolve name=it", sharpen, STAGE_LONG, "offset", { "0", "7" } },
  { "clremap name=it method=nearest", magnify, STAGE_LONG, "homography",
      { "4,0,0,0,4,0,0,0,1", "2,0,0,0,4,0,0,0,1" } },
  { "clmedian name=it", median_by_rank, STAGE_LONG, "percentile",
      { "50", "25" } },
  { "clmedian name=it", median_by_radius, 0, "radius", { "1", "0", "2" } },
  { "cltemporalmedian name=it frames=" G_STRINGIFY (HISTORY), temporal_median,
        STAGE_FIRST, "percentile", { "50", "100" } },
      { "clconvert method=nearest ! capsfilter name=it "
        "caps-change-mode=delayed",
          scale, STAGE_LAST | STAGE_LAGS | STAGE_LONG, "caps",
          { "video/x-raw,width=32,height=8",
              "video/x-raw,width=10,height=8" } },
      { "clconvert name=it", turn, STAGE_LONG, "video-direction",
          { "identity", "horiz" } },
      { "clsubtract name=it seededsrc name=side seed=2 ! it.sink_1", subtract,
          STAGE_SOURCE, "mode", { "wrap", "absolute" } },
      { "tee name=t ! clbitwise name=it operation=xor scalar=85" SPARE,
          xor_with_mirror, STAGE_PAD | STAGE_SUDDEN_RELEASE },
      { "tee name=t ! clconcat name=it t. ! it.sink_1" SPARE, concat,
          STAGE_PAD | STAGE_LAST },
  };

const StageKind *
stage_kind_pick (GRand *rand)
{
  return &kinds[g_rand_int_range (rand, 0, G_N_ELEMENTS (kinds))];
}
