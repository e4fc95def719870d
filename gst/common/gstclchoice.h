/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A property that chooses results by label: names separated by commas, in any
 * letter case. No list, an empty one and "*" choose everything. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

gboolean gst_cl_choice_has (const gchar *list, const gchar *label);

/* A class goes by its name in @names, which may be NULL, and by its number. */
gboolean gst_cl_choice_has_class (
    const gchar *list, const gchar *const *names, guint class_id);

G_END_DECLS
