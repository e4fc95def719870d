/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rewrites a scalar expression for vectors. The same text means something else
 * on them: true is -1, and neither casts nor mixed types are allowed. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

typedef struct {
  /* The body of a step's function, in the terms of kernels/user/expression.cl.
   */
  gchar *body;
  /* Whether the body never converts a sample to a float. */
  gboolean stays_integer;
  gboolean calls_built_in;
  /* Roughly, the instructions for a vector of floats. */
  guint cost;
} GstCLVectorized;

/* Returns FALSE if @tokens are wrong, or use more of the language than this
 * knows. Constants with a point or an exponent must end in f. */
gboolean gst_cl_vectorize (
    GStrv tokens, const GstCLSample *sample, GstCLVectorized *result);

G_END_DECLS
