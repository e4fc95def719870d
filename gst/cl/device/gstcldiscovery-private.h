/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How an element finds its context, and shares it with its neighbours. In both
 * functions @request is the element's device property, or NULL. */
#pragma once

#include "gstclcontext.h"

/* Sends queries and messages, so hold no lock. */
GstCLContext *gst_cl_discover_context (
    GstElement *element, const gchar *request, GError **error);

/* Returns FALSE if @query should be passed on. */
gboolean gst_cl_answer_context_query (GstElement *element, const gchar *request,
    GstCLContext *in_use, GstQuery *query);
