/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cloverlay
 *
 * Draws the results attached to video: a box for each region of interest, the
 * best classes, and a blended map of classes. The frames stay on the device.
 *
 * ```
 * gst-launch-1.0 filesrc location=street.jpg ! jpegdec ! \
 *     cltidl config=tidl_config_jdetnet.txt ! cloverlay ! jpegenc ! \
 *     filesink location=boxes.jpg
 * ```
 */
#include <gst/elements/gstclelements.h>
#include "gstcllettering.h"
#include "gstclplacement.h"

#include <gst/common/gstclchoice.h>
#include <math.h>

#define OPAQUE 0xff000000u
#define N_CLASSES 256
/* Lines grow with the frame's height. */
#define LINE_DIVISOR 360
#define MIN_LINE_WIDTH 2 /* so that it reaches subsampled chroma */
/* A network that crops leaves out less than this share of its view on a side.
 */
#define CROP_DIVISOR 8

typedef struct {
  gdouble alpha;
  gboolean draw_labels;
  gchar *labels;
} Settings;

G_DECLARE_FINAL_TYPE (
    GstCLOverlay, gst_cl_overlay, GST, CL_OVERLAY, GstCLFilter)

struct _GstCLOverlay {
  GstCLFilter parent;
  GstCLPaint *paint;
  GstCLLettering *lettering;
  gint line_width;
};

G_DEFINE_TYPE (GstCLOverlay, gst_cl_overlay, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    cloverlay, "cloverlay", GST_RANK_NONE, gst_cl_overlay_get_type ())

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLOverlay *self = GST_CL_OVERLAY (filter);
  gint width = (gint) filter->in_info.width,
       height = (gint) filter->in_info.height;
  const Settings *settings = filter->settings;

  self->line_width = MAX (height / LINE_DIVISOR, MIN_LINE_WIDTH);
  self->lettering = gst_cl_lettering_new (width, height, self->line_width);
  if (!self->lettering && settings->draw_labels) {
    GST_ELEMENT_WARNING (self, CORE, DISABLED,
        ("No labels are drawn, because the plugin was built without Pango. "
         "Set \"draw-labels\" to false, or build it with -Dpango=enabled."),
        (NULL));
  }
  self->paint = gst_cl_paint_new (filter->context, &filter->in_info, error);
  return self->paint != NULL;
}

static void
reset (GstCLFilter *filter)
{
  GstCLOverlay *self = GST_CL_OVERLAY (filter);

  g_clear_pointer (&self->paint, gst_cl_paint_free);
  g_clear_pointer (&self->lettering, gst_cl_lettering_free);
}

static void
add_line (GArray *stamps, GstVideoRectangle target, guint32 color)
{
  static const guint8 index = 0;
  guint32 opaque = OPAQUE | color;
  GstCLStamp stamp = { target, 1, 1, 1, g_bytes_new_static (&index, 1),
    g_bytes_new (&opaque, sizeof (opaque)) };

  g_array_append_val (stamps, stamp);
}

/* The lines lie inside the box. */
static void
add_box (GArray *stamps, GstVideoRectangle box, gint line_width, guint32 color)
{
  gint across = MIN (line_width, box.w), down = MIN (line_width, box.h);

  add_line (stamps, (GstVideoRectangle){ box.x, box.y, box.w, down }, color);
  add_line (stamps,
      (GstVideoRectangle){ box.x, box.y + box.h - down, box.w, down }, color);
  add_line (stamps, (GstVideoRectangle){ box.x, box.y, across, box.h }, color);
  add_line (stamps,
      (GstVideoRectangle){ box.x + box.w - across, box.y, across, box.h },
      color);
}

/* Returns the name and the score, followed by those of the best class that a
 * second network found in the region. */
static gchar *
compose_label (
    const GstCLResult *result, const GstVideoRegionOfInterestMeta *region)
{
  GString *text = g_string_new (result->label);

  if (result->score >= 0)
    g_string_append_printf (text, " %.0f%%", 100 * result->score);
  for (GList *link = region->params; link; link = link->next) {
    const GstStructure *fields = link->data;
    const gchar *label = gst_structure_get_string (fields, "label");
    gdouble score;

    if (fields != result->extra && label &&
        gst_structure_has_name (fields, "classification") &&
        gst_structure_get_double (fields, "score", &score)) {
      g_string_append_printf (text, ": %s %.0f%%", label, 100 * score);
      break;
    }
  }
  return g_string_free (text, FALSE);
}

typedef struct {
  GArray *stamps; /* GstCLStamp */
  GArray *taken; /* GstVideoRectangle */
  /* The part of the frame whose classes are being listed, and the list's end.
   */
  GstVideoRectangle listed;
  gint list_end;
  gint unplaced_width; /* the narrowest label that found no room */
} Labels;

/* A box's label belongs on top of it. Classes form a list at the top left of
 * the picture that they describe, which may be one of several in the frame. */
static void
add_label (GstCLOverlay *self, Labels *labels, const gchar *text,
    const GstCLResult *result)
{
  const GstCLFrameInfo *video = &self->parent.in_info;
  const GstVideoRectangle box = result->box;
  GstVideoRectangle place = gst_cl_lettering_set_text (self->lettering, text);
  GstCLStamp stamp;

  if (result->kind == GST_CL_RESULT_DETECTION) {
    place.x = box.x;
    place.y = box.y - place.h;
  } else {
    if (memcmp (&box, &labels->listed, sizeof (box)) != 0)
      labels->list_end = box.y > box.h / CROP_DIVISOR ? box.y : 0;
    labels->listed = box;
    place.x = box.x > box.w / CROP_DIVISOR ? box.x : 0;
    place.y = labels->list_end;
    labels->list_end += place.h;
  }

  if (place.w >= labels->unplaced_width)
    return;
  if (!gst_cl_place_label (
          labels->taken, &place, (gint) video->width, (gint) video->height)) {
    labels->unplaced_width = place.w;
    return;
  }
  stamp = gst_cl_lettering_render (self->lettering, place, result->color);
  g_array_append_val (labels->stamps, stamp);
}

