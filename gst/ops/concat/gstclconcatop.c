/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclconcatop.h"

#include <gst/ops/pointwise/gstclbinaryop.h>

#include "kernels/binary/requantize.cl.h"
#include "kernels/concat.cl.h"

/* As in the kernel: four inputs of four planes. */
#define MAX_PARTS 16
#define GPU_GROUP_SIZE 256
#define GPU_PIECE_BYTES 16
#define GPU_PIECES_PER_ITEM 4
#define CPU_PIECE_BYTES 65536

struct _GstCLConcatOp {
  GstCLAxis axis;
  gboolean gpu;
  GstCLKernel *kernel;
  guint n_inputs;
  /* For each input; NULL where it is copied. */
  GstCLBinary **requantizers;
};

/* A rectangle of an input, and its place in the output. */
typedef struct {
  GstCLPlane from;
  GstCLPlane to;
  guint row_samples;
  guint rows;
} Part;

/* The parts of the next launch. */
typedef struct {
  GstMemory *memories[MAX_PARTS];
  cl_int8 shapes[MAX_PARTS];
  guint n_parts;
  gsize most_pieces;
} Batch;

static const gchar *const axis_names[] = { "width", "height", "depth",
  "batch" };

static guint
extent (const GstCLFrameInfo *info, GstCLAxis axis)
{
  const guint extents[] = { info->width, info->height, info->n_components,
    info->batch };

  return extents[axis];
}

static guint
dimension_of (GstCLLayout layout, GstCLAxis axis)
{
  static const guint nhwc[] = { 1, 2, 0, 3 };

  return layout == GST_CL_NHWC ? nhwc[axis] : axis;
}

/* A seam of video must lie at a multiple of this. */
static guint
seam_unit (const GstCLFrameInfo *info, GstCLAxis axis)
{
  gint width, height;

  gst_cl_frame_info_get_cell (info, &width, &height);
  return axis == GST_CL_AXIS_WIDTH ? width : height;
}

static gboolean
check_input (const GstCLFrameInfo *first, const GstCLFrameInfo *input,
    GstCLAxis axis, guint64 seam, GError **error)
{
  gboolean both_quantized = first->sample.scale > 0 && input->sample.scale > 0;

  if (first->kind != input->kind || first->layout != input->layout ||
      (!both_quantized &&
          (!g_str_equal (first->format, input->format) ||
              !gst_cl_sample_is_equal (&first->sample, &input->sample)))) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "They must have the same format. Put clconvert and a caps filter "
        "before one of them.");
  }
  if (first->kind != GST_CL_TENSOR && axis > GST_CL_AXIS_HEIGHT) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "Video has no %s axis. Use axis=width or axis=height, or make tensors "
        "with clconvert.",
        axis_names[axis]);
  }
  for (GstCLAxis other = 0; other < GST_CL_TENSOR_RANK; other++) {
    if (other != axis && extent (first, other) != extent (input, other)) {
      return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "To be joined in %s they need the same %s, not %u and %u. Scale or "
          "crop one of them, or choose another axis.",
          axis_names[axis], axis_names[other], extent (input, other),
          extent (first, other));
    }
  }
  if (first->kind != GST_CL_TENSOR && seam % seam_unit (first, axis) != 0) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The seam at %s %" G_GUINT64_FORMAT " would split a chroma sample, a "
        "Bayer cell or a pair of fields. Make the %s of each input but the "
        "last a multiple of %u.",
        axis_names[axis], seam, axis_names[axis], seam_unit (first, axis));
  }
  return TRUE;
}

