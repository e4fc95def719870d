/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclgrid.h"

#include "kernels/measure/copy.cl.h"
#include "kernels/measure/grid.cl.h"

#define N_SITES 4
#define CPU_LANES 16
#define GPU_VECTOR_BYTES 16
#define GPU_MAPPING_GROUP 128
#define ROW_ALIGNMENT 64
/* BT.601, for grey and for video that names no matrix. */
#define DEFAULT_KR 0.299
#define DEFAULT_KB 0.114

guint
gst_cl_count_channels (const GstCLFrameInfo *info)
{
  return info->kind == GST_CL_BAYER ? N_SITES : info->n_components;
}

guint
gst_cl_count_colors (const GstCLFrameInfo *info)
{
  return gst_cl_count_channels (info) - (info->alpha != GST_CL_NO_COMPONENT);
}

gboolean
gst_cl_is_rgb (const GstCLFrameInfo *info)
{
  return !info->is_yuv && gst_cl_count_colors (info) == 3;
}

gint
gst_cl_get_zero (const GstCLSample *sample)
{
  return sample->scale > 0 ? sample->zero_point : 0;
}

cl_float2
gst_cl_get_black_and_white (const GstCLFrameInfo *info)
{
  gint offsets[GST_VIDEO_MAX_COMPONENTS], scales[GST_VIDEO_MAX_COMPONENTS];

  if (info->sample.is_float)
    return (cl_float2){ { 0, 1 } };
  if (!info->is_yuv) {
    return (cl_float2){ { (gfloat) gst_cl_sample_get_min (&info->sample),
        (gfloat) gst_cl_sample_get_max (&info->sample) } };
  }
  gst_video_color_range_offsets (
      info->video.colorimetry.range, info->video.finfo, offsets, scales);
  return (
      cl_float2){ { (gfloat) offsets[0], (gfloat) (offsets[0] + scales[0]) } };
}

void
gst_cl_get_weights_from_rgb (const GstCLFrameInfo *info, gdouble weights[3][4])
{
  cl_float2 range = gst_cl_get_black_and_white (info);
  gint offsets[GST_VIDEO_MAX_COMPONENTS], scales[GST_VIDEO_MAX_COMPONENTS];
  gboolean has_primaries = gst_cl_is_rgb (info) || info->kind == GST_CL_BAYER;
  gdouble kr, kb;

  if (!info->is_yuv ||
      !gst_video_color_matrix_get_Kr_Kb (
          info->video.colorimetry.matrix, &kr, &kb)) {
    kr = DEFAULT_KR;
    kb = DEFAULT_KB;
  }
  for (guint c = 0; c < 3; c++) {
    offsets[c] = (gint) range.s[0];
    scales[c] = (gint) (range.s[1] - range.s[0]);
  }
  if (info->is_yuv) {
    gst_video_color_range_offsets (
        info->video.colorimetry.range, info->video.finfo, offsets, scales);
  }

  const gdouble luma[] = { kr, 1 - kr - kb, kb };
  for (guint c = 0; c < 3; c++) {
    /* U is the difference of blue from luma, and V that of red. */
    guint primary = c == 1 ? 2 : 0;

    for (guint i = 0; i < 3; i++) {
      gdouble weight = has_primaries ? c == i : luma[i];

      if (info->is_yuv && c > 0)
        weight = ((i == primary) - luma[i]) / (2 - 2 * luma[primary]);
      weights[c][i] = weight * scales[c];
    }
    weights[c][3] = offsets[c];
  }
}

gboolean
gst_cl_grid_check_type (const GstCLFrameInfo *info, GError **error)
{
  return info->sample.size <= 2 || info->sample.is_float ||
      gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "Samples of %s are not supported. Use clconvert to make the tensor "
          "uint8, int8, uint16, int16, float16 or float32.",
          info->format);
}

GstCLGrid
gst_cl_grid_of_plane (const GstCLFrame *frame, guint plane)
{
  const GstCLFrameInfo *info = frame->info;
  const GstCLPlane *place = &frame->planes[plane];
  gint height = (gint) (info->planes[plane].height *
      (info->planes[plane].layers / info->batch));

  return (GstCLGrid){ place->memory,
    { .offset = place->offset,
        .stride = place->stride,
        .pitch = (gint) info->sample.size,
        .width = (gint) info->planes[plane].row_samples,
        .height = height,
        .count = (gint) info->batch,
        .inner = 1,
        .outer_bytes = info->batch > 1 ? height * place->stride : 0 } };
}

