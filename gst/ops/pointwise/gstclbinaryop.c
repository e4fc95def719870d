/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclbinaryop.h"

#include "kernels/binary.cl.h"
#include "kernels/binary/roles.cl.h"

#define GPU_GROUP_SIZE 256
#define GPU_VECTOR_BYTES 16
#define GPU_PIECES_PER_ITEM 2
#define CPU_LANES 16
#define CPU_PIECE_SAMPLES 32768

enum {
  A,
  B,
  OUT,
  N_OPERANDS
};

struct _GstCLBinary {
  GstCLKernel *kernel;
  guint sample_sizes[N_OPERANDS];
  cl_float8 quantization;
  guint piece_samples;
  guint pieces_per_item;
  gsize group_size;
};

/* The arguments that kernels/binary.cl describes. */
typedef struct {
  const GstCLPlane *planes[N_OPERANDS];
  cl_int4 strides[N_OPERANDS];
  cl_int4 size;
  cl_int period;
  cl_uint chroma;
  cl_uint kept;
} Walk;

gboolean
gst_cl_binary_derive (const GstCLFrameInfo *a, const GstCLFrameInfo *b,
    GstCLFrameInfo *out, GError **error)
{
  guint dimensions[GST_CL_TENSOR_RANK];

  if (a->kind != GST_CL_TENSOR || b->kind != GST_CL_TENSOR) {
    *out = *a;
    return gst_cl_frame_info_is_equal (a, b) ||
        gst_cl_fail (error, GST_CL_ERROR_FORMAT,
            "They must have the same format and size. Put clconvert and a caps "
            "filter before one of them.");
  }
  if (a->layout != b->layout) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "They must have the same layout. Put clconvert before one of them.");
  }
  for (guint d = 0; d < GST_CL_TENSOR_RANK; d++) {
    guint first = a->dimensions[d], second = b->dimensions[d];

    if (first != second && MIN (first, second) != 1) {
      return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "The sizes %u and %u do not fit. Make them equal, or one of them 1.",
          second, first);
    }
    dimensions[d] = MAX (first, second);
  }
  return gst_cl_frame_info_init_tensor (
      out, &a->sample, a->layout, dimensions, error);
}

GstCLBinary *
gst_cl_binary_new (GstCLContext *context, const gchar *combine,
    const GstCLSample *a, const GstCLSample *b, const GstCLSample *out,
    GError **error)
{
  static const gchar *const prefixes[] = { "A", "B", "OUT" };
  const GstCLSample *samples[] = { a, b, out };
  gboolean gpu = gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);
  guint widest = MAX (MAX (a->size, b->size), out->size);
  guint lanes = gpu ? GPU_VECTOR_BYTES / widest : CPU_LANES;
  g_autoptr (GString) source = g_string_new (NULL);
  g_autofree GstCLBinary *binary = g_new0 (GstCLBinary, 1);

  binary->piece_samples = gpu ? lanes : CPU_PIECE_SAMPLES;
  binary->pieces_per_item = gpu ? GPU_PIECES_PER_ITEM : 1;
  gst_cl_source_define (source, "LANES", lanes);
  gst_cl_source_define (source, "PIECE_SAMPLES", binary->piece_samples);
  gst_cl_source_define (source, "PIECES_PER_ITEM", binary->pieces_per_item);
  for (gsize i = 0; i < N_OPERANDS; i++) {
    cl_float2 quantization = gst_cl_sample_get_quantization (samples[i]);

    /* In floats, an inexact division would round ties either way. */
    gst_cl_source_add_sample (
        source, prefixes[i], samples[i], lanes, out->scale > 0);
    binary->sample_sizes[i] = samples[i]->size;
    binary->quantization.s[2 * i] = quantization.s[0];
    binary->quantization.s[2 * i + 1] = quantization.s[1];
  }
  g_string_append (source, roles_cl);
  g_string_append (source, combine);
  g_string_append (source, binary_cl);

  binary->kernel = gst_cl_kernel_new (context, source->str, "binary", error);
  if (!binary->kernel)
    return NULL;
  binary->group_size = MIN (gpu ? GPU_GROUP_SIZE : 1,
      gst_cl_kernel_get_max_group_size (binary->kernel));
  return g_steal_pointer (&binary);
}

void
gst_cl_binary_free (GstCLBinary *binary)
{
  gst_cl_kernel_free (binary->kernel);
  g_free (binary);
}

/* Joins the dimensions that every operand crosses without a jump, which makes
 * rows as long as they can be. */
static void
merge_dimensions (Walk *walk)
{
  cl_int *size = walk->size.s;
  guint last = 0;

  for (guint d = 1; d < GST_CL_TENSOR_RANK; d++) {
    cl_int extent = size[d];
    gboolean joins = TRUE;

    size[d] = 1;
    if (extent == 1)
      continue;
    for (guint i = 0; i < N_OPERANDS; i++) {
      joins &= walk->strides[i].s[d] ==
          (gint64) walk->strides[i].s[last] * size[last];
    }
    if (joins) {
      size[last] *= extent;
      continue;
    }
    last++;
    size[last] = extent;
    for (guint i = 0; i < N_OPERANDS; i++)
      walk->strides[i].s[last] = walk->strides[i].s[d];
  }
}

