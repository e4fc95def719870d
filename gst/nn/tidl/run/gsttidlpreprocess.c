/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/tidl/run/gsttidlpreprocess.h>

#include <gst/ops/convert/gstclconvertop.h>

#include "kernels/tidl/abi.h.h"
#include "kernels/tidl/preprocess.cl.h"

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_NN)

#define N_COLORS 3
#define GROUP_SIZE 128
#define IMAGENET_SIZE 256
#define CIFAR_SIZE 32
/* BT.601, for the luma of RGB and for video that names no matrix. */
#define DEFAULT_KR 0.299
#define DEFAULT_KB 0.114

typedef enum {
  PLANES_RGB,
  PLANES_BGR,
  PLANES_LUMA,
} Planes;

typedef struct {
  Planes planes;
  gint resized; /* the square to crop from; 0 to resize straight to the input */
  gboolean trims_border; /* keeps the middle 7/8 of the video */
  cl_int4 means;
} Recipe;

static const Recipe recipes[] = {
  [GST_TIDL_PREPROCESS_TYPE_0] = { PLANES_BGR, IMAGENET_SIZE },
  [GST_TIDL_PREPROCESS_TYPE_1] = { PLANES_BGR, IMAGENET_SIZE, FALSE,
      { { 104, 117, 123 } } },
  [GST_TIDL_PREPROCESS_TYPE_2] = { PLANES_RGB, 0, TRUE, { { 128, 128, 128 } } },
  [GST_TIDL_PREPROCESS_TYPE_3] = { PLANES_RGB, CIFAR_SIZE },
  [GST_TIDL_PREPROCESS_TYPE_4] = { PLANES_BGR },
  [GST_TIDL_PREPROCESS_GRAY] = { PLANES_LUMA },
};

/* A stretch of the video is resized, and the network sees a part of that. */
typedef struct {
  gint source_start, source_length, resized_length, crop_start;
} Axis;

struct _GstTidlPreprocessor {
  TidlView input;
  Recipe recipe;

  /* The operation is NULL if it suits no part of a frame. */
  GstCLConvertOp *convert;
  GstCLFrameInfo tensor;

  GstCLKernel *kernel; /* NULL until it is needed */
  /* These are for the latest part of the frame, which seldom changes. */
  Axis x, y;
  GstMemory *spans;

  /* What each component adds to each plane, then what zeros give. */
  cl_float4 matrix[N_COLORS + 1];
};

void
gst_tidl_preprocessor_free (GstTidlPreprocessor *preprocessor)
{
  g_clear_pointer (&preprocessor->convert, gst_cl_convert_op_free);
  g_clear_pointer (&preprocessor->kernel, gst_cl_kernel_free);
  g_clear_pointer (&preprocessor->spans, gst_memory_unref);
  g_free (preprocessor);
}

/* TI's types are defined for three planes, and cannot crop more than their
 * square. TI's own configurations name type 0 beyond both limits. */
static Recipe
choose_recipe (const TidlView *input, GstTidlPreprocess configured)
{
  Recipe recipe;

  if (input->channels < N_COLORS)
    return recipes[GST_TIDL_PREPROCESS_GRAY];
  if (configured == GST_TIDL_NO_TYPE)
    configured = input->width == CIFAR_SIZE && input->height == CIFAR_SIZE
        ? GST_TIDL_PREPROCESS_TYPE_3
        : GST_TIDL_PREPROCESS_TYPE_0;
  recipe = recipes[configured];
  if (MAX (input->width, input->height) > recipe.resized)
    recipe.resized = 0;
  return recipe;
}

static gboolean
check_recipe (const Recipe *recipe, const TidlView *input, GError **error)
{
  if (input->channels > N_COLORS)
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The network takes %d planes, and video can fill %d at most. Give it a "
        "tensor.",
        input->channels, N_COLORS);
  if (input->channels < N_COLORS && recipe->planes != PLANES_LUMA)
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "This pre-processing gives %d planes, but the network takes %d. Set "
        "\"preprocess\" to gray.",
        N_COLORS, input->channels);
  if (recipe->resized && MAX (input->width, input->height) > recipe->resized)
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "This pre-processing crops from %dx%d, but the network takes %dx%d. "
        "Set \"preprocess\" to type-4, which only resizes.",
        recipe->resized, recipe->resized, input->width, input->height);
  return TRUE;
}

static Axis
plan_axis (
    const Recipe *recipe, gint start, gint video_length, gint input_length)
{
  gint source = recipe->trims_border
      ? MAX ((gint) (video_length * (gint64) 7 / 8), 1)
      : video_length;
  gint resized = recipe->resized ? recipe->resized : input_length;

  return (Axis){ start + video_length / 2 - source / 2, source, resized,
    resized / 2 - input_length / 2 };
}

static TidlSpan
find_span (Axis axis, gint position, gint max_pixels)
{
  gint64 source = axis.source_length, resized = axis.resized_length;
  gint64 start = (position + axis.crop_start) * source;
  gint64 first = start / resized;
  gint64 last = MIN ((start + source - 1) / resized, first + max_pixels - 1);
  gint64 head = MIN ((first + 1) * resized - start, source);
  gint64 tail = source - head - (last - first - 1) * resized;

  return (TidlSpan){ axis.source_start + (gint) first,
    axis.source_start + (gint) last, (gfloat) head / (gfloat) source,
    (gfloat) resized / (gfloat) source, (gfloat) tail / (gfloat) source };
}

