/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidllabels.h>
#include <gst/common/gstclfile.h>

#include <json-glib/json-glib.h>
#include <string.h>

#define MAX_NAME_LENGTH 1024
/* json-glib recurses once per level, and older versions have no limit. */
#define MAX_JSON_DEPTH 64

struct _GstTidlLabels {
  GPtrArray *names;
  GArray *colors; /* guint32; empty for a plain list */
};

/* Class 0 is usually the background. */
static const guint32 palette[] = { 0x808080, 0x3cb44b, 0xe6194b, 0xffe119,
  0x4363d8, 0xf58231, 0x911eb4, 0x42d4f4, 0xf032e6, 0xbfef45, 0x469990,
  0x9a6324, 0x800000 };

void
gst_tidl_labels_free (GstTidlLabels *labels)
{
  g_ptr_array_unref (labels->names);
  g_array_unref (labels->colors);
  g_free (labels);
}

gchar *
gst_tidl_labels_dup_name (const GstTidlLabels *labels, guint class_id)
{
  if (labels && class_id < labels->names->len) {
    const gchar *name = labels->names->pdata[class_id];

    if (*name)
      return g_strdup (name);
  }
  return g_strdup_printf ("%u", class_id);
}

guint32
gst_tidl_labels_get_color (const GstTidlLabels *labels, guint class_id)
{
  if (labels && class_id < labels->colors->len)
    return g_array_index (labels->colors, guint32, class_id);
  return palette[class_id % G_N_ELEMENTS (palette)];
}

static gboolean
add_name (GstTidlLabels *labels, const gchar *name, GError **error)
{
  if (!g_utf8_validate (name, -1, NULL))
    return GST_TIDL_FAIL (
        error, INVALID, "the label is not valid UTF-8. Save the file as UTF-8");
  if (!gst_tidl_check_range ("the label's length", (gint64) strlen (name), 0,
          MAX_NAME_LENGTH, error))
    return FALSE;
  g_ptr_array_add (labels->names, g_strstrip (g_strdup (name)));
  return TRUE;
}

static gboolean
parse_color (JsonNode *node, guint32 *color, GError **error)
{
  JsonArray *bgr =
      JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;

  if (!bgr || json_array_get_length (bgr) != 3)
    return GST_TIDL_FAIL (
        error, INVALID, "\"color_bgr\" must be an array of three numbers");

  *color = 0;
  for (guint i = 0; i < 3; i++) {
    JsonNode *level = json_array_get_element (bgr, i);
    GType type = json_node_get_value_type (level);
    gdouble value = type == G_TYPE_INT64 || type == G_TYPE_DOUBLE
        ? json_node_get_double (level)
        : -1;

    if (!(value >= 0 && value <= G_MAXUINT8))
      return GST_TIDL_FAIL (
          error, INVALID, "\"color_bgr\" must hold numbers from 0 to 255");
    *color |= (guint32) value << (8 * i);
  }
  return TRUE;
}

static JsonNode *
get_member (JsonNode *node, const gchar *name)
{
  return node && JSON_NODE_HOLDS_OBJECT (node)
      ? json_object_get_member (json_node_get_object (node), name)
      : NULL;
}

static gboolean
add_object (GstTidlLabels *labels, JsonNode *object, GError **error)
{
  JsonNode *name = get_member (object, "label");
  JsonNode *bgr = get_member (object, "color_bgr");
  guint32 color = gst_tidl_labels_get_color (NULL, labels->names->len);

  if (!name || json_node_get_value_type (name) != G_TYPE_STRING)
    return GST_TIDL_FAIL (error, INVALID, "it needs a \"label\" string");
  if (bgr && !parse_color (bgr, &color, error))
    return FALSE;
  g_array_append_val (labels->colors, color);
  return add_name (labels, json_node_get_string (name), error);
}

/* Comments are refused because brackets in them would hide the depth. */
static gboolean
check_structure (const gchar *text, GError **error)
{
  gchar quote = '\0';
  gint depth = 0, n_values = 0;

  for (; *text && depth <= MAX_JSON_DEPTH; text++) {
    if (!quote && strchr ("[{,", *text) && ++n_values > GST_CL_MAX_TEXT_ITEMS)
      return GST_TIDL_FAIL (error, TOO_LARGE,
          "the JSON has more values than the limit, %d", GST_CL_MAX_TEXT_ITEMS);
    if (quote && *text == '\\' && text[1])
      text++;
    else if (quote)
      quote = *text == quote ? '\0' : quote;
    else if (*text == '"' || *text == '\'')
      quote = *text;
    else if (*text == '[' || *text == '{')
      depth++;
    else if (*text == ']' || *text == '}')
      depth--;
    else if (*text == '/' || *text == '#')
      return GST_TIDL_FAIL (error, INVALID, "JSON cannot hold comments");
  }
  return depth <= MAX_JSON_DEPTH ||
      GST_TIDL_FAIL (error, TOO_LARGE,
          "the JSON is nested more than %d levels deep", MAX_JSON_DEPTH);
}

static gboolean
parse_json (GstTidlLabels *labels, const gchar *text, GError **error)
{
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GError) cause = NULL;
  JsonNode *objects;
  JsonArray *array;

  if (!check_structure (text, error))
    return FALSE;
  if (!json_parser_load_from_data (parser, text, -1, &cause)) {
    /* json-glib quotes the text, and may cut it inside a character. */
    g_autofree gchar *message = g_utf8_make_valid (cause->message, -1);

    return GST_TIDL_FAIL (error, INVALID, "%s", message);
  }

  objects = get_member (json_parser_get_root (parser), "objects");
  if (!objects || !JSON_NODE_HOLDS_ARRAY (objects))
    return GST_TIDL_FAIL (error, INVALID,
        "the JSON must look like { \"objects\": [ { \"label\": \"road\" } ] }");

  array = json_node_get_array (objects);
  for (guint i = 0; i < json_array_get_length (array); i++) {
    if (!add_object (labels, json_array_get_element (array, i), error)) {
      g_prefix_error (error, "object %u: ", i);
      return FALSE;
    }
  }
  return TRUE;
}

static gboolean
parse_list (GstTidlLabels *labels, GStrv lines, GError **error)
{
  for (guint i = 0; lines[i]; i++) {
    if (!add_name (labels, lines[i], error)) {
      g_prefix_error (error, "line %u: ", i + 1);
      return FALSE;
    }
  }
  return TRUE;
}

GstTidlLabels *
gst_tidl_labels_parse (GBytes *bytes, GError **error)
{
  g_auto (GStrv) lines = gst_cl_file_split_lines (bytes, error);
  g_autoptr (GstTidlLabels) labels = NULL;
  g_autofree gchar *text = NULL;
  gboolean is_json;

  if (!lines)
    return NULL;

  labels = g_new0 (GstTidlLabels, 1);
  labels->names = g_ptr_array_new_with_free_func (g_free);
  labels->colors = g_array_new (FALSE, FALSE, sizeof (guint32));

  /* A plain list may well start with "[background]", and JSON after some other
   * text must not pass for a list. */
  text = g_strjoinv ("\n", lines);
  is_json = g_regex_match_simple (
      "^\\s*({|\\[\\s*[{\"])|\"objects\"\\s*:", text, G_REGEX_RAW, 0);
  if (!(is_json ? parse_json (labels, text, error)
                : parse_list (labels, lines, error)))
    return NULL;
  if (labels->names->len == 0) {
    g_set_error (error, GST_TIDL_ERROR, GST_TIDL_ERROR_INVALID,
        "the file holds no labels");
    return NULL;
  }
  return g_steal_pointer (&labels);
}
