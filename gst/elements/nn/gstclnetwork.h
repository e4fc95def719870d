/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of elements that run a network. It has the properties that do
 * not depend on the model's format, decides what the network looks at, overlaps
 * frames, and attaches and posts the results. */
#pragma once

#include "gstclpace.h"

#include <gst/nn/results/gstnnlabels.h>
#include <gst/nn/results/gstnnresults.h>
#include <gst/nn/run/gstnnbatch.h>

G_BEGIN_DECLS

/* A subclass's settings start with these. */
typedef struct {
  gchar *labels, *regions;
  guint top_k, interval, batch_size;
  gdouble threshold;
  gdouble overlap; /* a subclass may install a property for this */
} GstCLNetworkSettings;

/* One run of the network, on a frame or on a region of it. */
typedef struct {
  GstNnRequest request;
  /* These are copies, because the settings and the caps may change before the
   * job is finished. */
  guint top_k;
  gdouble threshold, overlap;
  gboolean annotates;
} GstCLNetworkJob;

typedef struct _GstCLNetworkStream GstCLNetworkStream;

typedef struct {
  GstCLFilter parent;

  /* `load` sets these. A labels file replaces @labels, and the base class frees
   * them. Their count is checked against @n_classes, unless that is 0. */
  GstNnLabels *labels;
  guint n_classes;
  guint n_padding; /* how many of the last classes need no name */
  gboolean has_background; /* class 0 is known to be the background */

  /* Whether frames pass through with results attached. The base class's
   * `configure` sets it for video output, and a subclass that makes a picture
   * clears it after chaining up. */
  gboolean annotates;
  /* The size in which results are measured. The base class's `configure` sets
   * it to the frame's, and a subclass that is given tensors corrects it. */
  guint width, height;
  /* A subclass's `configure` sets this to what runs the jobs, and keeps it. */
  GstNnMember *member;
  gboolean never_batches;

  /*< private >*/
  GstCaps *input_caps; /* under the object's lock */
  GstCLPace pace;
  GstCLNetworkStream *stream;
} GstCLNetwork;

/* A subclass also writes `fixate_format`, and chains up at the start of its
 * `configure` and `restart`. */
typedef struct {
  GstCLFilterClass parent_class;

  const gchar *message_name;

  /* Reads and checks the model, but builds nothing: that is for `configure`.
   * `unload` follows, even after a failure, when no job is left. */
  gboolean (*load) (GstCLNetwork *self, GError **error);
  void (*unload) (GstCLNetwork *self);

  /* Waits for the job, and fills in @findings, which may stay empty. It runs on
   * any thread, so it may read only what stays from `load` to `unload`. */
  gboolean (*finish) (GstCLNetwork *self, GstCLNetworkJob *job,
      GstBuffer *output, GstNnFindings *findings, GError **error);
} GstCLNetworkClass;

#define GST_TYPE_CL_NETWORK (gst_cl_network_get_type ())
#define GST_CL_NETWORK(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_NETWORK, GstCLNetwork)
#define GST_CL_NETWORK_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CL_NETWORK, GstCLNetworkClass)
#define GST_CL_NETWORK_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CL_NETWORK, GstCLNetworkClass)

GType gst_cl_network_get_type (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLNetwork, gst_object_unref)

/* Installs the shared properties. @threshold is the default of that one; -1
 * leaves it to the decoder, and then reaches the jobs as it is. */
void gst_cl_network_class_add_settings (
    GstCLNetworkClass *klass, gsize settings_size, gdouble threshold);

/* Takes the caps of the tensor that the network takes, which the default
 * `transform_formats` offers upstream. For `load`. */
void gst_cl_network_take_input_caps (GstCLNetwork *self, GstCaps *caps);

G_END_DECLS
