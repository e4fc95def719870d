/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/fusion/gstclstep.h>
#include <gst/cl/memory/gstclframe.h>

G_BEGIN_DECLS

/**
 * GstCLCarrier:
 * @source: OpenCL C, which the carrier frees with g_free()
 * @name: the kernel in @source; a constant
 * @lanes: samples in the vectors that it passes to steps
 * @in: the samples that its own operation takes
 * @out: the samples that its own operation gives
 * @max_steps: how many steps it can carry, within the 1024 bytes that a
 *   kernel's arguments may take
 * @max_steps_before: how many of those may precede its own operation
 * @launch: launches the kernel, on any thread. Its frames may hold other
 *   samples than @in and @out, in the shapes that the carrier was made for.
 * @table: (nullable): memory for @launch, which the carrier releases
 *
 * A kernel that is not point-wise, but runs the point-wise steps of its
 * neighbours after its loads and before its stores. It holds the settings of a
 * frame, and does not change once a step refers to it.
 *
 * @source follows `kernels/step.cl` and may use `LANES`, the step counts
 * `N_BEFORE` and `N_AFTER`, and the names of `kernels/sample.cl` under four
 * prefixes. It loads `first`, makes `in` with `steps_before (x, c, steps)`,
 * computes `out`, makes `last` with `steps_after (x, c, steps + N_BEFORE)` and
 * stores that. The argument `steps` holds a `Step` for each, and at least one.
 */
struct _GstCLCarrier {
  gchar *source;
  const gchar *name;
  guint lanes;
  GstCLSample in;
  GstCLSample out;
  guint max_steps;
  guint max_steps_before;
  gboolean (*launch) (const GstCLCarrier *carrier, GstCLQueue *queue,
      GstCLKernel *kernel, const GstCLFrame *in, const GstCLFrame *out,
      const GstCLArg *steps, GError **error);
  GstMemory *table;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
};

/**
 * gst_cl_carrier_new: (skip)
 * @size: the size of a struct that starts with a #GstCLCarrier
 *
 * Returns: (transfer full): that struct, filled with zeros
 */
GST_CL_API gpointer gst_cl_carrier_new (gsize size);

/**
 * gst_cl_carrier_ref: (skip)
 * @carrier: a carrier
 *
 * Returns: (transfer full): @carrier
 */
GST_CL_API GstCLCarrier *gst_cl_carrier_ref (GstCLCarrier *carrier);

/**
 * gst_cl_carrier_unref: (skip)
 * @carrier: (transfer full): a carrier
 */
GST_CL_API void gst_cl_carrier_unref (GstCLCarrier *carrier);

/**
 * gst_cl_step_init_carrier: (skip)
 * @step: (out caller-allocates): the step
 * @carrier: (transfer none): what it runs
 *
 * Makes a step of an operation that is not point-wise.
 */
GST_CL_API void gst_cl_step_init_carrier (
    GstCLStep *step, GstCLCarrier *carrier);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLCarrier, gst_cl_carrier_unref)

G_END_DECLS
