/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A call is a launch with a copy of its arguments, so that it can reach the
 * driver later, or from another thread. */
#pragma once

#include "gstclkernel.h"

typedef struct {
  GstCLKernel *kernel;
  gsize items[3];
  gsize group[3];
  /* What its arguments ask for. */
  gsize local_bytes;
  /* Whether its event serves only to time it, and tells nobody of a failure. */
  gboolean is_unwatched;

  gsize length;
  /* For each argument its size, whether it has a value, and the value. */
  gsize words[];
} GstCLCall;

/* Makes room for @n_args arguments, whose values have @size bytes in all. */
GstCLCall *gst_cl_call_new (GstCLKernel *kernel, guint n_args, gsize size);
void gst_cl_call_free (GstCLCall *call);

/* @value is NULL for local memory. */
void gst_cl_call_add_arg (GstCLCall *call, gconstpointer value, gsize size);

/* No other thread may enqueue the same kernel meanwhile. @event may be NULL. */
cl_int gst_cl_call_enqueue (const GstCLCall *call, cl_command_queue commands,
    cl_uint n_waits, const cl_event *waits, cl_event *event);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLCall, gst_cl_call_free)
