/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clremap
 *
 * Undistorts a lens, applies a homography, or moves pixels as a map on `sink_1`
 * says. It matches OpenCV's `undistort`, `warpPerspective` and `remap`.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! \
 *     clremap camera=300,300,160,120 distortion=-0.3,0.1,0,0 ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/remap/gstclremapop.h>

#define IDENTITY "1 0 0 / 0 1 0 / 0 0 1"

typedef struct {
  gchar *camera;
  gchar *distortion;
  GstCLLens lens;
  gchar *homography;
  GstCLRemapMethod method;
  guint border_color;
} Settings;

static const GEnumValue lenses[] = {
  { GST_CL_LENS_PINHOLE, "OpenCV's standard camera model", "pinhole" },
  { GST_CL_LENS_FISHEYE, "OpenCV's fisheye model", "fisheye" },
  { 0 },
};

static const GEnumValue methods[] = {
  { GST_CL_REMAP_BILINEAR, "Interpolate between 2x2 pixels", "bilinear" },
  { GST_CL_REMAP_NEAREST, "Take the nearest pixel", "nearest" },
  { GST_CL_REMAP_BICUBIC, "Interpolate between 4x4 pixels", "bicubic" },
  { 0 },
};

G_DECLARE_FINAL_TYPE (GstCLRemap, gst_cl_remap, GST, CL_REMAP, GstCLMultiFilter)

struct _GstCLRemap {
  GstCLMultiFilter parent;
  GstCLRemapOp *op;
  GstCLWarp warp;
  /* Whether nothing is set or linked, and the size stays. */
  gboolean forwards;
};

G_DEFINE_TYPE (GstCLRemap, gst_cl_remap, GST_TYPE_CL_MULTI_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clremap, "clremap", GST_RANK_NONE, gst_cl_remap_get_type ())

static const GstCLFrameInfo *
get_map (GstCLFilter *filter)
{
  GstCLMultiFilter *multi = GST_CL_MULTI_FILTER (filter);

  return multi->n_inputs > 1 ? &multi->inputs[1] : NULL;
}

/* The same size comes first, so that a source which has the choice takes it. */
static GstCaps *
transform_formats (
    GstCLFilter *filter, GstPadDirection direction, GstCaps *caps)
{
  GstCaps *open = GST_CL_FILTER_CLASS (gst_cl_remap_parent_class)
                      ->transform_formats (filter, direction, caps);

  return direction == GST_PAD_SRC ? gst_caps_merge (gst_caps_copy (caps), open)
                                  : open;
}

static gboolean
check_side (GstCLMultiFilter *multi, guint index, GError **error)
{
  return gst_cl_remap_check_map (&multi->inputs[index], error);
}

static void
derive_output (GstCLFilter *filter, GstCLFrameInfo *out)
{
  const GstCLFrameInfo *map = get_map (filter), in = *out;

  if (map && in.kind == GST_CL_VIDEO) {
    gst_cl_frame_info_set_video (
        out, GST_VIDEO_INFO_FORMAT (&in.video), map->width, map->height, NULL);
  } else if (map && in.kind == GST_CL_TENSOR) {
    const guint packed[] = { in.n_components, map->width, map->height,
      in.batch };
    const guint planar[] = { map->width, map->height, in.n_components,
      in.batch };

    gst_cl_frame_info_init_tensor (out, &in.sample, in.layout,
        in.layout == GST_CL_NHWC ? packed : planar, NULL);
  }
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLRemap *self = GST_CL_REMAP (filter);
  const GstCLFrameInfo *map = get_map (filter), *out = &filter->out_info;

  if (map && (map->width != out->width || map->height != out->height)) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The map gives frames of %ux%u, and the output is to be %ux%u. Give "
        "the map that size, or scale with clconvert.",
        map->width, map->height, out->width, out->height);
  }
  self->op =
      gst_cl_remap_op_new (filter->context, &filter->in_info, out, error);
  return self->op != NULL;
}

static gboolean
is_set (const gchar *text)
{
  return text && *text;
}

static gboolean
read_warp (GstCLRemap *self, GError **error)
{
  GstCLFilter *filter = GST_CL_FILTER (self);
  const Settings *settings = filter->settings;
  gboolean has_camera = is_set (settings->camera);
  gboolean has_homography = is_set (settings->homography);
  gboolean has_map = get_map (filter) != NULL;

  self->forwards = !has_camera && !has_homography && !has_map &&
      gst_cl_frame_info_is_equal (&filter->in_info, &filter->out_info);
  if (has_camera + has_homography + has_map > 1) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "Both %s and %s are given. Use one of them, or two clremap elements.",
        has_camera ? "\"camera\"" : "\"homography\"",
        has_map ? "a map on sink_1" : "\"homography\"");
  }
  if (has_camera) {
    return gst_cl_warp_init_lens (&self->warp, settings->camera,
        settings->distortion, settings->lens, error);
  }
  if (is_set (settings->distortion)) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "\"distortion\" needs \"camera\": set that to fx, fy, cx, cy from the "
        "same calibration.");
  }
  self->warp = (GstCLWarp){ MODEL_MAP };
  return has_map ||
      gst_cl_warp_init_homography (
          &self->warp, has_homography ? settings->homography : IDENTITY, error);
}

