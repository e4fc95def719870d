/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The last layer of an SSD. The device decodes and scores every prior box. */
#include <gst/nn/tidl/plan/gsttidlplan.h>

#include <string.h>

#define RECORD_SIZE (GST_TIDL_RECORD_LENGTH * (gint64) sizeof (gfloat))
#define CHECK(name, value, min, max) \
  gst_nn_check_range (name, value, min, max, error)

static const GstTidlHead *
get_head (const GstTidlDetection *detection, guint index)
{
  return &g_array_index (detection->heads, GstTidlHead, index);
}

static gint
count_boxes (const GstTidlHead *head)
{
  return head->n_priors * head->grid_height * head->grid_width;
}

static void
clear_detection (gpointer params)
{
  GstTidlDetection *detection = params;

  for (guint i = 0; detection->heads && i < detection->heads->len; i++)
    g_free (get_head (detection, i)->sizes);
  g_clear_pointer (&detection->heads, g_array_unref);
}

/* The file states the output's size in bytes. */
static gboolean
check_detection (GstNnLayer *layer, GError **error)
{
  const GstTidlDetection *detection = layer->params;

  if (!(detection->score_threshold >= 0 && detection->score_threshold <= 1 &&
          detection->overlap_threshold >= 0 &&
          detection->overlap_threshold <= 1))
    return GST_NN_FAIL (error, INVALID,
        "the thresholds are %g and %g but must be from 0 to 1",
        detection->score_threshold, detection->overlap_threshold);
  return CHECK (
             "the number of classes", detection->n_classes, 1, G_MAXUINT16) &&
      CHECK ("the background class", detection->background, -1,
          detection->n_classes - 1) &&
      CHECK ("the number of boxes to rank", detection->top_k, 1,
          GST_TIDL_MAX_BOXES) &&
      CHECK ("the number of boxes to keep", detection->keep_top_k, 1,
          GST_TIDL_MAX_BOXES) &&
      CHECK ("the output's size", gst_nn_tensor_count (layer->outputs[0]),
          RECORD_SIZE, RECORD_SIZE * GST_TIDL_MAX_BOXES);
}

static gboolean
finish_detection (GstNnLayer *layer, const GstNnGraph *graph, GError **error)
{
  GstTidlDetection *detection = layer->params;
  GstNnTensor *out = layer->outputs[0];
  gint64 n_boxes = 0;

  for (guint i = 0; i < detection->heads->len; i++)
    n_boxes += count_boxes (get_head (detection, i));
  if (graph->outputs->len != 1 || graph->outputs->pdata[0] != out)
    return GST_NN_FAIL (
        error, UNSUPPORTED, "boxes must be the network's only output");
  if (!gst_tidl_check_size (
          layer->inputs[0], n_boxes * TIDL_BOX_COORDINATES, error) ||
      !gst_tidl_check_size (
          layer->inputs[1], n_boxes * detection->n_classes, error))
    return FALSE;

  detection->n_boxes = n_boxes;
  detection->n_records = gst_nn_tensor_count (out) / RECORD_SIZE;
  return gst_nn_tensor_describe (out, GST_NN_FLOAT32,
      &GST_NN_SHAPE (
          1, 1, 1, n_boxes * (TIDL_BOX_COORDINATES + detection->n_classes)),
      error);
}

static void
emit_decoding (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  const GstTidlDetection *detection = layer->params;
  g_autofree TidlHead *heads = g_new (TidlHead, detection->heads->len);
  TidlArgs args = gst_tidl_plan_describe (plan, layer);
  gint n_boxes = 0;

  args.side = gst_tidl_plan_locate (plan, layer->inputs[1]);
  args.side.channels = detection->n_classes;
  for (guint i = 0; i < detection->heads->len; i++) {
    const GstTidlHead *head = get_head (detection, i);
    gint sizes = gst_nn_plan_add_weights (
        plan, head->sizes, 2 * sizeof (gfloat) * head->n_priors);

    heads[i] = (TidlHead){ head->image_width, head->image_height, head->step_x,
      head->step_y, head->offset,
      .grid = { sizes, FALSE, head->n_priors, head->grid_height,
          head->grid_width },
      .first_box = n_boxes, .n_boxes = count_boxes (head) };
    memcpy (heads[i].variances, head->variances, sizeof (head->variances));
    n_boxes += heads[i].n_boxes;
  }
  args.heads = gst_nn_plan_add_weights (
      plan, heads, detection->heads->len * sizeof (TidlHead));
  gst_tidl_plan_add_launch (plan, "tidl_decode_boxes", &args, n_boxes);
}

static const GstNnMethod decoding = { "general", NULL, emit_decoding };

const GstTidlKind gst_tidl_detection = {
  { "detection", 2, 2, sizeof (GstTidlDetection), clear_detection,
      check_detection, .methods = GST_NN_METHODS (&decoding) },
  .max_outputs = 1,
  .rule = TIDL_RULE_FIXED,
  .finish = finish_detection,
};
