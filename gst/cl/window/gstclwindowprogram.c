/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclwindowprogram-private.h"

#include <gst/cl/device/gstclsource.h>
#include <gst/cl/gstcldebug.h>

#include "kernels/window/filter-cpu.cl.h"
#include "kernels/window/filter-gpu.cl.h"
#include "kernels/window/filter.cl.h"
#include "kernels/window/fold.cl.h"

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_OPS)

/* Up to these radii, each radius has an unrolled kernel of its own. Above them,
 * one kernel serves all the radii below a power of two. */
#define MAX_UNROLLED_RADIUS 15
#define MAX_UNROLLED_COSTLY_RADIUS 2

#define CPU_LANES 16
#define CPU_OUTPUTS 4
/* A strip's ring should stay in the first-level cache. */
#define CPU_RING_BYTES (20 * 1024)
#define CPU_MIN_STRIP 128
#define CPU_MAX_STRIP 2048

#define GPU_LANES 4
#define GPU_OUTPUTS 8
/* A larger window would repeat too much of across() if it were one kernel. */
#define GPU_MAX_WHOLE_RADIUS 3
/* A row that reaches further leaves no registers for a second output. */
#define GPU_MAX_SHARED_HALO 16

static gboolean
is_gpu (GstCLContext *context)
{
  return gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);
}

gboolean
gst_cl_window_has_parts (GstCLContext *context, const GstCLWindowSpec *spec)
{
  return spec->separable && is_gpu (context) &&
      MAX (spec->radius_x, spec->radius_y) > GPU_MAX_WHOLE_RADIUS;
}

/* The radii that a kernel is built for. */
typedef struct {
  guint x;
  guint y;
  gboolean at_run_time;
} Reach;

static Reach
find_reach (const GstCLWindowSpec *spec, GstCLWindowPart part)
{
  Reach reach = { part == GST_CL_WINDOW_DOWN ? 0 : spec->radius_x,
    part == GST_CL_WINDOW_ACROSS ? 0 : spec->radius_y };
  guint radius = MAX (reach.x, reach.y);

  if (radius >
      (spec->costly ? MAX_UNROLLED_COSTLY_RADIUS : MAX_UNROLLED_RADIUS)) {
    guint bound = MAX ((1u << g_bit_storage (radius)) - 1, MAX_UNROLLED_RADIUS);

    reach = (Reach){ reach.x ? bound : 0, reach.y ? bound : 0, TRUE };
  }
  return reach;
}

static GstCLWindowSchedule
schedule_for_cpu (
    const GstCLWindowSpec *spec, const GstCLWindowTask *task, Reach reach)
{
  guint outputs = spec->costly ? 1 : CPU_OUTPUTS;
  guint column_bytes = (2 * reach.y + outputs) * task->channels *
      (spec->fixed_point ? sizeof (cl_ushort) : sizeof (cl_float));
  guint strip = GST_ROUND_DOWN_N (CPU_RING_BYTES / column_bytes, CPU_LANES);

  return (GstCLWindowSchedule){ CLAMP (strip, CPU_MIN_STRIP, CPU_MAX_STRIP),
    outputs, 2 * spec->radius_y + 1 };
}

static GstCLWindowSchedule
schedule_for_gpu (
    const GstCLWindowSpec *spec, const GstCLWindowTask *task, Reach reach)
{
  guint outputs = GPU_OUTPUTS;

  if (spec->costly)
    outputs = task->channels > 1 || reach.at_run_time ? 1 : 2;
  else if (reach.x * task->pass.grid.spacing > GPU_MAX_SHARED_HALO)
    outputs = 1;
  else if (reach.x > GPU_MAX_WHOLE_RADIUS || task->part == GST_CL_WINDOW_ACROSS)
    outputs = reach.y ? GPU_OUTPUTS / 2 : 2;
  return (GstCLWindowSchedule){ reach.at_run_time && reach.x ? 1 : GPU_LANES,
    outputs };
}

static GstCLSample
float_or_plain (const GstCLSample *sample, gboolean is_float)
{
  GstCLSample result = *sample;

  result.scale = 0;
  if (is_float)
    gst_cl_sample_init (&result, GST_CL_FLOAT32);
  return result;
}

static gchar *
write_source (
    const GstCLWindowProgram *program, const GstCLWindowSpec *spec, Reach reach)
{
  const GstCLWindowTask *task = &program->task;
  gboolean gpu = is_gpu (program->context);
  guint lanes = gpu ? program->schedule.width : CPU_LANES;
  GstCLSample input =
      float_or_plain (&task->sample, task->part == GST_CL_WINDOW_ACROSS);
  GstCLSample output =
      float_or_plain (&task->sample, task->part == GST_CL_WINDOW_DOWN);
  const struct {
    const gchar *name;
    guint value;
  } facts[] = {
    { "REACH_X", reach.x },
    { "REACH_Y", reach.y },
    { "RUN_TIME_RADII", reach.at_run_time },
    { "ACROSS", spec->separable && task->part != GST_CL_WINDOW_DOWN },
    { "DOWN", task->part != GST_CL_WINDOW_ACROSS },
    { "FINISH", task->part != GST_CL_WINDOW_DOWN },
    { "FIXED_POINT", spec->fixed_point },
    /* A window of one column is the same at any spacing. */
    { "SPACING", gpu && !reach.x ? 1 : task->pass.grid.spacing },
    { "KEEPS_OUTPUT", gpu && task->pass.grid.keeps_output },
    { "CHANNELS", task->channels },
    { "INTERLEAVE", task->interleave },
    { "OUTPUTS", program->schedule.outputs },
    { "STRIP", program->schedule.width },
  };
  GString *source = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (facts); i++)
    gst_cl_source_define (source, facts[i].name, facts[i].value);
  gst_cl_source_add_sample (source, "input", &input, lanes, FALSE);
  gst_cl_source_add_sample (source, "sample", &output, lanes, FALSE);
  gst_cl_source_add_window (source, GST_CL_WINDOW_SOURCE_GRID);
  gst_cl_source_add_window (source, GST_CL_WINDOW_SOURCE_VECTORS);
  g_string_append (source, filter_cl);
  g_string_append (source, spec->arithmetic);
  g_string_append (source, fold_cl);
  if (!gpu)
    gst_cl_source_add_window (source, GST_CL_WINDOW_SOURCE_LINES);
  g_string_append (source, gpu ? filter_gpu_cl : filter_cpu_cl);
  return g_string_free (source, FALSE);
}

