/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/tidl/run/gsttidltrace.h>

#include <errno.h>
#include <glib/gstdio.h>

#define TABLE_NAME "trace.tsv"
#define TABLE_HEADER \
  "frame\tlayer\ttype\tmicroseconds\ttensor\tsigned\tchannels\theight\twidth" \
  "\t" \
  "q\trange_min\trange_max\tseen_min\tseen_max\tfile\n"

GstTidlTrace *
gst_tidl_trace_new (const GstNnGraph *graph)
{
  GstTidlTrace *trace = g_new0 (GstTidlTrace, 1);

  trace->tensors =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  trace->states = g_new0 (TidlState, graph->layers->len);
  trace->times = g_new0 (gint64, graph->layers->len);
  return trace;
}

void
gst_tidl_trace_free (GstTidlTrace *trace)
{
  g_ptr_array_unref (trace->tensors);
  g_free (trace->states);
  g_free (trace->times);
  g_free (trace);
}

static gboolean
fail_to_write (const gchar *path, GError **error)
{
  gint code = errno;
  g_autofree gchar *name = g_filename_display_name (path);

  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
      "Cannot write the trace to \"%s\": %s. Set \"trace-location\" to a "
      "writable folder",
      name, g_strerror (code));
  return FALSE;
}

static gboolean
write_file (const gchar *folder, const gchar *name, const gchar *mode,
    gconstpointer data, gsize size, GError **error)
{
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  FILE *file = g_fopen (path, mode);
  gboolean written;

  if (!file)
    return fail_to_write (path, error);
  written = fwrite (data, 1, size, file) == size;
  return (fclose (file) == 0 && written) || fail_to_write (path, error);
}

static void
append_scales (GString *table, const TidlState *state)
{
  g_string_append_printf (table, "%d\t", state->q);
  if (state->rule >= TIDL_RULE_WEIGHTED)
    g_string_append_printf (table, "%d\t%d\t%d\t%d\t", state->range_min,
        state->range_max, state->seen_min, state->seen_max);
  else
    g_string_append (table, "-\t-\t-\t-\t");
}

gboolean
gst_tidl_trace_write (const GstTidlTrace *trace, const GstNnGraph *graph,
    const gchar *folder, guint64 frame, GError **error)
{
  g_autoptr (GString) table = g_string_new (frame == 0 ? TABLE_HEADER : "");

  if (g_mkdir_with_parents (folder, 0777) != 0)
    return fail_to_write (folder, error);

  for (guint i = 0; i < graph->layers->len; i++) {
    const GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    for (guint j = 0; j < layer->n_outputs; j++) {
      const GstNnTensor *tensor = layer->outputs[j];
      GBytes *bytes = trace->tensors->pdata[tensor->index];
      /* As in TI's files, a detector's records count as a row of bytes. */
      TidlView view = tensor->type == GST_NN_FLOAT32
          ? (TidlView){ 0, TRUE, 1, 1, (gint) g_bytes_get_size (bytes) }
          : gst_tidl_view_of (tensor);
      g_autofree gchar *name = g_strdup_printf ("trace_%03u_%s_%dx%dx%d.bin", i,
          tensor->name, view.channels, view.height, view.width);

      if (!write_file (folder, name, "wb", g_bytes_get_data (bytes, NULL),
              g_bytes_get_size (bytes), error))
        return FALSE;
      g_string_append_printf (table,
          "%" G_GUINT64_FORMAT "\t%u\t%s\t%" G_GINT64_FORMAT
          "\t%s\t%d\t%d\t%d\t%d\t",
          frame, i, layer->kind->name, trace->times[i], tensor->name,
          view.is_signed, view.channels, view.height, view.width);
      append_scales (table, &trace->states[i]);
      g_string_append_printf (table, "%s\n", name);
    }
  }
  return write_file (folder, TABLE_NAME, frame == 0 ? "w" : "a", table->str,
      table->len, error);
}
