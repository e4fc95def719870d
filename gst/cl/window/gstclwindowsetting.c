/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclwindowsetting.h"

#include "gstclwindowgrid.h"

static GType
components_get_type (void)
{
  static const GFlagsValue values[] = {
    { 1 << 0, "R, Y or channel 0", "c0" },
    { 1 << 1, "G, U or channel 1", "c1" },
    { 1 << 2, "B, V or channel 2", "c2" },
    { 1 << 3, "Alpha or channel 3", "c3" },
    { 0 },
  };
  static gsize type;

  if (g_once_init_enter (&type)) {
    GType flags = g_flags_register_static ("GstCLWindowComponents", values);

    gst_type_mark_as_plugin_api (flags, 0);
    g_once_init_leave (&type, flags);
  }
  return type;
}

void
gst_cl_filter_class_add_components (GstCLFilterClass *klass, gsize offset)
{
  gst_cl_filter_class_add_setting (klass, offset,
      g_param_spec_flags ("components", "Components",
          "The components to filter; the others are copied",
          components_get_type (), GST_CL_WINDOW_ALL,
          GST_CL_PARAM_CONTROLLABLE));
}
