/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tidlelement.h"

TidlFixture *
tidl_fixture_new (TidlModel *model, const gchar *settings)
{
  TidlFixture *f = g_new0 (TidlFixture, 1);
  g_autofree gchar *config = NULL;

  f->folder = tidl_folder_new ();
  f->model = model;
  f->bus = gst_bus_new ();
  config = tidl_folder_write_model (f->folder, model, settings);
  f->element = gst_object_ref_sink (gst_element_factory_make ("cltidl", NULL));
  g_object_set (f->element, "config", config, NULL);
  gst_element_set_bus (f->element, f->bus);
  return f;
}

void
tidl_fixture_start (TidlFixture *f, const gchar *in_caps, const gchar *out_caps)
{
  f->harness = gst_harness_new_with_element (f->element, "sink", "src");
  if (out_caps)
    gst_harness_set_sink_caps_str (f->harness, out_caps);
  if (in_caps)
    gst_harness_set_src_caps_str (f->harness, in_caps);
}

void
tidl_fixture_start_with_video (TidlFixture *f)
{
  gst_util_set_object_arg (G_OBJECT (f->element), "preprocess", "type-4");
  tidl_fixture_start (f, TIDL_VIDEO_CAPS, NULL);
}

void
tidl_fixture_free (TidlFixture *f)
{
  g_clear_pointer (&f->harness, test_harness_free);
  gst_element_set_state (f->element, GST_STATE_NULL);
  gst_bus_set_flushing (f->bus, TRUE);
  gst_object_unref (f->element);
  gst_object_unref (f->bus);
  tidl_model_free (f->model);
  tidl_folder_remove (f->folder);
  g_free (f);
}

GstBuffer *
tidl_fixture_make_frame (TidlFixture *f, gboolean as_video, GstClockTime time)
{
  g_autoptr (GBytes) input = tidl_model_make_input (f->model);
  const guint8 *planes = g_bytes_get_data (input, NULL);
  GstBuffer *buffer;

  if (as_video) {
    gint size = 4 * 3 * 14 * 22;
    guint8 *bgr = g_malloc (size);

    for (gint i = 0; i < size; i++)
      bgr[i] = planes[(i % 3 * 14 + i / 3 / 44 / 2) * 22 + i / 3 % 44 / 2];
    buffer = gst_buffer_new_wrapped (bgr, size);
  } else {
    buffer = gst_buffer_new_wrapped_bytes (input);
  }
  GST_BUFFER_PTS (buffer) = time;
  ref_tidl_run (&f->model->net, planes);
  return buffer;
}

const RefTidlTensor *
tidl_fixture_get_output (TidlFixture *f)
{
  return tidl_model_get_last_layer (f->model)->inputs[0];
}

GstMessage *
tidl_fixture_pop_results (TidlFixture *f, const GValue **results)
{
  GstMessage *message = gst_bus_pop_filtered (f->bus, GST_MESSAGE_ELEMENT);

  fail_unless (message && gst_message_has_name (message, "tidl"));
  *results =
      gst_structure_get_value (gst_message_get_structure (message), "results");
  return message;
}

void
tidl_fixture_assert_error (TidlFixture *f, const gchar *part)
{
  g_autofree gchar *error = test_pop_error (f->element);

  test_assert_contains (error, part);
}