static gboolean
update (GstCLFilter *filter, GError **error)
{
  GstCLRemap *self = GST_CL_REMAP (filter);
  const Settings *settings = filter->settings;

  if (!read_warp (self, error))
    return FALSE;

  GstCLRemapParams params = { self->warp, settings->method,
    settings->border_color };
  gst_cl_filter_set_passes_frames_on (filter, self->forwards);
  return self->forwards || gst_cl_remap_op_set (self->op, &params, error);
}

static void
describe_geometry (GstCLFilter *filter, guint input, GstCLGeometry *geometry)
{
  GstCLRemap *self = GST_CL_REMAP (filter);

  if (input > 0 || self->forwards)
    return;
  geometry->source = (GstVideoRectangle){ 0, 0, (gint) geometry->in_width,
    (gint) geometry->in_height };
  if (get_map (filter)) {
    gst_cl_map_describe_geometry (
        gst_cl_multi_filter_get_side_buffer (&self->parent, 1), geometry);
  } else {
    gst_cl_warp_describe_geometry (&self->warp, geometry);
  }
}

static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  return GST_CL_REMAP (filter)->forwards ? GST_CL_OUTPUT_FORWARD
                                         : GST_CL_OUTPUT_NEW;
}

static gboolean
combine (GstCLMultiFilter *multi, const GstCLFrame *frames,
    const GstCLFrame *out, GError **error)
{
  return gst_cl_remap_op_run (GST_CL_REMAP (multi)->op, multi->parent.queue,
      &frames[0], multi->n_inputs > 1 ? &frames[1] : NULL, out, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&GST_CL_REMAP (filter)->op, gst_cl_remap_op_free);
}

static void
add_settings (GstCLFilterClass *klass)
{
  klass->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (klass, G_STRUCT_OFFSET (Settings, camera),
      g_param_spec_string ("camera", "Camera",
          "fx, fy, cx and cy in pixels, or OpenCV's 3x3 camera matrix", NULL,
          GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (klass,
      G_STRUCT_OFFSET (Settings, distortion),
      g_param_spec_string ("distortion", "Distortion",
          "The lens's coefficients in OpenCV's order: k1, k2, p1, p2, k3 and "
          "so "
          "on for a pinhole, and k1 to k4 for a fisheye",
          NULL, GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (klass, G_STRUCT_OFFSET (Settings, lens),
      g_param_spec_enum ("lens", "Lens",
          "The model that the camera was calibrated with",
          gst_cl_register_enum ("GstCLLens", lenses), GST_CL_LENS_PINHOLE,
          GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (klass,
      G_STRUCT_OFFSET (Settings, homography),
      g_param_spec_string ("homography", "Homography",
          "In place of a camera, a 3x3 matrix, row by row, that takes the "
          "input's pixels to the output's",
          NULL, GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (klass, G_STRUCT_OFFSET (Settings, method),
      g_param_spec_enum ("method", "Method",
          "How the input is read between its pixels",
          gst_cl_register_enum ("GstCLRemapMethod", methods),
          GST_CL_REMAP_BILINEAR, GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (klass,
      G_STRUCT_OFFSET (Settings, border_color),
      g_param_spec_uint ("border-color", "Border colour",
          "The colour of what lies outside the input, as 0xAARRGGBB", 0,
          G_MAXUINT32, 0xff000000, GST_CL_PARAM_CONTROLLABLE));
}

static void
gst_cl_remap_class_init (GstCLRemapClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);
  GstCLMultiFilterClass *multi_class = GST_CL_MULTI_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL remapping", "Filter/Effect/Video",
      "Undistorts a lens, or warps by a homography or a map", GST_CL_AUTHOR);
  gst_cl_multi_filter_class_add_pads (
      multi_class, GST_CL_VIDEO | GST_CL_TENSOR, 0, 1);
  multi_class->sides_are_data = TRUE;
  multi_class->check_side = check_side;
  multi_class->combine = combine;
  filter_class->changes_format = TRUE;
  filter_class->derives = GST_CL_DERIVES_SIZE;
  filter_class->transform_formats = transform_formats;
  filter_class->derive_output = derive_output;
  filter_class->configure = configure;
  filter_class->update = update;
  filter_class->describe_geometry = describe_geometry;
  filter_class->choose_output = choose_output;
  filter_class->reset = reset;
  add_settings (filter_class);
}

static void
gst_cl_remap_init (GstCLRemap *self)
{
}
