/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clconvert's crop and turn: what the properties, the orientation tag and a
 * crop meta ask for, and what follows for caps, flags and results. */
#include "gstclconvert-caps.h"
#include "gstclconvert.h"

#include <string.h>

static GstBaseTransformClass *parent_class;

static GstVideoOrientationMethod
find_direction (GstCLConvert *self, const GstCLConvertSettings *settings)
{
  const GstVideoOrientationMethod choices[] = { settings->direction,
    self->stream_orientation, self->global_orientation };

  for (guint i = 0; i < G_N_ELEMENTS (choices); i++) {
    if (choices[i] != GST_VIDEO_ORIENTATION_AUTO)
      return choices[i];
  }
  return GST_VIDEO_ORIENTATION_IDENTITY;
}

static gboolean
holds_single_fields (const GstCLFrameInfo *info)
{
  return info->video.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE;
}

/* Fills in all of @view but the output's rectangle. */
static gboolean
find_source (GstCLConvert *self, const GstCLFrameInfo *in, GstCLView *view,
    GError **error)
{
  const GstCLConvertSettings *settings = GST_CL_FILTER (self)->settings;
  gint width = (gint) in->width;
  gint height = holds_single_fields (in) ? in->video.height : (gint) in->height;
  GstVideoRectangle part = self->marked;

  *view = (GstCLView){ .direction = find_direction (self, settings) };
  if (view->direction == GST_VIDEO_ORIENTATION_CUSTOM) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "video-direction=custom names no direction. Choose one of the eight, "
        "or "
        "auto.");
  }
  if (holds_single_fields (in) && gst_cl_turn_of (view->direction).transposes) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "Single fields (interlace-mode=alternate) cannot take a quarter turn. "
        "Put a deinterlacer first.");
  }

  if (part.w == 0 || part.h == 0)
    part = (GstVideoRectangle){ 0, 0, width, height };
  if (part.w > width - part.x || part.h > height - part.y) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "A buffer's crop meta of %dx%d at %d,%d reaches outside its frame of "
        "%dx%d. Correct the source's meta or caps.",
        part.w, part.h, part.x, part.y, width, height);
  }
  if (settings->crop_left >= part.w - settings->crop_right ||
      settings->crop_top >= part.h - settings->crop_bottom) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "crop-left=%d crop-right=%d crop-top=%d crop-bottom=%d leave nothing "
        "of "
        "a picture of %dx%d. Crop less.",
        settings->crop_left, settings->crop_right, settings->crop_top,
        settings->crop_bottom, part.w, part.h);
  }

  view->from = (GstVideoRectangle){ part.x + settings->crop_left,
    part.y + settings->crop_top,
    part.w - settings->crop_left - settings->crop_right,
    part.h - settings->crop_top - settings->crop_bottom };
  if (holds_single_fields (in)) {
    view->from.y /= 2;
    view->from.h = (view->from.h + 1) / 2;
  }
  return TRUE;
}

gboolean
gst_cl_convert_find_view (GstCLConvert *self, GstCLView *view, GError **error)
{
  GstCLFilter *filter = GST_CL_FILTER (self);
  const GstCLConvertSettings *settings = filter->settings;
  GstCLView source;

  if (!find_source (self, &filter->in_info, &source, error))
    return FALSE;
  *view = gst_cl_view_fit (&filter->in_info, &source.from, source.direction,
      &filter->out_info, settings->fit);
  return TRUE;
}

/* Returns @in with the size, aspect, fields and sites that the crop and the
 * turn leave. Its planes do not follow. A fault is reported later, with the
 * view. */
static GstCLFrameInfo
reframe_info (GstCLConvert *self, const GstCLFrameInfo *in)
{
  GstCLFrameInfo info = *in;
  GstVideoInfo *video = &info.video;
  GstVideoFieldOrder *order = &GST_VIDEO_INFO_FIELD_ORDER (video);
  GstCLView view;

  if (!find_source (self, in, &view, NULL))
    return info;

  gboolean transposes = gst_cl_turn_of (view.direction).transposes;
  info.width = transposes ? view.from.h : view.from.w;
  info.height = transposes ? view.from.w : view.from.h;
  if (info.height != in->height)
    video->height = (gint) info.height * (holds_single_fields (in) ? 2 : 1);

  if (transposes) {
    video->par_n = in->video.par_d;
    video->par_d = in->video.par_n;
    video->interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  } else if (*order != GST_VIDEO_FIELD_ORDER_UNKNOWN &&
      gst_cl_view_swaps_fields (&view)) {
    *order = *order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
        ? GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST
        : GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
  }
  if (in->kind == GST_CL_BAYER) {
    g_autofree gchar *format = g_strdup (in->format);

    gst_cl_view_get_sites (&view, in, format);
    info.format = g_intern_string (format);
  }
  return info;
}

