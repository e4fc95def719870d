/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclonnx-scaling.h"

#include <gst/nn/onnx/gstonnxinfo.h>
#include <string.h>

static gboolean
apply_list (const gchar *property, const gchar *text, gint n_channels,
    gdouble *values, GError **error)
{
  g_autoptr (GArray) list = gst_cl_parse_numbers (property, text, NULL, error);

  if (!list)
    return FALSE;
  if (list->len > 1 && list->len != (guint) n_channels)
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "\"%s\" has %u values. Give one, or one for each of the model's %d "
        "channels.",
        property, list->len, n_channels);
  for (gint i = 0; list->len > 0 && i < n_channels; i++)
    values[i] = g_array_index (list, gdouble, i % list->len);
  return TRUE;
}

static gboolean
is_set (const gchar *text)
{
  return text && text[strspn (text, " \t")];
}

gboolean
gst_cl_onnx_scaling_choose (const GstCLOnnxScaling *settings,
    const GstOnnxSetup *setup, GstNnConvention *convention, GError **error)
{
  gint n_channels = setup->picture.n_channels;
  GstNnType type = setup->input.type;

  *convention = setup->variant->decoding.decoder->convention;
  /* A guess has no place beside a given number, or in an input of bytes. */
  if (type == GST_NN_UINT8 || type == GST_NN_INT8 ||
      (convention->is_assumed &&
          (is_set (settings->mean) || is_set (settings->deviation)))) {
    convention->is_assumed = FALSE;
    for (gint i = 0; i < n_channels; i++) {
      convention->means[i] = type == GST_NN_INT8 ? -G_MININT8 : 0;
      convention->deviations[i] = 1;
    }
  }
  if (settings->channel_order != GST_CL_ONNX_AUTO_ORDER)
    convention->channel_order = settings->channel_order;
  if (settings->fit != GST_CL_FIT_AUTO)
    convention->fit = settings->fit;
  if (!gst_onnx_info_apply_ranges (
          setup->info, setup->input.name, n_channels, convention, error) ||
      !apply_list (
          "mean", settings->mean, n_channels, convention->means, error) ||
      !apply_list ("deviation", settings->deviation, n_channels,
          convention->deviations, error))
    return FALSE;
  for (gint i = 0; i < n_channels; i++) {
    if (convention->deviations[i] == 0)
      return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
          "\"deviation\" has a 0, and the samples are divided by it.");
  }
  return TRUE;
}

/* A picture with the input's channels has the input's scale. */
gboolean
gst_cl_onnx_scaling_choose_output (
    const GstOnnxSetup *setup, GstNnInferenceSettings *settings, GError **error)
{
  const GstOnnxPort *port =
      &g_array_index (setup->variant->outputs, GstOnnxPort, 0);
  const GstNnDecoding *decoding = &settings->engine.decoding;
  GstNnConvention *convention = &settings->output_convention;

  *convention = settings->convention;
  if (port->type == GST_NN_UINT8)
    *convention = (GstNnConvention){ .deviations = { 1, 1, 1 } };
  else if (decoding->output.n_channels != decoding->input.n_channels)
    *convention = decoding->decoder->convention;
  convention->channel_order = settings->convention.channel_order;
  return gst_onnx_info_apply_ranges (
      setup->info, port->name, decoding->output.n_channels, convention, error);
}

static gchar *
list_numbers (const gdouble *values, gint count)
{
  GString *list = g_string_new (NULL);
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  for (gint i = 0; i < count; i++)
    g_string_append_printf (list, "%s%s", i ? "," : "",
        g_ascii_formatd (text, sizeof (text), "%g", values[i]));
  return g_string_free (list, FALSE);
}

gchar *
gst_cl_onnx_scaling_to_string (
    const GstNnConvention *convention, gint n_channels)
{
  g_autofree gchar *means = list_numbers (convention->means, n_channels);
  g_autofree gchar *deviations =
      list_numbers (convention->deviations, n_channels);

  return g_strdup_printf ("mean=%s deviation=%s channel-order=%s", means,
      deviations,
      convention->channel_order == GST_CL_CHANNELS_BGR ? "bgr" : "rgb");
}
