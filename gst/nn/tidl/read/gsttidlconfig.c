/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/tidl/read/gsttidlconfig.h>
#include <gst/common/gstclfile.h>

#include <string.h>

#define BLANKS " \t"
#define MAX_QUOTED_LENGTH 60
#define UNUSED (-1)
#define FIELD(name) G_STRUCT_OFFSET (GstTidlConfig, name)

typedef enum {
  VALUE_PATH,
  VALUE_INTEGER,
  VALUE_BOOLEAN,
  VALUE_NUMBERS,
  VALUE_PAIRS,
} ValueType;

typedef struct {
  const gchar *name;
  ValueType type;
  gint field;
  gint min, max;

} Key;

static const Key keys[] = {
  { "netBinFile", VALUE_PATH, FIELD (net_path) },
  { "paramsBinFile", VALUE_PATH, FIELD (params_path) },
  { "inWidth", VALUE_INTEGER, UNUSED, G_MININT, G_MAXINT },
  { "inHeight", VALUE_INTEGER, UNUSED, G_MININT, G_MAXINT },
  { "inNumChannels", VALUE_INTEGER, UNUSED, G_MININT, G_MAXINT },
  { "preProcType", VALUE_INTEGER, FIELD (preprocess_type), 0, 4 },
  { "numFrames", VALUE_INTEGER, UNUSED, G_MININT, G_MAXINT },
  { "inData", VALUE_PATH, UNUSED },
  { "outData", VALUE_PATH, UNUSED },
  { "quantHistoryParam1", VALUE_INTEGER, FIELD (history.early_weight), 0, 100 },
  { "quantHistoryParam2", VALUE_INTEGER, FIELD (history.late_weight), 0, 100 },
  { "quantMargin", VALUE_INTEGER, FIELD (history.margin), 0, 1000 },
  { "enableTrace", VALUE_BOOLEAN, UNUSED },
  { "layerIndex2LayerGroupId", VALUE_PAIRS, UNUSED },
  { "inConvType", VALUE_NUMBERS, UNUSED },
  { "inIsSigned", VALUE_NUMBERS, UNUSED },
  { "inIsNCHW", VALUE_NUMBERS, UNUSED },
  { "inScaleF2Q", VALUE_NUMBERS, UNUSED },
  { "outConvType", VALUE_NUMBERS, UNUSED },
  { "outIsSigned", VALUE_NUMBERS, UNUSED },
  { "outIsNCHW", VALUE_NUMBERS, UNUSED },
  { "outScaleF2Q", VALUE_NUMBERS, UNUSED },
};

GstTidlConfig *
gst_tidl_config_new (void)
{
  GstTidlConfig *config = g_new0 (GstTidlConfig, 1);

  config->history = (GstTidlHistory){ .early_weight = 20, .late_weight = 5 };
  return config;
}

void
gst_tidl_config_free (GstTidlConfig *config)
{
  g_free (config->net_path);
  g_free (config->params_path);
  g_free (config);
}

static gboolean
fail_expecting (const gchar *expected, const gchar *text, GError **error)
{
  g_autofree gchar *start = g_strndup (text, MAX_QUOTED_LENGTH);
  g_autofree gchar *printable = g_utf8_make_valid (start, -1);

  return GST_NN_FAIL (
      error, INVALID, "expected %s but found \"%s\"", expected, printable);
}

/* Text after a value is ignored, but "1.5" and "0x10" are not 1 and 0. */
static gboolean
ends_value (const gchar *rest)
{
  return !g_ascii_isalnum (rest[0]) &&
      !((rest[0] == '.' || rest[0] == ',') && g_ascii_isdigit (rest[1]));
}

static gboolean
parse_path (const Key *key, gchar *text, GstTidlConfig *config, GError **error)
{
  if (text[0] == '"') {
    gchar *end = strchr (text + 1, '"');

    if (!end)
      return fail_expecting ("a path with a closing quote", text, error);
    *end = '\0';
    text++;
  } else {
    for (gchar *next = text; *next; next++) {
      if (*next == '#' && g_ascii_isspace (next[-1])) {
        *next = '\0';
        break;
      }
    }
    g_strchomp (text);
  }

  if (key->field != UNUSED) {
    gchar **path = G_STRUCT_MEMBER_P (config, key->field);

    if (!*text)
      return fail_expecting ("a path", text, error);
    g_free (*path);
    *path = g_strdup (text);
  }
  return TRUE;
}

