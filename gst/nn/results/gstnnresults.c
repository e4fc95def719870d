/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/results/gstnnresults.h>

void
gst_nn_findings_clear (GstNnFindings *findings)
{
  g_clear_pointer (&findings->results, g_array_unref);
  g_clear_pointer (&findings->landmarks, g_array_unref);
  g_clear_pointer (&findings->class_map, g_bytes_unref);
}

GArray *
gst_nn_results_new (void)
{
  return g_array_new (FALSE, FALSE, sizeof (GstNnResult));
}

static gint
compare_scores (gconstpointer a, gconstpointer b)
{
  const GstNnResult *first = a, *second = b;

  return (first->score < second->score) - (first->score > second->score);
}

void
gst_nn_results_keep_best (GArray *results, guint count, gdouble threshold)
{
  g_array_sort (results, compare_scores);
  count = MIN (results->len, count);
  while (count > 0 &&
      g_array_index (results, GstNnResult, count - 1).score < threshold)
    count--;
  g_array_set_size (results, count);
}

GArray *
gst_nn_results_rank_shares (
    const guint *cells, guint n_classes, guint top_k, gdouble threshold)
{
  GArray *results = gst_nn_results_new ();
  gdouble total = 0;

  for (guint i = 0; i < n_classes; i++)
    total += cells[i];
  for (guint i = 0; i < n_classes; i++) {
    if (cells[i] > 0) {
      GstNnResult result = { (gint) i, cells[i] / total, GST_NN_WHOLE_BOX };

      g_array_append_val (results, result);
    }
  }
  gst_nn_results_keep_best (results, top_k, threshold);
  return results;
}
