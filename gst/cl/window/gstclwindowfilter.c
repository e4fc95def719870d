/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclwindowfilter.h"

#include "gstclwindowprogram-private.h"

#include <gst/cl/gstclerror.h>
#include <gst/cl/memory/gstclmemory.h>

/* Rows of the scratch start where a GPU can move four floats at once. */
#define SCRATCH_ALIGNMENT 16

/* Beyond these, a CPU's ring of rows would outgrow its stack. */
#define MAX_RADIUS 15
#define MAX_SEPARABLE_RADIUS 127

struct _GstCLWindowFilter {
  GstCLContext *context;
  GstCLWindow window;
  GstMemory *numbers;
  GstMemory *scratch;
  gboolean has_parts;
  gboolean joins_colours;
  /* For each pass: the whole filter, or its part down and its part across. */
  GstCLWindowProgram programs[GST_CL_MAX_PLANES][2];
};

GstCLWindowFilter *
gst_cl_window_filter_new (GstCLContext *context, const GstCLFrameInfo *info,
    gboolean tells_chroma, GError **error)
{
  if (!gst_cl_window_check (info, "window filter", error))
    return NULL;

  GstCLWindowFilter *filter = g_new0 (GstCLWindowFilter, 1);
  filter->context = context;
  gst_cl_window_init (&filter->window, info, tells_chroma);
  return filter;
}

void
gst_cl_window_filter_free (GstCLWindowFilter *filter)
{
  for (guint i = 0; i < GST_CL_MAX_PLANES; i++) {
    gst_cl_window_program_clear (&filter->programs[i][0]);
    gst_cl_window_program_clear (&filter->programs[i][1]);
  }
  g_clear_pointer (&filter->numbers, gst_memory_unref);
  g_clear_pointer (&filter->scratch, gst_memory_unref);
  g_free (filter);
}

static gboolean
has_colours (const GstCLFrameInfo *info)
{
  return info->kind == GST_CL_TENSOR
      ? info->n_components == 3
      : info->kind == GST_CL_VIDEO && !info->is_yuv && info->n_components >= 3;
}

/* One task covers the frame, and each of its channels is a plane. */
static gboolean
configure_joined (
    GstCLWindowFilter *filter, const GstCLWindowSpec *spec, GError **error)
{
  const GstCLFrameInfo *info = filter->window.info;
  guint period = info->planes[0].period;
  guint unused = GST_CL_WINDOW_ALL << info->n_components;
  GstCLWindowTask task = {
    .sample = info->sample,
    .pass = {
      .grid = { .row_samples = (cl_int) info->width, .spacing = 1,
        .height = (cl_int) info->height, .row_spacing = 1,
        .layers = (cl_int) info->batch, .period = 1, .layer_period = 1,
        .filtered = (cl_int) ((spec->components | unused) & GST_CL_WINDOW_ALL) },
      .radius_x = (cl_int) spec->radius_x,
      .radius_y = (cl_int) spec->radius_y,
      .layer_spacing = (cl_int) (info->planes[0].layers / info->batch),
    },
    .channels = MAX (info->n_components, period),
    .interleave = period,
  };

  return gst_cl_window_program_configure (
      &filter->programs[0][0], filter->context, spec, &task, error);
}

static GstCLPlane
find_channel (const GstCLFrame *frame, guint channel)
{
  const GstCLFrameInfo *info = frame->info;
  GstCLPlane plane = frame->planes[0];
  guint first = channel;
  cl_int4 layout;

  if (info->kind == GST_CL_VIDEO && channel < info->n_components)
    return gst_cl_frame_get_component (frame, channel, &layout);
  if (info->kind == GST_CL_VIDEO)
    first = info->planes[0].slots[0] == GST_CL_NO_COMPONENT ? 0 : channel;
  plane.offset += (cl_int) (info->planes[0].period == 1
          ? channel * info->height * plane.stride
          : first * info->sample.size);
  return plane;
}

static guint64
scratch_stride (const GstCLWindowGrid *grid)
{
  return GST_ROUND_UP_N (
      (guint64) grid->row_samples * sizeof (cl_float), SCRATCH_ALIGNMENT);
}

