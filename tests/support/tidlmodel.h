/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds small seeded networks, and writes them in TI's formats. */
#pragma once

#include <reference/tidl.h>

typedef struct {
  RefTidlNet net;
  GRand *random;
  gint pruned; /* percent of the weights of the layers added next */
  /* If set, all but a few of their weights are at most this far from zero. */
  gint spread;
  gboolean stark_inputs; /* only the least and the greatest value */
} TidlModel;

/* The input is model->net.tensors[0]. */
TidlModel *tidl_model_new (guint32 seed, gint weight_size, RefTidlTensor input);
void tidl_model_free (TidlModel *model);

/* Adds a layer with random arrays, and gives its first output. In @settings,
 * zero strides, dilations and groups mean 1, and the inputs end at the first
 * NULL. In @output, zero sizes follow from the layer, rounding down. A slice or
 * a split has a second output with the remaining, or the same, channels. */
RefTidlTensor *tidl_model_add (
    TidlModel *model, RefTidlLayer settings, RefTidlTensor output);
RefTidlLayer *tidl_model_get_last_layer (TidlModel *model);

/* Marks @output, and calibrates on a random input so that some values
 * saturate. */
void tidl_model_finish (TidlModel *model, RefTidlTensor *output);

GBytes *tidl_model_make_input (TidlModel *model);
GBytes *tidl_model_write_net (const TidlModel *model, gboolean old_version);
GBytes *tidl_model_write_params (const TidlModel *model);
GBytes *tidl_model_get_bytes (const RefTidlTensor *tensor);

/* Ready networks for @input, whose last layers are softmax, argmax and SSD. */
TidlModel *tidl_model_new_classifier (guint32 seed, RefTidlTensor input);
TidlModel *tidl_model_new_segmenter (guint32 seed, RefTidlTensor input);
TidlModel *tidl_model_new_detector (guint32 seed, RefTidlTensor input);

#define TIDL_ADD(model, output, ...) \
  tidl_model_add (model, (RefTidlLayer){ __VA_ARGS__ }, output)
#define TIDL_UNSIGNED(...) ((RefTidlTensor){ __VA_ARGS__, .is_signed = FALSE })
#define TIDL_SIGNED(...) ((RefTidlTensor){ __VA_ARGS__, .is_signed = TRUE })

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TidlModel, tidl_model_free)
