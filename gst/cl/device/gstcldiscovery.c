/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstcldiscovery-private.h"

#include "gstclcontext-private.h"
#include "gstcldeviceinfo-private.h"
#include <gst/cl/gstcldebug.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_DEVICE)

static GstCLContext *
unpack_if_allowed (GstContext *packed, const gchar *request)
{
  GstCLContext *context = gst_cl_context_from_gst_context (packed);

  if (context &&
      !gst_cl_device_info_matches (
          context->device, gst_cl_resolve_request (request)))
    gst_clear_object (&context);
  return context;
}

/* Returns the context that gst_element_set_context() gave to @element. */
static GstCLContext *
offered_context (GstElement *element, const gchar *request)
{
  g_autoptr (GstContext) packed =
      gst_element_get_context (element, GST_CL_CONTEXT_TYPE);

  return unpack_if_allowed (packed, request);
}

typedef struct {
  const gchar *request;
  GstCLContext *found;
} Search;

static gboolean
ask_peer (GstElement *element, GstPad *pad, gpointer data)
{
  Search *search = data;
  g_autoptr (GstQuery) query = gst_query_new_context (GST_CL_CONTEXT_TYPE);
  GstContext *packed = NULL;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &packed);
  search->found = unpack_if_allowed (packed, search->request);
  return search->found == NULL;
}

GstCLContext *
gst_cl_discover_context (
    GstElement *element, const gchar *request, GError **error)
{
  Search search = { request, offered_context (element, request) };
  const gchar *reason = "its bin or the application set that context";

  if (!search.found) {
    reason = "an element downstream has that context";
    gst_element_foreach_src_pad (element, ask_peer, &search);
  }
  if (!search.found) {
    reason = "an element upstream has that context";
    gst_element_foreach_sink_pad (element, ask_peer, &search);
  }
  if (!search.found) {
    reason = "its bin or the application answered need-context";
    gst_element_post_message (element,
        gst_message_new_need_context (
            GST_OBJECT (element), GST_CL_CONTEXT_TYPE));
    search.found = offered_context (element, request);
  }
  if (!search.found &&
      (search.found = gst_cl_context_obtain (request, error))) {
    reason = "no context that it allows was offered, and it chose this one";
    gst_element_post_message (element,
        gst_message_new_have_context (GST_OBJECT (element),
            gst_cl_context_to_gst_context (search.found, FALSE)));
  }
  if (search.found) {
    GST_INFO_OBJECT (element, "runs on %s with device=%s, because %s",
        search.found->device->name, gst_cl_resolve_request (request), reason);
  }
  return search.found;
}

gboolean
gst_cl_answer_context_query (GstElement *element, const gchar *request,
    GstCLContext *in_use, GstQuery *query)
{
  const gchar *type = NULL;

  if (!gst_query_parse_context_type (query, &type) ||
      g_strcmp0 (type, GST_CL_CONTEXT_TYPE) != 0)
    return FALSE;

  g_autoptr (GstCLContext) context =
      in_use ? gst_object_ref (in_use) : offered_context (element, request);

  /* Elements start from the sink backwards. One with a device of its own must
   * answer before it starts, or those after it would choose without it. */
  if (!context && request && g_ascii_strcasecmp (request, "auto") != 0)
    context = gst_cl_context_obtain (request, NULL);
  if (!context)
    return FALSE;

  g_autoptr (GstContext) packed =
      gst_cl_context_to_gst_context (context, FALSE);
  gst_query_set_context (query, packed);
  return TRUE;
}
