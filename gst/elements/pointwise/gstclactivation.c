/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clactivation
 *
 * Applies an activation function to each sample. Integers are rounded and
 * saturated, and downstream may choose a quantized output's scale.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! \
 *     clactivation function=linear a=1.5 b=-40 ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/pointwise/gstclactivationop.h>

#include <math.h>

typedef GstCLActivationParams Settings;

static const GEnumValue functions[] = {
  { GST_CL_ACTIVATION_IDENTITY, "x", "identity" },
  { GST_CL_ACTIVATION_LINEAR, "a*x + b", "linear" },
  { GST_CL_ACTIVATION_RELU, "max(0, x)", "relu" },
  { GST_CL_ACTIVATION_BOUNDED_RELU, "min(a, max(0, x))", "bounded-relu" },
  { GST_CL_ACTIVATION_LU_BOUNDED_RELU, "min(a, max(b, x))", "lu-bounded-relu" },
  { GST_CL_ACTIVATION_LEAKY_RELU, "x > 0 ? x : a*x", "leaky-relu" },
  { GST_CL_ACTIVATION_SOFT_RELU, "ln(1 + exp(x))", "soft-relu" },
  { GST_CL_ACTIVATION_ELU, "x >= 0 ? x : a*(exp(x) - 1)", "elu" },
  { GST_CL_ACTIVATION_LOGISTIC, "1 / (1 + exp(-x))", "logistic" },
  { GST_CL_ACTIVATION_TANH, "a*tanh(b*x)", "tanh" },
  { GST_CL_ACTIVATION_ABS, "|x|", "abs" },
  { GST_CL_ACTIVATION_SQUARE, "x*x", "square" },
  { GST_CL_ACTIVATION_SQRT, "sqrt(x)", "sqrt" },
  { GST_CL_ACTIVATION_HARD_SWISH, "x*clamp(x + 3, 0, 6) / 6", "hard-swish" },
  { GST_CL_ACTIVATION_SWISH, "x / (1 + exp(-a*x))", "swish" },
  { GST_CL_ACTIVATION_GELU, "x*(1 + erf(x / sqrt(2))) / 2", "gelu" },
  { 0 },
};

G_DECLARE_FINAL_TYPE (
    GstCLActivation, gst_cl_activation, GST, CL_ACTIVATION, GstCLFilter)

struct _GstCLActivation {
  GstCLFilter parent;
};

G_DEFINE_TYPE (GstCLActivation, gst_cl_activation, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clactivation, "clactivation", GST_RANK_NONE, gst_cl_activation_get_type ())

static gboolean
describe_step (GstCLFilter *filter, GstCLStep *step, GError **error)
{
  return gst_cl_activation_step (step,
      gst_cl_context_get_device (filter->context), &filter->in_info,
      &filter->out_info, *(const Settings *) filter->settings, error);
}

static void
derive_output (GstCLFilter *filter, GstCLFrameInfo *out)
{
  gst_cl_activation_derive_output (
      ((const Settings *) filter->settings)->function, &out->sample);
}

/* Until a or b is set it follows the function, and reads as the value in use.
 */
static void
constructed (GObject *object)
{
  G_OBJECT_CLASS (gst_cl_activation_parent_class)->constructed (object);

  Settings *settings = GST_CL_FILTER (object)->next_settings;
  settings->a = settings->b = NAN;
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  Settings in_use = gst_cl_activation_resolve (
      *(Settings *) GST_CL_FILTER (object)->next_settings);
  GST_OBJECT_UNLOCK (object);

  if (G_VALUE_HOLDS_ENUM (value))
    g_value_set_enum (value, in_use.function);
  else
    g_value_set_double (
        value, g_str_equal (pspec->name, "a") ? in_use.a : in_use.b);
}

static void
gst_cl_activation_class_init (GstCLActivationClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL activation function", "Filter/Effect/Video",
      "Applies an activation function to each sample", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->describe_step = describe_step;
  filter_class->derive_output = derive_output;
  filter_class->changes_format = TRUE;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, function),
      g_param_spec_enum ("function", "Function",
          "The function of each sample x",
          gst_cl_register_enum ("GstCLActivationFunction", functions),
          GST_CL_ACTIVATION_RELU, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class, G_STRUCT_OFFSET (Settings, a),
      g_param_spec_double ("a", "a",
          "The function's a. Until it is set: 6 for the bounded relus, 0.01 "
          "for leaky-relu, else 1",
          -G_MAXDOUBLE, G_MAXDOUBLE, 1, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class, G_STRUCT_OFFSET (Settings, b),
      g_param_spec_double ("b", "b",
          "The function's b. Until it is set: 1 for tanh, else 0", -G_MAXDOUBLE,
          G_MAXDOUBLE, 0, GST_CL_PARAM_CONTROLLABLE));
  G_OBJECT_CLASS (klass)->constructed = constructed;
  G_OBJECT_CLASS (klass)->get_property = get_property;
}

static void
gst_cl_activation_init (GstCLActivation *self)
{
}
