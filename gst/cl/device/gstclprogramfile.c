/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file is the SHA-256 of a binary in hexadecimal, then the binary. Drivers do
 * not check what they are given. A file's time is that of its last use. */
#include "gstclprogramfile-private.h"

#include <glib/gstdio.h>
#include <string.h>
#include <utime.h>

#define DIGEST_LENGTH 64

GBytes *
gst_cl_program_file_read (const gchar *path)
{
  g_autofree gchar *contents = NULL;
  gsize size;

  if (!g_file_get_contents (path, &contents, &size, NULL) ||
      size <= DIGEST_LENGTH)
    return NULL;

  const guchar *binary = (const guchar *) contents + DIGEST_LENGTH;
  size -= DIGEST_LENGTH;
  g_autofree gchar *digest =
      g_compute_checksum_for_data (G_CHECKSUM_SHA256, binary, size);
  if (memcmp (digest, contents, DIGEST_LENGTH) != 0)
    return NULL;
  g_utime (path, NULL);
  return g_bytes_new (binary, size);
}

void
gst_cl_program_file_write (const gchar *path, const guchar *binary, gsize size)
{
  g_autofree gchar *folder = g_path_get_dirname (path);
  g_autofree gchar *digest =
      g_compute_checksum_for_data (G_CHECKSUM_SHA256, binary, size);
  g_autoptr (GString) contents = g_string_new (digest);

  g_string_append_len (contents, (const gchar *) binary, (gssize) size);
  if (g_mkdir_with_parents (folder, 0700) == 0)
    g_file_set_contents (path, contents->str, (gssize) contents->len, NULL);
}

typedef struct {
  gchar *path;
  gint64 time;
  guint64 size;
} Entry;

static gint
compare_newest_first (gconstpointer a, gconstpointer b)
{
  gint64 first = ((const Entry *) a)->time, second = ((const Entry *) b)->time;

  return (first < second) - (first > second);
}

void
gst_cl_program_files_trim (const gchar *folder)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  guint64 total = 0;

  for (const gchar *name; dir && (name = g_dir_read_name (dir));) {
    g_autofree gchar *path = g_build_filename (folder, name, NULL);
    GStatBuf status;

    if (g_stat (path, &status) == 0) {
      Entry entry = { g_steal_pointer (&path), status.st_mtime,
        status.st_size };

      g_array_append_val (entries, entry);
    }
  }

  g_array_sort (entries, compare_newest_first);
  for (guint i = 0; i < entries->len; i++) {
    Entry *entry = &g_array_index (entries, Entry, i);

    if (total + entry->size > GST_CL_MAX_CACHE_BYTES)
      g_remove (entry->path);
    else
      total += entry->size;
    g_free (entry->path);
  }
}
