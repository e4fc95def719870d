/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An OpenCL layer, between the ICD loader and any driver, that injects faults
 * and counts calls and live objects. It aborts on a call that it does not know
 * and on the release of an object that is not alive. Thread-safe. */
#pragma once

#include <glib.h>

/* The status of every injected fault. */
#define LAYER_ERROR_NAME "CL_OUT_OF_RESOURCES"

/* In place of a call's number. */
#define LAYER_EVERY_CALL 0

typedef enum {
  /* The call returns an error. Only a release and clFinish() still act. */
  LAYER_FAULT_CALL,
  /* The command is accepted, does nothing and ends in error. So do those that
   * wait for it, and those after it in its queue until the host has seen the
   * newest of them fail. */
  LAYER_FAULT_COMMAND,
  /* The call fails, and so does every call after it. */
  LAYER_FAULT_LOSS,
  LAYER_N_FAULTS,
} LayerFault;

/* Call it before the process first uses OpenCL. If the ICD loader does not know
 * layers, it ends the process as a skipped test. */
void layer_install (void);

/* The functions that it knows; NULL after the last. */
const gchar *layer_get_function (guint index);
gboolean layer_can_inject (LayerFault fault, const gchar *function);

/* Strikes at the call of @function with that @number, counted from 1. */
void layer_arm (LayerFault fault, const gchar *function, guint number);

/* Ends the fault. Returns whether it struck. */
gboolean layer_disarm (void);

/* Since the last call of layer_arm() or layer_disarm(). */
guint layer_count_calls (const gchar *function);

/* The contexts, queues, buffers, programs, kernels and events that are held. */
guint layer_count_objects (void);
guint layer_count_programs (void);

/* The same by kind, for a message. */
gchar *layer_describe_objects (void);