/* Unless both axes shrink, OpenCV reads two pixels at most, and gives the
 * second the weight of all that follow. */
static GstMemory *
list_spans (
    const GstTidlPreprocessor *self, GstCLContext *context, GError **error)
{
  gboolean shrinks = self->x.source_length >= self->x.resized_length &&
      self->y.source_length >= self->y.resized_length;
  gint max_pixels = shrinks ? G_MAXINT : 2;
  gint width = self->input.width, count = width + self->input.height;
  g_autofree TidlSpan *spans = g_new (TidlSpan, count);

  for (gint i = 0; i < count; i++)
    spans[i] = i < width ? find_span (self->x, i, max_pixels)
                         : find_span (self->y, i - width, max_pixels);
  return gst_cl_memory_new (context, count * sizeof (TidlSpan), spans, error);
}

/* Returns where a position in the network's input lies in the video. */
static gfloat
locate (Axis axis, gint position)
{
  return (gfloat) (axis.source_start +
      (gdouble) (axis.crop_start + position) * axis.source_length /
          axis.resized_length);
}

/* What a component, from 0 to 1 or from -0.5 to 0.5, adds to a plane. */
static gdouble
get_coefficient (
    const GstCLFrameInfo *video, Planes planes, gint plane, gint component)
{
  gint color = planes == PLANES_BGR ? N_COLORS - 1 - plane : plane;
  gdouble kr = DEFAULT_KR, kb = DEFAULT_KB;

  if (video->n_components < N_COLORS ||
      (video->is_yuv && planes == PLANES_LUMA))
    return component == 0;
  if (video->is_yuv &&
      !gst_video_color_matrix_get_Kr_Kb (
          video->video.colorimetry.matrix, &kr, &kb)) {
    kr = DEFAULT_KR;
    kb = DEFAULT_KB;
  }

  const gdouble luma[N_COLORS] = { kr, 1 - kr - kb, kb };
  const gdouble from_yuv[N_COLORS][N_COLORS] = {
    { 1, 0, 2 * (1 - kr) },
    { 1, -2 * kb * (1 - kb) / luma[1], -2 * kr * (1 - kr) / luma[1] },
    { 1, 2 * (1 - kb), 0 },
  };

  if (video->is_yuv)
    return from_yuv[color][component];
  return planes == PLANES_LUMA ? luma[component] : component == color;
}

static void
fill_matrix (cl_float4 *matrix, const GstCLFrameInfo *video, Planes planes)
{
  gint offsets[GST_VIDEO_MAX_COMPONENTS], scales[GST_VIDEO_MAX_COMPONENTS];

  gst_video_color_range_offsets (
      video->video.colorimetry.range, video->video.finfo, offsets, scales);
  for (gint c = 0; c < (gint) MIN (video->n_components, N_COLORS); c++) {
    for (gint plane = 0; plane < N_COLORS; plane++) {
      gdouble gain =
          get_coefficient (video, planes, plane, c) * G_MAXUINT8 / scales[c];

      matrix[c].s[plane] = (gfloat) gain;
      matrix[N_COLORS].s[plane] -= (gfloat) (gain * offsets[c]);
    }
  }
}

static gboolean
prepare_conversion (GstTidlPreprocessor *self, GstCLContext *context,
    const GstCLFrameInfo *video, GError **error)
{
  const guint dimensions[] = { self->input.width, self->input.height,
    self->input.channels, 1 };
  GstCLSample sample;

  GST_DEBUG ("video becomes the input by the convert operation");
  gst_cl_sample_init (
      &sample, self->recipe.means.s[0] ? GST_CL_INT8 : GST_CL_UINT8);
  return gst_cl_frame_info_init_tensor (
             &self->tensor, &sample, GST_CL_NCHW, dimensions, error) &&
      (self->convert =
              gst_cl_convert_op_new (context, video, &self->tensor, error));
}

GstTidlPreprocessor *
gst_tidl_preprocessor_new (GstCLContext *context, const GstCLFrameInfo *video,
    const TidlView *input, GstTidlPreprocess type, GstTidlPreprocess configured,
    GError **error)
{
  g_autoptr (GstTidlPreprocessor) self = g_new0 (GstTidlPreprocessor, 1);

  Recipe recipe = type == GST_TIDL_PREPROCESS_AUTO
      ? choose_recipe (input, configured)
      : recipes[type];

  if (!check_recipe (&recipe, input, error))
    return NULL;

  self->input = *input;
  self->recipe = recipe;
  fill_matrix (self->matrix, video, recipe.planes);

  if (!recipe.resized &&
      (recipe.planes != PLANES_LUMA || input->channels == 1) &&
      !prepare_conversion (self, context, video, error))
    return NULL;
  return g_steal_pointer (&self);
}