static GstCLConvertShape
shape_of (GstCLConvert *self, const GstCLFrameInfo *info)
{
  const GstCLConvertSettings *settings = GST_CL_FILTER (self)->settings;

  return (GstCLConvertShape){ info->width, info->height, info->format,
    info->video.par_n, info->video.interlace_mode,
    GST_VIDEO_INFO_FIELD_ORDER (&info->video), settings->fit };
}

static GstCaps *
transform_formats (
    GstCLFilter *filter, GstPadDirection direction, GstCaps *caps)
{
  GstCLConvert *self = GST_CL_CONVERT (filter);
  const GstCLConvertSettings *settings = filter->next_settings;

  GST_OBJECT_LOCK (self);
  /* Downstream's caps must suit the settings of the frame that is on its way.
   */
  if (direction == GST_PAD_SINK && filter->settings)
    settings = filter->settings;

  GstCLTurn turn = gst_cl_turn_of (find_direction (self, settings));
  const GstCLReframing reframing = {
    (gint64) settings->crop_left + settings->crop_right,
    (gint64) settings->crop_top + settings->crop_bottom,
    turn.transposes,
    turn.mirrors_y || (settings->crop_top ^ self->marked.y) & 1,
  };
  GST_OBJECT_UNLOCK (self);
  return gst_cl_convert_transform_formats (&reframing, direction, caps);
}

static GstCaps *
fixate_format (
    GstCLFilter *filter, const GstCLFrameInfo *in, GstCaps *candidates)
{
  GstCLConvert *self = GST_CL_CONVERT (filter);
  GstCLFrameInfo reframed = reframe_info (self, in);

  self->shape = shape_of (self, &reframed);
  return gst_cl_convert_fixate_format (&reframed, self->shape.fit, candidates);
}

/* The base class calls this after each change of settings, and compares only
 * sizes and formats. A crop that merely moves negotiates nothing. */
static void
derive_output (GstCLFilter *filter, GstCLFrameInfo *out)
{
  GstCLConvert *self = GST_CL_CONVERT (filter);
  GstCLFrameInfo reframed = reframe_info (self, out);
  GstCLConvertShape shape = shape_of (self, &reframed);

  if (memcmp (&shape, &self->shape, sizeof shape) != 0)
    gst_base_transform_reconfigure_src (GST_BASE_TRANSFORM (self));
  self->shape = shape;
}

static void
describe_geometry (GstCLFilter *filter, guint input, GstCLGeometry *geometry)
{
  const GstCLView *view = &GST_CL_CONVERT (filter)->params.view;

  geometry->source = view->from;
  geometry->direction = view->direction;
  geometry->target = view->to;
}

static void
set_orientation (GstCLConvert *self, GstTagScope scope,
    GstVideoOrientationMethod orientation)
{
  GST_OBJECT_LOCK (self);
  if (scope == GST_TAG_SCOPE_STREAM)
    self->stream_orientation = orientation;
  else
    self->global_orientation = orientation;
  GST_OBJECT_UNLOCK (self);
  gst_cl_filter_request_update (GST_CL_FILTER (self));
}

/* Takes @event. A picture that follows the tag leaves upright, and the tag that
 * goes on says so, lest a sink turn it again. */
static GstEvent *
follow_tag (GstCLConvert *self, GstEvent *event)
{
  const GstCLConvertSettings *settings = GST_CL_FILTER (self)->next_settings;
  GstVideoOrientationMethod orientation;
  GstTagList *tags;

  gst_event_parse_tag (event, &tags);
  if (!gst_video_orientation_from_tag (tags, &orientation))
    return event;
  set_orientation (self, gst_tag_list_get_scope (tags), orientation);

  GST_OBJECT_LOCK (self);
  gboolean follows = settings->direction == GST_VIDEO_ORIENTATION_AUTO;
  GST_OBJECT_UNLOCK (self);
  if (!follows)
    return event;

  tags = gst_tag_list_copy (tags);
  gst_tag_list_add (
      tags, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", NULL);

  GstEvent *upright = gst_event_new_tag (tags);
  gst_event_set_seqnum (upright, gst_event_get_seqnum (event));
  gst_event_unref (event);
  return upright;
}

/* A seek may repeat the stream's start, and not its tags. */
static gboolean
starts_another_stream (GstBaseTransform *trans, GstEvent *event)
{
  g_autofree gchar *current = gst_pad_get_stream_id (trans->sinkpad);
  const gchar *next;

  gst_event_parse_stream_start (event, &next);
  return g_strcmp0 (current, next) != 0;
}

static gboolean
sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstCLConvert *self = GST_CL_CONVERT (trans);

  if (GST_EVENT_TYPE (event) == GST_EVENT_TAG) {
    event = follow_tag (self, event);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START &&
      starts_another_stream (trans, event)) {
    set_orientation (self, GST_TAG_SCOPE_STREAM, GST_VIDEO_ORIENTATION_AUTO);
    set_orientation (self, GST_TAG_SCOPE_GLOBAL, GST_VIDEO_ORIENTATION_AUTO);
  }
  return parent_class->sink_event (trans, event);
}

