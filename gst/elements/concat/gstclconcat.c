/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clconcat
 *
 * Joins `sink`, `sink_1`, `sink_2` and so on along one axis, bit for bit.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! clconcat name=both ! fakesink \
 *     videotestsrc pattern=ball ! both.
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/convert/gstclsideconverter.h>
#include <gst/ops/concat/gstclconcatop.h>

#define MAX_INPUTS 1024

typedef struct {
  GstCLAxis axis;
} Settings;

static const GEnumValue axes[] = {
  { GST_CL_AXIS_WIDTH, "From left to right", "width" },
  { GST_CL_AXIS_HEIGHT, "From top to bottom", "height" },
  { GST_CL_AXIS_DEPTH, "Along a tensor's channels", "depth" },
  { GST_CL_AXIS_BATCH, "Along a tensor's batch", "batch" },
  { 0 },
};

G_DECLARE_FINAL_TYPE (
    GstCLConcat, gst_cl_concat, GST, CL_CONCAT, GstCLMultiFilter)

struct _GstCLConcat {
  GstCLMultiFilter parent;
  /* The setting as it was when the inputs were checked. */
  GstCLAxis axis;
  GstCLConcatOp *op;
};

G_DEFINE_TYPE (GstCLConcat, gst_cl_concat, GST_TYPE_CL_MULTI_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clconcat, "clconcat", GST_RANK_NONE, gst_cl_concat_get_type ())

static gboolean
check_side (GstCLMultiFilter *multi, guint index, GError **error)
{
  GstCLConcat *self = GST_CL_CONCAT (multi);
  const Settings *settings = multi->parent.settings;
  GstCLFrameInfo out;

  self->axis = settings->axis;
  return gst_cl_concat_validate (
      multi->inputs, index + 1, self->axis, &out, error);
}

static void
derive_output (GstCLFilter *filter, GstCLFrameInfo *out)
{
  GstCLConcat *self = GST_CL_CONCAT (filter);

  gst_cl_concat_validate (
      self->parent.inputs, self->parent.n_inputs, self->axis, out, NULL);
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLConcat *self = GST_CL_CONCAT (filter);

  self->op = gst_cl_concat_configure (filter->context, self->parent.inputs,
      self->parent.n_inputs, self->axis, &filter->out_info, error);
  return self->op != NULL;
}

/* Each picture keeps its size. Along a tensor's channels or batch they all lie
 * in one place. */
static void
describe_geometry (GstCLFilter *filter, guint input, GstCLGeometry *geometry)
{
  GstCLConcat *self = GST_CL_CONCAT (filter);
  const GstCLFrameInfo *inputs = self->parent.inputs;

  geometry->target = geometry->source = (GstVideoRectangle){ 0, 0,
    (gint) inputs[input].width, (gint) inputs[input].height };
  for (guint i = 0; i < input; i++) {
    if (self->axis == GST_CL_AXIS_WIDTH)
      geometry->target.x += (gint) inputs[i].width;
    else if (self->axis == GST_CL_AXIS_HEIGHT)
      geometry->target.y += (gint) inputs[i].height;
  }
}

static gboolean
combine (GstCLMultiFilter *multi, const GstCLFrame *frames,
    const GstCLFrame *out, GError **error)
{
  return gst_cl_concat_run (
      GST_CL_CONCAT (multi)->op, multi->parent.queue, frames, out, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&GST_CL_CONCAT (filter)->op, gst_cl_concat_free);
}

static void
gst_cl_concat_class_init (GstCLConcatClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);
  GstCLMultiFilterClass *multi_class = GST_CL_MULTI_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL concatenation", "Filter/Editor/Video",
      "Joins streams along one axis, bit for bit", GST_CL_AUTHOR);
  gst_cl_multi_filter_class_add_pads (
      multi_class, GST_CL_ANY_KIND, 1, MAX_INPUTS - 1);
  multi_class->side_converter = &gst_cl_side_converter;
  multi_class->check_side = check_side;
  multi_class->combine = combine;
  filter_class->changes_format = TRUE;
  filter_class->derives = GST_CL_DERIVES_SIZE;
  filter_class->derive_output = derive_output;
  filter_class->configure = configure;
  filter_class->describe_geometry = describe_geometry;
  filter_class->reset = reset;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, axis),
      g_param_spec_enum ("axis", "Axis", "Which way the inputs are joined",
          gst_cl_register_enum ("GstCLAxis", axes), GST_CL_AXIS_WIDTH,
          GST_CL_PARAM_READY));
}

static void
gst_cl_concat_init (GstCLConcat *self)
{
}
