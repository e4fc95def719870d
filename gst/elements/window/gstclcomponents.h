/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl.h>

/* Installs the property "components" of a window filter, as the guint at
 * @offset in the class's settings. */
void gst_cl_add_components_setting (GstCLFilterClass *klass, gsize offset);
