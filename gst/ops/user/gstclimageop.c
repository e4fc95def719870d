/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclimageop.h"

#include "gstclfunctionop.h"
#include "gstclusersource.h"

#include "kernels/user/images.cl.h"

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_OPS)

#define GROUP 64
#define GROUP_WIDTH 32

/* FFmpeg builds with the compiler's default, which common.cl has turned off. */
#define PRELUDE "#pragma OPENCL FP_CONTRACT ON\n"

/* These patterns match text that has one space between its tokens. */
#define KERNEL \
  "\\b(?:__)?kernel (?:[^;{}]* )?void (?:[^;{}]* )?(\\w+) \\( " \
  "([^,();]*\\bimage2d_t\\b[^();]*) \\) \\{"
#define ARGUMENTS \
  "^[^,]*write_only [^,]*, (const )?(uint|unsigned|unsigned int|int) " \
  "(const )?\\w+( , ((const|(__)?read_only) )*image2d_t \\w+){%u}$"

/* The image of one plane, and the arguments of kernels/user/images.cl. */
typedef struct {
  cl_mem image;
  gsize width;
  gsize height;
  cl_int4 slots;
  cl_int period;
} Image;

struct _GstCLImageOp {
  GstCLKernel *kernel;
  GstCLKernel *to_image;
  GstCLKernel *from_image;
  guint n_inputs;
  /* The inputs' images, and then the output's. */
  Image images[GST_CL_FUNCTION_MAX_INPUTS + 1][GST_CL_MAX_PLANES];
};

/* Returns how many kernels fit, with the name and the arguments of the last. */
static guint
find_kernels (
    const gchar *text, const gchar *name, gchar **found, gchar **arguments)
{
  g_autofree gchar *joined = gst_cl_user_source_normalize (text);
  g_autoptr (GRegex) regex = g_regex_new (KERNEL, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  guint count = 0;

  for (g_regex_match (regex, joined, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    g_autofree gchar *its_name = g_match_info_fetch (match, 1);

    if (name && !g_str_equal (name, its_name))
      continue;
    g_free (*found);
    g_free (*arguments);
    *found = g_steal_pointer (&its_name);
    *arguments = g_match_info_fetch (match, 2);
    count++;
  }
  return count;
}

gboolean
gst_cl_image_op_recognizes (const gchar *text, const gchar *name)
{
  g_autofree gchar *found = NULL;
  g_autofree gchar *arguments = NULL;

  return find_kernels (text, name, &found, &arguments) > 0;
}

static GstCLKernel *
build (GstCLContext *context, const gchar *text, const gchar *file_name,
    const gchar *name, guint n_inputs, GError **error)
{
  g_autofree gchar *found = NULL;
  g_autofree gchar *arguments = NULL;
  g_autofree gchar *pattern = g_strdup_printf (ARGUMENTS, n_inputs);
  g_autofree gchar *source = g_strconcat (PRELUDE, text, "\n", NULL);
  g_autoptr (GError) failure = NULL;

  if (find_kernels (text, name, &found, &arguments) > 1 && !name) {
    gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "%s has several kernels. Set \"kernel-name\" to one, such as %s.",
        file_name, found);
    return NULL;
  }
  if (!g_regex_match_simple (pattern, arguments, G_REGEX_RAW, 0)) {
    gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The kernel %s in %s must take a __write_only image2d_t, an unsigned "
        "int, and then a __read_only image2d_t for each linked input, of which "
        "there are %u.",
        found, file_name, n_inputs);
    return NULL;
  }

  GST_DEBUG ("Running the kernel %s on images", found);
  GstCLKernel *kernel = gst_cl_kernel_new (context, source, found, &failure);
  /* The second build gives the log with the user's own lines. */
  if (!kernel &&
      (!g_error_matches (failure, GST_CL_ERROR, GST_CL_ERROR_BUILD) ||
          gst_cl_user_source_check (context, "", text, "", file_name, error)))
    g_propagate_error (error, g_steal_pointer (&failure));
  return kernel;
}

/* As in FFmpeg, the channels are a plane's components in their usual order,
 * whatever their order in memory. An unused sample counts as alpha. */
static void
describe_plane (const GstCLFrameInfo *info, guint index, Image *image)
{
  const GstCLPlaneInfo *plane = &info->planes[index];

  *image = (Image){ NULL, plane->row_samples / plane->period, plane->height,
    { { -1, -1, -1, -1 } }, (cl_int) plane->period };
  for (guint i = 0; i < plane->period; i++) {
    gint component = plane->slots[i];
    guint channel = component < 0 ? 3 : 0;

    for (guint other = 0; other < plane->period; other++)
      channel += plane->slots[other] >= 0 && plane->slots[other] < component;
    image->slots.s[channel] = (cl_int) i;
  }
}

static gboolean
create_images (GstCLContext *context, const GstCLFrameInfo *info, Image *images,
    GError **error)
{
  const GstCLComponentInfo *c = info->components;

  if (info->kind == GST_CL_TENSOR ||
      (info->is_yuv && c[0].plane == c[1].plane && c[1].w_sub > 0)) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "A kernel on images cannot take %s%s. Use clconvert to make it video "
        "such as I420, NV12 or RGBA.",
        info->kind == GST_CL_TENSOR ? "a tensor of " : "", info->format);
  }
  for (guint p = 0; p < info->n_planes; p++) {
    Image *image = &images[p];
    cl_int status = CL_IMAGE_FORMAT_NOT_SUPPORTED;

    describe_plane (info, p, image);
    cl_image_desc size = { CL_MEM_OBJECT_IMAGE2D, image->width, image->height };
    /* Only RGBA is sure to exist, and it can stand for the others. */
    const cl_channel_order orders[] = { image->period == 1 ? CL_R
          : image->period == 2                             ? CL_RG
                                                           : CL_RGBA,
      CL_RGBA };
    for (guint i = 0; i < G_N_ELEMENTS (orders) && !image->image; i++) {
      cl_image_format format = { orders[i],
        info->sample.size == 1 ? CL_UNORM_INT8 : CL_UNORM_INT16 };

      image->image = clCreateImage (gst_cl_context_get_handle (context),
          CL_MEM_READ_WRITE, &format, &size, NULL, &status);
    }
    if (!image->image) {
      return gst_cl_fail (error, GST_CL_ERROR_LIMIT,
          "%s cannot make an image of %" G_GSIZE_FORMAT "x%" G_GSIZE_FORMAT
          " for %s (OpenCL error %d). Use smaller frames, or write the kernel "
          "as a function of each sample.",
          gst_cl_context_get_device (context)->name, image->width,
          image->height, info->format, status);
    }
  }
  return TRUE;
}

