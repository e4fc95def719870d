/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/results/gstnnlabels.h>
#include <gst/common/gstclfile.h>

#include <string.h>

#ifdef HAVE_JSON_GLIB
#include <json-glib/json-glib.h>
#endif

#define MAX_NAME_LENGTH 1024
#define IMAGENET_CLASSES 1000
/* json-glib has no limits of its own. It recurses for each bracket, and takes
 * far more memory for a value than its text. */
#define MAX_JSON_BRACKETS (1 << 14)
#define MAX_JSON_SIZE (1 << 20)

struct _GstNnLabels {
  GPtrArray *names;
  GArray *colors; /* guint32; empty for a plain list */
};

/* Class 0 is usually the background. */
static const guint32 palette[] = { 0x808080, 0x3cb44b, 0xe6194b, 0xffe119,
  0x4363d8, 0xf58231, 0x911eb4, 0x42d4f4, 0xf032e6, 0xbfef45, 0x469990,
  0x9a6324, 0x800000 };
/* Grey suits a map's background, but a detector's class 0 is often people. */
#define BOX_IN_PLACE_OF_GREY 0xff7fbf

void
gst_nn_labels_free (GstNnLabels *labels)
{
  g_ptr_array_unref (labels->names);
  g_array_unref (labels->colors);
  g_free (labels);
}

static GstNnLabels *
create_empty (void)
{
  GstNnLabels *labels = g_new0 (GstNnLabels, 1);

  labels->names = g_ptr_array_new_with_free_func (g_free);
  labels->colors = g_array_new (FALSE, FALSE, sizeof (guint32));
  return labels;
}

guint
gst_nn_labels_count (const GstNnLabels *labels)
{
  return labels->names->len;
}

/* TensorFlow's ImageNet models are the ones with 1,001 outputs. */
gboolean
gst_nn_labels_fit (
    GstNnLabels *labels, guint n_classes, gboolean has_background)
{
  guint count = labels->names->len;
  gboolean names_background = count > 0 &&
      g_regex_match_simple ("^[^a-z]*(background|dummy|\\?\\?\\?)[^a-z]*$",
          labels->names->pdata[0], G_REGEX_CASELESS, 0);

  if (names_background && count == n_classes + 1) {
    g_ptr_array_remove_index (labels->names, 0);
    if (labels->colors->len > 0)
      g_array_remove_index (labels->colors, 0);
  } else if (!names_background && count + 1 == n_classes &&
      (has_background || count == IMAGENET_CLASSES)) {
    g_ptr_array_insert (labels->names, 0, g_strdup ("background"));
    if (labels->colors->len > 0)
      g_array_prepend_val (labels->colors, palette[0]);
  }
  return labels->names->len == n_classes;
}

gchar *
gst_nn_labels_dup_name (const GstNnLabels *labels, guint class_id)
{
  if (labels && class_id < labels->names->len) {
    const gchar *name = labels->names->pdata[class_id];

    if (*name)
      return g_strdup (name);
  }
  return g_strdup_printf ("%u", class_id);
}

guint32
gst_nn_labels_get_color (const GstNnLabels *labels, guint class_id)
{
  if (labels && class_id < labels->colors->len)
    return g_array_index (labels->colors, guint32, class_id);
  return palette[class_id % G_N_ELEMENTS (palette)];
}

guint32
gst_nn_labels_get_box_color (const GstNnLabels *labels, guint class_id)
{
  gboolean is_given = labels && class_id < labels->colors->len;
  guint32 color = gst_nn_labels_get_color (labels, class_id);

  return is_given || color != palette[0] ? color : BOX_IN_PLACE_OF_GREY;
}

static gboolean
add_name (GstNnLabels *labels, const gchar *name, GError **error)
{
  if (!g_utf8_validate (name, -1, NULL))
    return GST_NN_FAIL (error, INVALID, "the label is not valid UTF-8");
  if (!gst_nn_check_range ("the label's length", (gint64) strlen (name), 0,
          MAX_NAME_LENGTH, error))
    return FALSE;
  g_ptr_array_add (labels->names, g_strstrip (g_strdup (name)));
  return TRUE;
}

