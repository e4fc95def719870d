/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clkernel
 *
 * Runs your own OpenCL C: an expression of each sample, or a function from a
 * file, which may read any sample of any input. Either is trusted code.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! video/x-raw,format=RGB ! \
 *     clkernel expression="255 * pow(x / 255, p0)" p0=0.45 ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/convert/gstclsideconverter.h>
#include <gst/ops/user/gstclexpressionop.h>
#include <gst/ops/user/gstclfunctionop.h>
#include <gst/common/gstclfile.h>

#define MAX_FILE_SIZE (1 << 20)
#define N_PARAMETERS 4

typedef struct {
  gchar *expression;
  gchar *location;
  gchar *kernel_name;
  gdouble p[N_PARAMETERS];
} Settings;

G_DECLARE_FINAL_TYPE (GstCLKernelElement, gst_cl_kernel_element, GST,
    CL_KERNEL_ELEMENT, GstCLMultiFilter)

struct _GstCLKernelElement {
  GstCLMultiFilter parent;

  /* The code as it was at the start: an expression, or the other three. */
  gchar *expression;
  gchar *text;
  gchar *file_name;
  gchar *kernel_name;

  /* The input's caps while they are being set, and the pad lacks them. */
  GstCaps *new_caps;

  GstCLStep step;
  GstCLFunction *function;
};

static gpointer parent_class;

GST_ELEMENT_REGISTER_DEFINE (
    clkernel, "clkernel", GST_RANK_NONE, gst_cl_kernel_element_get_type ())

static void
forget_code (GstCLKernelElement *self)
{
  g_clear_pointer (&self->expression, g_free);
  g_clear_pointer (&self->text, g_free);
  g_clear_pointer (&self->file_name, g_free);
  g_clear_pointer (&self->kernel_name, g_free);
}

static gboolean
load_code (GstCLKernelElement *self, GError **error)
{
  g_autofree gchar *location = NULL;

  forget_code (self);
  g_object_get (self, "expression", &self->expression, "location", &location,
      "kernel-name", &self->kernel_name, NULL);
  if (!self->expression == !location) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "Set either \"expression\" or \"location\"; now %s set.",
        location ? "both are" : "neither is");
  }
  if (!location) {
    return !self->kernel_name ||
        gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
            "\"kernel-name\" goes with \"location\", not with \"expression\".");
  }

  g_autoptr (GBytes) bytes = gst_cl_file_read (location, MAX_FILE_SIZE, error);
  if (!bytes)
    return FALSE;

  g_auto (GStrv) lines = gst_cl_file_split_lines (bytes, error);
  self->file_name = g_filename_display_name (location);
  if (!lines) {
    g_prefix_error (error, "%s: ", self->file_name);
    return FALSE;
  }
  self->text = g_strjoinv ("\n", lines);
  return TRUE;
}

static gboolean
start (GstBaseTransform *trans)
{
  g_autoptr (GError) error = NULL;

  if (!load_code (GST_CL_KERNEL_ELEMENT (trans), &error)) {
    gst_cl_element_post_error (GST_ELEMENT (trans), error);
    return FALSE;
  }
  return GST_BASE_TRANSFORM_CLASS (parent_class)->start (trans);
}

static gboolean
check_side (GstCLMultiFilter *multi, guint index, GError **error)
{
  return !GST_CL_KERNEL_ELEMENT (multi)->expression ||
      gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
          "An expression has no side inputs. Write a function in a file, and "
          "set \"location\".");
}

static gboolean
set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstCLKernelElement *self = GST_CL_KERNEL_ELEMENT (trans);

  self->new_caps = incaps;
  gboolean ok = GST_BASE_TRANSFORM_CLASS (parent_class)
                    ->set_caps (trans, incaps, outcaps);
  self->new_caps = NULL;
  return ok;
}

/* The dimensions 451:300 are usually meant as a picture, but by default they
 * are 451 channels. That is an error for code that can tell the difference. */
static gboolean
check_layout (GstCLKernelElement *self, gboolean matters, GError **error)
{
  const GstCLFrameInfo *info = &GST_CL_FILTER (self)->in_info;
  g_autoptr (GstCaps) caps = self->new_caps
      ? gst_caps_ref (self->new_caps)
      : gst_pad_get_current_caps (GST_BASE_TRANSFORM_SINK_PAD (self));

  if (info->kind != GST_CL_TENSOR || !caps ||
      gst_structure_has_field (gst_caps_get_structure (caps, 0), "layout") ||
      info->n_components <= GST_CL_MAX_COMPONENTS || info->width == 1 ||
      info->height > 1 || info->batch > 1)
    return TRUE;

  g_autofree gchar *hint = g_strdup_printf (
      "The tensor %u:%u has no layout, so it would be one row of %u channels. "
      "Add layout=nchw to its caps if the first dimension is the width, or "
      "layout=nhwc if it counts channels.",
      info->n_components, info->width, info->n_components);
  if (matters)
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT, "%s", hint);
  GST_ELEMENT_WARNING (self, STREAM, FORMAT, ("%s", hint), (NULL));
  return TRUE;
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLKernelElement *self = GST_CL_KERNEL_ELEMENT (filter);

  if (self->expression) {
    return gst_cl_expression_step (&self->step, filter->context,
               &filter->in_info, self->expression, error) &&
        check_layout (self, self->step.by_component, error);
  }
  if (!check_layout (self, TRUE, error))
    return FALSE;
  self->function =
      gst_cl_function_new (filter->context, self->text, self->file_name,
          self->kernel_name, self->parent.inputs, self->parent.n_inputs, error);
  return self->function != NULL;
}

