/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclerror.h"

/* clang-format off */
G_DEFINE_QUARK (gst-cl-error-quark, gst_cl_error)
/* clang-format on */

gboolean
gst_cl_fail (GError **error, GstCLError code, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree gchar *text = g_strdup_vprintf (format, args);
  va_end (args);

  /* The text may quote a property or a driver, but a message must be UTF-8. */
  g_autofree gchar *message = g_utf8_make_valid (text, -1);
  g_set_error_literal (error, GST_CL_ERROR, code, message);
  return FALSE;
}

void
gst_cl_element_post_error (GstElement *element, const GError *error)
{
  GQuark domain = GST_LIBRARY_ERROR;
  gint code = GST_LIBRARY_ERROR_FAILED;

  if (g_error_matches (error, GST_CL_ERROR, GST_CL_ERROR_STOPPED))
    return;

  if (error->domain == G_FILE_ERROR) {
    domain = GST_RESOURCE_ERROR;
    code = error->code == G_FILE_ERROR_NOENT ? GST_RESOURCE_ERROR_NOT_FOUND
                                             : GST_RESOURCE_ERROR_FAILED;
  } else if (g_error_matches (error, GST_CL_ERROR, GST_CL_ERROR_NO_DEVICE)) {
    domain = GST_RESOURCE_ERROR;
    code = GST_RESOURCE_ERROR_NOT_FOUND;
  } else if (g_error_matches (error, GST_CL_ERROR, GST_CL_ERROR_NO_MEMORY)) {
    domain = GST_RESOURCE_ERROR;
    code = GST_RESOURCE_ERROR_NO_SPACE_LEFT;
  } else if (g_error_matches (error, GST_CL_ERROR, GST_CL_ERROR_FORMAT)) {
    domain = GST_STREAM_ERROR;
    code = GST_STREAM_ERROR_FORMAT;
  } else if (g_error_matches (error, GST_CL_ERROR, GST_CL_ERROR_SETTINGS)) {
    code = GST_LIBRARY_ERROR_SETTINGS;
  }

  gst_element_message_full (element, GST_MESSAGE_ERROR, domain, code,
      g_utf8_make_valid (error->message, -1),
      g_strdup_printf (
          "%s, code %d", g_quark_to_string (error->domain), error->code),
      __FILE__, GST_FUNCTION, __LINE__);
}
