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
#include <gst/elements/nn/gstclresults.h>

#include <gst/ops/paint/gstclpaint.h>
#include <math.h>
#include <pango/pangocairo.h>

#define OPAQUE 0xff000000u
#define DEFAULT_COLOR 0x3cb44b
#define N_LEVELS 256
/* Text and lines grow with the frame's height. */
#define FONT_DIVISOR 45
#define MIN_FONT_SIZE 11
#define MAX_FONT_SIZE 200
#define LINE_DIVISOR 360
#define MIN_LINE_WIDTH 2 /* so that it reaches subsampled chroma */
#define MAX_LABEL_WIDTH 4096

typedef struct {
  gdouble alpha;
  gboolean draw_labels;
} Settings;

G_DECLARE_FINAL_TYPE (
    GstCLOverlay, gst_cl_overlay, GST, CL_OVERLAY, GstCLFilter)

struct _GstCLOverlay {
  GstCLFilter parent;
  GstCLPaint *paint;
  PangoLayout *layout;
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
  /* The default font map belongs to one thread, and ours may change. */
  PangoFontMap *fonts = pango_cairo_font_map_new ();
  PangoContext *context = pango_font_map_create_context (fonts);
  PangoFontDescription *font = pango_font_description_from_string ("Sans");

  pango_font_description_set_absolute_size (font,
      PANGO_SCALE *
          CLAMP (height / FONT_DIVISOR, MIN_FONT_SIZE, MAX_FONT_SIZE));
  self->layout = pango_layout_new (context);
  pango_layout_set_font_description (self->layout, font);
  pango_layout_set_single_paragraph_mode (self->layout, TRUE);
  pango_layout_set_auto_dir (self->layout, FALSE);
  pango_layout_set_ellipsize (self->layout, PANGO_ELLIPSIZE_MIDDLE);
  pango_layout_set_width (
      self->layout, PANGO_SCALE * MIN (width, MAX_LABEL_WIDTH));
  pango_font_description_free (font);
  g_object_unref (context);
  g_object_unref (fonts);

  self->line_width = MAX (height / LINE_DIVISOR, MIN_LINE_WIDTH);
  self->paint = gst_cl_paint_new (filter->context, &filter->in_info, error);
  return self->paint != NULL;
}

