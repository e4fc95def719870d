/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/common/gstclfile.h>

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#define FILE_ERROR g_quark_from_static_string ("gst-cl-file-error-quark")
enum {
  FILE_ERROR_TOO_LARGE,
  FILE_ERROR_NOT_TEXT
};

#define UTF8_BOM "\xef\xbb\xbf"
#define UTF16_LE_BOM "\xff\xfe"
#define UTF16_BE_BOM "\xfe\xff"

GBytes *
gst_cl_file_read (const gchar *path, gsize max_size, GError **error)
{
  g_autofree gchar *name = g_filename_display_name (path);
  gchar *contents;
  gsize size;
  GStatBuf status;

  if (g_stat (path, &status) != 0) {
    gint code = errno;

    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
        "Cannot read \"%s\": %s", name, g_strerror (code));
    return NULL;
  }
  if (!S_ISREG (status.st_mode)) {
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
        "Cannot read \"%s\": it is not a regular file", name);
    return NULL;
  }
  if ((guint64) status.st_size > max_size) {
    g_set_error (error, FILE_ERROR, FILE_ERROR_TOO_LARGE,
        "\"%s\" has %" G_GINT64_FORMAT " bytes, and the limit for such a file "
        "is %" G_GSIZE_FORMAT ". Is it the right file?",
        name, (gint64) status.st_size, max_size);
    return NULL;
  }
  if (!g_file_get_contents (path, &contents, &size, error))
    return NULL;
  return g_bytes_new_take (contents, size);
}

static gboolean
has_mark (const gchar *data, gsize size, const gchar *mark)
{
  return size >= strlen (mark) && memcmp (data, mark, strlen (mark)) == 0;
}

GStrv
gst_cl_file_split_lines (GBytes *bytes, GError **error)
{
  g_autoptr (GStrvBuilder) lines = g_strv_builder_new ();
  g_autofree gchar *converted = NULL;
  gsize size, start = 0;
  const gchar *text = g_bytes_get_data (bytes, &size);

  if (has_mark (text, size, UTF16_LE_BOM) ||
      has_mark (text, size, UTF16_BE_BOM)) {
    text = converted =
        g_convert (text, (gssize) size, "UTF-8", "UTF-16", NULL, &size, error);
    if (!text)
      return NULL;
  } else if (has_mark (text, size, UTF8_BOM)) {
    start = strlen (UTF8_BOM);
  }

  for (guint number = 1; start < size; number++) {
    g_autofree gchar *line = NULL;
    gsize end = start;

    if (number > GST_CL_MAX_TEXT_ITEMS) {
      g_set_error (error, FILE_ERROR, FILE_ERROR_TOO_LARGE,
          "it has more lines than the limit, %d", GST_CL_MAX_TEXT_ITEMS);
      return NULL;
    }
    while (end < size && text[end] != '\n' && text[end] != '\r')
      end++;
    if (memchr (text + start, 0, end - start)) {
      g_set_error (error, FILE_ERROR, FILE_ERROR_NOT_TEXT,
          "line %u: it holds a zero byte, so this is not a text file", number);
      return NULL;
    }
    line = g_strndup (text + start, end - start);
    g_strv_builder_add (lines, line);
    start = end + (has_mark (text + end, size - end, "\r\n") ? 2 : 1);
  }
  return g_strv_builder_end (lines);
}