GstCLImageOp *
gst_cl_image_op_new (GstCLContext *context, const gchar *text,
    const gchar *file_name, const gchar *name, const GstCLFrameInfo *inputs,
    guint n_inputs, const GstCLFrameInfo *out, GError **error)
{
  const GstCLDeviceInfo *device = gst_cl_context_get_device (context);

  if (!device->has_images) {
    gst_cl_fail (error, GST_CL_ERROR_LIMIT,
        "%s needs images, which %s does not have. Write it as a function of "
        "each sample, or choose another device.",
        file_name, device->name);
    return NULL;
  }

  GstCLImageOp *op = g_new0 (GstCLImageOp, 1);
  gboolean ok = TRUE;
  op->n_inputs = n_inputs;
  for (guint i = 0; ok && i <= n_inputs; i++)
    ok = create_images (
        context, i < n_inputs ? &inputs[i] : out, op->images[i], error);
  if (ok)
    op->kernel = build (context, text, file_name, name, n_inputs, error);
  if (op->kernel)
    op->to_image = gst_cl_kernel_new (context, images_cl, "to_image", error);
  if (op->to_image)
    op->from_image =
        gst_cl_kernel_new (context, images_cl, "from_image", error);
  if (!op->from_image)
    g_clear_pointer (&op, gst_cl_image_op_free);
  return op;
}

void
gst_cl_image_op_free (GstCLImageOp *op)
{
  for (guint i = 0; i <= op->n_inputs; i++) {
    for (guint p = 0; p < GST_CL_MAX_PLANES && op->images[i][p].image; p++)
      clReleaseMemObject (op->images[i][p].image);
  }
  g_clear_pointer (&op->kernel, gst_cl_kernel_free);
  g_clear_pointer (&op->to_image, gst_cl_kernel_free);
  g_clear_pointer (&op->from_image, gst_cl_kernel_free);
  g_free (op);
}

static gboolean
copy (GstCLKernel *kernel, GstCLQueue *queue, const Image *image,
    const GstCLFrame *frame, guint index, GstMapFlags access, GError **error)
{
  const GstCLPlane *plane = &frame->planes[index];
  const GstCLArg args[] = { GST_CL_ARG_BYTES (&image->image, sizeof (cl_mem)),
    { plane->memory, access }, GST_CL_ARG_VALUE (plane->offset),
    GST_CL_ARG_VALUE (plane->stride), GST_CL_ARG_VALUE (image->slots),
    GST_CL_ARG_VALUE (image->period), GST_CL_ARG_INT (frame->info->sample.size),
    GST_CL_ARG_INT (frame->info->sample.swapped) };
  GstCLRange range = { { image->width, image->height },
    { MIN (GROUP, gst_cl_kernel_get_max_group_size (kernel)) } };

  return gst_cl_queue_launch (
      queue, kernel, &range, args, G_N_ELEMENTS (args), error);
}

static gsize
largest_divisor (gsize number, gsize most)
{
  while (number % most)
    most--;
  return most;
}

/* The user's kernel does not check its position, so groups must fit exactly. */
static GstCLRange
get_range (GstCLKernel *kernel, const Image *image)
{
  gsize most = MIN (GROUP, gst_cl_kernel_get_max_group_size (kernel));
  gsize across = largest_divisor (image->width, MIN (GROUP_WIDTH, most));

  return (GstCLRange){ { image->width, image->height },
    { across, largest_divisor (image->height, most / across) } };
}

gboolean
gst_cl_image_op_run (GstCLImageOp *op, GstCLQueue *queue,
    const GstCLFrame *inputs, const GstCLFrame *out, cl_uint index,
    GError **error)
{
  gboolean ok = TRUE;

  for (guint p = 0; ok && p < out->info->n_planes; p++) {
    const Image *target = &op->images[op->n_inputs][p];
    GstCLRange range = get_range (op->kernel, target);
    GstCLArg args[GST_CL_FUNCTION_MAX_INPUTS + 2] = {
      GST_CL_ARG_BYTES (&target->image, sizeof (cl_mem)),
      GST_CL_ARG_VALUE (index)
    };

    /* An input with fewer planes offers its last one again. */
    for (guint i = 0; ok && i < op->n_inputs; i++) {
      const Image *source =
          &op->images[i][MIN (p, inputs[i].info->n_planes - 1)];

      args[2 + i] =
          (GstCLArg) GST_CL_ARG_BYTES (&source->image, sizeof (cl_mem));
      ok = p >= inputs[i].info->n_planes ||
          copy (
              op->to_image, queue, source, &inputs[i], p, GST_MAP_READ, error);
    }
    ok = ok &&
        gst_cl_queue_launch (
            queue, op->kernel, &range, args, op->n_inputs + 2, error) &&
        copy (op->from_image, queue, target, out, p, GST_MAP_WRITE, error);
  }
  return ok;
}
