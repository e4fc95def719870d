/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The programs of one context, by their source. Each is built on a thread of
 * its own, so that several can be built at once and a waiter can give up. */
#pragma once

#include "gstclcompiler-private.h"

#define GST_CL_MAX_PROGRAMS 256

/* All but @compiler is under the lock in gstclprogram.c. */
typedef struct {
  GstCLCompiler compiler;
  guint capacity;
  GHashTable *by_source;
  GQueue by_use; /* The program that was asked for last is at the head. */
  guint n_started;
  guint n_building;
  gboolean is_closed;
} GstCLPrograms;

/* Takes @context, which has to outlive a build that nobody waits for. */
GstCLPrograms *gst_cl_programs_new (
    cl_context context, const GstCLDeviceInfo *device, gboolean use_disk);

/* Frees @programs, or leaves that to its last build if one is running. */
void gst_cl_programs_close (GstCLPrograms *programs);

/* Starts to build @source unless it is known. @name is for the log. */
void gst_cl_programs_prepare (
    GstCLPrograms *programs, const gchar *source, const gchar *name);

/* Waits for the program of @source, and creates its kernel @name. */
cl_kernel gst_cl_programs_create_kernel (GstCLPrograms *programs,
    const gchar *source, const gchar *name, GError **error);
