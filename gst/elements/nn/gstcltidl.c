/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cltidl
 *
 * Runs a network made for TI's deep learning library on the AM57x, with the
 * results of TI's hardware. Video passes through with the results attached; a
 * tensor of the network's input gives its last layer. Each frame also posts an
 * element message named `tidl`.
 *
 * ```
 * gst-launch-1.0 -m filesrc location=cat.jpg ! jpegdec ! \
 *     cltidl config=tidl_config_j11_v2.txt labels=imagenet.txt ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>
#include "gstclnetwork.h"

#include <gst/nn/tidl/run/gsttidldescribe.h>

#include <gst/nn/tidl/run/gsttidlpreprocess.h>

typedef struct {
  GstCLNetworkSettings shared;
  gchar *config, *network, *parameters, *trace_location;
  GstTidlPreprocess preprocess;
  gboolean adapt_ranges;
} Settings;

G_DECLARE_FINAL_TYPE (GstCLTidl, gst_cl_tidl, GST, CL_TIDL, GstCLNetwork)

struct _GstCLTidl {
  GstCLNetwork parent;

  /* These last from start to stop, so that new caps keep the range history. */
  GstTidlFiles *files;
  GstNnGraph *graph; /* without its weights */
  GstTidlRun *run; /* from the first caps on */
  GstTidlHistory history;
  GstCLFrameInfo input, output; /* as tensors */
  gchar *trace_folder;
  guint64 n_traced;

  GstTidlPreprocessor *preprocessor; /* only for video */
};

G_DEFINE_TYPE (GstCLTidl, gst_cl_tidl, GST_TYPE_CL_NETWORK)
GST_ELEMENT_REGISTER_DEFINE (
    cltidl, "cltidl", GST_RANK_NONE, gst_cl_tidl_get_type ())

static const GEnumValue preprocessings[] = {
  { GST_TIDL_PREPROCESS_AUTO, "Follow the configuration and the network",
      "auto" },
  { GST_TIDL_PREPROCESS_TYPE_0, "Crop from 256x256, BGR", "type-0" },
  { GST_TIDL_PREPROCESS_TYPE_1, "Crop from 256x256, BGR minus a mean",
      "type-1" },
  { GST_TIDL_PREPROCESS_TYPE_2, "Resize the middle 87.5%, RGB minus 128",
      "type-2" },
  { GST_TIDL_PREPROCESS_TYPE_3, "Crop from 32x32, RGB", "type-3" },
  { GST_TIDL_PREPROCESS_TYPE_4, "Resize, BGR", "type-4" },
  { GST_TIDL_PREPROCESS_GRAY, "Resize, luma in every plane", "gray" },
  { 0 },
};

static gboolean
load (GstCLNetwork *network, GError **error)
{
  GstCLTidl *self = GST_CL_TIDL (network);
  const Settings *settings = network->parent.settings;
  const GstTidlPaths paths = { settings->config, settings->network,
    settings->parameters };

  self->files = gst_tidl_files_load (&paths, error);
  if (!self->files ||
      !(self->graph = gst_tidl_files_parse (self->files, error)))
    return FALSE;
  network->n_padding = gst_tidl_results_count_padding (self->graph);
  gst_tidl_graph_drop_weights (self->graph);
  if (!gst_tidl_describe_ends (self->graph, &self->input, &self->output, error))
    return FALSE;
  gst_cl_network_take_input_caps (
      network, gst_cl_caps_new_tensor (&self->input));
  network->n_classes =
      gst_tidl_results_count_classes (self->graph, &network->has_background);

  self->n_traced = 0;
  self->trace_folder = g_strdup (settings->trace_location);
  self->history = settings->adapt_ranges ? self->files->config->history
                                         : (GstTidlHistory){ 0 };
  /* The range history lies in the stream's own heap, which a batch lacks. */
  network->never_batches = settings->adapt_ranges || self->trace_folder;
  return TRUE;
}

static gboolean
fill_input (
    GstTidlRun *run, GstCLQueue *queue, GstNnRequest *request, GError **error)
{
  GstCLTidl *self = request->stream;
  const GstCLPlane *tensor = &request->in->planes[0];

  if (self->preprocessor)
    return gst_tidl_preprocessor_run (self->preprocessor, queue, request->in,
        request->part, run, &request->view, error);
  request->view = (GstNnBox){ 0, 0, (gfloat) self->input.width,
    (gfloat) self->input.height };
  return gst_tidl_run_copy_input (
      run, queue, tensor->memory, tensor->offset, error);
}

static gboolean
ends_on_host (const GstCLTidl *self)
{
  return gst_tidl_results_get_task (self->graph) == GST_TIDL_TASK_DETECTION;
}

static gboolean
fill_output (GstTidlRun *run, GstCLQueue *queue, const GstNnRequest *request,
    GError **error)
{
  return !request->out || ends_on_host (request->stream) ||
      gst_tidl_run_copy_outputs (run, queue, request->out->planes[0].memory,
          request->out->planes[0].offset, error);
}

/* A stream that is traced never shares a batch. */
static gboolean
launch (gpointer run, GstCLQueue *queue, const GstNnBatch *batch,
    GstBuffer **readback, GError **error)
{
  GstCLTidl *first = batch->requests[0]->stream;
  g_autoptr (GstTidlTrace) trace =
      first->trace_folder ? gst_tidl_trace_new (first->graph) : NULL;
  gboolean ok = TRUE;

  for (guint i = 0; ok && i < batch->count; i++) {
    gst_tidl_run_select (run, i, batch->count);
    ok = fill_input (run, queue, batch->requests[i], error);
  }
  ok = ok && gst_tidl_run_process (run, queue, trace, error) &&
      (!trace ||
          gst_tidl_trace_write (trace, first->graph, first->trace_folder,
              first->n_traced++, error));
  for (guint i = 0; ok && i < batch->count; i++) {
    gst_tidl_run_select (run, i, batch->count);
    ok = fill_output (run, queue, batch->requests[i], error);
  }
  return ok && (*readback = gst_tidl_run_fetch_output (run, queue, error));
}

static gpointer
make_engine (gpointer model, guint size, GstCLQueue *queue, GError **error)
{
  return gst_tidl_run_new_batch (model, size, queue, error);
}

static const GstNnEngineClass engines = { make_engine,
  (GDestroyNotify) gst_tidl_run_free, launch, .usual_size_on_gpu = 8,
  .is_elastic = TRUE };

/* This builds programs, so it waits for the streaming thread, which can be
 * stopped meanwhile. */
static gboolean
start_run (GstCLTidl *self, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (GstNnModel) model = gst_tidl_model_obtain (
      GST_CL_FILTER (self)->context, self->files, &cause);

  if (model) {
    if (!(self->run = gst_tidl_run_new (model, &self->history, error)))
      return FALSE;
    self->parent.member =
        gst_nn_member_new (&engines, model, 0, model, self->run, self);
    g_clear_pointer (&self->files->params, g_bytes_unref);
    return TRUE;
  }
  if (cause->domain == GST_NN_ERROR)
    return gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY, "Net file \"%s\": %s",
        self->files->net_name, cause->message);
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

static void
unload (GstCLNetwork *network)
{
  GstCLTidl *self = GST_CL_TIDL (network);

  g_clear_pointer (&network->member, gst_nn_member_free);
  g_clear_pointer (&self->run, gst_tidl_run_free);
  g_clear_pointer (&self->graph, gst_nn_graph_free);
  g_clear_pointer (&self->files, gst_tidl_files_free);
  g_clear_pointer (&self->trace_folder, g_free);
}

static void
restart (GstCLFilter *filter)
{
  GST_CL_FILTER_CLASS (gst_cl_tidl_parent_class)->restart (filter);
  gst_tidl_run_restart (GST_CL_TIDL (filter)->run);
}

static GstCaps *
fixate_format (
    GstCLFilter *filter, const GstCLFrameInfo *in, GstCaps *candidates)
{
  GstCLTidl *self = GST_CL_TIDL (filter);
  g_autoptr (GstCaps) allowed = candidates;
  g_autoptr (GstCaps) exact = gst_cl_caps_new_tensor (&self->output);

  for (guint i = 0; i < gst_caps_get_size (allowed); i++) {
    if (gst_structure_has_name (
            gst_caps_get_structure (allowed, i), "video/x-raw"))
      return gst_caps_fixate (gst_caps_copy_nth (allowed, i));
  }
  return gst_cl_caps_fixate_tensor (
      gst_caps_merge (
          gst_caps_intersect (allowed, exact), gst_caps_ref (allowed)),
      &self->output);
}

/* Only the type and the order of the values must agree, not their scale. */
static gboolean
check_tensor (const GstCLFrameInfo *actual, const GstCLFrameInfo *wanted,
    const gchar *side, GError **error)
{
  g_autoptr (GstCaps) caps = gst_cl_caps_new_tensor (wanted);
  g_autofree gchar *remedy = gst_caps_to_string (caps);
  g_autofree gchar *found = gst_cl_frame_info_to_string (actual);
  gboolean same_dimensions = memcmp (actual->dimensions, wanted->dimensions,
                                 sizeof (wanted->dimensions)) == 0;
  gboolean same_order = actual->layout == GST_CL_NCHW
      ? same_dimensions
      : wanted->n_components == 1 && actual->size == wanted->size &&
          (same_dimensions ||
              (actual->width == wanted->width &&
                  actual->height == wanted->height));

  if (actual->sample.type == wanted->sample.type && same_order)
    return TRUE;
  return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
      "The tensor %s does not fit the network's %s. Use the caps \"%s\".",
      found, side, remedy);
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLTidl *self = GST_CL_TIDL (filter);
  const Settings *settings = filter->settings;
  const TidlView input = gst_tidl_view_of (self->graph->inputs->pdata[0]);

  if (!GST_CL_FILTER_CLASS (gst_cl_tidl_parent_class)
           ->configure (filter, error))
    return FALSE;
  if (filter->out_info.kind == GST_CL_TENSOR &&
      !check_tensor (&filter->out_info, &self->output, "output", error))
    return FALSE;
  if (filter->in_info.kind == GST_CL_TENSOR)
    return check_tensor (&filter->in_info, &self->input, "input", error) &&
        (self->run || start_run (self, error));

  self->preprocessor =
      gst_tidl_preprocessor_new (filter->context, &filter->in_info, &input,
          settings->preprocess, self->files->config->preprocess_type, error);
  if (self->preprocessor &&
      !gst_tidl_preprocessor_suits_sign (self->preprocessor)) {
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
        ("The network takes %s, and this pre-processing gives the other sign, "
         "so results may be wrong. "
         "Of the values of \"preprocess\", type-1 and type-2 give int8, and "
         "the rest uint8.",
            self->input.sample.type == GST_CL_INT8 ? "int8" : "uint8"),
        (NULL));
  }
  return self->preprocessor && (self->run || start_run (self, error));
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (
      &GST_CL_TIDL (filter)->preprocessor, gst_tidl_preprocessor_free);
}

static gboolean
finish_job (GstCLNetwork *network, GstCLNetworkJob *job, GstBuffer *buffer,
    GstNnFindings *findings, GError **error)
{
  GstCLTidl *self = GST_CL_TIDL (network);
  GstTidlShares shares;
  g_autoptr (GBytes) readback = gst_nn_request_await (
      &job->request, 0, gst_tidl_run_get_readback_size (self->run), error);
  g_autoptr (GBytes) output = NULL;

  if (!readback)
    return FALSE;
  output =
      gst_tidl_run_read_output (self->run, readback, job->threshold, &shares);
  if (!job->annotates && ends_on_host (self) &&
      gst_buffer_fill (buffer, 0, g_bytes_get_data (output, NULL),
          self->output.size) != self->output.size)
    return gst_cl_fail (error, GST_CL_ERROR_DRIVER,
        "The boxes could not be written to the output buffer.");
  gst_tidl_results_find (
      self->graph, output, &shares, job->top_k, job->threshold, findings);
  return TRUE;
}

static void
add_path (GstCLFilterClass *klass, gsize offset, const gchar *name,
    const gchar *nick, const gchar *blurb)
{
  gst_cl_filter_class_add_setting (klass, offset,
      g_param_spec_string (name, nick, blurb, NULL, GST_CL_PARAM_READY));
}

static void
add_settings (GstCLFilterClass *klass)
{
  gst_cl_network_class_add_settings (
      GST_CL_NETWORK_CLASS (klass), sizeof (Settings), 0);
  add_path (klass, offsetof (Settings, config), "config", "Configuration",
      "TI's inference configuration file, which names the model's files");
  add_path (klass, offsetof (Settings, network), "network", "Network",
      "The net file, instead of the configuration's");
  add_path (klass, offsetof (Settings, parameters), "parameters", "Parameters",
      "The params file, instead of the configuration's");
  add_path (klass, offsetof (Settings, trace_location), "trace-location",
      "Trace location",
      "A folder in which to write each layer's output and time");
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, preprocess),
      g_param_spec_enum ("preprocess", "Pre-processing",
          "How video becomes the network's input",
          gst_cl_register_enum ("GstCLTidlPreprocess", preprocessings),
          GST_TIDL_PREPROCESS_AUTO, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (klass, offsetof (Settings, adapt_ranges),
      g_param_spec_boolean ("adapt-ranges", "Adapt ranges",
          "Let each layer's range follow the stream. Without it, frames are "
          "independent",
          FALSE, GST_CL_PARAM_READY));
}

static void
gst_cl_tidl_class_init (GstCLTidlClass *klass)
{
  GstCLNetworkClass *network_class = GST_CL_NETWORK_CLASS (klass);
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL TIDL inference", "Filter/Analyzer/Video",
      "Classifies, detects or segments with a TIDL network", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (
      filter_class, GST_CL_VIDEO | GST_CL_TENSOR, GST_CL_VIDEO | GST_CL_TENSOR);
  add_settings (filter_class);

  network_class->message_name = "tidl";
  network_class->load = load;
  network_class->unload = unload;
  network_class->finish = finish_job;
  filter_class->fixate_format = fixate_format;
  filter_class->configure = configure;
  filter_class->restart = restart;
  filter_class->reset = reset;
}

static void
gst_cl_tidl_init (GstCLTidl *self)
{
}
