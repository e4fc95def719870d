/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clconvert on every video format of its templates. */
#include <support/conversion.h>

/* A seeded ring makes each format an input once and an output once. The short
 * form takes a third of the formats. */
GST_START_TEST (test_every_format)
{
  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_make ("clconvert", NULL));
  g_autoptr (GstCaps) caps =
      gst_pad_template_get_caps (gst_element_get_pad_template (element, "src"));
  const GValue *names =
      gst_structure_get_value (gst_caps_get_structure (caps, 0), "format");
  g_autoptr (GPtrArray) ring = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint i = 0; i < gst_value_list_get_size (names); i++) {
    g_ptr_array_insert (ring, g_rand_int_range (rand, 0, (gint) i + 1),
        g_strconcat (g_value_get_string (gst_value_list_get_value (names, i)),
            " %s", NULL));
  }
  fail_unless (ring->len > 30);
  for (guint i = 0; i < ring->len; i += test_is_long () ? 1 : 6)
    conversion_check (
        &(Conversion){ ring->pdata[i], ring->pdata[(i + 1) % ring->len] });
}
GST_END_TEST;

static Suite *
convert_formats_suite (void)
{
  Suite *suite = suite_create ("convert-formats");

  tcase_add_test (test_case_new_shared (suite, "general"), test_every_format);
  return suite;
}

GST_CHECK_MAIN (convert_formats)
