/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clonnx
 *
 * Runs an ONNX model. Video passes through with the results attached, and each
 * frame posts an element message named `onnx`. The output may also be the
 * network's tensors, or its picture.
 *
 * ```
 * gst-launch-1.0 filesrc location=street.mp4 ! decodebin ! \
 *     clonnx model=yolox_nano.onnx ! cloverlay ! videoconvert ! autovideosink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include "gstclonnx-caps.h"
#include "gstclonnx-meta.h"
#include "gstclonnx-scaling.h"

#include <gst/elements/nn/gstclnetwork.h>

typedef struct {
  GstCLNetworkSettings shared;
  GstCLOnnxScaling scaling;
  gchar *model;
  GstNnDecoderId decoder;
  gint precision;
  guint width, height;
} Settings;

G_DECLARE_FINAL_TYPE (GstCLOnnx, gst_cl_onnx, GST, CL_ONNX, GstCLNetwork)

struct _GstCLOnnx {
  GstCLNetwork parent;

  /* Whether the output is known not to be the network's picture. Caps queries
   * read this atomically, on any thread. */
  gint never_draws;

  /* These last from load to unload. */
  GstOnnxSetup *setup;
  gboolean has_warned;

  /* These last while the caps do. */
  GstCaps *out_caps;
  GstNnInference *inference;
  GstCLOnnxMeta *meta;
  GArray *tensor_sizes; /* gsize, if the output is tensors */
};

G_DEFINE_TYPE (GstCLOnnx, gst_cl_onnx, GST_TYPE_CL_NETWORK)
GST_ELEMENT_REGISTER_DEFINE (
    clonnx, "clonnx", GST_RANK_NONE, gst_cl_onnx_get_type ())

static gboolean
has_decoder (const GstOnnxVariant *variant, GstNnDecoderId id)
{
  return variant->decoding.decoder == gst_nn_decoder_get (id);
}

static gboolean
load (GstCLNetwork *network, GError **error)
{
  GstCLOnnx *self = GST_CL_ONNX (network);
  const Settings *settings = network->parent.settings;
  const GstOnnxVariant *variant;
  const gchar *one_name[2] = { NULL }, *const * names;

  if (!settings->model || !*settings->model)
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "Set \"model\" to the path of an .onnx file.");
  self->has_warned = FALSE;
  self->setup = gst_onnx_setup_new (settings->model, settings->decoder,
      settings->width, settings->height, error);
  if (!self->setup)
    return FALSE;

  variant = self->setup->variant;
  g_atomic_int_set (&self->never_draws,
      settings->decoder != GST_NN_DECODER_PICTURE &&
          !(variant && has_decoder (variant, GST_NN_DECODER_PICTURE)));
  if (variant) {
    network->n_classes = variant->decoding.n_classes;
    network->has_background = variant->decoding.has_background;
    one_name[0] = variant->decoding.decoder->class_name;
  }
  names = self->setup->names ? self->setup->names : one_name;
  return !names[0] || (network->labels = gst_nn_labels_new (names, error));
}

static void
unload (GstCLNetwork *network)
{
  GstCLOnnx *self = GST_CL_ONNX (network);

  g_atomic_int_set (&self->never_draws, FALSE);
  g_clear_pointer (&self->setup, gst_onnx_setup_free);
  gst_clear_caps (&self->out_caps);
}

static GstCaps *
transform_formats (
    GstCLFilter *filter, GstPadDirection direction, GstCaps *caps)
{
  return gst_cl_onnx_caps_transform (
      direction, caps, !g_atomic_int_get (&GST_CL_ONNX (filter)->never_draws));
}

/* The tensors go in a meta if downstream asks for them, or nothing here reads
 * them. */
static GstCaps *
fixate_annotated (GstCLOnnx *self, GstCaps *candidates)
{
  GstCaps *caps = gst_caps_make_writable (gst_caps_truncate (candidates));
  GstStructure *fields = gst_caps_get_structure (caps, 0);
  g_autoptr (GstCLOnnxMeta) meta = gst_cl_onnx_meta_new (self->setup);

  if (meta &&
      (gst_structure_has_field (fields, GST_CL_ONNX_META_FIELD) ||
          ((Settings *) self->parent.parent.settings)->decoder ==
              GST_NN_DECODER_NONE))
    gst_cl_onnx_meta_describe (meta, fields);
  return gst_caps_fixate (caps);
}

static GstCaps *
fixate_format (
    GstCLFilter *filter, const GstCLFrameInfo *in, GstCaps *candidates)
{
  GstCLOnnx *self = GST_CL_ONNX (filter);
  g_autoptr (GstCaps) kinds = gst_cl_caps_new (GST_CL_VIDEO | GST_CL_BAYER);
  g_autoptr (GstCaps) video =
      gst_caps_intersect_full (candidates, kinds, GST_CAPS_INTERSECT_FIRST);
  gboolean draws;

  /* If this fails, set_caps() meets the same error and posts it. */
  if (!gst_onnx_setup_adapt (self->setup, in, NULL))
    return gst_caps_fixate (candidates);
  draws = has_decoder (self->setup->variant, GST_NN_DECODER_PICTURE);
  if (gst_caps_is_empty (video) || (in->kind == GST_CL_TENSOR && !draws))
    return gst_cl_onnx_caps_fixate_tensors (candidates, self->setup->variant);

  gst_caps_unref (candidates);
  return draws ? gst_cl_onnx_caps_fixate_picture (
                     g_steal_pointer (&video), self->setup, in)
               : fixate_annotated (self, g_steal_pointer (&video));
}

static void
warn_of_guess (GstCLOnnx *self, const GstNnConvention *convention)
{
  g_autofree gchar *guess = gst_cl_onnx_scaling_to_string (
      convention, self->setup->picture.n_channels);

  self->has_warned = TRUE;
  GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
      ("Nothing says how the model's input is scaled, so %s is assumed. Set "
       "\"mean\" and \"deviation\" to what it was trained with.",
          guess),
      (NULL));
}

static gboolean
choose_delivery (GstCLOnnx *self, GstNnDelivery *delivery, GError **error)
{
  const GstCLFilter *filter = &self->parent.parent;
  const GstOnnxVariant *variant = self->setup->variant;
  gboolean is_auto =
      ((Settings *) filter->settings)->decoder == GST_NN_DECODER_AUTO;
  g_autoptr (GstCLOnnxMeta) meta = gst_cl_onnx_meta_new (self->setup);

  if (filter->out_info.kind == GST_CL_TENSOR) {
    *delivery = GST_NN_DELIVER_TENSORS | GST_NN_DELIVER_RESULTS;
  } else if (has_decoder (variant, GST_NN_DECODER_PICTURE)) {
    *delivery = GST_NN_DELIVER_PICTURE;
    self->parent.annotates = FALSE;
  } else if (!gst_cl_frame_info_check_output (
                 &filter->in_info, &filter->out_info, error)) {
    return FALSE;
  } else if (meta &&
      gst_cl_onnx_meta_is_listed (
          meta, gst_caps_get_structure (self->out_caps, 0))) {
    /* The decoder downstream would add the same results again. */
    *delivery =
        GST_NN_DELIVER_HOST_TENSORS | (is_auto ? 0 : GST_NN_DELIVER_RESULTS);
    self->meta = g_steal_pointer (&meta);
  } else {
    *delivery = GST_NN_DELIVER_RESULTS;
  }
  if (variant->undecodable &&
      (!is_auto || *delivery == GST_NN_DELIVER_RESULTS)) {
    g_propagate_error (error, g_error_copy (variant->undecodable));
    return FALSE;
  }
  return TRUE;
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLOnnx *self = GST_CL_ONNX (filter);
  const GstOnnxVariant *variant = self->setup->variant;
  GstNnInferenceSettings settings = { { variant->decoding,
      variant->outputs->len } };
  const GstNnDelivery *delivery = &settings.engine.delivery;
  gboolean is_half = ((Settings *) filter->settings)->precision == 16;
  GstNnFamily *family;

  if (!GST_CL_FILTER_CLASS (gst_cl_onnx_parent_class)
           ->configure (filter, error) ||
      !choose_delivery (self, &settings.engine.delivery, error) ||
      !gst_cl_onnx_scaling_choose (&((Settings *) filter->settings)->scaling,
          self->setup, &settings.convention, error) ||
      (*delivery & GST_NN_DELIVER_PICTURE &&
          !gst_cl_onnx_scaling_choose_output (self->setup, &settings, error)) ||
      !(family = gst_onnx_setup_get_family (
            self->setup, filter->context, is_half, error)))
    return FALSE;
  if (settings.convention.is_assumed && filter->in_info.kind != GST_CL_TENSOR &&
      !self->has_warned)
    warn_of_guess (self, &settings.convention);
  /* Caps without a layout do not tell which axes are the picture's. */
  if (filter->in_info.kind == GST_CL_TENSOR &&
      variant->decoding.input.n_channels > 0) {
    self->parent.width = variant->decoding.input.width;
    self->parent.height = variant->decoding.input.height;
  }

  self->tensor_sizes = g_array_new (FALSE, FALSE, sizeof (gsize));
  for (guint i = 0;
       *delivery & GST_NN_DELIVER_TENSORS && i < variant->outputs->len; i++) {
    gsize size = gst_cl_onnx_get_tensor_size (variant, i);

    g_array_append_val (self->tensor_sizes, size);
  }
  self->inference = gst_nn_inference_new (
      family, &settings, &filter->in_info, &filter->out_info, error);
  if (self->inference)
    self->parent.member = gst_nn_inference_get_member (self->inference);
  return self->inference != NULL;
}

static void
reset (GstCLFilter *filter)
{
  GstCLOnnx *self = GST_CL_ONNX (filter);

  g_clear_pointer (&self->inference, gst_nn_inference_free);
  g_clear_pointer (&self->meta, gst_cl_onnx_meta_free);
  g_clear_pointer (&self->tensor_sizes, g_array_unref);
}

/* The base class describes one tensor of four axes, so it is told of one row of
 * all the outputs' bytes. */
static GstCaps *
new_stand_in (
    const GstOnnxVariant *variant, const GstCaps *caps, GError **error)
{
  guint64 size = 0;

  for (guint i = 0; i < variant->outputs->len; i++)
    size += gst_cl_onnx_get_tensor_size (variant, i);
  if (!gst_cl_onnx_caps_check_tensors (caps, variant, error) ||
      !gst_nn_check_range ("The size of the network's outputs", (gint64) size,
          1, GST_CL_MAX_FRAME_SIZE, error))
    return NULL;
  return gst_caps_new_simple ("other/tensor", "type", G_TYPE_STRING, "uint8",
      "dimension", G_TYPE_INT, (gint) size, NULL);
}

static gboolean
set_caps (GstBaseTransform *trans, GstCaps *in_caps, GstCaps *out_caps)
{
  GstCLOnnx *self = GST_CL_ONNX (trans);
  const gchar *kind =
      gst_structure_get_name (gst_caps_get_structure (out_caps, 0));
  g_autoptr (GstCaps) described = NULL;
  g_autoptr (GError) error = NULL;
  GstCLFrameInfo in;

  if (gst_cl_frame_info_from_caps (&in, in_caps, &error) &&
      gst_onnx_setup_adapt (self->setup, &in, &error))
    described = g_str_has_prefix (kind, "video/")
        ? gst_caps_ref (out_caps)
        : new_stand_in (self->setup->variant, out_caps, &error);
  if (!described) {
    gst_cl_filter_post_error (GST_CL_FILTER (self), error);
    return FALSE;
  }
  gst_caps_replace (&self->out_caps, out_caps);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_onnx_parent_class)
      ->set_caps (trans, in_caps, described);
}

/* NNStreamer wants a memory for each tensor. A buffer keeps these when it goes
 * back to its pool, since its size stays the same. */
static gboolean
divide_output (GstCLOnnx *self, GstBuffer *buffer, GError **error)
{
  if (self->tensor_sizes->len < 2 || gst_buffer_n_memory (buffer) > 1)
    return TRUE;
  gst_buffer_remove_all_memory (buffer);
  for (guint i = 0; i < self->tensor_sizes->len; i++) {
    GstMemory *memory = gst_cl_memory_new (self->parent.parent.context,
        g_array_index (self->tensor_sizes, gsize, i), NULL, error);

    if (!memory)
      return FALSE;
    gst_buffer_append_memory (buffer, memory);
  }
  GST_BUFFER_FLAG_UNSET (buffer, GST_BUFFER_FLAG_TAG_MEMORY);
  return TRUE;
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  return divide_output (GST_CL_ONNX (filter), out->buffer, error) &&
      GST_CL_FILTER_CLASS (gst_cl_onnx_parent_class)
          ->process (filter, in, out, error);
}

/* New caps wait for all jobs, so the inference and the meta stay meanwhile. */
static gboolean
finish_job (GstCLNetwork *network, GstCLNetworkJob *job, GstBuffer *output,
    GstNnFindings *findings, GError **error)
{
  const GstCLOnnx *self = GST_CL_ONNX (network);
  GstNnDecodeOptions options = { job->top_k, job->threshold, job->overlap };

  return gst_nn_inference_decode (
             self->inference, &job->request, options, findings, error) &&
      (!self->meta ||
          gst_cl_onnx_meta_attach (
              self->meta, self->inference, &job->request, output, error));
}

static void
add_choices (GstCLFilterClass *klass)
{
  static const GEnumValue decoders[] = {
    { GST_NN_DECODER_AUTO, "By the names and shapes of the outputs", "auto" },
    { GST_NN_DECODER_CLASSIFICATION, "A score for each class",
        "classification" },
    { GST_NN_DECODER_YOLO, "Boxes of YOLOv5, YOLOv8 and YOLO11", "yolo" },
    { GST_NN_DECODER_YOLOX, "Boxes of YOLOX", "yolox" },
    { GST_NN_DECODER_YUNET, "Faces and landmarks of YuNet", "yunet" },
    { GST_NN_DECODER_BOXES_SCORES, "An output of corners and one of scores",
        "boxes-scores" },
    { GST_NN_DECODER_SEGMENTATION, "A class for each pixel", "segmentation" },
    { GST_NN_DECODER_PICTURE, "A picture, which replaces the video",
        "picture" },
    { GST_NN_DECODER_NONE, "No results", "none" },
    { 0 },
  };
  static const GEnumValue orders[] = {
    { GST_CL_ONNX_AUTO_ORDER, "The decoder's", "auto" },
    { GST_CL_CHANNELS_RGB, "Red, green, blue", "rgb" },
    { GST_CL_CHANNELS_BGR, "Blue, green, red", "bgr" },
    { 0 },
  };
  static const GEnumValue fits[] = {
    { GST_CL_FIT_AUTO, "The decoder's", "auto" },
    { GST_CL_FIT_STRETCH, "Stretch the picture", "stretch" },
    { GST_CL_FIT_BORDERS, "Add borders around it", "borders" },
    { GST_CL_FIT_CROP, "Take its middle", "crop" },
    { 0 },
  };
  static const GEnumValue precisions[] = {
    { 32, "Exact to 32-bit floats", "float32" },
    { 16, "May be only as exact as 16-bit floats", "float16" },
    { 0 },
  };

  gst_cl_filter_class_add_setting (klass, offsetof (Settings, decoder),
      g_param_spec_enum ("decoder", "Decoder", "What the outputs mean",
          gst_cl_register_enum ("GstCLOnnxDecoder", decoders),
          GST_NN_DECODER_AUTO, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass,
      offsetof (Settings, scaling.channel_order),
      g_param_spec_enum ("channel-order", "Channel order",
          "The colours of the model's input",
          gst_cl_register_enum ("GstCLOnnxChannelOrder", orders),
          GST_CL_ONNX_AUTO_ORDER, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, scaling.fit),
      g_param_spec_enum ("fit", "Fit",
          "What to do when the model's input has another shape than the "
          "picture",
          gst_cl_register_enum ("GstCLOnnxFit", fits), GST_CL_FIT_AUTO,
          GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, precision),
      g_param_spec_enum ("precision", "Precision",
          "The least precision to compute in",
          gst_cl_register_enum ("GstCLOnnxPrecision", precisions), 32,
          GST_CL_PARAM_READY));
}

static void
add_settings (GstCLFilterClass *klass)
{
  gst_cl_network_class_add_settings (
      GST_CL_NETWORK_CLASS (klass), sizeof (Settings), -1);
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, model),
      g_param_spec_string ("model", "Model",
          "The .onnx file. A .modelinfo beside it is read too", NULL,
          GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, scaling.mean),
      g_param_spec_string ("mean", "Mean",
          "Subtracted from samples of 0 to 255: one value, or one for each "
          "channel",
          NULL, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass,
      offsetof (Settings, scaling.deviation),
      g_param_spec_string ("deviation", "Deviation",
          "Divides the samples after that: one value, or one for each channel",
          NULL, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, width),
      g_param_spec_uint ("width", "Width",
          "Of the model's input, if that is free; 0 follows the frame", 0,
          G_MAXINT, 0, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, height),
      g_param_spec_uint ("height", "Height",
          "Of the model's input, if that is free; 0 follows the frame", 0,
          G_MAXINT, 0, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, shared.overlap),
      g_param_spec_double ("overlap", "Overlap",
          "The intersection over union above which a box suppresses a worse "
          "one of its class",
          0, 1, 0.45, GST_CL_PARAM_CONTROLLABLE));
  add_choices (klass);
}

static void
add_pad (GstElementClass *klass, GstPadDirection direction, GstCaps *formats)
{
  g_autoptr (GstCaps) caps = gst_cl_caps_for_pad (formats, direction);

  gst_element_class_add_pad_template (klass,
      gst_pad_template_new (direction == GST_PAD_SINK ? "sink" : "src",
          direction, GST_PAD_ALWAYS, caps));
  gst_caps_unref (formats);
}

static void
gst_cl_onnx_class_init (GstCLOnnxClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstCLNetworkClass *network_class = GST_CL_NETWORK_CLASS (klass);
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (element_class, "OpenCL ONNX inference",
      "Filter/Analyzer/Video",
      "Classifies, detects, segments or transforms with an ONNX model",
      GST_CL_AUTHOR);
  add_pad (element_class, GST_PAD_SINK, gst_cl_caps_new (GST_CL_ANY_KIND));
  add_pad (element_class, GST_PAD_SRC, gst_cl_onnx_caps_new_output ());
  add_settings (filter_class);

  network_class->message_name = "onnx";
  network_class->load = load;
  network_class->unload = unload;
  network_class->finish = finish_job;
  filter_class->transform_formats = transform_formats;
  filter_class->fixate_format = fixate_format;
  filter_class->configure = configure;
  filter_class->process = process;
  filter_class->reset = reset;
  GST_BASE_TRANSFORM_CLASS (klass)->set_caps = set_caps;
}

static void
gst_cl_onnx_init (GstCLOnnx *self)
{
}