GstCLGrid
gst_cl_grid_of_channel (const GstCLFrame *frame, guint index)
{
  const GstCLFrameInfo *info = frame->info;
  gboolean is_video = info->kind == GST_CL_VIDEO;
  GstCLGrid grid = gst_cl_grid_of_plane (
      frame, is_video ? info->components[index].plane : 0);
  Grid *layout = &grid.layout;
  gint n = (gint) index;

  layout->first = n;
  layout->width = (gint) info->width;
  layout->height = (gint) info->height;
  if (is_video) {
    const GstCLComponentInfo *component = &info->components[index];

    layout->offset += (gint) component->first * layout->pitch;
    layout->pitch *= (gint) component->step;
    layout->width = (gint) component->width;
    layout->height = (gint) component->height;
    layout->w_sub = (gint) component->w_sub;
    layout->h_sub = (gint) component->h_sub;
  } else if (info->kind == GST_CL_BAYER) {
    layout->offset += n % 2 * layout->pitch + n / 2 * layout->stride;
    layout->width = (layout->width + 1 - n % 2) / 2;
    layout->height = (layout->height + 1 - n / 2) / 2;
    layout->pitch *= 2;
    layout->stride *= 2;
    layout->w_sub = layout->h_sub = 1;
  } else if (info->layout == GST_CL_NCHW) {
    layout->offset += n * layout->height * layout->stride;
  } else {
    layout->offset += n * layout->pitch;
    layout->pitch *= (gint) info->n_components;
  }
  return grid;
}

/* Appends @next, one channel of the same plane, if the spacing stays even. */
static gboolean
extend (Grid *layout, const Grid *next)
{
  gint distance = next->offset - layout->offset;

  if (next->pitch != layout->pitch ||
      (layout->count > 1 && distance != layout->count * layout->inner_bytes))
    return FALSE;
  if (layout->count == 1)
    layout->inner_bytes = distance;
  layout->inner = ++layout->count;
  return TRUE;
}

GstCLGrids
gst_cl_grids_of_frame (const GstCLFrame *frame, guint count)
{
  const GstCLFrameInfo *info = frame->info;
  GstCLGrids all = { 1, { gst_cl_grid_of_channel (frame, 0) } };

  if (info->kind == GST_CL_TENSOR) {
    Grid *layout = &all.grids[0].layout;

    layout->inner = (gint) info->n_components;
    layout->count *= layout->inner;
    layout->inner_bytes =
        gst_cl_grid_of_channel (frame, 1).layout.offset - layout->offset;
    return all;
  }

  for (guint c = 1; c < (info->kind == GST_CL_BAYER ? N_SITES : count); c++) {
    GstCLGrid next = gst_cl_grid_of_channel (frame, c);
    gboolean shares_plane = info->kind == GST_CL_VIDEO &&
        info->components[c].plane == info->components[c - 1].plane;

    if (next.layout.width > 0 && next.layout.height > 0 &&
        !(shares_plane &&
            extend (&all.grids[all.count - 1].layout, &next.layout)))
      all.grids[all.count++] = next;
  }
  return all;
}

GstMemory *
gst_cl_scratch_new (
    GstCLContext *context, gdouble size, const gchar *what, GError **error)
{
  if (size > GST_CL_MAX_FRAME_SIZE) {
    gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "%s would take %.0f bytes, and the limit is %d. Use smaller frames or "
        "settings.",
        what, size, GST_CL_MAX_FRAME_SIZE);
    return NULL;
  }
  return gst_cl_context_check_size (context, (guint64) size, what, error)
      ? gst_cl_memory_new (context, (gsize) size, NULL, error)
      : NULL;
}

gboolean
gst_cl_grid_allocate (GstCLGrid *grid, GstCLContext *context,
    const GstCLFrameInfo *info, guint count, GError **error)
{
  guint64 stride =
      GST_ROUND_UP_N ((guint64) info->width * info->sample.size, ROW_ALIGNMENT);

  grid->memory = gst_cl_scratch_new (context,
      (gdouble) stride * info->height * count, "A copy of the picture", error);
  grid->layout = (Grid){ .stride = (gint) stride,
    .pitch = (gint) info->sample.size,
    .width = (gint) info->width,
    .height = (gint) info->height,
    .count = (gint) count,
    .inner = 1,
    .outer_bytes = (gint) (stride * info->height) };
  return grid->memory != NULL;
}

GstCLGrid
gst_cl_grid_pick (const GstCLGrid *grid, guint index)
{
  GstCLGrid one = *grid;

  one.layout.offset += (gint) index * one.layout.outer_bytes;
  one.layout.count = 1;
  return one;
}

