/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "network.h"

#define SAME TIDL_SIGNED (0)

static TidlModel *
make_one_layer (guint32 seed, RefTidlLayer settings, RefTidlTensor output)
{
  TidlModel *model =
      tidl_model_new (seed, 1 + (gint) seed % 2, TIDL_SIGNED (4, 4, 8));

  settings.inputs[0] = model->net.tensors;
  if (settings.type == REF_ELTWISE || settings.type == REF_CONCAT)
    settings.inputs[1] =
        TIDL_ADD (model, SAME, REF_BIAS, .inputs = { model->net.tensors });
  tidl_model_finish (model, tidl_model_add (model, settings, output));
  return model;
}

/* Rows long enough for the pooling that works in runs. */
static TidlModel *
make_wide_pooling (void)
{
  TidlModel *model = tidl_model_new (1, 1, TIDL_SIGNED (1, 2, 32));

  tidl_model_finish (model,
      TIDL_ADD (model, SAME, REF_POOLING, .inputs = { model->net.tensors },
          .kernel = { 2, 2 }, .stride = { 2, 2 }));
  return model;
}

GPtrArray *
fuzz_network_make_models (void)
{
  const struct {
    RefTidlLayer settings;
    RefTidlTensor output;
  } rows[] = {
    { { REF_CONVOLUTION, .kernel = { 3, 3 }, .pad = { 1, 1 }, .has_bias = TRUE,
          .has_relu = TRUE, .has_pooling = TRUE },
        TIDL_UNSIGNED (4) },
    { { REF_CONVOLUTION, .kernel = { 1, 1 } }, TIDL_SIGNED (16) },
    { { REF_CONVOLUTION, .kernel = { 3, 2 }, .stride = { 2, 2 },
          .dilation = { 2, 1 }, .groups = 2, .centered = TRUE },
        SAME },
    { { REF_DECONVOLUTION, .kernel = { 4, 4 }, .stride = { 2, 2 },
          .pad = { 1, 1 }, .groups = 4 },
        SAME },
    { { REF_DECONVOLUTION, .kernel = { 2, 3 }, .has_bias = TRUE },
        TIDL_SIGNED (1) },
    { { REF_INNER_PRODUCT, .has_relu = TRUE }, TIDL_UNSIGNED (1, 1, 3) },
    { { REF_POOLING, .kernel = { 2, 2 }, .stride = { 2, 2 } }, SAME },
    { { REF_POOLING, .pool_type = REF_POOL_AVERAGE }, SAME },
    { { REF_BATCH_NORM, .has_relu = TRUE, .relu_type = REF_RELU_SIX }, SAME },
    { { REF_PRELU }, SAME },
    { { REF_RELU }, SAME },
    { { REF_ELTWISE, .operation = REF_SUM }, SAME },
    { { REF_ELTWISE, .operation = REF_PRODUCT }, SAME },
    { { REF_CONCAT }, SAME },
    { { REF_SLICE }, TIDL_SIGNED (1) },
    { { REF_SPLIT }, SAME },
    { { REF_CROP, .offset = { 2, 1 } }, TIDL_SIGNED (3, 2, 5) },
  };
  GPtrArray *models =
      g_ptr_array_new_with_free_func ((GDestroyNotify) tidl_model_free);

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    g_ptr_array_add (
        models, make_one_layer (i, rows[i].settings, rows[i].output));
  g_ptr_array_add (
      models, tidl_model_new_classifier (1, TIDL_UNSIGNED (3, 4, 4)));
  g_ptr_array_add (
      models, tidl_model_new_segmenter (1, TIDL_UNSIGNED (1, 4, 4)));
  g_ptr_array_add (
      models, tidl_model_new_segmenter (1, TIDL_UNSIGNED (1, 1, 3)));
  g_ptr_array_add (
      models, tidl_model_new_detector (1, TIDL_UNSIGNED (1, 4, 6)));
  g_ptr_array_add (models, make_wide_pooling ());
  return models;
}