static gboolean
resize (const GstCLFrameInfo *first, GstCLAxis axis, guint size,
    GstCLFrameInfo *out, GError **error)
{
  if (first->kind == GST_CL_TENSOR) {
    GstCLFrameInfo shape = *first;

    shape.dimensions[dimension_of (first->layout, axis)] = size;
    return gst_cl_frame_info_init_tensor (
        out, &first->sample, first->layout, shape.dimensions, error);
  }

  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&first->video);
  if (first->kind == GST_CL_BAYER) {
    gst_structure_set_name (gst_caps_get_structure (caps, 0), "video/x-bayer");
    gst_caps_set_simple (caps, "format", G_TYPE_STRING, first->format, NULL);
  }
  /* Caps give the height of a frame even where a buffer is one field. */
  if (axis == GST_CL_AXIS_HEIGHT &&
      first->video.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
    size *= 2;
  gst_caps_set_simple (caps, axis_names[axis], G_TYPE_INT, (gint) size, NULL);
  return gst_cl_frame_info_from_caps (out, caps, error);
}

gboolean
gst_cl_concat_validate (const GstCLFrameInfo *inputs, guint n_inputs,
    GstCLAxis axis, GstCLFrameInfo *out, GError **error)
{
  guint64 total = extent (inputs, axis);

  for (guint i = 1; i < n_inputs; i++) {
    if (!check_input (inputs, &inputs[i], axis, total, error))
      return FALSE;
    total += extent (&inputs[i], axis);
  }
  return resize (inputs, axis, MIN (total, G_MAXINT), out, error);
}

void
gst_cl_concat_free (GstCLConcatOp *op)
{
  for (guint i = 0; i < op->n_inputs; i++)
    g_clear_pointer (&op->requantizers[i], gst_cl_binary_free);
  g_clear_pointer (&op->kernel, gst_cl_kernel_free);
  g_free (op->requantizers);
  g_free (op);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLConcatOp, gst_cl_concat_free)

GstCLConcatOp *
gst_cl_concat_configure (GstCLContext *context, const GstCLFrameInfo *inputs,
    guint n_inputs, GstCLAxis axis, const GstCLFrameInfo *out, GError **error)
{
  GstCLFrameInfo given;

  if (!gst_cl_concat_validate (inputs, n_inputs, axis, &given, error))
    return NULL;
  if (!(given.sample.scale > 0 && out->sample.scale > 0 &&
          gst_cl_frame_info_is_same_shape (&given, out)) &&
      !gst_cl_frame_info_check_output (&given, out, error))
    return NULL;

  g_autoptr (GstCLConcatOp) op = g_new0 (GstCLConcatOp, 1);
  op->axis = axis;
  op->gpu = gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);
  op->n_inputs = n_inputs;
  op->requantizers = g_new0 (GstCLBinary *, n_inputs);
  for (guint i = 0; i < n_inputs; i++) {
    const GstCLSample *sample = &inputs[i].sample;

    if (gst_cl_sample_is_equal (sample, &out->sample))
      continue;
    op->requantizers[i] = gst_cl_binary_new (
        context, requantize_cl, sample, sample, &out->sample, error);
    if (!op->requantizers[i])
      return NULL;
  }

  g_autoptr (GString) source = g_string_new (NULL);
  gst_cl_source_define (
      source, "PIECE_BYTES", op->gpu ? GPU_PIECE_BYTES : CPU_PIECE_BYTES);
  gst_cl_source_define (source, "PIECES_PER_ITEM", GPU_PIECES_PER_ITEM);
  g_string_append (source, concat_cl);
  op->kernel = gst_cl_kernel_new (context, source->str, "concat", error);
  return op->kernel ? g_steal_pointer (&op) : NULL;
}

/* A tensor's rows are all its dimensions up to the axis. */
static guint
tensor_row_samples (const GstCLFrameInfo *info, GstCLAxis axis)
{
  guint samples = 1;

  for (guint d = 0; d <= dimension_of (info->layout, axis); d++)
    samples *= info->dimensions[d];
  return samples;
}

