/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A user's function from a file, called for each sample of the output. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

/* With more inputs, the arguments would pass the 1024 bytes that every device
 * takes.
 */
#define GST_CL_FUNCTION_MAX_INPUTS 8

typedef struct _GstCLFunction GstCLFunction;

/* @file_name serves only for messages. Without a @name, @text must have one
 * function with the signature. @out may differ from the inputs. */
GstCLFunction *gst_cl_function_new (GstCLContext *context, const gchar *text,
    const gchar *file_name, const gchar *name, const GstCLFrameInfo *inputs,
    guint n_inputs, const GstCLFrameInfo *out, GError **error);

void gst_cl_function_free (GstCLFunction *function);

/* Sets what the function reads with parameter(). Call it before the first run.
 */
gboolean gst_cl_function_set_parameters (GstCLFunction *function,
    const gdouble *values, guint count, GError **error);

gboolean gst_cl_function_run (GstCLFunction *function, GstCLQueue *queue,
    const GstCLFrame *inputs, const GstCLFrame *out, const cl_float4 *p,
    GError **error);

G_END_DECLS
