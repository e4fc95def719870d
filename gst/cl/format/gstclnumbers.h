/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl-prelude.h>

G_BEGIN_DECLS

/**
 * gst_cl_parse_numbers:
 * @property: the name of the property, for the error
 * @text: (nullable): numbers separated by commas or spaces. A slash, a
 *   semicolon or a closing bracket ends a row, and numpy's `array(...)` may
 *   surround them.
 * @columns: (out) (optional): the numbers in each row. If it is given, all rows
 *   must be equally long.
 * @error: names the property and what is wrong
 *
 * Reads a list or a matrix, in any locale. Each number is finite as a float.
 *
 * Returns: (transfer full) (element-type gdouble) (nullable): the numbers, row
 *   by row; none if @text is unset or blank
 */
GST_CL_API GArray *gst_cl_parse_numbers (
    const gchar *property, const gchar *text, guint *columns, GError **error);

G_END_DECLS
