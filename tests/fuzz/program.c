/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An entry in the cache of built programs. No driver may be given a binary that
 * was not written whole, and whatever was written must come back. */
#include "fuzz.h"

#include <glib/gstdio.h>
#include <gst/cl/device/gstclprogramfile-private.h>
#include <unistd.h>

static gchar *
make_file (const guint8 *data, gsize size)
{
  gchar *path;
  gint file = g_file_open_tmp ("fuzz-XXXXXX", &path, NULL);

  g_assert_cmpint (write (file, data, size), ==, (gssize) size);
  close (file);
  return path;
}

/* The contents of the entry for @binary. */
static GBytes *
store (GBytes *binary)
{
  g_autofree gchar *path = make_file ((const guint8 *) "", 0);
  gchar *contents;
  gsize size;

  gst_cl_program_file_write (
      path, g_bytes_get_data (binary, NULL), g_bytes_get_size (binary));
  g_autoptr (GBytes) read = gst_cl_program_file_read (path);
  g_assert_true (read && g_bytes_equal (read, binary));
  g_assert_true (g_file_get_contents (path, &contents, &size, NULL));
  g_remove (path);
  return g_bytes_new_take (contents, size);
}

static void
add_seeds (GPtrArray *seeds)
{
  static const gchar binary[] = "\177ELF\0\0 and the rest of a program";

  for (gsize size = 1; size < sizeof binary; size *= 5) {
    g_autoptr (GBytes) bytes = g_bytes_new_static (binary, size);

    g_ptr_array_add (seeds, store (bytes));
  }
}

static gboolean
run (const guint8 *data, gsize size)
{
  g_autofree gchar *path = make_file (data, size);
  g_autoptr (GBytes) binary = gst_cl_program_file_read (path);

  g_remove (path);
  if (binary) {
    g_autoptr (GBytes) whole = store (binary);

    g_assert_cmpmem (
        data, size, g_bytes_get_data (whole, NULL), g_bytes_get_size (whole));
  }
  return binary != NULL;
}

const FuzzTarget fuzz_program = { "program", add_seeds, run };
