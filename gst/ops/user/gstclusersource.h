/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenCL C that a user wrote: its tokens, and its build errors. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

/* Splits @text as C does. With @keep_gaps, comments and white space are tokens
 * too, so that joining them gives @text. */
GStrv gst_cl_user_source_split (const gchar *text, gboolean keep_gaps);

/* Returns @text with one space between its tokens, and no comments. */
gchar *gst_cl_user_source_normalize (const gchar *text);

/* Whether the compiler can be told to unroll every "for" in @text without its
 * build becoming slow. Only speed depends on the answer. */
gboolean gst_cl_user_source_has_only_short_loops (const gchar *text);

/* Returns the compiler's log from the error of a failed build. */
const gchar *gst_cl_user_source_get_log (const GError *error);

/* Builds @text behind @prelude, only to see whether it compiles; @closing ends
 * what @prelude left open. The error calls @text @name, and counts its lines
 * from 1. */
gboolean gst_cl_user_source_check (GstCLContext *context, const gchar *prelude,
    const gchar *text, const gchar *closing, const gchar *name, GError **error);

G_END_DECLS
