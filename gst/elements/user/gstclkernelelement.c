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
#include <gst/ops/user/gstclimageop.h>
#include <gst/common/gstclfile.h>

#define MAX_FILE_SIZE (1 << 20)
#define N_PARAMETERS 4

typedef struct {
  gchar *expression;
  gchar *location;
  gchar *kernel_name;
  gchar *parameters;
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

  /* One of these three runs the code. */
  GstCLStep step;
  GstCLFunction *function;
  GstCLImageOp *image_op;
  guint n_frames;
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

  GST_CL_KERNEL_ELEMENT (trans)->n_frames = 0;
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

/* Code in a file can give any format, but is seldom written to convert. So the
 * output differs from the input only if upstream cannot give what is asked. */
static GstCaps *
transform_formats (
    GstCLFilter *filter, GstPadDirection direction, GstCaps *caps)
{
  g_autoptr (GstCaps) open = GST_CL_FILTER_CLASS (parent_class)
                                 ->transform_formats (filter, direction, caps);
  g_autoptr (GstCaps) tensors = gst_cl_caps_new (GST_CL_TENSOR);
  GstCaps *same = gst_caps_copy (caps);

  /* One tensor has many spellings in caps. */
  if (gst_caps_can_intersect (caps, tensors)) {
    same = gst_caps_merge (same,
        gst_caps_intersect_full (open, tensors, GST_CAPS_INTERSECT_FIRST));
  }

  GST_OBJECT_LOCK (filter);
  gboolean may_differ = ((Settings *) filter->next_settings)->location != NULL;
  GST_OBJECT_UNLOCK (filter);
  if (may_differ && direction == GST_PAD_SRC) {
    g_autoptr (GstCaps) offered =
        gst_pad_peer_query_caps (GST_BASE_TRANSFORM_SINK_PAD (filter), NULL);

    offered = gst_caps_make_writable (offered);
    gst_caps_set_features_simple (offered, NULL);
    may_differ = !gst_caps_can_intersect (offered, same);
  }
  return may_differ ? gst_caps_merge (same, g_steal_pointer (&open)) : same;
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
    return gst_cl_frame_info_check_output (
               &filter->in_info, &filter->out_info, error) &&
        gst_cl_expression_step (&self->step, filter->context, &filter->in_info,
            self->expression, error) &&
        check_layout (self, self->step.by_component, error);
  }
  if (!check_layout (self, TRUE, error))
    return FALSE;
  if (gst_cl_image_op_recognizes (self->text, self->kernel_name)) {
    self->image_op = gst_cl_image_op_new (filter->context, self->text,
        self->file_name, self->kernel_name, self->parent.inputs,
        self->parent.n_inputs, &filter->out_info, error);
    return self->image_op != NULL;
  }
  self->function = gst_cl_function_new (filter->context, self->text,
      self->file_name, self->kernel_name, self->parent.inputs,
      self->parent.n_inputs, &filter->out_info, error);
  return self->function != NULL;
}

static gboolean
update (GstCLFilter *filter, GError **error)
{
  GstCLKernelElement *self = GST_CL_KERNEL_ELEMENT (filter);
  const Settings *settings = filter->settings;
  guint columns;
  g_autoptr (GArray) numbers = gst_cl_parse_numbers (
      "parameters", settings->parameters, &columns, error);

  if (!numbers)
    return FALSE;
  if (self->function) {
    return gst_cl_function_set_parameters (
        self->function, (const gdouble *) numbers->data, numbers->len, error);
  }
  return numbers->len == 0 ||
      gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
          "Only a function in a file can read \"parameters\". An expression "
          "has "
          "p0 to p3.");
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
  GstCLKernelElement *self = GST_CL_KERNEL_ELEMENT (multi);
  const Settings *settings = multi->parent.settings;
  cl_float4 p;

  if (self->image_op) {
    return gst_cl_image_op_run (self->image_op, multi->parent.queue, frames,
        out, self->n_frames++, error);
  }
  for (guint i = 0; i < N_PARAMETERS; i++)
    p.s[i] = (cl_float) CLAMP (settings->p[i], -G_MAXFLOAT, G_MAXFLOAT);
  return gst_cl_function_run (
      self->function, multi->parent.queue, frames, out, &p, error);
}

static void
reset (GstCLFilter *filter)
{
  GstCLKernelElement *self = GST_CL_KERNEL_ELEMENT (filter);

  g_clear_pointer (&self->function, gst_cl_function_free);
  g_clear_pointer (&self->image_op, gst_cl_image_op_free);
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
          "NAME (Frame in, int x, int y, int c, float4 p), or a kernel for "
          "FFmpeg's program_opencl",
          NULL, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass,
      G_STRUCT_OFFSET (Settings, kernel_name),
      g_param_spec_string ("kernel-name", "Kernel name",
          "The function or kernel to call, if the file has several", NULL,
          GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass,
      G_STRUCT_OFFSET (Settings, parameters),
      g_param_spec_string ("parameters", "Parameters",
          "A list of up to 64 numbers, which a function reads with "
          "parameter (in, i)",
          NULL, GST_CL_PARAM_PLAYING));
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
  filter_class->changes_format = TRUE;
  filter_class->derives = GST_CL_DERIVES_SIZE | GST_CL_DERIVES_FORMAT;
  filter_class->transform_formats = transform_formats;
  filter_class->configure = configure;
  filter_class->update = update;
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
