/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Protects the application from what drivers do to a process. */
#pragma once

#include "gstcldeviceinfo.h"

/* PoCL and LLVM take over signals when they start and when they compile.
 * Freeing the guard gives back those that they took since it was made. */
typedef struct _GstCLSignalGuard GstCLSignalGuard;

GstCLSignalGuard *gst_cl_signal_guard_new (void);
void gst_cl_signal_guard_free (GstCLSignalGuard *guard);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLSignalGuard, gst_cl_signal_guard_free)

/* Guards the rest of the block. */
#define GST_CL_GUARD_SIGNALS() \
  G_GNUC_UNUSED g_autoptr (GstCLSignalGuard) guard = gst_cl_signal_guard_new ()

/* Fails where the driver would later abort or give a misleading code. */
gboolean gst_cl_driver_check (const GstCLDeviceInfo *device, GError **error);

/* PoCL lists no device if it cannot make its cache folder. */
gboolean gst_cl_driver_check_pocl_cache (GError **error);

/* clGetDeviceIDs() for all types. It gives each of PoCL's threads a core. */
cl_int gst_cl_driver_list_devices (cl_platform_id platform, gboolean is_pocl,
    cl_uint capacity, cl_device_id *ids, cl_uint *count);

/* Adds to the @error of a failed command a cause that could not be ruled out
 * beforehand: nothing tells whether PoCL 7 runs a linker. */
void gst_cl_driver_explain_failure (
    const GstCLDeviceInfo *device, GError **error);