/* Moves @place, a plane of the output, past the part. */
static Part
next_part (GstCLAxis axis, const GstCLFrame *frame, guint plane,
    const GstCLFrameInfo *out, GstCLPlane *place)
{
  const GstCLFrameInfo *info = frame->info;
  Part part = { frame->planes[plane], *place, info->planes[plane].row_samples,
    info->planes[plane].height };

  if (info->kind == GST_CL_TENSOR) {
    part.row_samples = tensor_row_samples (info, axis);
    part.from.stride = (cl_int) (part.row_samples * info->sample.size);
    part.to.stride =
        (cl_int) (tensor_row_samples (out, axis) * out->sample.size);
    part.rows = info->size / part.from.stride;
  }
  if (info->kind != GST_CL_TENSOR && axis == GST_CL_AXIS_HEIGHT)
    place->offset += (cl_int) part.rows * place->stride;
  else
    place->offset += (cl_int) (part.row_samples * out->sample.size);
  return part;
}

static void
add_part (GstCLConcatOp *op, Batch *batch, const Part *part, guint sample_size)
{
  cl_int bytes = (cl_int) (part->row_samples * sample_size);
  cl_int rows = (cl_int) part->rows;

  if (part->from.stride == bytes && part->to.stride == bytes) {
    bytes *= rows;
    rows = 1;
  }

  /* On a GPU, a row may start anywhere in its first piece. */
  cl_int pieces_per_row = op->gpu
      ? (bytes + GPU_PIECE_BYTES - 2) / GPU_PIECE_BYTES + 1
      : (bytes - 1) / CPU_PIECE_BYTES + 1;
  cl_int rows_per_piece = op->gpu ? 1 : MAX (CPU_PIECE_BYTES / bytes, 1);
  gsize pieces = (gsize) pieces_per_row * ((rows - 1) / rows_per_piece + 1);

  batch->memories[batch->n_parts] = part->from.memory;
  batch->shapes[batch->n_parts++] =
      (cl_int8){ { part->from.offset, part->to.offset, part->from.stride,
          part->to.stride, bytes, rows, pieces_per_row, rows_per_piece } };
  batch->most_pieces = MAX (batch->most_pieces, pieces);
}

static gboolean
launch_batch (GstCLConcatOp *op, GstCLQueue *queue, Batch *batch,
    GstMemory *out, GError **error)
{
  gsize per_item = op->gpu ? GPU_PIECES_PER_ITEM : 1;
  GstCLRange range = {
    { (batch->most_pieces + per_item - 1) / per_item, batch->n_parts },
    { MIN (op->gpu ? GPU_GROUP_SIZE : 1,
        gst_cl_kernel_get_max_group_size (op->kernel)) },
  };
  GstCLArg args[1 + 2 * MAX_PARTS] = { GST_CL_ARG_OUT (out) };

  for (guint i = 0; i < MAX_PARTS; i++) {
    guint used = i < batch->n_parts ? i : 0;

    args[1 + i] = (GstCLArg) GST_CL_ARG_IN (batch->memories[used]);
    args[1 + MAX_PARTS + i] = (GstCLArg) GST_CL_ARG_VALUE (batch->shapes[used]);
  }
  batch->n_parts = 0;
  batch->most_pieces = 0;
  return gst_cl_queue_launch (
      queue, op->kernel, &range, args, G_N_ELEMENTS (args), error);
}

gboolean
gst_cl_concat_run (GstCLConcatOp *op, GstCLQueue *queue,
    const GstCLFrame *frames, const GstCLFrame *out, GError **error)
{
  GstMemory *memory = out->planes[0].memory;
  Batch batch = { 0 };

  for (guint p = 0; p < out->info->n_planes; p++) {
    GstCLPlane place = out->planes[p];

    for (guint i = 0; i < op->n_inputs; i++) {
      Part part = next_part (op->axis, &frames[i], p, out->info, &place);

      if (!op->requantizers[i])
        add_part (op, &batch, &part, out->info->sample.size);
      else if (!gst_cl_binary_run_rows (op->requantizers[i], queue, &part.from,
                   &part.to, part.row_samples, part.rows, error))
        return FALSE;
      if (batch.n_parts == MAX_PARTS &&
          !launch_batch (op, queue, &batch, memory, error))
        return FALSE;
    }
  }
  return batch.n_parts == 0 || launch_batch (op, queue, &batch, memory, error);
}