static gboolean
parse_integer (
    const Key *key, const gchar *text, GstTidlConfig *config, GError **error)
{
  gchar *end;
  gint64 value = g_ascii_strtoll (text, &end, 10);

  if (end == text || !ends_value (end))
    return fail_expecting ("a whole number", text, error);
  if (!gst_nn_check_range (key->name, value, key->min, key->max, error))
    return FALSE;
  if (key->field != UNUSED)
    G_STRUCT_MEMBER (gint, config, key->field) = (gint) value;
  return TRUE;
}

static gboolean
starts_with_word (const gchar *text, const gchar *word)
{
  return g_ascii_strncasecmp (text, word, strlen (word)) == 0 &&
      ends_value (text + strlen (word));
}

static gboolean
parse_value (const Key *key, gchar *text, GstTidlConfig *config, GError **error)
{
  gchar *end;

  switch (key->type) {
    case VALUE_PATH:
      return parse_path (key, text, config, error);
    case VALUE_INTEGER:
      return parse_integer (key, text, config, error);
    case VALUE_BOOLEAN:
      return starts_with_word (text, "true") ||
          starts_with_word (text, "false") ||
          fail_expecting ("true or false", text, error);
    case VALUE_NUMBERS:
      g_ascii_strtod (text, &end);
      return end != text || fail_expecting ("numbers", text, error);
    case VALUE_PAIRS:
      return g_regex_match_simple ("^{(\\s*+{\\s*+-?\\d++\\s*+,\\s*+-?\\d++\\s*"
                                   "+}\\s*+,?)*+\\s*+}",
                 text, G_REGEX_RAW, 0) ||
          fail_expecting ("pairs such as { {12, 2}, {13, 2} }", text, error);
  }
  g_return_val_if_reached (FALSE);
}

static gboolean
parse_line (gchar *line, GstTidlConfig *config, GError **error)
{
  gchar *value;

  g_strstrip (line);
  if (line[0] == '\0' || line[0] == '#')
    return TRUE;

  value = strchr (line, '=');
  if (!value)
    return fail_expecting ("key = value", line, error);
  *value++ = '\0';
  g_strchomp (line);

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++) {
    if (g_ascii_strcasecmp (line, keys[i].name) == 0) {

      return parse_value (
          &keys[i], value + strspn (value, BLANKS), config, error);
    }
  }
  return fail_expecting (
      "a key of a TIDL inference configuration", line, error);
}

GstTidlConfig *
gst_tidl_config_parse (GBytes *bytes, GError **error)
{
  g_autoptr (GstTidlConfig) config = gst_tidl_config_new ();
  g_auto (GStrv) lines = gst_cl_file_split_lines (bytes, error);

  if (!lines)
    return NULL;

  for (guint i = 0; lines[i]; i++) {
    if (!parse_line (lines[i], config, error)) {
      g_prefix_error (error, "line %u: ", i + 1);
      return NULL;
    }
  }
  return g_steal_pointer (&config);
}

gchar *
gst_tidl_config_find_file (const gchar *config_path, const gchar *path)
{
  g_autofree gchar *child = NULL;

  if (g_file_test (path, G_FILE_TEST_EXISTS))
    return g_strdup (path);
  if (g_path_is_absolute (path))
    return NULL;

  child = g_canonicalize_filename (config_path, NULL);
  while (TRUE) {
    g_autofree gchar *folder = g_path_get_dirname (child);
    g_autofree gchar *candidate = g_build_filename (folder, path, NULL);

    if (g_file_test (candidate, G_FILE_TEST_EXISTS))
      return g_steal_pointer (&candidate);
    if (g_str_equal (folder, child))
      return NULL;
    g_free (child);
    child = g_steal_pointer (&folder);
  }
}
