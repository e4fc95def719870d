/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclkernel.h"
#include "gstclkin-private.h"

struct _GstCLKernel {
  cl_kernel handle;
  gchar *name;
  GstCLKin *kin; /* only on PoCL before 7 */
  const GstCLDeviceInfo *device;
  gsize max_group_size;
  /* The bytes of local memory that its source declares. */
  cl_ulong local_memory;
  /* PoCL does most of its compiling at a kernel's first launch. */
  gboolean has_run;
  /* The number of its last launch on the shared queue, or 0. */
  guint64 newest_shared;
};

/* gst_cl_kernel_free() drops the reference. */
GstCLKernel *gst_cl_kernel_ref (GstCLKernel *kernel);
