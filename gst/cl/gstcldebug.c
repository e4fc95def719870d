/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstcldebug.h"

static const gchar *const names[][2] = {
  [GST_CL_LOG_DEVICE] = { "opencldevice", "OpenCL devices and programs" },
  [GST_CL_LOG_MEMORY] = { "openclmemory", "OpenCL memory and transfers" },
  [GST_CL_LOG_FUSION] = { "openclfusion", "OpenCL kernel fusion" },
  [GST_CL_LOG_RESULTS] = { "openclresults", "Results on OpenCL frames" },
  [GST_CL_LOG_BASE] = { "openclbase", "OpenCL base classes" },
  [GST_CL_LOG_OPS] = { "openclops", "OpenCL operations" },
  [GST_CL_LOG_NN] = { "openclnn", "OpenCL neural networks" },
};

GstDebugCategory *
gst_cl_log_category (GstCLLog log)
{
  static GstDebugCategory *categories[G_N_ELEMENTS (names)];
  static gsize registered;

  if (g_once_init_enter (&registered)) {
    for (guint i = 0; i < G_N_ELEMENTS (names); i++)
      GST_DEBUG_CATEGORY_INIT (categories[i], names[i][0], 0, names[i][1]);
    g_once_init_leave (&registered, TRUE);
  }
  return categories[log];
}
