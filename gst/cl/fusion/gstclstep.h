/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/device/gstclsource.h>
#include <gst/cl/format/gstclframeinfo.h>

G_BEGIN_DECLS

typedef struct _GstCLCarrier GstCLCarrier;

/**
 * GST_CL_STEP_ALL_COMPONENTS:
 *
 * In #GstCLStepParams.components: every component, and the unused byte of a
 * format such as xRGB.
 */
#define GST_CL_STEP_ALL_COMPONENTS 0x1f

/**
 * GstCLStepParams: (skip)
 * @integers: the step's own; `PICK_INTEGER` takes one for each component
 * @reals: the step's own; `PICK_REAL` takes one of four for each component
 * @in_quantization: for `IN (to_real)`
 * @out_quantization: for `OUT (from_real)`
 * @mode: the step's own
 * @components: bit n is set if component n changes; those past 3 follow bit 0.
 *   A step that changes the type must set %GST_CL_STEP_ALL_COMPONENTS.
 *
 * The values that a step's function gets at run time, as `Step` in
 * `kernels/step.cl`. Changing them compiles nothing.
 */
typedef struct {
  cl_ulong integers[4];
  cl_float reals[16];
  cl_float2 in_quantization;
  cl_float2 out_quantization;
  cl_int mode;
  cl_int components;
} GstCLStepParams;

/**
 * GstCLStep:
 * @source: OpenCL C that defines `STEP (apply)`, as `kernels/step.cl` explains.
 *   It must last as long as the process: a constant, or an interned string.
 * @in: the samples that it takes
 * @out: the samples that it gives
 * @is_identity: with these @params it changes nothing, and need not run
 * @is_costly: with these @params, looking results up in a table is quicker
 * @takes_32_lanes: on bytes it calls no built-in function, so it also works on
 *   the wider vectors that some compilers have
 * @is_precise: its real numbers are doubles, where the device has them
 * @by_component: with these @params it treats a tensor's channels differently
 * @params: its values
 * @carrier: if set, this kernel runs in place of a function; the element keeps
 *   it alive for as long as the step is in use
 *
 * A point-wise operation: one function from a vector of samples to another.
 * Adjacent steps run as one kernel, with the results that they give apart.
 */
typedef struct {
  const gchar *source;
  GstCLSample in;
  GstCLSample out;
  gboolean is_identity;
  gboolean is_costly;
  gboolean takes_32_lanes;
  gboolean is_precise;
  gboolean by_component;
  GstCLStepParams params;
  GstCLCarrier *carrier;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLStep;

/**
 * gst_cl_step_init: (skip)
 * @step: (out caller-allocates): the step
 * @source: see #GstCLStep
 * @in: the input
 * @out: the output, of the same shape
 *
 * Starts a step that changes every component but alpha.
 */
GST_CL_API void gst_cl_step_init (GstCLStep *step, const gchar *source,
    const GstCLFrameInfo *in, const GstCLFrameInfo *out);

/**
 * gst_cl_step_set_real: (skip)
 * @step: a step
 * @index: from 0 to 7
 * @value: a number
 *
 * Stores the float nearest to @value in `reals[index]`, and what is left over
 * in `reals[index + 8]`.
 */
GST_CL_API void gst_cl_step_set_real (
    GstCLStep *step, guint index, gdouble value);

G_END_DECLS
