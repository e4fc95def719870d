/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decoders turn the outputs of a real-valued network into results. They go by
 * the graph alone, and know nothing of the file that it came from. */
#pragma once

#include <gst/nn/graph/gstnngraph.h>
#include <gst/nn/results/gstnnresults.h>
#include <gst/ops/convert/gstclconvertop.h>

G_BEGIN_DECLS

#define GST_NN_MAX_DECODED_OUTPUTS 12

typedef enum {
  GST_NN_DECODER_AUTO,
  GST_NN_DECODER_CLASSIFICATION,
  GST_NN_DECODER_YOLO,
  GST_NN_DECODER_YOLOX,
  GST_NN_DECODER_YUNET,
  GST_NN_DECODER_BOXES_SCORES,
  GST_NN_DECODER_SEGMENTATION,
  GST_NN_DECODER_PICTURE,
  GST_NN_DECODER_NONE,
} GstNnDecoderId;

/* The pictures that a network takes. */
typedef struct {
  gint width, height, n_channels;
  gboolean channels_are_last;
} GstNnPicture;

/* How such networks are trained: input = (sample - mean) / deviation. */
typedef struct {
  gdouble means[3], deviations[3];
  /* Whether networks of this kind differ, so that the numbers are a guess. */
  gboolean is_assumed;
  GstCLChannelOrder channel_order;
  GstCLFit fit;
  guint32 border_color;
} GstNnConvention;

typedef struct _GstNnDecoder GstNnDecoder;

/* All that decoding a network's outputs needs. It owns nothing. */
typedef struct {
  const GstNnDecoder *decoder;
  GstNnPicture input;
  /* The classes that the model has names for, or 0. */
  guint n_names;

  /* The decoder's `match` sets the rest. */
  guint outputs[GST_NN_MAX_DECODED_OUTPUTS]; /* those of the graph it reads */
  guint n_outputs;
  guint n_classes;
  gboolean has_background; /* whether class 0 is known to be it */
  gboolean has_probabilities; /* as opposed to logits */
  /* A detector's candidates, each of which has @n_fields numbers. */
  guint n_boxes, n_fields;
  gboolean fields_are_rows;
  GstNnPicture output; /* a picture, or the scores of a class map */
} GstNnDecoding;

typedef struct {
  guint top_k;
  gdouble threshold, overlap;
} GstNnDecodeOptions;

typedef enum {
  GST_NN_MATCH_NONE,
  GST_NN_MATCH_POSSIBLE, /* but only if the user asks for this decoder */
  GST_NN_MATCH_LIKELY,
} GstNnMatch;

/* A row of the table of decoders. */
struct _GstNnDecoder {
  const gchar *name;
  const gchar *needs; /* describes the outputs, for an error */
  const gchar *class_name; /* of the one class that all such networks find */
  GstNnConvention convention;
  gdouble threshold;
  /* The type in which `decode` takes the outputs. */
  GstNnType type;
  /* Whether it cannot read quantized outputs. */
  gboolean needs_reals;

  /* Looks at a graph that no pass has changed. */
  GstNnMatch (*match) (GstNnDecoding *decoding, const GstNnGraph *graph);
  /* Optional: adds layers that do part of the work on the device, and appends
   * one output, which `decode` then reads in place of those that matched. */
  gboolean (*extend) (
      const GstNnDecoding *decoding, GstNnGraph *graph, GError **error);
  /* Optional: @values has each output that it reads, in row-major order. */
  gboolean (*decode) (const GstNnDecoding *decoding, GBytes *const *values,
      const GstNnDecodeOptions *options, GstNnFindings *findings,
      GError **error);
};

/* Returns NULL for GST_NN_DECODER_AUTO. */
const GstNnDecoder *gst_nn_decoder_get (GstNnDecoderId id);

/* Completes @decoding, whose input and number of names are set. The error lists
 * the outputs, and the decoders that could read them. */
gboolean gst_nn_decoding_choose (GstNnDecoding *decoding, GstNnDecoderId id,
    const GstNnGraph *graph, GError **error);

G_END_DECLS
