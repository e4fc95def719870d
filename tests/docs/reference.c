/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* docs-reference check|update FILE
 *
 * Writes the parts of FILE between "<!-- generated: NAME -->" and "<!-- end
 * -->" from the elements. NAME is an element, "index", "common" or "sides". It
 * leaves out what differs between versions of GStreamer: inherited properties,
 * and the lists of formats. */
#include <gst/cl/cl.h>
#include <string.h>

#define PLUGIN "opencl"

static void
add_text (GString *page, const gchar *text)
{
  for (; *text; text++) {
    if (strchr ("|*<\\", *text))
      g_string_append_c (page, '\\');
    g_string_append_c (page, *text);
  }
}

static void
add_range (GString *page, const gchar *type, gdouble low, gdouble high)
{
  g_string_append (page, type);
  if (high < G_MAXINT32)
    g_string_append_printf (page, ", %g to %g", low, high);
  else if (low > -G_MAXFLOAT && (low != 0 || *type != 'u'))
    g_string_append_printf (page, ", from %g", low);
}

static void
add_type (GString *page, GParamSpec *pspec)
{
  if (G_IS_PARAM_SPEC_UINT (pspec)) {
    add_range (page, "uint", G_PARAM_SPEC_UINT (pspec)->minimum,
        G_PARAM_SPEC_UINT (pspec)->maximum);
  } else if (G_IS_PARAM_SPEC_DOUBLE (pspec)) {
    add_range (page, "double", G_PARAM_SPEC_DOUBLE (pspec)->minimum,
        G_PARAM_SPEC_DOUBLE (pspec)->maximum);
  } else if (G_IS_PARAM_SPEC_STRING (pspec)) {
    g_string_append (page, "string");
  } else if (G_IS_PARAM_SPEC_ENUM (pspec) || G_IS_PARAM_SPEC_FLAGS (pspec)) {
    g_string_append (page, G_IS_PARAM_SPEC_ENUM (pspec) ? "enum" : "flags");
  } else {
    const gchar *name = g_type_name (pspec->value_type);

    g_string_append (page, name + (*name == 'g'));
  }
}

static void
add_flags (GString *page, GParamSpecFlags *pspec, guint flags)
{
  const gchar *before = "`";

  for (const GFlagsValue *v = pspec->flags_class->values; v->value_nick; v++) {
    if (flags & v->value) {
      g_string_append_printf (page, "%s%s", before, v->value_nick);
      before = "+";
    }
  }
  g_string_append (page, flags ? "`" : "0");
}

static void
add_default (GString *page, GParamSpec *pspec)
{
  const GValue *value = g_param_spec_get_default_value (pspec);

  if (G_VALUE_HOLDS_STRING (value) || G_VALUE_HOLDS_BOXED (value)) {
    if (G_VALUE_HOLDS_STRING (value) && g_value_get_string (value))
      g_string_append_printf (page, "`%s`", g_value_get_string (value));
  } else if (G_VALUE_HOLDS_DOUBLE (value)) {
    g_string_append_printf (page, "%g", g_value_get_double (value));
  } else if (G_VALUE_HOLDS_ENUM (value)) {
    GEnumValue *choice = g_enum_get_value (
        G_PARAM_SPEC_ENUM (pspec)->enum_class, g_value_get_enum (value));

    g_string_append_printf (page, "`%s`", choice->value_nick);
  } else if (G_VALUE_HOLDS_FLAGS (value)) {
    add_flags (page, G_PARAM_SPEC_FLAGS (pspec), g_value_get_flags (value));
  } else {
    g_autofree gchar *text = gst_value_serialize (value);

    g_string_append (page, text);
  }
}

static const gchar *
describe_mutability (GParamSpec *pspec)
{
  if (!(pspec->flags & G_PARAM_WRITABLE))
    return "read-only";
  if (pspec->flags & GST_PARAM_CONTROLLABLE)
    return "controllable";
  return pspec->flags & GST_PARAM_MUTABLE_PLAYING ? "playing" : "stopped";
}

