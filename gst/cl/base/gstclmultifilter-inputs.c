/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Configures the element for the frames that were picked, and imports them. */
#include "gstclmultifilter-private.h"

#include "gstclfilter-private.h"
#include "gstclmultifilter-import-private.h"

#include <gst/cl/gstclerror.h>
#include <gst/cl/results/gstclmove-private.h>

#define PARENT gst_cl_multi_filter_base_class

/* How a side's frames reach the device under the current configuration. */
typedef struct {
  GstCLSidePad *pad;
  GstCaps *caps;
  GstCLSideImport *frames;
} Import;

static void
import_clear (gpointer data)
{
  Import *import = data;

  gst_cl_side_import_free (import->frames);
  gst_caps_unref (import->caps);
  gst_object_unref (import->pad);
}

static void
pick_clear (gpointer data)
{
  GstCLPick *pick = data;

  gst_cl_side_frame_clear (&pick->frame);
  gst_object_unref (pick->pad);
}

gboolean
gst_cl_multi_filter_sides_changed (GstCLMultiFilterPrivate *priv)
{
  if (priv->picks->len != priv->imports->len)
    return TRUE;
  for (guint i = 0; i < priv->picks->len; i++) {
    const GstCLPick *pick = &g_array_index (priv->picks, GstCLPick, i);
    const Import *import = &g_array_index (priv->imports, Import, i);

    if (pick->pad != import->pad ||
        !gst_caps_is_equal (pick->frame.caps, import->caps))
      return TRUE;
  }
  return FALSE;
}

/* Says which input @error is about; with both formats if they do not fit. */
static gboolean
blame_side (
    GstCLMultiFilter *self, guint index, gboolean is_misfit, GError **error)
{
  GstCLSidePad *pad =
      g_array_index (self->priv->picks, GstCLPick, index - 1).pad;

  if (!is_misfit ||
      !g_error_matches (*error, GST_CL_ERROR, GST_CL_ERROR_FORMAT)) {
    g_prefix_error (error, "Pad %s: ", GST_PAD_NAME (pad));
    return FALSE;
  }

  g_autofree gchar *side = gst_cl_frame_info_to_string (&self->inputs[index]);
  g_autofree gchar *main = gst_cl_frame_info_to_string (self->inputs);
  g_prefix_error (error, "Pad %s has %s, and pad sink has %s. ",
      GST_PAD_NAME (pad), side, main);
  return FALSE;
}

static gboolean
describe_side (GstCLMultiFilter *self, guint index, GError **error)
{
  GstCLMultiFilterClass *klass = GST_CL_MULTI_FILTER_GET_CLASS (self);
  GstCLPick *pick = &g_array_index (self->priv->picks, GstCLPick, index - 1);
  GstCLFrameInfo *info = &self->inputs[index];
  Import import = { pick->pad, pick->frame.caps };

  if (!gst_cl_frame_info_from_caps (info, pick->frame.caps, error) ||
      !gst_cl_context_check_size (
          self->parent.context, info->size, "A frame", error))
    return blame_side (self, index, FALSE, error);
  if ((klass->check_side && !klass->check_side (self, index, error)) ||
      !(import.frames = gst_cl_side_import_new (self, index, error)))
    return blame_side (self, index, TRUE, error);

  gst_object_ref (import.pad);
  gst_caps_ref (import.caps);
  g_array_append_val (self->priv->imports, import);
  return TRUE;
}

