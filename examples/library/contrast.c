/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A whole plugin with one window filter, which gives the difference between the
 * largest and the smallest sample of each 3x3 window, in every format. */
#include <gst/cl/cl.h>

static const gchar arithmetic[] =
    "typedef struct { Lanes low, high; } Sum;\n"
    "INLINE Sum start (const Lanes *centres, Filter filter)\n"
    "{ return (Sum) { centres[0], centres[0] }; }\n"
    "INLINE void add_row (Sum *sum, const Row *row, int dy, Filter filter)\n"
    "{\n"
    "  UNROLL_ACROSS\n"
    "  for (int dx = -RADIUS_X (filter); dx <= RADIUS_X (filter); dx++) {\n"
    "    sum->low = fmin (sum->low, at (row, dx));\n"
    "    sum->high = fmax (sum->high, at (row, dx));\n"
    "  }\n"
    "}\n"
    "INLINE Lanes finish (const Sum *sum, int channel, Filter filter)\n"
    "{ return sum->high - sum->low; }\n";

G_DECLARE_FINAL_TYPE (MyContrast, my_contrast, MY, CONTRAST, GstCLFilter)

struct _MyContrast {
  GstCLFilter parent;
  GstCLWindowFilter *window;
};

G_DEFINE_TYPE (MyContrast, my_contrast, GST_TYPE_CL_FILTER)

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  MyContrast *self = MY_CONTRAST (filter);
  const GstCLWindowSpec spec = { "contrast", arithmetic,
    .components = GST_CL_WINDOW_ALL, .radius_x = 1, .radius_y = 1 };

  self->window = gst_cl_window_filter_new (
      filter->context, &filter->in_info, FALSE, error);
  return self->window &&
      gst_cl_window_filter_configure (self->window, &spec, error);
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  return gst_cl_window_filter_run (
      MY_CONTRAST (filter)->window, filter->queue, in, out, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&MY_CONTRAST (filter)->window, gst_cl_window_filter_free);
}

static void
my_contrast_class_init (MyContrastClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Contrast",
      "Filter/Effect/Video", "Local contrast", "The gst-opencl authors");
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->configure = configure;
  filter_class->process = process;
  filter_class->reset = reset;
}

static void
my_contrast_init (MyContrast *self)
{
}

static gboolean
plugin_init (GstPlugin *plugin)
{
  return gst_element_register (
      plugin, "mycontrast", GST_RANK_NONE, my_contrast_get_type ());
}

#ifndef PACKAGE
#define PACKAGE "contrast"
#endif
GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, contrast,
    "An example of a window filter", plugin_init, "1.0", "LGPL", PACKAGE,
    "Unknown package origin")