static void
add_choice (GString *page, const gchar *nick, const gchar *meaning)
{
  g_string_append_printf (page, "| `%s` | ", nick);
  add_text (page, meaning);
  g_string_append (page, " |\n");
}

static void
add_choices (GString *page, GParamSpec *pspec)
{
  if (!G_IS_PARAM_SPEC_ENUM (pspec) && !G_IS_PARAM_SPEC_FLAGS (pspec))
    return;

  g_string_append_printf (
      page, "\n| `%s` | Meaning |\n|---|---|\n", pspec->name);
  if (G_IS_PARAM_SPEC_ENUM (pspec)) {
    for (const GEnumValue *v = G_PARAM_SPEC_ENUM (pspec)->enum_class->values;
         v->value_nick; v++)
      add_choice (page, v->value_nick, v->value_name);
  } else {
    for (const GFlagsValue *v = G_PARAM_SPEC_FLAGS (pspec)->flags_class->values;
         v->value_nick; v++)
      add_choice (page, v->value_nick, v->value_name);
  }
}

static gint
compare_properties (gconstpointer a, gconstpointer b)
{
  return strcmp (
      ((const GParamSpec *) a)->name, ((const GParamSpec *) b)->name);
}

/* Those that @type and its ancestors below @base install. */
static void
add_properties (GString *page, GType type, GType base)
{
  g_autoptr (GTypeClass) klass = g_type_class_ref (type);
  g_autoptr (GList) own = NULL;
  guint count;
  g_autofree GParamSpec **all =
      g_object_class_list_properties (G_OBJECT_CLASS (klass), &count);

  for (guint i = 0; i < count; i++) {
    if (!g_type_is_a (base, all[i]->owner_type))
      own = g_list_insert_sorted (own, all[i], compare_properties);
  }
  if (own) {
    g_string_append (page,
        "\n| Property | Type | Default | Changes | Meaning |\n"
        "|---|---|---|---|---|\n");
  }
  for (GList *item = own; item; item = item->next) {
    GParamSpec *pspec = item->data;

    g_string_append_printf (page, "| `%s` | ", pspec->name);
    add_type (page, pspec);
    g_string_append (page, " | ");
    add_default (page, pspec);
    g_string_append_printf (page, " | %s | ", describe_mutability (pspec));
    add_text (page, g_param_spec_get_blurb (pspec));
    g_string_append (page, " |\n");
  }
  for (GList *item = own; item; item = item->next)
    add_choices (page, item->data);
}

static void
add_streams (GString *page, GstElementClass *klass, const gchar *pad)
{
  static const gchar *const streams[][2] = { { "video/x-raw", "video" },
    { "video/x-bayer", "Bayer" }, { "other/tensors", "tensors" } };
  GstCaps *caps = gst_element_class_get_pad_template (klass, pad)->caps;
  const gchar *separator = "";

  for (guint i = 0; i < G_N_ELEMENTS (streams); i++) {
    g_autoptr (GstCaps) stream = gst_caps_new_empty_simple (streams[i][0]);

    if (gst_caps_can_intersect (caps, stream)) {
      g_string_append_printf (page, "%s%s", separator, streams[i][1]);
      separator = ", ";
    }
  }
}

static void
add_element (GString *page, GstElementFactory *factory)
{
  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_create (factory, NULL));
  GstElementClass *klass = GST_ELEMENT_GET_CLASS (element);
  gboolean has_sides =
      g_type_is_a (G_OBJECT_TYPE (element), GST_TYPE_CL_MULTI_FILTER);

  g_string_append_c (page, '\n');
  add_text (page,
      gst_element_factory_get_metadata (
          factory, GST_ELEMENT_METADATA_DESCRIPTION));
  g_string_append (page, ".\n\nTakes: ");
  add_streams (page, klass, "sink");
  g_string_append (page, ". Gives: ");
  add_streams (page, klass, "src");
  g_string_append (page,
      has_sides ? ". Has [side inputs](#side-inputs) on `sink_%u`.\n" : ".\n");
  add_properties (page, G_OBJECT_TYPE (element),
      has_sides ? GST_TYPE_CL_MULTI_FILTER : GST_TYPE_CL_FILTER);
}