/* The placements are from gst_cl_plane_get_alignment(). */
static GstCLKernel *
obtain_kernel (GstCLWindowProgram *program, guint in_placement,
    guint out_placement, GError **error)
{
  const GstCLWindowTask *task = &program->task;
  const GstCLWindowGrid *grid = &task->pass.grid;
  guint in_size = task->part == GST_CL_WINDOW_ACROSS ? sizeof (cl_float)
                                                     : task->sample.size;
  guint out_size =
      task->part == GST_CL_WINDOW_DOWN ? sizeof (cl_float) : task->sample.size;
  guint variant = 0;

  if (is_gpu (program->context)) {
    if (program->schedule.width == GPU_LANES && task->interleave == 1 &&
        grid->row_samples % GPU_LANES == 0 &&
        (grid->spacing != 3 || task->part == GST_CL_WINDOW_DOWN) &&
        in_placement % (GPU_LANES * in_size) == 0 &&
        out_placement % (GPU_LANES * out_size) == 0)
      variant |= GST_CL_WINDOW_ALIGNED;
    if (grid->filtered != GST_CL_WINDOW_ALL)
      variant |= GST_CL_WINDOW_COPIES;
  }

  if (!program->kernels[variant]) {
    g_autoptr (GString) source = g_string_new (NULL);

    gst_cl_source_define (
        source, "ALIGNED", (variant & GST_CL_WINDOW_ALIGNED) != 0);
    gst_cl_source_define (
        source, "COPIES", (variant & GST_CL_WINDOW_COPIES) != 0);
    g_string_append (source, program->source);
    program->kernels[variant] = gst_cl_kernel_new (
        program->context, source->str, "window_filter", error);
  }
  return program->kernels[variant];
}

void
gst_cl_window_program_clear (GstCLWindowProgram *program)
{
  for (guint i = 0; i < GST_CL_WINDOW_N_VARIANTS; i++)
    g_clear_pointer (&program->kernels[i], gst_cl_kernel_free);
  g_clear_pointer (&program->source, g_free);
}

gboolean
gst_cl_window_program_configure (GstCLWindowProgram *program,
    GstCLContext *context, const GstCLWindowSpec *spec,
    const GstCLWindowTask *task, GError **error)
{
  static const gchar *const parts[] = { "in one kernel", "downwards",
    "across" };
  Reach reach = find_reach (spec, task->part);

  program->context = context;
  program->task = *task;
  program->schedule = is_gpu (context) ? schedule_for_gpu (spec, task, reach)
                                       : schedule_for_cpu (spec, task, reach);

  g_autofree gchar *source = write_source (program, spec, reach);
  if (g_strcmp0 (source, program->source) != 0) {
    GST_INFO ("A window of %ux%u uses the method \"%s\", %s%s",
        2 * spec->radius_x + 1, 2 * spec->radius_y + 1, spec->name,
        parts[task->part], spec->fixed_point ? ", in fixed point" : "");
    gst_cl_window_program_clear (program);
    program->source = g_steal_pointer (&source);
  }
  return obtain_kernel (program, 0, 0, error) != NULL;
}

gboolean
gst_cl_window_program_run (GstCLWindowProgram *program, GstCLQueue *queue,
    const GstCLFrame *frame, const GstCLPlane *in, const GstCLPlane *out,
    GstMemory *numbers, GError **error)
{
  GstCLArg args[6 * GST_CL_MAX_COMPONENTS + 3];
  FilterPass pass = program->task.pass;
  guint in_placement = 0, out_placement = 0, n_args = 0, band;

  for (guint c = 0; c < program->task.channels; c++) {
    const GstCLArg planes[] = { GST_CL_ARGS_IN_PLANE (&in[c]),
      GST_CL_ARGS_OUT_PLANE (&out[c]) };

    for (guint i = 0; i < G_N_ELEMENTS (planes); i++)
      args[n_args++] = planes[i];
    in_placement |= gst_cl_plane_get_alignment (&in[c]);
    out_placement |= gst_cl_plane_get_alignment (&out[c]);
  }

  GstCLKernel *kernel =
      obtain_kernel (program, in_placement, out_placement, error);
  if (!kernel)
    return FALSE;

  pass.grid = gst_cl_window_grid_for (&pass.grid, frame);
  GstCLRange range = gst_cl_window_get_range (
      program->context, kernel, &pass.grid, &program->schedule, &band);
  args[n_args++] = (GstCLArg) GST_CL_ARG_VALUE (pass);
  args[n_args++] = (GstCLArg) GST_CL_ARG_IN (numbers);
  args[n_args++] = (GstCLArg) GST_CL_ARG_VALUE (band);
  return gst_cl_queue_launch (queue, kernel, &range, args, n_args, error);
}
