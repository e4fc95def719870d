/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A property that chooses results by label: names separated by commas, in any
 * letter case. No list, an empty one and "*" choose everything. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

gboolean gst_cl_choice_has (const gchar *list, const gchar *label);

/* A class goes by its name in @names, which may be NULL, and by its number. */
gboolean gst_cl_choice_has_class (
    const gchar *list, const gchar *const *names, guint class_id);

/* A result goes by its label and, if a network gave it one, by its class. */
gboolean gst_cl_choice_has_result (
    const gchar *list, const GstCLResult *result);

/* Whether the list holds only numbers, such as "0, 15". */
gboolean gst_cl_choice_is_by_number (const gchar *list);

G_END_DECLS
