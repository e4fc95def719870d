/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/graph/gstnnerror.h>

/* clang-format off */
G_DEFINE_QUARK (gst-nn-error-quark, gst_nn_error)
/* clang-format on */

gboolean
gst_nn_check_range (
    const gchar *name, gint64 value, gint64 min, gint64 max, GError **error)
{
  if (value >= min && value <= max)
    return TRUE;
  if (min == max)
    return GST_NN_FAIL (error, INVALID,
        "%s is %" G_GINT64_FORMAT " but must be %" G_GINT64_FORMAT, name, value,
        min);
  return GST_NN_FAIL (error, INVALID,
      "%s is %" G_GINT64_FORMAT " but must be from %" G_GINT64_FORMAT
      " to %" G_GINT64_FORMAT,
      name, value, min, max);
}
