/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/onnx/gstonnxsource.h>

#include <glib/gstdio.h>
#include <gst/common/gstclfile.h>
#include <stdint.h>
#include <string.h>

#define MAX_NAMES_SIZE (1 << 20)

/* Appends text that changes with the file. Hashing it would delay each start.
 */
static void
add_identity (GString *text, const gchar *path)
{
  GStatBuf status = { 0 };

  g_stat (path, &status);
  g_string_append_printf (text, " %ju %ju %jd %jd.%ld",
      (uintmax_t) status.st_dev, (uintmax_t) status.st_ino,
      (intmax_t) status.st_size, (intmax_t) status.st_ctim.tv_sec,
      status.st_ctim.tv_nsec);
}

/* With no @header, this covers only the main file. */
static gchar *
identify (const gchar *path, const GstOnnxHeader *header)
{
  g_autofree gchar *folder = g_path_get_dirname (path);
  GString *text = g_string_new ("onnx");

  add_identity (text, path);
  for (gsize i = 0; header && header->locations[i]; i++) {
    g_autofree gchar *data =
        g_build_filename (folder, header->locations[i], NULL);

    add_identity (text, data);
  }
  return g_string_free (text, FALSE);
}

static gboolean
check_identity (const gchar *path, const GstOnnxHeader *header,
    const gchar *expected, GError **error)
{
  g_autofree gchar *identity = identify (path, header);

  if (g_str_equal (identity, expected))
    return TRUE;
  g_set_error (error, GST_NN_ERROR, GST_NN_ERROR_INVALID,
      "the file or its data has changed since the element started. Start it "
      "again");
  gst_cl_file_name_in_error ("model", path, error);
  return FALSE;
}

static GstOnnxFile *
open_file (const gchar *path, GError **error)
{
  g_autoptr (GBytes) bytes =
      gst_cl_file_read (path, GST_ONNX_MAX_FILE_SIZE, error);
  GstOnnxFile *file = bytes ? gst_onnx_file_parse (bytes, path, error) : NULL;

  if (bytes && !file)
    gst_cl_file_name_in_error ("model", path, error);
  return file;
}

/* Ultralytics writes a Python dictionary, which GVariant's text form matches,
 * as it does a list of names. */
static GStrv
parse_names (const gchar *text)
{
  g_autoptr (GVariant) names = NULL;
  g_autoptr (GStrvBuilder) list = g_strv_builder_new ();

  if (text && strlen (text) <= MAX_NAMES_SIZE &&
      g_utf8_validate (text, -1, NULL))
    names = g_variant_parse (NULL, text, NULL, NULL, NULL);
  if (names && g_variant_is_of_type (names, G_VARIANT_TYPE_STRING_ARRAY))
    return g_variant_dup_strv (names, NULL);
  if (!names || !g_variant_is_of_type (names, G_VARIANT_TYPE ("a{is}")))
    return NULL;
  for (gsize i = 0; i < g_variant_n_children (names); i++) {
    const gchar *name;
    gint32 number;

    g_variant_get_child (names, i, "{i&s}", &number, &name);
    if ((gsize) number != i)
      return NULL;
    g_strv_builder_add (list, name);
  }
  return g_strv_builder_end (list);
}

static void
clear_header (gpointer data)
{
  GstOnnxHeader *header = data;

  g_free ((gchar *) header->input.name);
  g_strfreev (header->names);
  g_strfreev (header->locations);
}

typedef struct {
  const gchar *path, *identity;
  GstOnnxFile **file;
} Opening;

static gpointer
make_header (gpointer data, GError **error)
{
  const Opening *opening = data;
  g_autoptr (GstOnnxFile) file = open_file (opening->path, error);
  GstOnnxHeader *header;

  if (!file || !check_identity (opening->path, NULL, opening->identity, error))
    return NULL;
  header = gst_nn_shared_new (sizeof (GstOnnxHeader), clear_header);
  header->input = *gst_onnx_file_get_input (file);
  header->input.name = g_utf8_make_valid (header->input.name, -1);
  header->names = parse_names (gst_onnx_file_get_metadata (file, "names"));
  header->locations = gst_onnx_file_list_locations (file);
  *opening->file = g_steal_pointer (&file);
  return header;
}

static void
clear_source (gpointer data)
{
  GstOnnxSource *source = data;

  g_free (source->path);
  g_free (source->identity);
  gst_nn_shared_unref (source->header);
}

GstOnnxSource *
gst_onnx_source_new (const gchar *path, GstOnnxFile **file, GError **error)
{
  g_autofree gchar *key = identify (path, NULL);
  GstOnnxHeader *header = gst_nn_shared_obtain (
      key, make_header, &(Opening){ path, key, file }, error);
  GstOnnxSource *source;

  if (!header)
    return NULL;
  source = gst_nn_shared_new (sizeof (GstOnnxSource), clear_source);
  source->path = g_strdup (path);
  source->identity = identify (path, header);
  source->header = header;
  if (!check_identity (path, NULL, key, error))
    g_clear_pointer (&source, gst_nn_shared_unref);
  return source;
}

/* The check before the reading gives the better error, and the one after it
 * catches a change meanwhile. */
GstNnGraph *
gst_onnx_source_read_graph (const GstOnnxSource *source, GstOnnxFile *file,
    const GstNnShape *shape, GError **error)
{
  const gchar *path = source->path;
  g_autoptr (GstOnnxFile) opened = NULL;
  g_autoptr (GstNnGraph) graph = NULL;

  if (!check_identity (path, source->header, source->identity, error) ||
      !(opened = file ? gst_onnx_file_ref (file) : open_file (path, error)))
    return NULL;
  if (!(graph = gst_onnx_file_read_graph (opened, shape, error))) {
    g_prefix_error (error, "for an input of %s: ", GST_NN_SHAPE_TEXT (shape));
    gst_cl_file_name_in_error ("model", path, error);
    return NULL;
  }
  return check_identity (path, source->header, source->identity, error)
      ? g_steal_pointer (&graph)
      : NULL;
}
