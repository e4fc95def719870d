/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "layer.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_layer.h>

#define LAYER_ERROR CL_OUT_OF_RESOURCES

/* Whether the loader took the layer, which shows at the first OpenCL call. */
gboolean layer_is_loaded (void);

/* Counts a call, and tells whether it returns an error. */
gboolean layer_call_fails (const gchar *function);

/* After that, for a command: whether it is to end in error. */
gboolean layer_command_fails (void);

/* @handle may be NULL; @kind is a static string. */
void layer_add_reference (gpointer handle, const gchar *kind);
void layer_drop_reference (gpointer handle);

/* Notes a command that is to end in error. @event may be NULL. */
void layer_note_failure (cl_command_queue queue, cl_event event);
void layer_note_failure_seen (cl_event event);

/* Of an event, or of the next command of a queue. */
gboolean layer_has_failed (gpointer handle);
