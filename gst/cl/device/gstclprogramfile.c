/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file is the SHA-256 of a binary in hexadecimal, then the binary. Drivers do
 * not check what they are given. */
#include "gstclprogramfile-private.h"

#include <glib/gstdio.h>
#include <string.h>

#define DIGEST_LENGTH 64
#define MAX_FILE_SIZE (256 << 20)

GBytes *
gst_cl_program_file_read (const gchar *path)
{
  g_autofree gchar *contents = NULL;
  GStatBuf status;
  gsize size;

  /* A pipe would block, and a device might never end. */
  if (g_stat (path, &status) != 0 || !S_ISREG (status.st_mode) ||
      status.st_size > MAX_FILE_SIZE ||
      !g_file_get_contents (path, &contents, &size, NULL) ||
      size <= DIGEST_LENGTH)
    return NULL;

  const guchar *binary = (const guchar *) contents + DIGEST_LENGTH;
  size -= DIGEST_LENGTH;
  g_autofree gchar *digest =
      g_compute_checksum_for_data (G_CHECKSUM_SHA256, binary, size);
  return memcmp (digest, contents, DIGEST_LENGTH) == 0
      ? g_bytes_new (binary, size)
      : NULL;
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
