/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstcllettering.h"

#ifdef HAVE_PANGO
#include <pango/pangocairo.h>

#define N_LEVELS 256
/* Text grows with the frame's height. */
#define FONT_DIVISOR 45
#define MIN_FONT_SIZE 11
#define MAX_FONT_SIZE 200
#define MAX_LABEL_WIDTH 4096

struct _GstCLLettering {
  PangoLayout *layout;
  gint margin;
};

GstCLLettering *
gst_cl_lettering_new (gint width, gint height, gint margin)
{
  GstCLLettering *self = g_new (GstCLLettering, 1);
  /* The default font map belongs to one thread, and ours may change. */
  PangoFontMap *fonts = pango_cairo_font_map_new ();
  PangoContext *context = pango_font_map_create_context (fonts);
  PangoFontDescription *font = pango_font_description_from_string ("Sans");

  *self = (GstCLLettering){ pango_layout_new (context), margin };
  pango_font_description_set_absolute_size (font,
      PANGO_SCALE *
          CLAMP (height / FONT_DIVISOR, MIN_FONT_SIZE, MAX_FONT_SIZE));
  pango_layout_set_font_description (self->layout, font);
  pango_layout_set_single_paragraph_mode (self->layout, TRUE);
  pango_layout_set_auto_dir (self->layout, FALSE);
  pango_layout_set_ellipsize (self->layout, PANGO_ELLIPSIZE_MIDDLE);
  pango_layout_set_width (
      self->layout, PANGO_SCALE * MIN (width, MAX_LABEL_WIDTH));
  pango_font_description_free (font);
  g_object_unref (context);
  g_object_unref (fonts);
  return self;
}

void
gst_cl_lettering_free (GstCLLettering *lettering)
{
  g_object_unref (lettering->layout);
  g_free (lettering);
}

GstVideoRectangle
gst_cl_lettering_set_text (GstCLLettering *lettering, const gchar *text)
{
  g_autofree gchar *valid = g_utf8_make_valid (text, -1);
  gint width, height;

  pango_layout_set_text (lettering->layout, valid, -1);
  pango_layout_get_pixel_size (lettering->layout, &width, &height);
  return (GstVideoRectangle){ 0, 0,
    CLAMP (width + 2 * lettering->margin, 1, MAX_LABEL_WIDTH),
    CLAMP (height, 1, 2 * MAX_FONT_SIZE) };
}

/* Returns the colours from @background to black or white, whichever stands out.
 */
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

GstCLStamp
gst_cl_lettering_render (
    GstCLLettering *lettering, GstVideoRectangle target, guint32 background)
{
  gint stride = cairo_format_stride_for_width (CAIRO_FORMAT_A8, target.w);
  gsize size = (gsize) stride * target.h;
  guint8 *coverage = g_malloc0 (size);
  cairo_surface_t *surface = cairo_image_surface_create_for_data (
      coverage, CAIRO_FORMAT_A8, target.w, target.h, stride);
  cairo_t *cairo = cairo_create (surface);

  cairo_move_to (cairo, lettering->margin, 0);
  pango_cairo_show_layout (cairo, lettering->layout);
  cairo_destroy (cairo);
  cairo_surface_finish (surface);
  cairo_surface_destroy (surface);
  return (GstCLStamp){ target, target.w, target.h, stride,
    g_bytes_new_take (coverage, size), make_ramp (background) };
}
#else
GstCLLettering *
gst_cl_lettering_new (gint width, gint height, gint margin)
{
  return NULL;
}

void
gst_cl_lettering_free (GstCLLettering *lettering)
{
}

GstVideoRectangle
gst_cl_lettering_set_text (GstCLLettering *lettering, const gchar *text)
{
  g_return_val_if_reached ((GstVideoRectangle){ 0 });
}

GstCLStamp
gst_cl_lettering_render (
    GstCLLettering *lettering, GstVideoRectangle target, guint32 background)
{
  g_return_val_if_reached ((GstCLStamp){ 0 });
}
#endif