static gboolean
describe_step (GstCLFilter *filter, GstCLStep *step, GError **error)
{
  GstCLKernelElement *self = GST_CL_KERNEL_ELEMENT (filter);
  const Settings *settings = filter->settings;

  if (self->expression) {
    *step = self->step;
    for (guint i = 0; i < N_PARAMETERS; i++)
      gst_cl_step_set_real (step, i, settings->p[i]);
  }
  return TRUE;
}

static gboolean
combine (GstCLMultiFilter *multi, const GstCLFrame *frames,
    const GstCLFrame *out, GError **error)
{
  const Settings *settings = multi->parent.settings;
  cl_float4 p;

  for (guint i = 0; i < N_PARAMETERS; i++)
    p.s[i] = (cl_float) CLAMP (settings->p[i], -G_MAXFLOAT, G_MAXFLOAT);
  return gst_cl_function_run (GST_CL_KERNEL_ELEMENT (multi)->function,
      multi->parent.queue, frames, out, &p, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (
      &GST_CL_KERNEL_ELEMENT (filter)->function, gst_cl_function_free);
}

static void
finalize (GObject *object)
{
  forget_code (GST_CL_KERNEL_ELEMENT (object));
  G_OBJECT_CLASS (parent_class)->finalize (object);
}

static void
add_settings (GstCLFilterClass *klass)
{
  static const gchar *const parameters[N_PARAMETERS][2] = {
    { "p0", "p0 in an expression, and p.s0 in a file" },
    { "p1", "p1 in an expression, and p.s1 in a file" },
    { "p2", "p2 in an expression, and p.s2 in a file" },
    { "p3", "p3 in an expression, and p.s3 in a file" },
  };

  klass->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (klass,
      G_STRUCT_OFFSET (Settings, expression),
      g_param_spec_string ("expression", "Expression",
          "OpenCL C for the new value of a sample x of component c, such as "
          "\"255 - x\"",
          NULL, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass, G_STRUCT_OFFSET (Settings, location),
      g_param_spec_string ("location", "Location",
          "In place of an expression, a file of OpenCL C that defines float "
          "NAME (Frame in, int x, int y, int c, float4 p)",
          NULL, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass,
      G_STRUCT_OFFSET (Settings, kernel_name),
      g_param_spec_string ("kernel-name", "Kernel name",
          "The function to call, if the file has several with that signature",
          NULL, GST_CL_PARAM_READY));
  for (guint i = 0; i < N_PARAMETERS; i++) {
    gst_cl_filter_class_add_setting (klass,
        G_STRUCT_OFFSET (Settings, p) + i * sizeof (gdouble),
        g_param_spec_double (parameters[i][0], parameters[i][0],
            parameters[i][1], -G_MAXDOUBLE, G_MAXDOUBLE, 0,
            GST_CL_PARAM_CONTROLLABLE));
  }
}

static void
class_init (gpointer klass, gpointer data)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);
  GstCLMultiFilterClass *multi_class = GST_CL_MULTI_FILTER_CLASS (klass);

  parent_class = g_type_class_peek_parent (klass);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL custom kernel", "Filter/Effect/Video",
      "Runs your own OpenCL C expression or function on each sample",
      GST_CL_AUTHOR);
  gst_cl_multi_filter_class_add_pads (
      multi_class, GST_CL_ANY_KIND, 0, GST_CL_FUNCTION_MAX_INPUTS - 1);
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_BASE_TRANSFORM_CLASS (klass)->start = start;
  GST_BASE_TRANSFORM_CLASS (klass)->set_caps = set_caps;
  multi_class->side_converter = &gst_cl_side_converter;
  multi_class->check_side = check_side;
  multi_class->combine = combine;
  filter_class->configure = configure;
  filter_class->describe_step = describe_step;
  filter_class->reset = reset;
  add_settings (filter_class);
}

/* G_DEFINE_TYPE cannot be used: GStreamer names an element after its type, and
 * the C name GstCLKernel already belongs to the library. */
GType
gst_cl_kernel_element_get_type (void)
{
  static gsize type;

  if (g_once_init_enter (&type)) {
    g_once_init_leave (&type,
        g_type_register_static_simple (GST_TYPE_CL_MULTI_FILTER, "GstCLKernel",
            sizeof (GstCLKernelElementClass), class_init,
            sizeof (GstCLKernelElement), NULL, 0));
  }
  return type;
}
