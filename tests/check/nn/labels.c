/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files of class names. */
#include <support/tidlrig.h>

#include <gst/common/gstclchoice.h>
#include <gst/nn/results/gstnnlabels.h>

static void
assert_label (const GstNnLabels *labels, guint class_id, const gchar *expected)
{
  g_autofree gchar *name = gst_nn_labels_dup_name (labels, class_id);

  fail_unless_equals_string (name, expected);
}

static GstNnLabels *
parse (const gchar *text, GError **error)
{
  g_autoptr (GBytes) bytes = tidl_text (text);

  return gst_nn_labels_parse (bytes, error);
}

static void
assert_names (const GstNnLabels *labels)
{
  fail_unless_equals_int (gst_nn_labels_count (labels), 3);
  assert_label (labels, 0, "[none]");
  assert_label (labels, 1, "1");
  assert_label (labels, 2, "café, <b>bar</b>");
  assert_label (labels, 3, "3");
}

GST_START_TEST (test_list_as_people_save_it)
{
  static const gchar *const texts[] = { "[none]\n\ncafé, <b>bar</b>\n\n \n",
    "[none] \r\n\r\n\tcafé, <b>bar</b>", "[none]\r\rcafé, <b>bar</b>\r" };
  static const gchar *const encodings[] = { "WINDOWS-1252", "UTF-8", "UTF-16LE",
    "UTF-16BE" };

  for (guint i = 0; i < G_N_ELEMENTS (texts) * G_N_ELEMENTS (encodings); i++) {
    g_autoptr (GError) error = NULL;
    guint encoding = i % G_N_ELEMENTS (encodings);
    g_autofree gchar *text = g_strconcat (
        encoding ? "\ufeff" : "", texts[i / G_N_ELEMENTS (encodings)], NULL);
    gsize size;
    gchar *data =
        g_convert (text, -1, encodings[encoding], "UTF-8", NULL, &size, NULL);
    g_autoptr (GBytes) bytes = g_bytes_new_take (data, size);
    g_autoptr (GstNnLabels) labels = gst_nn_labels_parse (bytes, &error);

    TIDL_ASSERT_OK (labels);
    assert_names (labels);
  }
}
GST_END_TEST;

GST_START_TEST (test_files_without_names)
{
  g_autoptr (GBytes) unmarked = g_bytes_new ("a\0b\0", 4);
  g_autoptr (GError) empty = NULL, binary = NULL;

  fail_if (parse ("\n\n", &empty));
  test_assert_contains (empty->message, "no labels");
  fail_if (gst_nn_labels_parse (unmarked, &binary));
  test_assert_contains (binary->message, "not a text file|UTF-8");
}
GST_END_TEST;

GST_START_TEST (test_background_is_added_or_dropped)
{
  static const struct {
    const gchar *first;
    guint n_names, n_classes;
    gboolean has_background, fits;
    const gchar *class_0, *class_1;
  } cases[] = {
    { "tench", 1000, 1000, FALSE, TRUE, "tench", "n1" },
    { "tench", 1000, 1001, FALSE, TRUE, "background", "tench" },
    { "background", 1001, 1000, FALSE, TRUE, "n1", "n2" },
    { "__BACKGROUND__", 21, 20, FALSE, TRUE, "n1", "n2" },
    { "background", 1001, 1001, FALSE, TRUE, "background", "n1" },
    { "aeroplane", 20, 21, TRUE, TRUE, "background", "aeroplane" },
    { "background", 1000, 1001, FALSE, FALSE, "background", "n1" },
    { "tench", 1001, 1000, FALSE, FALSE, "tench", "n1" },
    { "tench", 999, 1000, FALSE, FALSE, "tench", "n1" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GString) text = g_string_new (cases[i].first);

    for (guint j = 1; j < cases[i].n_names; j++)
      g_string_append_printf (text, "\nn%u", j);

    g_autoptr (GstNnLabels) labels = parse (text->str, NULL);
    fail_unless_equals_int (
        gst_nn_labels_fit (labels, cases[i].n_classes, cases[i].has_background),
        cases[i].fits);
    assert_label (labels, 0, cases[i].class_0);
    assert_label (labels, 1, cases[i].class_1);
  }
}
GST_END_TEST;

