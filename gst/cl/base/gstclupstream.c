/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclupstream-private.h"

/* Links may form a loop. */
#define LONGEST_PATH 256

/* The one sink pad that feeds @src within its element, or NULL. */
static GstPad *
only_link_of (GstPad *src)
{
  GstIterator *links = gst_pad_iterate_internal_links (src);
  g_auto (GValue) first = G_VALUE_INIT;
  g_auto (GValue) second = G_VALUE_INIT;

  if (!links)
    return NULL;
  gboolean is_single = gst_iterator_next (links, &first) == GST_ITERATOR_OK &&
      gst_iterator_next (links, &second) == GST_ITERATOR_DONE;
  gst_iterator_free (links);
  return is_single ? g_value_dup_object (&first) : NULL;
}

/* The source pads before @input, nearest first. */
static GPtrArray *
list_feeders (GstPad *input)
{
  GPtrArray *path = g_ptr_array_new_with_free_func (gst_object_unref);

  for (GstPad *src = gst_pad_get_peer (input); src;) {
    g_autoptr (GstPad) sink = only_link_of (src);

    g_ptr_array_add (path, src);
    src = sink && path->len < LONGEST_PATH ? gst_pad_get_peer (sink) : NULL;
  }
  return path;
}

/* The search ends at the pad that runs the thread, since frames may still be
 * queued behind a refusal further up. */
gboolean
gst_cl_upstream_has_refused (GstPad *input)
{
  g_autoptr (GPtrArray) path = list_feeders (input);

  for (guint i = 0; i < path->len; i++) {
    if (gst_pad_get_last_flow_return (path->pdata[i]) == GST_FLOW_EOS)
      return TRUE;
    if (gst_pad_get_task_state (path->pdata[i]) != GST_TASK_STOPPED)
      break;
  }
  return FALSE;
}

gboolean
gst_cl_upstream_is_shared (GstPad *a, GstPad *b)
{
  g_autoptr (GPtrArray) first = list_feeders (a);
  g_autoptr (GPtrArray) second = list_feeders (b);

  return first->len > 0 && second->len > 0 &&
      first->pdata[first->len - 1] == second->pdata[second->len - 1];
}
