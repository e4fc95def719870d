/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclerror.h"

/* clang-format off */
G_DEFINE_QUARK (gst-cl-error-quark, gst_cl_error)
/* clang-format on */

static const gchar *
status_name (cl_int status)
{
#define NAME(code) \
  case code: \
    return #code
  switch (status) {
    NAME (CL_DEVICE_NOT_AVAILABLE);
    NAME (CL_COMPILER_NOT_AVAILABLE);
    NAME (CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAME (CL_OUT_OF_RESOURCES);
    NAME (CL_OUT_OF_HOST_MEMORY);
    NAME (CL_BUILD_PROGRAM_FAILURE);
    NAME (CL_MAP_FAILURE);
    NAME (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    NAME (CL_INVALID_VALUE);
    NAME (CL_INVALID_DEVICE);
    NAME (CL_INVALID_CONTEXT);
    NAME (CL_INVALID_COMMAND_QUEUE);
    NAME (CL_INVALID_MEM_OBJECT);
    NAME (CL_INVALID_PROGRAM);
    NAME (CL_INVALID_KERNEL_NAME);
    NAME (CL_INVALID_ARG_INDEX);
    NAME (CL_INVALID_ARG_SIZE);
    NAME (CL_INVALID_KERNEL_ARGS);
    NAME (CL_INVALID_WORK_GROUP_SIZE);
    NAME (CL_INVALID_WORK_ITEM_SIZE);
    NAME (CL_INVALID_EVENT);
    NAME (CL_INVALID_BUFFER_SIZE);
    default:
      return "error";
  }
#undef NAME
}

gboolean
gst_cl_fail (GError **error, GstCLError code, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree gchar *text = g_strdup_vprintf (format, args);
  va_end (args);

  /* It may quote a property or a driver, and a message must be UTF-8. */
  g_autofree gchar *message = g_utf8_make_valid (text, -1);
  g_set_error_literal (error, GST_CL_ERROR, code, message);
  return FALSE;
}

gboolean
gst_cl_check (gint status, const gchar *action, GError **error)
{
  if (G_LIKELY (status == CL_SUCCESS))
    return TRUE;

  gboolean no_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
      status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;

  return gst_cl_fail (error,
      no_memory ? GST_CL_ERROR_NO_MEMORY : GST_CL_ERROR_DRIVER,
      "OpenCL failed to %s: %s (%d). %s", action, status_name (status), status,
      no_memory ? "Use smaller frames, fewer streams or another device."
                : "Check the driver with clinfo, or choose another device.");
}

void
gst_cl_element_post_error (GstElement *element, const GError *error)
{
  GQuark domain = GST_LIBRARY_ERROR;
  gint code = GST_LIBRARY_ERROR_FAILED;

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