static void
reset (GstCLFilter *filter)
{
  GstCLOverlay *self = GST_CL_OVERLAY (filter);

  g_clear_pointer (&self->paint, gst_cl_paint_free);
  g_clear_object (&self->layout);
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

/* From @background to black or white, whichever stands out. */
static GBytes *
make_ramp (guint32 background)
{
  const gint rgb[] = { (guint8) (background >> 16), (guint8) (background >> 8),
    (guint8) background };
  gint ink =
      0.3 * rgb[0] + 0.6 * rgb[1] + 0.1 * rgb[2] > G_MAXINT8 ? 0 : G_MAXUINT8;
  guint32 ramp[N_LEVELS];

  for (gint i = 0; i < N_LEVELS; i++) {
    ramp[i] = G_MAXUINT8;
    for (guint c = 0; c < G_N_ELEMENTS (rgb); c++)
      ramp[i] = ramp[i] << 8 | (rgb[c] + (ink - rgb[c]) * i / G_MAXUINT8);
  }
  return g_bytes_new (ramp, sizeof (ramp));
}

/* The stamp has its size, and is yet to be placed. */
static GstCLStamp
render_label (GstCLOverlay *self, const gchar *text, guint32 color)
{
  g_autofree gchar *valid = g_utf8_make_valid (text, -1);
  GstCLStamp stamp = { .palette = make_ramp (color) };
  cairo_surface_t *surface;
  cairo_t *cairo;
  guint8 *coverage;
  gsize size;

  pango_layout_set_text (self->layout, valid, -1);
  pango_layout_get_pixel_size (self->layout, &stamp.width, &stamp.height);
  stamp.target.w = stamp.width =
      CLAMP (stamp.width + 2 * self->line_width, 1, MAX_LABEL_WIDTH);
  stamp.target.h = stamp.height = CLAMP (stamp.height, 1, 2 * MAX_FONT_SIZE);
  stamp.stride = cairo_format_stride_for_width (CAIRO_FORMAT_A8, stamp.width);
  size = (gsize) stamp.stride * stamp.height;
  coverage = g_malloc0 (size);

  surface = cairo_image_surface_create_for_data (
      coverage, CAIRO_FORMAT_A8, stamp.width, stamp.height, stamp.stride);
  cairo = cairo_create (surface);
  cairo_move_to (cairo, self->line_width, 0);
  pango_cairo_show_layout (cairo, self->layout);
  cairo_destroy (cairo);
  cairo_surface_finish (surface);
  cairo_surface_destroy (surface);

  stamp.indices = g_bytes_new_take (coverage, size);
  return stamp;
}

/* What a region of interest says, whichever element attached it. */
typedef struct {
  GstVideoRectangle box; /* cut to the frame */
  gboolean is_listed; /* it describes the picture, and has no box to draw */
  guint color;
  gdouble score; /* negative if unknown */
} Region;

static Region
read_region (
    const GstVideoRegionOfInterestMeta *meta, const GstCLFrameInfo *video)
{
  guint x = MIN (meta->x, video->width), y = MIN (meta->y, video->height);
  Region region = {
    .box = { (gint) x, (gint) y, (gint) MIN (meta->w, video->width - x),
        (gint) MIN (meta->h, video->height - y) },
    .color = DEFAULT_COLOR,
    .score = -1,
  };

  for (GList *link = meta->params; link; link = link->next) {
    const GstStructure *fields = link->data;

    if (gst_structure_get_double (fields, "score", &region.score)) {
      gst_structure_get_uint (fields, "color", &region.color);
      region.is_listed =
          gst_structure_has_name (fields, GST_CL_PARAM_CLASSIFICATION) ||
          gst_structure_has_name (fields, GST_CL_PARAM_SEGMENTATION);
      break;
    }
  }
  return region;
}

/* A box's label sits on top of it, where there is room. The others form a list,
 * which so far ends at @list_end. */
static void
add_label (GstCLOverlay *self, GArray *stamps, const gchar *name, Region region,
    gint *list_end)
{
  const GstCLFrameInfo *video = &self->parent.in_info;
  g_autofree gchar *text = region.score >= 0
      ? g_strdup_printf ("%s %.0f%%", name, 100 * region.score)
      : g_strdup (name);
  GstCLStamp stamp;

  if (!*text || (region.is_listed && *list_end >= (gint) video->height))
    return;

  stamp = render_label (self, text, region.color);
  if (region.is_listed) {
    stamp.target.y = *list_end;
    *list_end += stamp.height;
  } else {
    stamp.target.x =
        MAX (MIN (region.box.x, (gint) video->width - stamp.width), 0);
    stamp.target.y = MAX (region.box.y - stamp.height, 0);
  }
  g_array_append_val (stamps, stamp);
}

static void
add_regions (GstCLOverlay *self, GArray *stamps, GstBuffer *buffer)
{
  const Settings *settings = self->parent.settings;
  g_autoptr (GArray) labels = g_array_new (FALSE, FALSE, sizeof (GstCLStamp));
  gpointer state = NULL;
  gint list_end = 0;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    GstVideoRegionOfInterestMeta *roi = (GstVideoRegionOfInterestMeta *) meta;
    const gchar *name = g_quark_to_string (roi->roi_type);
    Region region = read_region (roi, &self->parent.in_info);

    if (region.box.w == 0 || region.box.h == 0)
      continue;
    if (!region.is_listed)
      add_box (stamps, region.box, self->line_width, region.color);
    if (settings->draw_labels)
      add_label (self, labels, name ? name : "", region, &list_end);
  }

  /* Labels go over all boxes, and the best, which came first, over the rest. */
  for (guint i = labels->len; i-- > 0;)
    g_array_append_val (stamps, g_array_index (labels, GstCLStamp, i));
}

