/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclwindow.h"

#include <gst/cl/gstclerror.h>
#include <gst/cl/memory/gstclmemory.h>

#include "gst/cl/window/gstclwindowgrid.h.h"
#include "kernels/window/grid.cl.h"
#include "kernels/window/lines.cl.h"
#include "kernels/window/vectors.cl.h"

/* A CPU's band works through a window's height before its first result, so
 * bands are tall. Every core must still get a few. */
#define CPU_BANDS_PER_CORE 4
#define CPU_WINDOWS_PER_BAND 4

static guint
divide_up (guint number, guint divisor)
{
  return (number + divisor - 1) / divisor;
}

gboolean
gst_cl_window_check_type (
    const GstCLFrameInfo *info, const gchar *name, GError **error)
{
  if (info->sample.size > 2 && !info->sample.is_float) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "There is no %s of %s. Use clconvert to make the tensor uint8, "
        "int8, uint16, int16, float16 or float32.",
        name, info->format);
  }
  return TRUE;
}

gboolean
gst_cl_window_check (
    const GstCLFrameInfo *info, const gchar *name, GError **error)
{
  if (!gst_cl_window_check_type (info, name, error))
    return FALSE;
  if (info->planes[0].period > GST_CL_MAX_COMPONENTS) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The %s takes up to %d interleaved channels, and this tensor has "
        "%u. Add layout=nchw to its caps if the first dimension is the width, "
        "or use clconvert to change the layout.",
        name, GST_CL_MAX_COMPONENTS, info->planes[0].period);
  }
  return TRUE;
}

static GstCLWindowPass *
add_pass (GstCLWindow *window, guint index)
{
  const GstCLFrameInfo *info = window->info;
  const GstCLPlaneInfo *plane = &info->planes[index];
  GstCLWindowPass *pass = &window->passes[window->n_passes++];

  pass->plane = index;
  pass->grid = (GstCLWindowGrid){
    .row_samples = (cl_int) plane->row_samples,
    .spacing = info->kind == GST_CL_BAYER ? 2 : (cl_int) plane->period,
    .height = (cl_int) plane->height,
    .row_spacing = info->kind == GST_CL_BAYER ? 2 : 1,
    .layers = (cl_int) plane->layers,
    .period = (cl_int) plane->period,
    .layer_period = (cl_int) (plane->layers / info->batch),
  };
  return pass;
}

void
gst_cl_window_init (
    GstCLWindow *window, const GstCLFrameInfo *info, gboolean luma_apart)
{
  const GstCLComponentInfo *luma = &info->components[0];

  *window = (GstCLWindow){ info };
  for (guint p = 0; p < info->n_planes; p++) {
    add_pass (window, p)->is_chroma = info->is_yuv &&
        (p == info->components[1].plane || p == info->components[2].plane);
  }

  GstCLWindowPass *shared = &window->passes[luma->plane];
  if (shared->is_chroma &&
      (luma_apart || luma->step < info->planes[luma->plane].period)) {
    GstCLWindowGrid *grid = &add_pass (window, luma->plane)->grid;

    grid->spacing = (cl_int) luma->step;
    grid->row_samples = (cl_int) (luma->width * luma->step);
    grid->keeps_output = TRUE;
  } else {
    shared->is_chroma = FALSE;
  }
  gst_cl_window_select (window, GST_CL_WINDOW_ALL);
}

static cl_int
find_filtered (
    const GstCLFrameInfo *info, const GstCLWindowPass *pass, guint components)
{
  cl_int filtered = 0;

  if (info->kind == GST_CL_TENSOR) {
    guint unused = GST_CL_WINDOW_ALL << MIN (info->n_components, 4);

    return (cl_int) ((components | unused) & GST_CL_WINDOW_ALL);
  }
  if (pass->grid.keeps_output)
    components &= 1;
  else if (pass->is_chroma)
    components &= ~1u;

  /* An unused byte is filtered, since that is quicker than to copy it. */
  for (guint slot = 0; slot < GST_CL_MAX_COMPONENTS; slot++) {
    gint c = info->planes[pass->plane].slots[slot % pass->grid.period];

    if (c == GST_CL_NO_COMPONENT || components >> c & 1)
      filtered |= 1 << slot;
  }
  return filtered;
}

void
gst_cl_window_select (GstCLWindow *window, guint components)
{
  for (guint i = 0; i < window->n_passes; i++) {
    GstCLWindowPass *pass = &window->passes[i];

    pass->grid.filtered = find_filtered (window->info, pass, components);
  }
}

GstCLWindowGrid
gst_cl_window_grid_for (const GstCLWindowGrid *grid, const GstCLFrame *frame)
{
  GstCLWindowGrid result = *grid;

  if (frame->interlaced)
    result.row_spacing = 2;
  return result;
}

GstCLRange
gst_cl_window_get_range (GstCLContext *context, GstCLKernel *kernel,
    const GstCLWindowGrid *grid, const GstCLWindowSchedule *schedule,
    guint *band)
{
  guint height = divide_up (grid->height, grid->row_spacing);
  guint pictures = grid->layers * grid->row_spacing;
  guint strips = divide_up (grid->row_samples, schedule->width);
  guint rows = MAX (schedule->gpu_band, 1);
  GstCLRange range = { { strips, 0, pictures } };

  if (gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE)) {
    range.group[0] =
        MIN (GST_CL_WINDOW_GROUP, gst_cl_kernel_get_max_group_size (kernel));
  } else {
    guint bands = divide_up (
        CPU_BANDS_PER_CORE * gst_cl_context_get_device (context)->compute_units,
        strips * pictures);

    rows =
        MAX (divide_up (height, bands), CPU_WINDOWS_PER_BAND * schedule->side);
  }
  *band = divide_up (rows, schedule->outputs) * schedule->outputs;
  range.items[1] = divide_up (height, *band);
  return range;
}

gboolean
gst_cl_window_reserve (
    GstCLContext *context, GstMemory **scratch, guint64 size, GError **error)
{
  if (*scratch && (*scratch)->size >= size)
    return TRUE;
  if (!gst_cl_context_check_size (
          context, size, "The filter's scratch space", error))
    return FALSE;

  GstMemory *larger = gst_cl_memory_new (context, size, NULL, error);
  if (!larger)
    return FALSE;
  g_clear_pointer (scratch, gst_memory_unref);
  *scratch = larger;
  return TRUE;
}

void
gst_cl_source_add_window (GString *source, GstCLWindowSource file)
{
  static const gchar *const files[] = { grid_cl, vectors_cl, lines_cl };

  if (file == GST_CL_WINDOW_SOURCE_GRID)
    g_string_append (source, gstclwindowgrid_h);
  g_string_append (source, files[file]);
}
