/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tidlrig.h"

#include <glib/gstdio.h>

TidlRig *
tidl_rig_new (const GstTidlFiles *files, GstTidlHistory history,
    const GstTidlSchedule *schedule)
{
  g_autoptr (GError) error = NULL;
  TidlRig *rig = g_new0 (TidlRig, 1);

  TIDL_ASSERT_OK (rig->context = gst_cl_context_obtain (NULL, &error));
  TIDL_ASSERT_OK (rig->queue = gst_cl_queue_new (rig->context, NULL, &error));

  g_autoptr (GstNnModel) model = schedule
      ? gst_tidl_model_new (rig->context, files, schedule, &error)
      : gst_tidl_model_obtain (rig->context, files, &error);
  TIDL_ASSERT_OK (model);
  TIDL_ASSERT_OK (rig->run = gst_tidl_run_new (model, &history, &error));
  rig->plan = model->plan;
  rig->graph = model->plan->graph;
  return rig;
}

void
tidl_rig_free (TidlRig *rig)
{
  gst_cl_queue_close (rig->queue);
  gst_tidl_run_free (rig->run);
  gst_object_unref (rig->context);
  g_free (rig);
}

GBytes *
tidl_rig_run (TidlRig *rig, GBytes *input, GstTidlTrace *trace)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstMemory) memory = NULL;
  g_autoptr (GstBuffer) readback = NULL;
  g_autoptr (GBytes) output = NULL;

  TIDL_ASSERT_OK (
      memory = gst_cl_memory_new (rig->context, g_bytes_get_size (input),
          g_bytes_get_data (input, NULL), &error));
  TIDL_ASSERT_OK (
      gst_tidl_run_copy_input (rig->run, rig->queue, memory, 0, &error));
  TIDL_ASSERT_OK (gst_tidl_run_process (rig->run, rig->queue, trace, &error));
  TIDL_ASSERT_OK (
      readback = gst_tidl_run_fetch_output (rig->run, rig->queue, &error));
  TIDL_ASSERT_OK (output = gst_cl_readback_await (readback, &error));
  return gst_tidl_run_read_output (rig->run, output, 0, &rig->shares);
}

GstTidlFiles *
tidl_write_model (const TidlModel *model, gboolean old_version)
{
  GstTidlFiles *files = g_new (GstTidlFiles, 1);

  *files = (GstTidlFiles){ gst_tidl_config_new (),
    tidl_model_write_net (model, old_version), tidl_model_write_params (model),
    g_strdup ("net"), g_strdup ("params") };
  return files;
}

GstNnGraph *
tidl_parse (const GstTidlFiles *files)
{
  g_autoptr (GError) error = NULL;
  GstNnGraph *graph;

  TIDL_ASSERT_OK (graph = gst_tidl_files_parse (files, &error));
  return graph;
}

TidlFolder *
tidl_folder_new (void)
{
  g_autoptr (GError) error = NULL;
  gchar *folder;

  TIDL_ASSERT_OK (folder = g_dir_make_tmp ("tidl test XXXXXX", &error));
  return folder;
}

void
tidl_folder_remove (TidlFolder *folder)
{
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  const gchar *name;

  while (entries && (name = g_dir_read_name (entries)))
    tidl_folder_remove (g_build_filename (folder, name, NULL));
  g_remove (folder);
  g_free (folder);
}

gchar *
tidl_folder_write (const TidlFolder *folder, const gchar *name, GBytes *bytes)
{
  g_autoptr (GError) error = NULL;
  gchar *path = g_build_filename (folder, name, NULL);
  g_autofree gchar *parent = g_path_get_dirname (path);

  fail_unless_equals_int (g_mkdir_with_parents (parent, 0700), 0);
  TIDL_ASSERT_OK (g_file_set_contents_full (path,
      g_bytes_get_data (bytes, NULL), (gssize) g_bytes_get_size (bytes),
      G_FILE_SET_CONTENTS_NONE, 0600, &error));
  g_bytes_unref (bytes);
  return path;
}

gchar *
tidl_folder_write_model (
    const TidlFolder *folder, const TidlModel *model, const gchar *settings)
{
  g_autofree gchar *text = g_strconcat ("netBinFile = net.bin\n"
                                        "paramsBinFile = params.bin\n",
      settings, NULL);

  g_free (tidl_folder_write (
      folder, "net.bin", tidl_model_write_net (model, FALSE)));
  g_free (tidl_folder_write (
      folder, "params.bin", tidl_model_write_params (model)));
  return tidl_folder_write (folder, "infer/config.txt", tidl_text (text));
}

GBytes *
tidl_text (const gchar *text)
{
  return g_bytes_new (text, strlen (text));
}

void
tidl_assert_bytes (
    GBytes *actual, GBytes *expected, gint tolerance, const gchar *what)
{
  gsize size;
  const guint8 *got = g_bytes_get_data (actual, &size);
  const guint8 *wanted = g_bytes_get_data (expected, NULL);

  fail_unless_equals_uint64 (size, g_bytes_get_size (expected));
  for (gsize i = 0; i < size; i++) {
    if (ABS (got[i] - wanted[i]) > tolerance)
      fail ("%s: byte %" G_GSIZE_FORMAT " is %u, not %u", what, i, got[i],
          wanted[i]);
  }
}

GBytes *
tidl_read_bytes (GstBuffer *buffer)
{
  gpointer data;
  gsize size;

  gst_buffer_extract_dup (
      buffer, 0, gst_buffer_get_size (buffer), &data, &size);
  return g_bytes_new_take (data, size);
}

RefPicture *
tidl_read_picture (const GstVideoInfo *info, GstBuffer *buffer)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (info);
  g_autoptr (RefFrame) frame = test_read_frame (caps, buffer);

  return ref_picture_new (info, frame);
}

gchar *
tidl_data_path (const gchar *format, ...)
{
  const gchar *root = g_getenv ("GST_CL_TEST_TIDL_DATA");
  g_autofree gchar *name = NULL;
  va_list args;

  va_start (args, format);
  name = g_strdup_vprintf (format, args);
  va_end (args);
  return g_build_filename (root ? root : TIDL_DEFAULT_DATA, name, NULL);
}

GBytes *
tidl_read (gchar *path)
{
  g_autoptr (GError) error = NULL;
  gchar *contents = NULL;
  gsize size = 0;

  TIDL_ASSERT_OK (g_file_get_contents (path, &contents, &size, &error));
  g_free (path);
  return g_bytes_new_take (contents, size);
}

gboolean
tidl_data_has (const gchar *const *folders)
{
  for (guint i = 0; folders[i]; i++) {
    g_autofree gchar *path = tidl_data_path ("%s", folders[i]);

    if (!g_file_test (path, G_FILE_TEST_IS_DIR)) {
      g_print ("Skipped: there is no %s. Set GST_CL_TEST_TIDL_DATA.\n", path);
      return FALSE;
    }
  }
  return TRUE;
}