/* A decoder's caps give the size after its crop, and its video meta that of the
 * whole surface. Takes @buffer, and returns one that starts at the crop. */
static GstBuffer *
skip_to_crop (const GstCLFrameInfo *info, GstBuffer *buffer)
{
  GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);
  GstVideoMeta *surface = gst_buffer_get_video_meta (buffer);

  if (!crop || !surface || info->kind != GST_CL_VIDEO ||
      crop->width != info->width || crop->height != info->height ||
      (crop->x == 0 && crop->y == 0) ||
      (guint64) crop->x + crop->width > surface->width ||
      (guint64) crop->y + crop->height > surface->height)
    return buffer;

  GstBuffer *cropped = gst_buffer_copy (buffer);
  surface = gst_buffer_get_video_meta (cropped);
  if (!surface) {
    gst_buffer_unref (cropped);
    return buffer;
  }

  /* Backwards, so that chroma decides where the groups of packed YUV start. */
  for (guint c = info->n_components, done = 0; c-- > 0;) {
    const GstCLComponentInfo *place = &info->components[c];

    if (done >> place->plane & 1)
      continue;
    done |= 1 << place->plane;
    surface->offset[place->plane] +=
        (gssize) (crop->y >> place->h_sub) * surface->stride[place->plane] +
        (gsize) (crop->x >> place->w_sub) * place->step * info->sample.size;
  }
  surface->width = info->width;
  surface->height = info->height;
  gst_buffer_remove_meta (
      cropped, gst_buffer_get_meta (cropped, GST_VIDEO_CROP_META_API_TYPE));
  /* The original must stay out of its pool while its memory is in use. */
  gst_buffer_add_parent_buffer_meta (cropped, buffer);
  gst_buffer_unref (buffer);
  return cropped;
}

static GstFlowReturn
submit_input_buffer (
    GstBaseTransform *trans, gboolean discont, GstBuffer *input)
{
  GstCLConvert *self = GST_CL_CONVERT (trans);
  GstVideoRectangle marked = { 0 };

  input = skip_to_crop (&GST_CL_FILTER (self)->in_info, input);

  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (input);
  if (crop) {
    marked =
        (GstVideoRectangle){ MIN (crop->x, G_MAXINT), MIN (crop->y, G_MAXINT),
          MIN (crop->width, G_MAXINT), MIN (crop->height, G_MAXINT) };
  }
  if (memcmp (&marked, &self->marked, sizeof marked) != 0) {
    GST_OBJECT_LOCK (self);
    self->marked = marked;
    GST_OBJECT_UNLOCK (self);
    gst_cl_filter_request_update (GST_CL_FILTER (self));
  }
  return parent_class->submit_input_buffer (trans, discont, input);
}

static gboolean
transform_meta (
    GstBaseTransform *trans, GstBuffer *output, GstMeta *meta, GstBuffer *input)
{
  return meta->info->api != GST_VIDEO_CROP_META_API_TYPE &&
      parent_class->transform_meta (trans, output, meta, input);
}

static gboolean
copy_metadata (GstBaseTransform *trans, GstBuffer *input, GstBuffer *output)
{
  const GstCLFrameInfo *in = &GST_CL_FILTER (trans)->in_info;
  const GstCLView *view = &GST_CL_CONVERT (trans)->params.view;
  gboolean copied = parent_class->copy_metadata (trans, input, output);

  if (!gst_cl_frame_info_may_have_fields (in))
    return copied;

  if (gst_cl_turn_of (view->direction).transposes) {
    GST_BUFFER_FLAG_UNSET (output,
        GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF |
            GST_VIDEO_BUFFER_FLAG_RFF | GST_VIDEO_BUFFER_FLAG_ONEFIELD);
  } else if (gst_cl_view_swaps_fields (view)) {
    if (GST_BUFFER_FLAG_IS_SET (input, GST_VIDEO_BUFFER_FLAG_TFF) ||
        GST_VIDEO_INFO_FIELD_ORDER (&in->video) ==
            GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST)
      GST_BUFFER_FLAG_UNSET (output, GST_VIDEO_BUFFER_FLAG_TFF);
    else
      GST_BUFFER_FLAG_SET (output, GST_VIDEO_BUFFER_FLAG_TFF);
  }
  return copied;
}

void
gst_cl_convert_init_framing (GstCLFilterClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  parent_class = g_type_class_peek_parent (klass);
  klass->transform_formats = transform_formats;
  klass->fixate_format = fixate_format;
  klass->derive_output = derive_output;
  klass->describe_geometry = describe_geometry;
  transform_class->sink_event = sink_event;
  transform_class->submit_input_buffer = submit_input_buffer;
  transform_class->transform_meta = transform_meta;
  transform_class->copy_metadata = copy_metadata;
}
