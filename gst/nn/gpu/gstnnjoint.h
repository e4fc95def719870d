/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A joint is a layer that one of the GPU's own kernels runs. It stands for one
 * or more real-valued layers, which it owns, and its tensors may hold halves.
 */
#pragma once

#include <gst/nn/layers/gstnnphase.h>
#include <kernels/nn/gpu/abi.h>

G_BEGIN_DECLS

#define GST_NN_MAX_MEMBERS 3

/* These are the settings of each of the kinds below. */
typedef struct {
  /* The layers in their order. Each but the first reads the one before it. */
  GstNnLayer *members[GST_NN_MAX_MEMBERS];
  guint n_members;
  /* An input that the members do not have, or NULL. It holds floats. */
  GstNnTensor *extra;
} GstNnJoint;

/* A convolution, which a depthwise one may precede. The extra input has a
 * factor for each image and input channel. */
extern const GstNnKind gst_nn_kind_tiles;
/* A depthwise convolution or a maximum. A second output takes the totals of
 * each channel, as [image][share of the image][channel]. */
extern const GstNnKind gst_nn_kind_channels;
/* The mean of each channel. Or an excitation: two convolutions of one pixel,
 * which the mean may precede. Totals as the extra input replace the mean's. */
extern const GstNnKind gst_nn_kind_means;

#define GST_NN_JOINT_KIND(kind_name, method_name, emit) \
  { \
    .name = (kind_name), .params_size = sizeof (GstNnJoint), \
    .clear_params = gst_nn_joint_clear, \
    .count_operations = gst_nn_joint_count_operations, \
    .methods = \
        GST_NN_METHODS (&(const GstNnMethod){ (method_name), NULL, (emit) }) \
  }

/* Takes the members of @joint. @totals is a second output, or NULL. */
GstNnLayer *gst_nn_joint_new (
    const GstNnKind *kind, const GstNnJoint *joint, GstNnTensor *totals);
void gst_nn_joint_clear (gpointer joint);
gdouble gst_nn_joint_count_operations (const GstNnLayer *layer);

static inline gboolean
gst_nn_layer_is_joint (const GstNnLayer *layer)
{
  return layer->kind->clear_params == gst_nn_joint_clear;
}

/* The questions below need the layouts to be chosen. */

/* Tells whether each pixel's channels are aligned vectors of @lanes values. */
gboolean gst_nn_images_are_aligned (
    const GstNnTensor *tensor, gboolean channels_are_last, gint lanes);
/* Tells whether a convolution's output and residual are aligned vectors. */
gboolean gst_nn_joint_writes_vectors (const GstNnLayer *convolution);
/* Tells whether the pixels are evenly spaced through all rows and images. The
 * pixel stride is then that spacing. */
gboolean gst_nn_pixels_make_even (
    NnPixels *pixels, gint64 n_images, gint64 height, gint64 width);

/* These make arguments, once the tensors are placed. */

NnDivisor gst_nn_divisor_new (gint64 value);
NnStorage gst_nn_storage_of (const GstNnTensor *tensor);
NnPixels gst_nn_pixels_from (NnImage image, const GstNnTensor *tensor);
NnPixels gst_nn_pixels_encode (
    const GstNnPlan *plan, const GstNnTensor *tensor);
NnEpilogue gst_nn_epilogue_encode (const GstNnPhase *phase);
/* Adds the biases of a convolution that is not transposed, and describes it. */
GstNnPhase gst_nn_joint_get_phase (GstNnPlan *plan, const GstNnLayer *layer);
/* Adds the filters as floats in [term][filter], with rows of whole vectors, and
 * returns their offset in floats. */
gint gst_nn_joint_pack_columns (GstNnPlan *plan, const GstNnPhase *phase);

G_END_DECLS