static gboolean
reserve_scratch (
    GstCLWindowFilter *filter, const GstCLWindowGrid *grid, GError **error)
{
  guint64 size = scratch_stride (grid) * grid->height * grid->layers;

  if (size > GST_CL_MAX_FRAME_SIZE) {
    return gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "The filter's scratch space of %" G_GUINT64_FORMAT " bytes is too "
        "large: the limit is %d. Use smaller frames, or a radius up to 3.",
        size, GST_CL_MAX_FRAME_SIZE);
  }
  return gst_cl_window_reserve (filter->context, &filter->scratch, size, error);
}

static gboolean
configure_pass (GstCLWindowFilter *filter, const GstCLWindowSpec *spec,
    guint index, GError **error)
{
  const GstCLWindowPass *pass = &filter->window.passes[index];
  GstCLWindowProgram *programs = filter->programs[index];
  GstCLWindowTask task = { GST_CL_WINDOW_WHOLE, filter->window.info->sample,
    { pass->grid, (cl_int) spec->radius_x, (cl_int) spec->radius_y,
        pass->is_chroma, 1 },
    1, 1 };

  if (filter->has_parts) {
    task.part = GST_CL_WINDOW_ACROSS;
    if (!reserve_scratch (filter, &pass->grid, error) ||
        !gst_cl_window_program_configure (
            &programs[1], filter->context, spec, &task, error))
      return FALSE;
    task.part = GST_CL_WINDOW_DOWN;
    task.pass.grid.keeps_output = FALSE;
  }
  return gst_cl_window_program_configure (
      &programs[0], filter->context, spec, &task, error);
}

gboolean
gst_cl_window_filter_configure (
    GstCLWindowFilter *filter, const GstCLWindowSpec *spec, GError **error)
{
  guint radius = MAX (spec->radius_x, spec->radius_y);
  guint limit = spec->separable ? MAX_SEPARABLE_RADIUS : MAX_RADIUS;

  if (radius > limit) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The radius is %u, and the %s filter takes up to %u. Lower the radius, "
        "or use several elements in a row.",
        radius, spec->name, limit);
  }

  /* Frames in flight still read the old numbers. */
  g_clear_pointer (&filter->numbers, gst_memory_unref);
  filter->numbers =
      gst_cl_memory_new (filter->context, MAX (spec->numbers_size, 1),
          spec->numbers_size ? spec->numbers : NULL, error);
  if (!filter->numbers)
    return FALSE;

  filter->has_parts = gst_cl_window_has_parts (filter->context, spec);
  filter->joins_colours =
      spec->joins_colours && has_colours (filter->window.info);
  if (filter->joins_colours)
    return configure_joined (filter, spec, error);

  gst_cl_window_select (&filter->window, spec->components);
  for (guint i = 0; i < filter->window.n_passes; i++) {
    if (!configure_pass (filter, spec, i, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
run_joined (GstCLWindowFilter *filter, GstCLQueue *queue, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  GstCLWindowProgram *program = &filter->programs[0][0];
  GstCLPlane from[GST_CL_MAX_COMPONENTS], to[GST_CL_MAX_COMPONENTS];

  for (guint c = 0; c < program->task.channels; c++) {
    from[c] = find_channel (in, c);
    to[c] = find_channel (out, c);
  }
  return gst_cl_window_program_run (
      program, queue, in, from, to, filter->numbers, error);
}

gboolean
gst_cl_window_filter_run (GstCLWindowFilter *filter, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, GError **error)
{
  if (filter->joins_colours)
    return run_joined (filter, queue, in, out, error);

  for (guint i = 0; i < filter->window.n_passes; i++) {
    const GstCLWindowPass *pass = &filter->window.passes[i];
    const GstCLPlane between = { filter->scratch, 0,
      (cl_int) scratch_stride (&pass->grid) };
    const GstCLPlane *to = &out->planes[pass->plane];

    if (!gst_cl_window_program_run (&filter->programs[i][0], queue, in,
            &in->planes[pass->plane], filter->has_parts ? &between : to,
            filter->numbers, error))
      return FALSE;
    if (filter->has_parts &&
        !gst_cl_window_program_run (&filter->programs[i][1], queue, in,
            &between, to, filter->numbers, error))
      return FALSE;
  }
  return TRUE;
}
