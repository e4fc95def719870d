/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kin are the kernels of one context with the same text and name.
 *
 * PoCL loads a kernel's code anew when a launch is wider than any before it
 * with that size of group. If narrower ones are running on other queues just
 * then, version 3.1 miscounts the code's users and aborts; see
 * tests/drivers/reproducers/pocl-wider-launch.c. So such launches take turns.
 */
#pragma once

#include "gstclopencl.h"

typedef struct _GstCLKin GstCLKin;

GstCLKin *gst_cl_kin_obtain (
    cl_context context, const gchar *text, const gchar *name);
void gst_cl_kin_unref (GstCLKin *kin);

/* As clEnqueueNDRangeKernel() over three dimensions. If a launch has no @event
 * or @is_unwatched, a later one may return its failure. Thread-safe. */
cl_int gst_cl_kin_enqueue (GstCLKin *kin, cl_command_queue commands,
    cl_kernel kernel, const gsize *items, const gsize *group, cl_uint n_waits,
    const cl_event *waits, cl_event *event, gboolean is_unwatched);
