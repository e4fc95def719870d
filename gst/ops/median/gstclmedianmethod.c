/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclmedianmethod.h"

#include "kernels/median/keys.cl.h"
#include "kernels/median/pass.cl.h"

#include <float.h>

#define SLOPE_ONE ((guint64) 1 << 40)

/* A double is a little off a decimal such as 18.4, and the product must not
 * fall short of a whole number for that. */
guint
gst_cl_rank_of (gdouble percentile, guint count)
{
  return (guint) (percentile * (count - 1) / 100 * (1 + 4 * DBL_EPSILON));
}

/* The smallest slope that reaches every rank. Two fractions whose denominators
 * are below 2^16 differ by more than 2^-32, so the slope overshoots no rank. */
guint64
gst_cl_rank_slope (gdouble percentile, guint count)
{
  guint64 slope = 0;

  for (guint j = 1; j < count; j++) {
    guint64 rank = gst_cl_rank_of (percentile, j + 1);

    slope = MAX (slope, (rank * SLOPE_ONE + j - 1) / j);
  }
  return slope;
}

GstCLRankKind
gst_cl_median_rank_kind (const GstCLMedianJob *job)
{
  gint side = 2 * job->pass.radius + 1;

  if (job->pass.rank == 0)
    return GST_CL_RANK_FIRST;
  if (job->pass.rank == side * side - 1)
    return GST_CL_RANK_LAST;
  return job->pass.rank == side * side / 2 && !job->ignore_zero
      ? GST_CL_RANK_MIDDLE
      : GST_CL_RANK_ANY;
}

GString *
gst_cl_median_source_new (gboolean ignore_zero)
{
  GString *source = g_string_new (NULL);

  gst_cl_source_define (source, "IGNORE_ZERO", ignore_zero);
  gst_cl_source_add_window (source, GST_CL_WINDOW_SOURCE_GRID);
  return g_string_append (source, pass_cl);
}

void
gst_cl_median_source_add_keys (GString *source, const gchar *prefix,
    const GstCLSample *sample, guint lanes)
{
  GstCLSample plain = *sample;

  plain.scale = 0;
  gst_cl_source_add_sample (source, prefix, &plain, lanes, FALSE);
  g_string_append_printf (
      source, "#define S(name) %s_##name\n%s#undef S\n", prefix, keys_cl);
}

GstCLKernel *
gst_cl_median_build_for_group (GstCLContext *context, const gchar *source,
    const gchar *name, gint *group, GError **error)
{
  gsize limit = gst_cl_context_get_device (context)->max_group_size;

  for (;;) {
    while (*group > 1 && (gsize) *group > limit)
      *group /= 2;

    g_autofree gchar *text =
        g_strdup_printf ("#define GROUP %d\n%s", *group, source);
    GstCLKernel *kernel = gst_cl_kernel_new (context, text, name, error);
    if (!kernel)
      return NULL;

    limit = gst_cl_kernel_get_max_group_size (kernel);
    if (*group == 1 || (gsize) *group <= limit)
      return kernel;
    gst_cl_kernel_free (kernel);
  }
}

gboolean
gst_cl_median_suits_large_networks (GstCLContext *context)
{
  const GstCLDeviceInfo *device = gst_cl_context_get_device (context);

  return !gst_cl_context_has_trait (context, GST_CL_TRAIT_PORTABLE) &&
      (device->nvidia_capability > 0 || (device->type & CL_DEVICE_TYPE_CPU));
}