static gboolean
launch (GstCLBinary *binary, GstCLQueue *queue, Walk *walk, gint mode,
    GError **error)
{
  merge_dimensions (walk);

  const cl_int *size = walk->size.s;
  gsize pieces = (gsize) ((size[0] - 1) / binary->piece_samples + 1) * size[1] *
      size[2] * size[3];
  GstCLRange range = { { (pieces - 1) / binary->pieces_per_item + 1 },
    { binary->group_size } };
  const GstCLArg args[] = {
    GST_CL_ARG_IN (walk->planes[A]->memory),
    GST_CL_ARG_VALUE (walk->planes[A]->offset),
    GST_CL_ARG_VALUE (walk->strides[A]),
    GST_CL_ARG_IN (walk->planes[B]->memory),
    GST_CL_ARG_VALUE (walk->planes[B]->offset),
    GST_CL_ARG_VALUE (walk->strides[B]),
    GST_CL_ARG_OUT (walk->planes[OUT]->memory),
    GST_CL_ARG_VALUE (walk->planes[OUT]->offset),
    GST_CL_ARG_VALUE (walk->strides[OUT]),
    GST_CL_ARG_VALUE (walk->size),
    GST_CL_ARG_VALUE (walk->period),
    GST_CL_ARG_VALUE (walk->chroma),
    GST_CL_ARG_VALUE (walk->kept),
    GST_CL_ARG_INT (mode),
    GST_CL_ARG_VALUE (binary->quantization),
  };
  return gst_cl_queue_launch (
      queue, binary->kernel, &range, args, G_N_ELEMENTS (args), error);
}

static void
walk_rows (GstCLBinary *binary, Walk *walk, guint row_samples, guint rows)
{
  walk->size = (cl_int4){ { (cl_int) row_samples, (cl_int) rows, 1, 1 } };
  for (guint i = 0; i < N_OPERANDS; i++) {
    walk->strides[i] = (cl_int4){ { (cl_int) binary->sample_sizes[i],
        walk->planes[i]->stride } };
  }
}

static void
assign_roles (Walk *walk, const GstCLFrameInfo *info, guint index)
{
  const GstCLPlaneInfo *plane = &info->planes[index];

  walk->period = (cl_int) plane->period;
  for (guint bit = 0; bit < 8 * sizeof walk->kept; bit++) {
    gint component = plane->slots[bit % plane->period];

    if (component == GST_CL_NO_COMPONENT || component == info->alpha)
      walk->kept |= 1U << bit;
    else if (info->is_yuv && component > 0)
      walk->chroma |= 1U << bit;
  }
}

static void
walk_tensors (Walk *walk, const GstCLFrame *const *frames)
{
  const guint *whole = frames[OUT]->info->dimensions;
  guint first = 0;

  /* Rows of one sample would leave all lanes but one idle. */
  while (first < GST_CL_TENSOR_RANK - 1 && whole[first] == 1)
    first++;
  walk->size = (cl_int4){ { 1, 1, 1, 1 } };
  for (guint i = 0; i < N_OPERANDS; i++) {
    const GstCLFrameInfo *info = frames[i]->info;
    guint stride = info->sample.size;

    for (guint d = first; d < GST_CL_TENSOR_RANK; d++) {
      walk->size.s[d - first] = (cl_int) whole[d];
      walk->strides[i].s[d - first] =
          info->dimensions[d] == whole[d] ? (cl_int) stride : 0;
      stride *= info->dimensions[d];
    }
  }
}

gboolean
gst_cl_binary_run (GstCLBinary *binary, GstCLQueue *queue, const GstCLFrame *a,
    const GstCLFrame *b, const GstCLFrame *out, gint mode, GError **error)
{
  const GstCLFrame *const frames[] = { a, b, out };
  const GstCLFrameInfo *info = out->info;

  for (guint p = 0; p < info->n_planes; p++) {
    Walk walk = { { &a->planes[p], &b->planes[p], &out->planes[p] } };

    if (info->kind == GST_CL_TENSOR) {
      walk_tensors (&walk, frames);
    } else {
      walk_rows (
          binary, &walk, info->planes[p].row_samples, info->planes[p].height);
      assign_roles (&walk, info, p);
    }
    if (!launch (binary, queue, &walk, mode, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_binary_run_rows (GstCLBinary *binary, GstCLQueue *queue,
    const GstCLPlane *in, const GstCLPlane *out, guint row_samples, guint rows,
    GError **error)
{
  Walk walk = { { in, in, out } };

  walk_rows (binary, &walk, row_samples, rows);
  return launch (binary, queue, &walk, 0, error);
}
