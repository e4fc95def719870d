/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A user's function from a file, called for each sample of the output. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

/* With more, the arguments would pass the 1024 bytes that every device takes.
 */
#define GST_CL_FUNCTION_MAX_INPUTS 8

typedef struct _GstCLFunction GstCLFunction;

/* @file_name serves only for messages. Without a @name, @text must have one
 * function with the signature. The output is as the first of @inputs. */
GstCLFunction *gst_cl_function_new (GstCLContext *context, const gchar *text,
    const gchar *file_name, const gchar *name, const GstCLFrameInfo *inputs,
    guint n_inputs, GError **error);

void gst_cl_function_free (GstCLFunction *function);

gboolean gst_cl_function_run (GstCLFunction *function, GstCLQueue *queue,
    const GstCLFrame *inputs, const GstCLFrame *out, const cl_float4 *p,
    GError **error);

G_END_DECLS
