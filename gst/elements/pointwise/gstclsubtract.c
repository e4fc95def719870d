/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clsubtract
 *
 * Subtracts the stream on `sink_1` from that on `sink`. Alpha comes from
 * `sink`, and a difference of chroma is added to the midpoint.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 pattern=ball ! \
 *     clsubtract name=difference mode=absolute ! fakesink \
 *     videotestsrc num-buffers=1 pattern=ball ! difference.
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/convert/gstclsideconverter.h>
#include <gst/ops/pointwise/gstclsubtractop.h>

typedef struct {
  GstCLSubtractMode mode;
} Settings;

static const GEnumValue modes[] = {
  { GST_CL_SUBTRACT_SATURATE, "Stop at the limits of the type", "saturate" },
  { GST_CL_SUBTRACT_WRAP, "Wrap around at the limits", "wrap" },
  { GST_CL_SUBTRACT_ABSOLUTE, "Drop the sign, and saturate", "absolute" },
  { 0 },
};

G_DECLARE_FINAL_TYPE (
    GstCLSubtract, gst_cl_subtract, GST, CL_SUBTRACT, GstCLMultiFilter)

struct _GstCLSubtract {
  GstCLMultiFilter parent;
  GstCLBinary *op;
};

G_DEFINE_TYPE (GstCLSubtract, gst_cl_subtract, GST_TYPE_CL_MULTI_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clsubtract, "clsubtract", GST_RANK_NONE, gst_cl_subtract_get_type ())

static gboolean
check_side (GstCLMultiFilter *multi, guint index, GError **error)
{
  GstCLFrameInfo out;

  return gst_cl_subtract_validate (
      &multi->inputs[0], &multi->inputs[1], &out, error);
}

static void
derive_output (GstCLFilter *filter, GstCLFrameInfo *out)
{
  const GstCLFrameInfo *inputs = GST_CL_MULTI_FILTER (filter)->inputs;

  gst_cl_subtract_validate (&inputs[0], &inputs[1], out, NULL);
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLSubtract *self = GST_CL_SUBTRACT (filter);
  const GstCLFrameInfo *inputs = self->parent.inputs;

  self->op = gst_cl_subtract_configure (
      filter->context, &inputs[0], &inputs[1], &filter->out_info, error);
  return self->op != NULL;
}

static gboolean
combine (GstCLMultiFilter *multi, const GstCLFrame *frames,
    const GstCLFrame *out, GError **error)
{
  const Settings *settings = multi->parent.settings;

  return gst_cl_binary_run (GST_CL_SUBTRACT (multi)->op, multi->parent.queue,
      &frames[0], &frames[1], out, (gint) settings->mode, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&GST_CL_SUBTRACT (filter)->op, gst_cl_binary_free);
}

static void
gst_cl_subtract_class_init (GstCLSubtractClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);
  GstCLMultiFilterClass *multi_class = GST_CL_MULTI_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL subtraction", "Filter/Effect/Video",
      "Subtracts one stream from another", GST_CL_AUTHOR);
  gst_cl_multi_filter_class_add_pads (multi_class, GST_CL_ANY_KIND, 1, 1);
  multi_class->side_converter = &gst_cl_side_converter;
  multi_class->check_side = check_side;
  multi_class->combine = combine;
  filter_class->changes_format = TRUE;
  filter_class->derive_output = derive_output;
  filter_class->configure = configure;
  filter_class->reset = reset;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, mode),
      g_param_spec_enum ("mode", "Mode",
          "What becomes of a difference that is negative or too large",
          gst_cl_register_enum ("GstCLSubtractMode", modes),
          GST_CL_SUBTRACT_SATURATE, GST_CL_PARAM_CONTROLLABLE));
}

static void
gst_cl_subtract_init (GstCLSubtract *self)
{
}
