/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A whole plugin with a kernel of its own, which averages two 8-bit videos. */
#include <gst/cl/cl.h>

static const gchar source[] =
    "__kernel void average (IN_PLANE (a), IN_PLANE (b), OUT_PLANE (out),\n"
    "    int width)\n"
    "{\n"
    "  int x = get_global_id (0), y = get_global_id (1);\n"
    "  if (x < width)\n"
    "    ROW (out, y)[x] = (ROW (a, y)[x] + ROW (b, y)[x] + 1) / 2;\n"
    "}\n";

G_DECLARE_FINAL_TYPE (MyAverage, my_average, MY, AVERAGE, GstCLMultiFilter)

struct _MyAverage {
  GstCLMultiFilter parent;
  GstCLKernel *kernel;
};

G_DEFINE_TYPE (MyAverage, my_average, GST_TYPE_CL_MULTI_FILTER)

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  MyAverage *self = MY_AVERAGE (filter);

  if (filter->in_info.sample.size != 1 ||
      !gst_cl_frame_info_is_equal (&filter->in_info, &self->parent.inputs[1]))
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "Both inputs must have the same size and the same 8-bit format.");
  self->kernel = gst_cl_kernel_new (filter->context, source, "average", error);
  return self->kernel != NULL;
}

static gboolean
combine (GstCLMultiFilter *multi, const GstCLFrame *frames,
    const GstCLFrame *out, GError **error)
{
  for (guint p = 0; p < out->info->n_planes; p++) {
    const GstCLPlaneInfo *plane = &out->info->planes[p];
    const GstCLRange range = { .items = { plane->row_samples, plane->height },
      .group = { 32 } };
    const GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (&frames[0].planes[p]),
      GST_CL_ARGS_IN_PLANE (&frames[1].planes[p]),
      GST_CL_ARGS_OUT_PLANE (&out->planes[p]),
      GST_CL_ARG_INT (plane->row_samples) };

    if (!gst_cl_queue_launch (multi->parent.queue, MY_AVERAGE (multi)->kernel,
            &range, args, G_N_ELEMENTS (args), error))
      return FALSE;
  }
  return TRUE;
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&MY_AVERAGE (filter)->kernel, gst_cl_kernel_free);
}

static void
my_average_class_init (MyAverageClass *klass)
{
  GstCLMultiFilterClass *multi_class = GST_CL_MULTI_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Average",
      "Filter/Effect/Video", "Averages two videos", "The gst-opencl authors");
  gst_cl_multi_filter_class_add_pads (multi_class, GST_CL_VIDEO, 1, 1);
  multi_class->combine = combine;
  multi_class->parent_class.configure = configure;
  multi_class->parent_class.reset = reset;
}

static void
my_average_init (MyAverage *self)
{
}

static gboolean
plugin_init (GstPlugin *plugin)
{
  return gst_element_register (
      plugin, "myaverage", GST_RANK_NONE, my_average_get_type ());
}

#ifndef PACKAGE
#define PACKAGE "average"
#endif
GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, average,
    "An example of an element with two inputs", plugin_init, "1.0", "LGPL",
    PACKAGE, "Unknown package origin")
