/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/common/gstclfile.h>

#include <errno.h>
#include <glib/gstdio.h>
#include <gst/tag/tag.h>
#include <string.h>

#define UTF8_MARK "\xef\xbb\xbf"
/* GStreamer's decoder trims zero bytes and blanks from the end, which would cut
 * the last character of UTF-16LE. Two more bytes keep the end whole. They come
 * out as they are, or from UTF-16 as one character. */
#define END "~~"
#define WIDE_END "\u7e7e"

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
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
        "\"%s\" has %" G_GINT64_FORMAT " bytes, and the limit for such a file "
        "is %" G_GSIZE_FORMAT ". Is it the right file?",
        name, (gint64) status.st_size, max_size);
    return NULL;
  }
  if (!g_file_get_contents (path, &contents, &size, error))
    return NULL;
  return g_bytes_new_take (contents, size);
}

GStrv
gst_cl_file_split_lines (GBytes *bytes, GError **error)
{
  g_autoptr (GString) raw = g_string_new_len (
      g_bytes_get_data (bytes, NULL), (gssize) g_bytes_get_size (bytes));
  g_autoptr (GRegex) line_end = g_regex_new ("\r\n?|\n", G_REGEX_RAW, 0, NULL);
  g_autofree gchar *text = NULL;
  g_auto (GStrv) lines = NULL;

  g_string_append (raw, END);
  text = gst_tag_freeform_string_to_utf8 (raw->str, (gint) raw->len, NULL);
  /* A zero ends the text early. */
  if (!text ||
      !(g_str_has_suffix (text, END) || g_str_has_suffix (text, WIDE_END))) {
    g_set_error (error, G_CONVERT_ERROR, G_CONVERT_ERROR_ILLEGAL_SEQUENCE,
        "it is not a text file, or its encoding is unknown. Save it as UTF-8");
    return NULL;
  }
  text[strlen (text) - strlen (g_str_has_suffix (text, END) ? END : WIDE_END)] =
      '\0';

  lines = g_regex_split_full (line_end,
      text + (g_str_has_prefix (text, UTF8_MARK) ? strlen (UTF8_MARK) : 0), -1,
      0, 0, GST_CL_MAX_TEXT_LINES + 1, error);
  if (lines && g_strv_length (lines) > GST_CL_MAX_TEXT_LINES) {
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
        "it has more lines than the limit, %d", GST_CL_MAX_TEXT_LINES);
    return NULL;
  }
  return g_steal_pointer (&lines);
}

void
gst_cl_file_name_in_error (const gchar *kind, const gchar *path, GError **error)
{
  g_autofree gchar *name = g_filename_display_name (path);

  g_prefix_error (error, "%s \"%s\": ", kind, name);
}
