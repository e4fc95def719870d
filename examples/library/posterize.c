/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A whole plugin with one point-wise element, which rounds samples down to a
 * multiple of "step". It takes every format, and fuses with its neighbours. */
#include <gst/cl/cl.h>

static const gchar source[] =
    "INLINE OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)\n"
    "{\n"
    "  IN (real) real = IN (to_real) (x, p.in_quantization);\n"
    "  IN (real) steps = floor (real / p.reals[0]);\n"
    "  return OUT (from_real) (steps * p.reals[0], p.out_quantization);\n"
    "}\n";

typedef struct {
  gdouble step;
} Settings;

G_DECLARE_FINAL_TYPE (MyPosterize, my_posterize, MY, POSTERIZE, GstCLFilter)

struct _MyPosterize {
  GstCLFilter parent;
};

G_DEFINE_TYPE (MyPosterize, my_posterize, GST_TYPE_CL_FILTER)

static gboolean
describe_step (GstCLFilter *filter, GstCLStep *step, GError **error)
{
  const Settings *settings = filter->settings;

  gst_cl_step_init (step, source, &filter->in_info, &filter->out_info);
  gst_cl_step_set_real (step, 0, settings->step);
  return TRUE;
}

static void
my_posterize_class_init (MyPosterizeClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Posterize",
      "Filter/Effect/Video", "Rounds samples down", "The gst-opencl authors");
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->describe_step = describe_step;
  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, step),
      g_param_spec_double ("step", "Step", "The distance between two levels",
          0.001, 65536, 32, GST_CL_PARAM_CONTROLLABLE));
}

static void
my_posterize_init (MyPosterize *self)
{
}

static gboolean
plugin_init (GstPlugin *plugin)
{
  return gst_element_register (
      plugin, "myposterize", GST_RANK_NONE, my_posterize_get_type ());
}

#ifndef PACKAGE
#define PACKAGE "posterize"
#endif
GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, posterize,
    "An example of a point-wise element", plugin_init, "1.0", "LGPL", PACKAGE,
    "Unknown package origin")
