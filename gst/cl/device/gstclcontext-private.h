/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclcontext.h"
#include "gstclprogram-private.h"

/* Further GstCLTraits, which concern only the library. With the first, the
 * context has a shared queue. With the second, every launch counts as brief. */
#define GST_CL_TRAIT_SHARED_QUEUE (1 << 16)
#define GST_CL_TRAIT_ALL_BRIEF (1 << 17)
/* The driver copies memory that it should wrap, unless that starts at a
 * multiple of 128 bytes. */
#define GST_CL_TRAIT_ALIGNED_WRAPS (1 << 18)

/* Memory is pinned on threads that belong to no element of ours, so a failure
 * is noted here for the next element to post. */
typedef enum {
  GST_CL_PINNING_WORKS,
  GST_CL_PINNING_FAILED,
  GST_CL_PINNING_FAILURE_POSTED,
} GstCLPinning;

struct _GstCLContext {
  GstObject parent;

  const GstCLDeviceInfo *device;
  GstCLTraits traits;
  cl_context handle; /* @programs owns it. */
  GstCLPrograms *programs;
  /* Maps and unmaps pinned memory, and so never waits behind a kernel. */
  cl_command_queue pinning_queue;
  gint pinning; /* GstCLPinning */
  /* Once set, any command may depend on an event that the application has yet
   * to complete, so the library must not wait unless it is asked to. */
  gint follows_application;

  /* Under the object's lock: foreign GstMemory -> its GstCLMemory, not owned.
   */
  GHashTable *wraps;
};

/* The request in force: @request, else GST_CL_DEVICE, else "auto". */
const gchar *gst_cl_resolve_request (const gchar *request);