GST_START_TEST (test_choice)
{
  static const gchar *const names[] = { "sky", "Road sign", NULL };

  fail_unless (gst_cl_choice_has (NULL, "a") && gst_cl_choice_has (" ", "a") &&
      gst_cl_choice_has ("*", ""));
  fail_unless (gst_cl_choice_has ("car , ROAD SIGN,", "road sign"));
  fail_unless (gst_cl_choice_has ("car,tabby, tabby cat", "tabby, tabby cat"));
  fail_if (gst_cl_choice_has ("road sign", "road") ||
      gst_cl_choice_has ("road", ""));
  fail_unless (gst_cl_choice_has_class ("road sign", names, 1) &&
      gst_cl_choice_has_class ("7", NULL, 7));
  fail_if (gst_cl_choice_has_class ("road sign", names, 0) ||
      gst_cl_choice_has_class ("road sign", names, 2));
}
GST_END_TEST;

#ifdef HAVE_JSON_GLIB
GST_START_TEST (test_json)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstNnLabels) labels = parse (
      "\ufeff {\"objects\": [{\"label\": \"[none]\"}, {\"label\": \"\"},\r\n"
      "{\"color_bgr\": [1, 2.0, 255], \"label\": \"caf\\u00e9, <b>bar</b>\"}]}",
      &error);

  TIDL_ASSERT_OK (labels);
  assert_names (labels);
  fail_unless_equals_int (gst_nn_labels_get_color (labels, 2), 0xff0201);
  fail_unless_equals_int (
      gst_nn_labels_get_color (labels, 1), gst_nn_labels_get_color (NULL, 1));
}
GST_END_TEST;

GST_START_TEST (test_bad_json)
{
  g_autofree gchar *deep = g_strnfill (1000000, '[');
  g_autofree gchar *brackets = g_strnfill (16383, '[');
  g_autofree gchar *deepest = g_strconcat ("{\"a\":", brackets, NULL);
  const gchar *const texts[][2] = {

    { "{\"objects\": 3}", "must look like" },
    { "[\"a\"]", "must look like" },
    { "{\"objects\": [null]}", "object 0" },
    { "{\"objects\": [{\"label\": 1}]}", "\"label\" string" },
    { "{\"objects\": [{\"label\": \"a\", \"color_bgr\": [0, 0, 256]}]}",
        "0 to 255" },
    { "{\"objects\": [{\"label\": \"a\", \"color_bgr\": [0, [], null]}]}",
        "0 to 255" },
    { "{\"objects\": [\n{\"label\": }", ":2:" },
    { "{\"a\" \"\\ude00\"}", ":1:" },
    { deep, "brackets|16384" },
    { deepest, ":1:" },
  };

  deep[0] = '{';
  for (guint i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_autoptr (GError) error = NULL;
    g_autoptr (GBytes) bytes = tidl_text (texts[i][0]);

    fail_if (gst_nn_labels_parse (bytes, &error));
    test_assert_contains (error->message, texts[i][1]);
    fail_unless (g_utf8_validate (error->message, -1, NULL));
  }
}
GST_END_TEST;
#else
GST_START_TEST (test_json)
{
  g_autoptr (GError) error = NULL;

  fail_if (parse ("{\"objects\": []}", &error));
  test_assert_contains (error->message, "without json-glib");
}
GST_END_TEST;
#endif

static Suite *
labels_suite (void)
{
  Suite *suite = suite_create ("labels");
  TCase *tests = test_case_new (suite, "general");

  tcase_add_test (tests, test_list_as_people_save_it);
  tcase_add_test (tests, test_files_without_names);
  tcase_add_test (tests, test_background_is_added_or_dropped);
  tcase_add_test (tests, test_choice);
  tcase_add_test (tests, test_json);
#ifdef HAVE_JSON_GLIB
  tcase_add_test (tests, test_bad_json);
#endif
  return suite;
}

GST_CHECK_MAIN (labels);