gboolean
gst_tidl_preprocessor_suits_sign (const GstTidlPreprocessor *preprocessor)
{
  return !preprocessor->recipe.means.s[0] == !preprocessor->input.is_signed;
}

static gboolean
convert (GstTidlPreprocessor *self, GstCLQueue *queue, const GstCLFrame *frame,
    GstCLPlane plane, GError **error)
{
  const GstCLFrame out = { &self->tensor, .planes = { plane } };
  GstCLConvertParams params = {
    .view.from = { self->x.source_start, self->y.source_start,
        self->x.source_length, self->y.source_length },
    .view.to = { 0, 0, self->input.width, self->input.height },
    .method = GST_CL_SCALE_AREA,
    .channel_order = self->recipe.planes == PLANES_BGR ? GST_CL_CHANNELS_BGR
                                                       : GST_CL_CHANNELS_RGB,
    .gains = { 1,
        { G_MAXUINT8 / ((1 << frame->info->video.finfo->depth[0]) - 1.0) } },
    .offsets.count = self->input.channels,
  };

  for (gint i = 0; i < self->input.channels; i++)
    params.offsets.values[i] = -self->recipe.means.s[i];
  return gst_cl_convert_op_run (
      self->convert, queue, &params, frame, &out, error);
}

static gboolean
prepare_kernel (GstTidlPreprocessor *self, GstCLContext *context,
    const GstCLFrameInfo *video, GError **error)
{
  if (!self->kernel) {
    g_autoptr (GString) source = g_string_new (NULL);

    GST_DEBUG ("video becomes the input by TI's own arithmetic");
    gst_cl_source_add_sample (source, "in", &video->sample, 1, FALSE);
    g_string_append (source, abi_h);
    g_string_append (source, preprocess_cl);
    self->kernel =
        gst_cl_kernel_new (context, source->str, "tidl_preprocess", error);
  }
  if (self->kernel && !self->spans)
    self->spans = list_spans (self, context, error);
  return self->kernel && self->spans;
}

static gboolean
launch_kernel (GstTidlPreprocessor *self, GstCLQueue *queue,
    const GstCLFrame *frame, GstCLPlane out, GError **error)
{
  GstCLPlane planes[N_COLORS];
  cl_int4 layouts[N_COLORS];

  if (!prepare_kernel (
          self, gst_cl_queue_get_context (queue), frame->info, error))
    return FALSE;

  /* Grey video stands in for all three, and the matrix ignores two. */
  for (guint i = 0; i < N_COLORS; i++)
    planes[i] = gst_cl_frame_get_component (
        frame, i < frame->info->n_components ? i : 0, &layouts[i]);

  GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (&planes[0]),
    GST_CL_ARGS_IN_PLANE (&planes[1]), GST_CL_ARGS_IN_PLANE (&planes[2]),
    GST_CL_ARG_VALUE (layouts[0]), GST_CL_ARG_VALUE (layouts[1]),
    GST_CL_ARG_VALUE (layouts[2]), GST_CL_ARG_VALUE (self->matrix[0]),
    GST_CL_ARG_VALUE (self->matrix[1]), GST_CL_ARG_VALUE (self->matrix[2]),
    GST_CL_ARG_VALUE (self->matrix[N_COLORS]),
    GST_CL_ARG_VALUE (self->recipe.means), GST_CL_ARG_IN (self->spans),
    GST_CL_ARG_INOUT (out.memory), GST_CL_ARG_INT (out.offset),
    GST_CL_ARG_INT (self->input.width), GST_CL_ARG_INT (self->input.height),
    GST_CL_ARG_INT (self->input.channels) };
  GstCLRange range = {
    .items = { self->input.width, self->input.height },
    .group = { MIN (
        GROUP_SIZE, gst_cl_kernel_get_max_group_size (self->kernel)) },
  };

  return gst_cl_queue_launch (
      queue, self->kernel, &range, args, G_N_ELEMENTS (args), error);
}

gboolean
gst_tidl_preprocessor_run (GstTidlPreprocessor *self, GstCLQueue *queue,
    const GstCLFrame *frame, GstVideoRectangle part, GstTidlRun *run,
    GstNnBox *view, GError **error)
{
  const Axis x = plan_axis (&self->recipe, part.x, part.w, self->input.width);
  const Axis y = plan_axis (&self->recipe, part.y, part.h, self->input.height);
  const gboolean is_mixed = (x.source_length > x.resized_length &&
                                y.source_length < y.resized_length) ||
      (x.source_length < x.resized_length &&
          y.source_length > y.resized_length);
  GstCLPlane plane;

  if (memcmp (&x, &self->x, sizeof (x)) != 0 ||
      memcmp (&y, &self->y, sizeof (y)) != 0)
    g_clear_pointer (&self->spans, gst_memory_unref);
  self->x = x;
  self->y = y;
  *view = (GstNnBox){ locate (x, 0), locate (y, 0),
    locate (x, self->input.width), locate (y, self->input.height) };

  if (!gst_tidl_run_open_input (run, queue, &plane, error))
    return FALSE;
  return self->convert && !is_mixed
      ? convert (self, queue, frame, plane, error)
      : launch_kernel (self, queue, frame, plane, error);
}
