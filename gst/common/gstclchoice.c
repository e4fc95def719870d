/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/common/gstclchoice.h>

#include <string.h>

/* Returns ",a,b," for "A, b". A label that has commas of its own is then found
 * like any other. */
static gchar *
fence_items (const gchar *text)
{
  g_autofree gchar *valid = g_utf8_make_valid (text, -1);
  g_autofree gchar *folded = g_utf8_casefold (valid, -1);
  g_auto (GStrv) items = g_strsplit (folded, ",", -1);
  GString *fenced = g_string_new (",");

  for (gchar **item = items; *item; item++) {
    if (*g_strstrip (*item))
      g_string_append_printf (fenced, "%s,", *item);
  }
  return g_string_free (fenced, FALSE);
}

gboolean
gst_cl_choice_has (const gchar *list, const gchar *label)
{
  if (!list)
    return TRUE;

  g_autofree gchar *chosen = fence_items (list);
  g_autofree gchar *wanted = fence_items (label);

  return g_str_equal (chosen, ",") || strstr (chosen, ",*,") ||
      (!g_str_equal (wanted, ",") && strstr (chosen, wanted));
}

gboolean
gst_cl_choice_has_class (
    const gchar *list, const gchar *const *names, guint class_id)
{
  if (!list)
    return TRUE;

  g_autofree gchar *number = g_strdup_printf ("%u", class_id);

  return gst_cl_choice_has (list, number) ||
      (names && class_id < g_strv_length ((GStrv) names) &&
          gst_cl_choice_has (list, names[class_id]));
}

gboolean
gst_cl_choice_has_result (const gchar *list, const GstCLResult *result)
{
  return gst_cl_choice_has (list, result->label) ||
      (result->extra && gst_structure_has_field (result->extra, "class-id") &&
          gst_cl_choice_has_class (list, NULL, result->class_id));
}

gboolean
gst_cl_choice_is_by_number (const gchar *list)
{
  return list && strpbrk (list, "0123456789") &&
      list[strspn (list, "0123456789, \t")] == '\0';
}
