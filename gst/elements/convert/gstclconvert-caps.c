/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The caps that clconvert offers. */
#include "gstclconvert-caps.h"

static void
copy_field (GstStructure *to, const GstStructure *from, const gchar *name)
{
  if (gst_structure_has_field (from, name))
    gst_structure_set_value (to, name, gst_structure_get_value (from, name));
}

/* All of @kind that @fields can be converted to or from. */
static GstCaps *
open_up (const GstStructure *fields, GstCLKind kind, GstPadDirection direction)
{
  GstCaps *caps = gst_cl_caps_new (kind);
  GstStructure *any = gst_caps_get_structure (caps, 0);

  if (kind == GST_CL_VIDEO && gst_structure_has_name (fields, "video/x-raw")) {
    GstStructure *kept = gst_structure_copy (fields);

    gst_structure_remove_fields (
        kept, "colorimetry", "chroma-site", RATIO, NULL);
    if (direction == GST_PAD_SRC)
      gst_structure_remove_fields (kept, HDR_FIELDS, NULL);
    copy_field (kept, any, "format");
    copy_field (kept, any, "width");
    copy_field (kept, any, "height");
    gst_caps_unref (caps);
    return gst_caps_new_full (kept, NULL);
  }

  if (gst_structure_has_field (fields, "framerate")) {
    gst_caps_set_value (
        caps, "framerate", gst_structure_get_value (fields, "framerate"));
  }
  if (kind == GST_CL_VIDEO && direction == GST_PAD_SINK)
    gst_structure_set (
        any, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
  return caps;
}

/* Returns @fields as they are on the other side when nothing but the crop and
 * the turn is done, or NULL if the crop leaves nothing. */
static GstStructure *
reframe (const GstStructure *fields, const GstCLReframing *reframing,
    GstPadDirection direction)
{
  static const gchar *const sides[] = { "width", "height" };
  const gint64 cuts[] = { reframing->cut_width, reframing->cut_height };
  g_autoptr (GstStructure) other = gst_structure_copy (fields);
  gboolean is_upstream = direction == GST_PAD_SRC;
  gint length, n, d;

  if (is_tensor (fields))
    return g_steal_pointer (&other);

  for (guint i = 0; i < G_N_ELEMENTS (sides); i++) {
    const gchar *to = sides[i ^ reframing->transposes];
    gint64 cut = is_upstream ? -cuts[i ^ reframing->transposes] : cuts[i];

    if (gst_structure_get_int (fields, sides[i], &length)) {
      if (length - cut < 1 || length - cut > G_MAXINT)
        return NULL;
      gst_structure_set (other, to, G_TYPE_INT, (gint) (length - cut), NULL);
    } else if (gst_structure_has_field (fields, sides[i])) {
      gst_structure_set_value (
          other, to, gst_structure_get_value (fields, sides[i]));
    } else {
      gst_structure_remove_field (other, to);
    }
  }

  if (reframing->transposes || reframing->may_swap_fields)
    gst_structure_remove_field (other, "field-order");
  if (!reframing->transposes)
    return g_steal_pointer (&other);

  if (gst_structure_get_fraction (fields, RATIO, &n, &d) && n > 0)
    gst_structure_set (other, RATIO, GST_TYPE_FRACTION, d, n, NULL);
  /* Fields cannot be columns, so a turned frame is one picture. */
  if (is_upstream)
    gst_structure_remove_field (other, "interlace-mode");
  else if (gst_structure_has_field (other, "interlace-mode"))
    gst_structure_set (
        other, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
  return g_steal_pointer (&other);
}

/* Upstream takes the first that suits it, so the least work comes first: no
 * change, then the same size, then anything. */
GstCaps *
gst_cl_convert_transform_formats (
    const GstCLReframing *reframing, GstPadDirection direction, GstCaps *caps)
{
  GstCaps *result = gst_caps_new_empty ();
  GstCaps *others = gst_caps_new_empty ();
  g_autoptr (GstCaps) reframed = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *given = gst_caps_get_structure (caps, i);
    GstStructure *fields = reframe (given, reframing, direction);

    /* Such caps are refused later, with a message that names the crop. */
    gst_caps_append_structure (
        reframed, fields ? fields : gst_structure_copy (given));
    if (!fields)
      continue;
    if (!is_tensor (fields) || direction == GST_PAD_SRC)
      result = gst_caps_merge_structure (result, gst_structure_copy (fields));
    if (gst_structure_has_name (fields, "video/x-raw") &&
        direction == GST_PAD_SRC) {
      GstCaps *same_size = open_up (fields, GST_CL_VIDEO, direction);

      copy_field (gst_caps_get_structure (same_size, 0), fields, "width");
      copy_field (gst_caps_get_structure (same_size, 0), fields, "height");
      others = gst_caps_merge (others, same_size);
    }
  }
  for (GstCLKind kind = GST_CL_VIDEO; kind <= GST_CL_TENSOR; kind <<= 1) {
    for (guint i = 0; i < gst_caps_get_size (reframed); i++) {
      others = gst_caps_merge (others,
          open_up (gst_caps_get_structure (reframed, i), kind, direction));
    }
  }
  gst_caps_append (result, others);
  return result;
}