#ifdef HAVE_JSON_GLIB
static gboolean
parse_color (JsonNode *node, guint32 *color, GError **error)
{
  JsonArray *bgr =
      JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;

  if (!bgr || json_array_get_length (bgr) != 3)
    return GST_NN_FAIL (
        error, INVALID, "\"color_bgr\" must be an array of three numbers");

  *color = 0;
  for (guint i = 0; i < 3; i++) {
    JsonNode *level = json_array_get_element (bgr, i);
    GType type = json_node_get_value_type (level);
    gdouble value = type == G_TYPE_INT64 || type == G_TYPE_DOUBLE
        ? json_node_get_double (level)
        : -1;

    if (!(value >= 0 && value <= G_MAXUINT8))
      return GST_NN_FAIL (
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
add_object (GstNnLabels *labels, JsonNode *object, GError **error)
{
  JsonNode *name = get_member (object, "label");
  JsonNode *bgr = get_member (object, "color_bgr");
  guint32 color = gst_nn_labels_get_color (NULL, labels->names->len);

  if (!name || json_node_get_value_type (name) != G_TYPE_STRING)
    return GST_NN_FAIL (error, INVALID, "it needs a \"label\" string");
  if (bgr && !parse_color (bgr, &color, error))
    return FALSE;
  g_array_append_val (labels->colors, color);
  return add_name (labels, json_node_get_string (name), error);
}

static gboolean
check_json_size (const gchar *text, GError **error)
{
  gsize size = 0, n_brackets = 0;

  for (; text[size]; size++)
    n_brackets += text[size] == '[' || text[size] == '{';
  return (size <= MAX_JSON_SIZE && n_brackets <= MAX_JSON_BRACKETS) ||
      GST_NN_FAIL (error, TOO_LARGE,
          "the JSON has %" G_GSIZE_FORMAT " bytes and %" G_GSIZE_FORMAT
          " brackets, and the limits are %d and %d. Use a plain list",
          size, n_brackets, MAX_JSON_SIZE, MAX_JSON_BRACKETS);
}

static gboolean
parse_json (GstNnLabels *labels, const gchar *text, GError **error)
{
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GError) cause = NULL;
  JsonNode *objects;
  JsonArray *array;

  if (!check_json_size (text, error))
    return FALSE;
  if (!json_parser_load_from_data (parser, text, -1, &cause)) {
    /* json-glib quotes the text, and may cut it inside a character. */
    g_autofree gchar *message = g_utf8_make_valid (cause->message, -1);

    return GST_NN_FAIL (error, INVALID, "%s", message);
  }

  objects = get_member (json_parser_get_root (parser), "objects");
  if (!objects || !JSON_NODE_HOLDS_ARRAY (objects))
    return GST_NN_FAIL (error, INVALID,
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

#else
static gboolean
parse_json (GstNnLabels *labels, const gchar *text, GError **error)
{
  return GST_NN_FAIL (error, UNSUPPORTED,
      "it is JSON, and the plugin was built without json-glib. Use a plain "
      "list, with one name on each line");
}
#endif

/* Empty lines at the end name no class. */
static gboolean
parse_list (GstNnLabels *labels, const gchar *const *lines, GError **error)
{
  guint count = 0;

  for (guint i = 0; lines[i]; i++) {
    if (!add_name (labels, lines[i], error)) {
      g_prefix_error (error, "line %u: ", i + 1);
      return FALSE;
    }
    if (*(const gchar *) labels->names->pdata[i])
      count = i + 1;
  }
  g_ptr_array_set_size (labels->names, (gint) count);
  return TRUE;
}

GstNnLabels *
gst_nn_labels_new (const gchar *const *names, GError **error)
{
  g_autoptr (GstNnLabels) labels = create_empty ();

  return parse_list (labels, names, error) ? g_steal_pointer (&labels) : NULL;
}

GstNnLabels *
gst_nn_labels_parse (GBytes *bytes, GError **error)
{
  g_auto (GStrv) lines = gst_cl_file_split_lines (bytes, error);
  g_autoptr (GstNnLabels) labels = create_empty ();
  g_autofree gchar *text = NULL;
  gboolean is_json;

  if (!lines)
    return NULL;

  /* A plain list may well start with "[background]", and JSON after some other
   * text must not pass for a list. */
  text = g_strjoinv ("\n", lines);
  is_json = g_regex_match_simple (
      "^\\s*({|\\[\\s*[{\"])|\"objects\"\\s*:", text, G_REGEX_RAW, 0);
  if (!(is_json ? parse_json (labels, text, error)
                : parse_list (labels, (const gchar *const *) lines, error)))
    return NULL;
  if (labels->names->len == 0) {
    g_set_error (
        error, GST_NN_ERROR, GST_NN_ERROR_INVALID, "the file holds no labels");
    return NULL;
  }
  return g_steal_pointer (&labels);
}

GstNnLabels *
gst_nn_labels_load (const gchar *path, GError **error)
{
  g_autoptr (GBytes) bytes =
      gst_cl_file_read (path, GST_CL_MAX_TEXT_SIZE, error);
  GstNnLabels *labels = bytes ? gst_nn_labels_parse (bytes, error) : NULL;

  if (bytes && !labels)
    gst_cl_file_name_in_error ("Labels file", path, error);
  return labels;
}