static gint
to_pixel (gdouble fraction, guint length)
{
  return (gint) lround (fmin (fmax (fraction, 0), 1) * length);
}

/* An application may attach its own map, so nothing is taken for granted. */
static gboolean
add_class_map (GstCLOverlay *self, GArray *stamps, const GstStructure *fields,
    GError **error)
{
  const GstCLFrameInfo *video = &self->parent.in_info;
  const Settings *settings = self->parent.settings;
  guint32 opacity = (guint32) lround (settings->alpha * G_MAXUINT8) << 24;
  g_autoptr (GBytes) classes = NULL, colors = NULL;
  gdouble left, top, right, bottom;
  guint32 palette[N_LEVELS];
  gsize n_colors;
  GstCLStamp stamp;

  if (!gst_structure_get (fields, "classes", G_TYPE_BYTES, &classes, "colors",
          G_TYPE_BYTES, &colors, "width", G_TYPE_INT, &stamp.width, "height",
          G_TYPE_INT, &stamp.height, "left", G_TYPE_DOUBLE, &left, "top",
          G_TYPE_DOUBLE, &top, "right", G_TYPE_DOUBLE, &right, "bottom",
          G_TYPE_DOUBLE, &bottom, NULL) ||
      !classes || !colors || g_bytes_get_size (colors) < sizeof (guint32))
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "A " GST_CL_CLASS_MAP_META " needs the fields classes, colors, width, "
        "height, left, top, right and bottom, with the documented types.");
  if (stamp.width < 1 || stamp.height < 1 ||
      g_bytes_get_size (classes) != (guint64) stamp.width * stamp.height)
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "A " GST_CL_CLASS_MAP_META " of %dx%d has %" G_GSIZE_FORMAT " classes. "
        "It needs one byte for each pixel.",
        stamp.width, stamp.height, g_bytes_get_size (classes));

  n_colors = MIN (g_bytes_get_size (colors) / sizeof (guint32), N_LEVELS);
  memcpy (
      palette, g_bytes_get_data (colors, NULL), n_colors * sizeof (guint32));
  for (gsize i = 0; i < n_colors; i++)
    palette[i] = opacity | (palette[i] & ~OPAQUE);

  stamp.target.x = to_pixel (left, video->width);
  stamp.target.y = to_pixel (top, video->height);
  stamp.target.w = to_pixel (right, video->width) - stamp.target.x;
  stamp.target.h = to_pixel (bottom, video->height) - stamp.target.y;
  stamp.stride = stamp.width;
  stamp.indices = g_steal_pointer (&classes);
  stamp.palette = g_bytes_new (palette, n_colors * sizeof (guint32));
  g_array_append_val (stamps, stamp);
  return TRUE;
}

static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  return gst_buffer_get_meta (
             input, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) ||
          gst_buffer_get_custom_meta (input, GST_CL_CLASS_MAP_META)
      ? GST_CL_OUTPUT_IN_PLACE
      : GST_CL_OUTPUT_FORWARD;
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
    GstCustomMeta *custom = (GstCustomMeta *) meta;

    if (gst_meta_info_is_custom (meta->info) &&
        gst_custom_meta_has_name (custom, GST_CL_CLASS_MAP_META) &&
        !add_class_map (
            self, stamps, gst_custom_meta_get_structure (custom), error))
      return FALSE;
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
  gst_cl_results_register_meta ();

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, alpha),
      g_param_spec_double ("alpha", "Alpha", "The opacity of segmentation", 0,
          1, 0.5, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (Settings, draw_labels),
      g_param_spec_boolean ("draw-labels", "Draw labels",
          "Write the name and score of each result", TRUE,
          GST_CL_PARAM_CONTROLLABLE));

  filter_class->configure = configure;
  filter_class->choose_output = choose_output;
  filter_class->process = process;
  filter_class->reset = reset;
}

static void
gst_cl_overlay_init (GstCLOverlay *self)
{
}
