/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define GST_NN_ERROR (gst_nn_error_quark ())

typedef enum {
  /* A file is damaged, or contradicts another. */
  GST_NN_ERROR_INVALID,
  /* A file is well formed, but asks for something that is not implemented. */
  GST_NN_ERROR_UNSUPPORTED,
  /* A stated limit is exceeded. */
  GST_NN_ERROR_TOO_LARGE,
} GstNnError;

GQuark gst_nn_error_quark (void);

/* Sets @error and gives FALSE, so that a failed check is one statement. */
#define GST_NN_FAIL(error, code, ...) \
  (g_set_error (error, GST_NN_ERROR, GST_NN_ERROR_##code, __VA_ARGS__), FALSE)

gboolean gst_nn_check_range (
    const gchar *name, gint64 value, gint64 min, gint64 max, GError **error);

G_END_DECLS
