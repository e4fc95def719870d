/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tensor, Bayer and video caps. GStreamer's reader of caps strings is not the
 * subject, so the input is the media type and then a line for each field: a
 * letter for its type, its name, "=" and its value. */
#include "fuzz.h"

#include <string.h>

static void
add_seeds (GPtrArray *seeds)
{
  fuzz_add_text (seeds,
      "0\nsformat=static\ninum_tensors=1\nstypes=uint8\n"
      "sdimensions=3:640: 480:1:1\nslayout=nhwc\ndscale=0.5\nizero-point=128");
  fuzz_add_text (seeds, "0\nstypes=int16\nidimensions=1000\nfscale=2");
  fuzz_add_text (
      seeds, "1\nstype=float32\nsdimension=20000:999:25\nslayout=nchw");
  fuzz_add_text (seeds, "2\nsformat=rggb12le\niwidth=31623\niheight=31621");
  fuzz_add_text (seeds, "3\nsformat=YUY2\niwidth=31623\niheight=31621");
  fuzz_add_text (seeds,
      "3\nsformat=I420\niwidth=321\niheight=241\nsinterlace-mode=interleaved");
}

static void
set_field (GstStructure *fields, gchar type, const gchar *name, gchar *value)
{
  gdouble real = g_ascii_strtod (value, NULL);

  if (type == 'i')
    gst_structure_set (fields, name, G_TYPE_INT,
        (gint) g_ascii_strtoll (value, NULL, 10), NULL);
  else if (type == 'd')
    gst_structure_set (fields, name, G_TYPE_DOUBLE, real, NULL);
  else if (type == 'f')
    gst_structure_set (fields, name, G_TYPE_FLOAT, real, NULL);
  else if (type == 'b')
    gst_structure_set (fields, name, G_TYPE_BOOLEAN, real != 0, NULL);
  else
    gst_structure_set (fields, name, G_TYPE_STRING, value, NULL);
}

static GstCaps *
make_caps (const guint8 *data, gsize size)
{
  static const gchar *const media_types[] = { "other/tensors", "other/tensor",
    "video/x-bayer", "video/x-raw" };
  /* GLib would keep every other name for good. */
  static const gchar *const names[] = { "format", "num_tensors", "type",
    "types", "dimension", "dimensions", "layout", "scale", "zero-point",
    "width", "height", "interlace-mode", "colorimetry", "chroma-site",
    "framerate", "views", NULL };
  g_autofree gchar *text =
      g_utf8_make_valid ((const gchar *) data, (gssize) size);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  GstStructure *fields = gst_structure_new_empty (
      media_types[data[0] % G_N_ELEMENTS (media_types)]);

  for (guint i = 1; lines[i]; i++) {
    gchar *equals = strchr (lines[i], '=');

    if (!equals || equals == lines[i])
      continue;
    *equals = '\0';
    if (g_strv_contains (names, lines[i] + 1))
      set_field (fields, lines[i][0], lines[i] + 1, equals + 1);
  }
  return gst_caps_new_full (fields, NULL);
}

/* Kernels trust that every row lies inside the frame. */
static void
check_planes (const GstCLFrameInfo *info)
{
  g_assert_cmpuint (info->size, <=, GST_CL_MAX_FRAME_SIZE);
  g_assert_true (info->n_planes >= 1 && info->n_planes <= GST_CL_MAX_PLANES);
  for (guint i = 0; i < info->n_planes; i++) {
    const GstCLPlaneInfo *plane = &info->planes[i];
    gdouble rows = (gdouble) plane->height * plane->layers;
    gdouble row_size = (gdouble) plane->row_samples * info->sample.size;

    g_assert_true (rows >= 1 && row_size >= 1);
    g_assert_cmpuint (plane->row_samples % plane->period, ==, 0);
    g_assert_cmpfloat (row_size, <=, plane->stride);
    g_assert_cmpfloat (
        plane->offset + (rows - 1) * plane->stride + row_size, <=, info->size);
  }
}

static gboolean
run (const guint8 *data, gsize size)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCaps) caps =
      size ? make_caps (data, size) : gst_caps_new_any ();
  GstCLFrameInfo info;
  gboolean accepted = gst_cl_frame_info_from_caps (&info, caps, &error);

  if (accepted) {
    check_planes (&info);
    g_free (gst_cl_frame_info_to_string (&info));
  }
  return fuzz_check_outcome (accepted, error);
}

const FuzzTarget fuzz_caps = { "caps", add_seeds, run };