static guint
choose_lanes (GstCLContext *context, const GstCLSample *sample, guint gpu_lanes)
{
  return gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE)
      ? MIN (gpu_lanes, GPU_VECTOR_BYTES / sample->size)
      : CPU_LANES;
}

GString *
gst_cl_grid_source_new (
    GstCLContext *context, const GstCLSample *sample, guint gpu_lanes)
{
  GString *source = g_string_new (NULL);
  GstCLSample plain = *sample;

  plain.scale = 0;
  gst_cl_source_add_sample (source, "frame", &plain,
      choose_lanes (context, sample, gpu_lanes), FALSE);
  gst_cl_source_add_sample (source, "one", &plain, 1, FALSE);
  return g_string_append (source, grid_cl);
}

gboolean
gst_cl_grid_kernel_init (GstCLGridKernel *kernel, GstCLContext *context,
    const GString *source, const gchar *name, guint gpu_group, GError **error)
{
  kernel->kernel = gst_cl_kernel_new (context, source->str, name, error);
  if (!kernel->kernel)
    return FALSE;

  kernel->is_gpu =
      gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);
  kernel->group = kernel->is_gpu ? gpu_group : 1;
  while (kernel->group > 1 &&
      kernel->group > gst_cl_kernel_get_max_group_size (kernel->kernel))
    kernel->group /= 2;
  return TRUE;
}

gboolean
gst_cl_grid_kernel_init_blocks (GstCLGridKernel *kernel, GstCLContext *context,
    const GstCLSample *sample, guint gpu_lanes, const GString *source,
    const gchar *name, GError **error)
{
  kernel->lanes = choose_lanes (context, sample, gpu_lanes);
  return gst_cl_grid_kernel_init (
      kernel, context, source, name, GPU_MAPPING_GROUP, error);
}

gboolean
gst_cl_grid_kernel_init_mapping (GstCLGridKernel *kernel, GstCLContext *context,
    const GstCLSample *sample, guint gpu_lanes, const gchar *text,
    const gchar *name, GError **error)
{
  g_autoptr (GString) source =
      gst_cl_grid_source_new (context, sample, gpu_lanes);

  return gst_cl_grid_kernel_init_blocks (kernel, context, sample, gpu_lanes,
      g_string_append (source, text), name, error);
}

void
gst_cl_grid_kernel_clear (GstCLGridKernel *kernel)
{
  g_clear_pointer (&kernel->kernel, gst_cl_kernel_free);
}

GstCLRange
gst_cl_grid_kernel_groups (const GstCLGridKernel *kernel, gsize count)
{
  return (GstCLRange){ .items = { count * kernel->group },
    .group = { kernel->group } };
}

GstCLRange
gst_cl_grid_kernel_cover (const GstCLGridKernel *kernel, const GstCLGrid *grid)
{
  const Grid *layout = &grid->layout;
  gsize columns = kernel->is_gpu
      ? gst_cl_divide_up (layout->width, kernel->group * kernel->lanes)
      : 1;
  gsize bands = gst_cl_divide_up (
      layout->height, kernel->is_gpu ? GPU_BLOCK_ROWS : CPU_BLOCK_ROWS);

  return gst_cl_grid_kernel_groups (kernel, columns * bands * layout->count);
}

gboolean
gst_cl_grid_kernel_init_copy (GstCLGridKernel *kernel, GstCLContext *context,
    const GstCLSample *sample, GError **error)
{
  GstCLSample bits;

  /* Every format of one sample size shares a program. */
  gst_cl_sample_init (&bits,
      sample->size == 1       ? GST_CL_UINT8
          : sample->size == 2 ? GST_CL_UINT16
                              : GST_CL_FLOAT32);
  return gst_cl_grid_kernel_init_mapping (
      kernel, context, &bits, GPU_VECTOR_BYTES, copy_cl, "copy", error);
}

gboolean
gst_cl_grid_copy_plane (const GstCLGridKernel *copy, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, guint plane, GError **error)
{
  GstCLGrid from = gst_cl_grid_of_plane (in, plane);
  GstCLGrid to = gst_cl_grid_of_plane (out, plane);
  GstCLRange range = gst_cl_grid_kernel_cover (copy, &from);

  return in->buffer == out->buffer ||
      GST_CL_LAUNCH (queue, copy->kernel, &range, error,
          GST_CL_ARGS_IN_GRID (&from), GST_CL_ARGS_OUT_GRID (&to));
}
