/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/base/gstclfilter.h>

G_BEGIN_DECLS

/**
 * gst_cl_filter_class_add_components:
 * @klass: a subclass
 * @offset: where a guint lies in its struct of settings
 *
 * Installs the property `components` of a window filter, as
 * gst_cl_filter_class_add_setting() does.
 */
GST_CL_API void gst_cl_filter_class_add_components (
    GstCLFilterClass *klass, gsize offset);

G_END_DECLS