static void
add_regions (GstCLOverlay *self, GArray *stamps, GstBuffer *buffer)
{
  const GstCLFrameInfo *video = &self->parent.in_info;
  const Settings *settings = self->parent.settings;
  g_autoptr (GArray) texts = g_array_new (FALSE, FALSE, sizeof (GstCLStamp));
  g_autoptr (GArray) taken =
      g_array_new (FALSE, FALSE, sizeof (GstVideoRectangle));
  Labels labels = { texts, taken, .unplaced_width = G_MAXINT };
  GstVideoRegionOfInterestMeta *region;
  gpointer state = NULL;

  while ((region = (gpointer) gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    g_autofree gchar *text = NULL;
    GstCLResult result;

    gst_cl_result_from_region (&result, region, video->width, video->height);
    if (result.box.w == 0 || result.box.h == 0 ||
        !gst_cl_choice_has_result (settings->labels, &result))
      continue;
    if (result.kind == GST_CL_RESULT_DETECTION)
      add_box (stamps, result.box, self->line_width, result.color);
    text = compose_label (&result, region);
    if (settings->draw_labels && self->lettering && *text)
      add_label (self, &labels, text, &result);
  }

  /* Labels go over all boxes. */
  g_array_append_vals (stamps, texts->data, texts->len);
}

/* A map may reach outside the frame, as that of an input with borders does. */
static gint
to_pixel (gdouble fraction, guint length)
{
  const gdouble farthest = G_MAXINT / 4.0;

  return (gint) lround (CLAMP (fraction * length, -farthest, farthest));
}

static void
add_class_map (GstCLOverlay *self, GArray *stamps, const GstCLClassMap *map)
{
  const GstCLFrameInfo *video = &self->parent.in_info;
  const Settings *settings = self->parent.settings;
  guint32 opacity = (guint32) lround (settings->alpha * G_MAXUINT8) << 24;
  gsize n_colors =
      MIN (g_bytes_get_size (map->colors) / sizeof (guint32), N_CLASSES);
  gint left = to_pixel (map->left, video->width),
       top = to_pixel (map->top, video->height);
  guint32 palette[N_CLASSES];

  if (n_colors == 0)
    return;
  memcpy (palette, g_bytes_get_data (map->colors, NULL),
      n_colors * sizeof (guint32));
  for (guint i = 0; i < n_colors; i++)
    palette[i] = gst_cl_choice_has_class (settings->labels, map->labels, i)
        ? opacity | (palette[i] & ~OPAQUE)
        : 0;

  GstCLStamp stamp = { { left, top, to_pixel (map->right, video->width) - left,
                           to_pixel (map->bottom, video->height) - top },
    map->width, map->height, map->width, g_bytes_ref (map->classes),
    g_bytes_new (palette, n_colors * sizeof (guint32)) };
  g_array_append_val (stamps, stamp);
}

static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta (input, &state))) {
    g_autoptr (GError) unsound = NULL;
    GstCLClassMap map;

    if (meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE ||
        gst_cl_class_map_from_meta (&map, meta, &unsound) || unsound)
      return GST_CL_OUTPUT_IN_PLACE;
  }
  return GST_CL_OUTPUT_FORWARD;
}

/* The metas are read from the output: an imported input has none. */
static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  GstCLOverlay *self = GST_CL_OVERLAY (filter);
  g_autoptr (GArray) stamps = gst_cl_stamps_new ();
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta (out->buffer, &state))) {
    GError *unsound = NULL;
    GstCLClassMap map;

    if (gst_cl_class_map_from_meta (&map, meta, &unsound)) {
      add_class_map (self, stamps, &map);
    } else if (unsound) {
      g_propagate_error (error, unsound);
      return FALSE;
    }
  }
  add_regions (self, stamps, out->buffer);
  return gst_cl_paint_run (self->paint, filter->queue, in, out, stamps, error);
}

static void
gst_cl_overlay_class_init (GstCLOverlayClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL results overlay", "Filter/Editor/Video",
      "Draws attached classes, boxes, labels and segmentation", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_VIDEO, GST_CL_VIDEO);

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, alpha),
      g_param_spec_double ("alpha", "Alpha", "The opacity of segmentation", 0,
          1, 0.5, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (Settings, draw_labels),
      g_param_spec_boolean ("draw-labels", "Draw labels",
          "Write the name and score of each result", TRUE,
          GST_CL_PARAM_CONTROLLABLE));

  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, labels),
      g_param_spec_string ("labels", "Labels",
          "Draw only the results with these labels, separated by commas", NULL,
          GST_CL_PARAM_PLAYING));

  filter_class->configure = configure;
  filter_class->choose_output = choose_output;
  filter_class->process = process;
  filter_class->reset = reset;
}

static void
gst_cl_overlay_init (GstCLOverlay *self)
{
  gst_cl_filter_set_passes_frames_on (GST_CL_FILTER (self), TRUE);
}