static gboolean
describe_inputs (GstCLMultiFilter *self, GstCaps *caps, GError **error)
{
  g_array_set_size (self->priv->imports, 0);
  self->n_inputs = self->priv->picks->len + 1;
  self->inputs = g_renew (GstCLFrameInfo, self->inputs, self->n_inputs);
  if (!gst_cl_frame_info_from_caps (self->inputs, caps, error))
    return FALSE;
  for (guint i = 1; i < self->n_inputs; i++) {
    if (!describe_side (self, i, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GST_CL_MULTI_FILTER (trans)->priv->configured = TRUE;
  return PARENT->set_caps (trans, incaps, outcaps);
}

void
gst_cl_multi_filter_release_events (GstCLMultiFilter *self)
{
  GstEvent *event;

  while ((event = g_queue_pop_head (&self->priv->held_events)))
    PARENT->sink_event (GST_BASE_TRANSFORM (self), event);
}

GstFlowReturn
gst_cl_multi_filter_negotiate (GstCLMultiFilter *self, GstCaps *caps)
{
  GstBaseTransform *trans = GST_BASE_TRANSFORM (self);
  GstCLMultiFilterPrivate *priv = self->priv;
  g_autoptr (GError) error = NULL;

  priv->caps_held = TRUE;
  priv->configured = FALSE;
  gst_cl_filter_latch_settings (GST_CL_FILTER (self));
  if (!describe_inputs (self, caps, &error))
    return gst_cl_filter_post_error (GST_CL_FILTER (self), error);
  if (!PARENT->sink_event (trans, gst_event_new_caps (caps))) {
    return GST_PAD_IS_FLUSHING (trans->srcpad) ? GST_FLOW_FLUSHING
                                               : GST_FLOW_NOT_NEGOTIATED;
  }

  /* GstBaseTransform skips this when its own two pads have not changed. */
  g_autoptr (GstCaps) outcaps = gst_pad_get_current_caps (trans->srcpad);
  if (!priv->configured && (!outcaps || !set_caps (trans, caps, outcaps)))
    return GST_FLOW_NOT_NEGOTIATED;

  priv->caps_held = FALSE;
  gst_cl_multi_filter_release_events (self);
  return GST_FLOW_OK;
}

GstBuffer *
gst_cl_multi_filter_get_side_buffer (GstCLMultiFilter *filter, guint index)
{
  GArray *picks = filter->priv->picks;

  g_return_val_if_fail (index >= 1 && index <= picks->len, NULL);
  return g_array_index (picks, GstCLPick, index - 1).frame.buffer;
}

GstClockTime
gst_cl_multi_filter_get_side_lag (GstCLMultiFilter *filter, guint index)
{
  GArray *picks = filter->priv->picks;

  g_return_val_if_fail (index >= 1 && index <= picks->len, 0);
  return g_array_index (picks, GstCLPick, index - 1).lag;
}

static void
move_results (GstCLMultiFilter *self, guint index, GstBuffer *output)
{
  GstCLGeometry geometry = gst_cl_filter_describe_geometry (
      GST_CL_FILTER (self), index, &self->inputs[index]);
  G_GNUC_UNUSED g_autoptr (GBytes) data = geometry.data;

  if (geometry.source.w > 0)
    gst_cl_results_move (
        gst_cl_multi_filter_get_side_buffer (self, index), output, &geometry);
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (filter);
  g_autofree GstCLFrame *frames = g_new (GstCLFrame, self->n_inputs);

  frames[0] = *in;
  for (guint i = 1; i < self->n_inputs; i++) {
    const GstCLSideFrame *side =
        &g_array_index (self->priv->picks, GstCLPick, i - 1).frame;

    if (!gst_cl_side_import_run (
            g_array_index (self->priv->imports, Import, i - 1).frames,
            side->buffer, side->serial, in, &frames[i], error))
      return blame_side (self, i, FALSE, error);
    move_results (self, i, out->buffer);
  }
  return GST_CL_MULTI_FILTER_GET_CLASS (self)->combine (
      self, frames, out, error);
}

void
gst_cl_multi_filter_class_init_inputs (GstCLMultiFilterClass *klass)
{
  GST_BASE_TRANSFORM_CLASS (klass)->set_caps = set_caps;
  GST_CL_FILTER_CLASS (klass)->process = process;
}

void
gst_cl_multi_filter_init_inputs (GstCLMultiFilter *self)
{
  GstCLMultiFilterPrivate *priv = self->priv;

  priv->picks = g_array_new (FALSE, FALSE, sizeof (GstCLPick));
  g_array_set_clear_func (priv->picks, pick_clear);
  priv->imports = g_array_new (FALSE, FALSE, sizeof (Import));
  g_array_set_clear_func (priv->imports, import_clear);
}
