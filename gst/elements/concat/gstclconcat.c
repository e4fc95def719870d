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

static GstCaps *
transform_formats (
    GstCLFilter *filter, GstPadDirection direction, GstCaps *caps)
{
  GstCaps *result = GST_CL_FILTER_CLASS (gst_cl_concat_parent_class)
                        ->transform_formats (filter, direction, caps);

  for (guint i = 0; i < gst_caps_get_size (result); i++) {
    GstStructure *fields = gst_caps_get_structure (result, i);

    if (g_str_has_prefix (gst_structure_get_name (fields), "video/")) {
      gst_structure_set (fields, "width", GST_TYPE_INT_RANGE, 1, G_MAXINT,
          "height", GST_TYPE_INT_RANGE, 1, G_MAXINT, NULL);
    }
  }
  return result;
}

/* These defaults depend on the height, so the input's are written out. */
static void
keep_colour (GstStructure *fields, const GstVideoInfo *video)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (video);
  static const gchar *const names[] = { "colorimetry", "chroma-site" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    const gchar *value =
        gst_structure_get_string (gst_caps_get_structure (caps, 0), names[i]);

    if (value && !gst_structure_get_string (fields, names[i]))
      gst_structure_set (fields, names[i], G_TYPE_STRING, value, NULL);
  }
}

static GstCaps *
fixate_format (
    GstCLFilter *filter, const GstCLFrameInfo *in, GstCaps *candidates)
{
  if (in->kind != GST_CL_TENSOR) {
    GstCLFrameInfo out = *in;

    derive_output (filter, &out);
    candidates = gst_caps_make_writable (candidates);
    for (guint i = 0; i < gst_caps_get_size (candidates); i++) {
      GstStructure *fields = gst_caps_get_structure (candidates, i);

      gst_structure_fixate_field_nearest_int (fields, "width", out.video.width);
      gst_structure_fixate_field_nearest_int (
          fields, "height", out.video.height);
      if (in->is_yuv)
        keep_colour (fields, &in->video);
    }
  }
  return GST_CL_FILTER_CLASS (gst_cl_concat_parent_class)
      ->fixate_format (filter, in, candidates);
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLConcat *self = GST_CL_CONCAT (filter);

  self->op = gst_cl_concat_configure (filter->context, self->parent.inputs,
      self->parent.n_inputs, self->axis, &filter->out_info, error);
  return self->op != NULL;
}

/* The first picture keeps its place and scale, so its regions stay true. Other
 * metas that depend on the size describe a whole frame. */
static gboolean
transform_meta (
    GstBaseTransform *trans, GstBuffer *output, GstMeta *meta, GstBuffer *input)
{
  GType api = meta->info->api;

  if (gst_meta_api_type_has_tag (
          api, g_quark_from_static_string (GST_META_TAG_VIDEO_SIZE_STR)))
    return api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
  return GST_BASE_TRANSFORM_CLASS (gst_cl_concat_parent_class)
      ->transform_meta (trans, output, meta, input);
}

static void
move_regions (GstBuffer *from, GstBuffer *to, guint right, guint down)
{
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (
              from, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    GstVideoRegionOfInterestMeta *region = (gpointer) meta;
    GstVideoRegionOfInterestMeta *moved =
        gst_buffer_add_video_region_of_interest_meta_id (to, region->roi_type,
            region->x + right, region->y + down, region->w, region->h);

    moved->id = region->id;
    moved->parent_id = region->parent_id;
    for (GList *param = region->params; param; param = param->next) {
      gst_video_region_of_interest_meta_add_param (
          moved, gst_structure_copy (param->data));
    }
  }
}

static gboolean
combine (GstCLMultiFilter *multi, const GstCLFrame *frames,
    const GstCLFrame *out, GError **error)
{
  GstCLConcat *self = GST_CL_CONCAT (multi);
  guint right = 0, down = 0;

  for (guint i = 1; i < multi->n_inputs && out->info->kind != GST_CL_TENSOR;
       i++) {
    if (self->axis == GST_CL_AXIS_WIDTH)
      right += multi->inputs[i - 1].width;
    else
      down += multi->inputs[i - 1].height;
    move_regions (gst_cl_multi_filter_get_side_buffer (multi, i), out->buffer,
        right, down);
  }
  return gst_cl_concat_run (self->op, multi->parent.queue, frames, out, error);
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
  multi_class->check_side = check_side;
  multi_class->combine = combine;
  filter_class->changes_format = TRUE;
  filter_class->transform_formats = transform_formats;
  filter_class->fixate_format = fixate_format;
  filter_class->derive_output = derive_output;
  filter_class->configure = configure;
  filter_class->reset = reset;
  GST_BASE_TRANSFORM_CLASS (klass)->transform_meta = transform_meta;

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
