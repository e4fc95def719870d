/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clbitwise
 *
 * Combines the bits of each sample with a scalar. Alpha changes only if the
 * scalar is a list with a value for it. With `sink_1` linked, that stream is
 * the operand instead, and alpha comes from `sink`.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! \
 *     clbitwise operation=and scalar=0xF0 ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/pointwise/gstclbitwiseop.h>

typedef struct {
  GstCLBitwiseOperation operation;
  gchar *scalar;
} Settings;

static const GEnumValue operations[] = {
  { GST_CL_BITWISE_AND, "Keep the bits that the operand has", "and" },
  { GST_CL_BITWISE_OR, "Set the bits that the operand has", "or" },
  { GST_CL_BITWISE_XOR, "Flip the bits that the operand has", "xor" },
  { GST_CL_BITWISE_NOT, "Flip all bits; the operand is ignored", "not" },
  { 0 },
};

G_DECLARE_FINAL_TYPE (
    GstCLBitwise, gst_cl_bitwise, GST, CL_BITWISE, GstCLMultiFilter)

struct _GstCLBitwise {
  GstCLMultiFilter parent;
  /* Only with a second stream. */
  GstCLBinary *op;
};

G_DEFINE_TYPE (GstCLBitwise, gst_cl_bitwise, GST_TYPE_CL_MULTI_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clbitwise, "clbitwise", GST_RANK_NONE, gst_cl_bitwise_get_type ())

static gboolean
describe_step (GstCLFilter *filter, GstCLStep *step, GError **error)
{
  const Settings *settings = filter->settings;

  return GST_CL_BITWISE (filter)->op ||
      gst_cl_bitwise_step (
          step, &filter->in_info, settings->operation, settings->scalar, error);
}

static gboolean
check_side (GstCLMultiFilter *multi, guint index, GError **error)
{
  GstCLFrameInfo out;

  return gst_cl_bitwise_validate (
      &multi->inputs[0], &multi->inputs[1], &out, error);
}

static void
derive_output (GstCLFilter *filter, GstCLFrameInfo *out)
{
  GstCLMultiFilter *multi = GST_CL_MULTI_FILTER (filter);

  if (multi->n_inputs > 1)
    gst_cl_bitwise_validate (&multi->inputs[0], &multi->inputs[1], out, NULL);
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLBitwise *self = GST_CL_BITWISE (filter);

  if (self->parent.n_inputs == 1)
    return TRUE;
  self->op =
      gst_cl_bitwise_configure (filter->context, &filter->in_info, error);
  return self->op != NULL;
}

static gboolean
combine (GstCLMultiFilter *multi, const GstCLFrame *frames,
    const GstCLFrame *out, GError **error)
{
  const Settings *settings = multi->parent.settings;

  return gst_cl_binary_run (GST_CL_BITWISE (multi)->op, multi->parent.queue,
      &frames[0], &frames[1], out, (gint) settings->operation, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&GST_CL_BITWISE (filter)->op, gst_cl_binary_free);
}

static void
gst_cl_bitwise_class_init (GstCLBitwiseClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);
  GstCLMultiFilterClass *multi_class = GST_CL_MULTI_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL bitwise operation", "Filter/Effect/Video",
      "AND, OR, XOR or NOT on the bits of each sample", GST_CL_AUTHOR);
  gst_cl_multi_filter_class_add_pads (multi_class, GST_CL_ANY_KIND, 0, 1);
  multi_class->sides_are_data = TRUE;
  multi_class->check_side = check_side;
  multi_class->combine = combine;
  filter_class->derive_output = derive_output;
  filter_class->configure = configure;
  filter_class->reset = reset;
  filter_class->describe_step = describe_step;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, operation),
      g_param_spec_enum ("operation", "Operation", "What to do with the bits",
          gst_cl_register_enum ("GstCLBitwiseOperation", operations),
          GST_CL_BITWISE_AND, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, scalar),
      g_param_spec_string ("scalar", "Scalar",
          "The operand, in decimal or hexadecimal: one value for every "
          "component but alpha, or a list in the order R,G,B,A or Y,U,V,A",
          "-1", GST_CL_PARAM_PLAYING));
}

static void
gst_cl_bitwise_init (GstCLBitwise *self)
{
}
