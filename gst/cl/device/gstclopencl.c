/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclopencl.h"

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