static gint
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (GST_OBJECT_NAME (a), GST_OBJECT_NAME (b));
}

static GString *
add_block (GHashTable *blocks, const gchar *name)
{
  GString *block = g_string_new (NULL);

  g_hash_table_insert (blocks, g_strdup (name), block);
  return block;
}

static void
free_block (gpointer block)
{
  g_string_free (block, TRUE);
}

static GHashTable *
write_blocks (void)
{
  GHashTable *blocks =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_block);
  GString *index = add_block (blocks, "index");
  GList *features = g_list_sort (
      gst_registry_get_feature_list_by_plugin (gst_registry_get (), PLUGIN),
      compare_names);

  g_string_append (index, "\n| Element | Does |\n|---|---|\n");
  for (GList *item = features; item; item = item->next) {
    const gchar *name = GST_OBJECT_NAME (item->data);

    if (!GST_IS_ELEMENT_FACTORY (item->data))
      continue;
    add_element (add_block (blocks, name), item->data);
    g_string_append_printf (index, "| [`%s`](#%s) | ", name, name);
    add_text (index,
        gst_element_factory_get_metadata (
            item->data, GST_ELEMENT_METADATA_DESCRIPTION));
    g_string_append (index, " |\n");
  }
  gst_plugin_feature_list_free (features);
  add_properties (add_block (blocks, "common"), GST_TYPE_CL_FILTER,
      GST_TYPE_BASE_TRANSFORM);
  add_properties (add_block (blocks, "sides"), GST_TYPE_CL_MULTI_FILTER,
      GST_TYPE_CL_FILTER);
  return blocks;
}

typedef struct {
  /* Those that the page has not named yet. */
  GHashTable *blocks;
  gboolean checks;
  guint n_faults;
} Job;

static gboolean
replace_block (const GMatchInfo *match, GString *page, gpointer data)
{
  Job *job = data;
  g_autofree gchar *name = g_match_info_fetch (match, 1);
  g_autofree gchar *old = g_match_info_fetch (match, 2);
  GString *block = g_hash_table_lookup (job->blocks, name);

  if (!block) {
    g_printerr ("\"%s\" is no element, or is there twice.\n", name);
    job->n_faults++;
    return TRUE;
  }
  g_string_append_c (block, '\n');
  if (job->checks && !g_str_equal (old, block->str)) {
    g_printerr ("\"%s\" is out of date: run \"ninja -C build update-docs\". "
                "It should be:\n%s",
        name, block->str);
    job->n_faults++;
  }
  g_string_append_printf (
      page, "<!-- generated: %s -->\n%s<!-- end -->", name, block->str);
  g_hash_table_remove (job->blocks, name);
  return FALSE;
}

static void
report_missing (gpointer name, gpointer block, gpointer data)
{
  g_printerr ("Add a section with the lines \"<!-- generated: %s -->\" and "
              "\"<!-- end -->\".\n",
      (const gchar *) name);
  ((Job *) data)->n_faults++;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *old = NULL;

  gst_init (NULL, NULL);
  if (argc != 3 ||
      (!g_str_equal (argv[1], "check") && !g_str_equal (argv[1], "update"))) {
    g_printerr ("usage: %s check|update FILE\n", argv[0]);
    return 2;
  }
  if (!g_file_get_contents (argv[2], &old, NULL, &error)) {
    g_printerr ("%s\n", error->message);
    return 1;
  }

  g_autoptr (GHashTable) blocks = write_blocks ();
  Job job = { blocks, g_str_equal (argv[1], "check") };
  g_autoptr (GRegex) regex = g_regex_new (
      "<!-- generated: (\\S+) -->\n(.*?)<!-- end -->", G_REGEX_DOTALL, 0, NULL);
  g_autofree gchar *page =
      g_regex_replace_eval (regex, old, -1, 0, 0, replace_block, &job, NULL);

  g_hash_table_foreach (blocks, report_missing, &job);
  if (job.n_faults == 0 && !job.checks &&
      !g_file_set_contents (argv[2], page, -1, &error)) {
    g_printerr ("%s\n", error->message);
    return 1;
  }
  return job.n_faults > 0;
}
