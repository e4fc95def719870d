/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcontext-private.h"

#include "gstclpocl-private.h"
#include "gstclprocess-private.h"
#include <gst/cl/gstcldebug.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_DEVICE)

G_DEFINE_TYPE (GstCLContext, gst_cl_context, GST_TYPE_OBJECT)

static void
gst_cl_context_finalize (GObject *object)
{
  GstCLContext *self = GST_CL_CONTEXT (object);

  g_hash_table_unref (self->wraps);
  g_clear_pointer (&self->pinning_queue, clReleaseCommandQueue);
  g_clear_pointer (&self->programs, gst_cl_programs_close);
  G_OBJECT_CLASS (gst_cl_context_parent_class)->finalize (object);
}

static void
gst_cl_context_class_init (GstCLContextClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cl_context_finalize;
}

static void
gst_cl_context_init (GstCLContext *self)
{
  self->wraps = g_hash_table_new (NULL, NULL);
}

static GstCLTraits
choose_traits (const GstCLDeviceInfo *device)
{
  static const GDebugKey keys[] = {
    { "discrete", GST_CL_TRAIT_DISCRETE },
    { "hand-over", GST_CL_TRAIT_COHERENT },
    { "gpu-schedule", GST_CL_TRAIT_GPU_SCHEDULE },
    { "portable", GST_CL_TRAIT_PORTABLE },
    { "disk-cache", GST_CL_TRAIT_DISK_CACHE },
    { "shared-queue", GST_CL_TRAIT_SHARED_QUEUE },
    { "all-brief", GST_CL_TRAIT_ALL_BRIEF },
    { "aligned-wraps", GST_CL_TRAIT_ALIGNED_WRAPS },
  };
  guint forced = g_parse_debug_string (
      g_getenv ("GST_CL_FORCE"), keys, G_N_ELEMENTS (keys));
  gboolean is_cpu = g_str_equal (gst_cl_device_info_get_kind (device), "cpu");
  gboolean is_intel = g_str_equal (device->platform_name, "Intel(R) OpenCL");
  guint traits = forced & ~GST_CL_TRAIT_COHERENT;

  /* Oclgrind claims every type, and so can check both schedules. Mesa's
   * llvmpipe runs work-items in lanes as a GPU does, and takes minutes to
   * compile a CPU's vectors. */
  if (!(device->type & CL_DEVICE_TYPE_CPU) || device->is_llvmpipe)
    traits |= GST_CL_TRAIT_GPU_SCHEDULE;
  if (!device->unified_memory)
    traits |= GST_CL_TRAIT_DISCRETE;
  /* OpenCL promises coherence nowhere. PoCL's CPU device has it, and so has
   * Intel's for memory as aligned as ours; a hand-over there would copy a frame
   * onto itself. "hand-over" takes the trait away. */
  if ((device->is_pocl || is_intel) && is_cpu &&
      !(traits & GST_CL_TRAIT_DISCRETE) && !(forced & GST_CL_TRAIT_COHERENT))
    traits |= GST_CL_TRAIT_COHERENT;
  if (is_intel && is_cpu)
    traits |= GST_CL_TRAIT_ALIGNED_WRAPS;
  /* Other drivers for CPUs use Clang too, but pass its output through SPIR-V.
   * Rusticl ends the process on a built-in that has no translation. */
  if (is_cpu && !device->is_pocl && !is_intel)
    traits |= GST_CL_TRAIT_PORTABLE;
  if (!device->is_pocl && !device->nvidia_capability)
    traits |= GST_CL_TRAIT_DISK_CACHE;
  /* A kernel that fails takes the commands behind it along. That costs nothing
   * on NVIDIA's driver, where it ends the whole context anyway. */
  if (device->nvidia_capability || (traits & GST_CL_TRAIT_ALL_BRIEF))
    traits |= GST_CL_TRAIT_SHARED_QUEUE;
  return traits;
}

static void
log_traits (GstCLContext *self)
{
  const gchar *memory = "is the host's, with a hand-over for each use";

  if (self->traits & GST_CL_TRAIT_DISCRETE)
    memory = "is apart from the host's";
  else if (self->traits & GST_CL_TRAIT_COHERENT)
    memory = "is the host's";
  GST_INFO_OBJECT (self,
      "opened %s: its memory %s; %s kernels for a %s, which %s caches",
      self->device->name, memory,
      self->traits & GST_CL_TRAIT_PORTABLE ? "portable" : "tuned",
      self->traits & GST_CL_TRAIT_GPU_SCHEDULE ? "GPU" : "CPU",
      self->traits & GST_CL_TRAIT_DISK_CACHE ? "the library" : "the driver");
}

static gboolean
check_device (const GstCLDeviceInfo *device, GError **error)
{
  if (device->unusable) {
    return gst_cl_fail (error, GST_CL_ERROR_NO_DEVICE,
        "%s cannot be used: %s. Update its driver, or choose another device.",
        device->name, device->unusable);
  }
  return !device->is_pocl ||
      (gst_cl_pocl_check_cache (error) &&
          (!(device->type & CL_DEVICE_TYPE_CPU) ||
              gst_cl_pocl_check_linker (device->driver_version, error)));
}

/* Retains @handle, or makes a context if it is NULL. */
static GstCLContext *
context_new (const GstCLDeviceInfo *device, cl_context handle, GError **error)
{
  g_autoptr (GstCLContext) self =
      gst_object_ref_sink (g_object_new (GST_TYPE_CL_CONTEXT, NULL));
  GST_CL_GUARD_SIGNALS ();
  cl_int status;

  self->device = device;
  self->traits = choose_traits (device);
  if (!check_device (device, error))
    return NULL;

  if (handle) {
    status = clRetainContext (handle);
  } else {
    const cl_context_properties properties[] = { CL_CONTEXT_PLATFORM,
      (cl_context_properties) device->platform, 0 };

    handle = clCreateContext (properties, 1, &device->id, NULL, NULL, &status);
  }
  if (!gst_cl_check (status, "open a context", error))
    return NULL;
  self->handle = handle;
  self->programs = gst_cl_programs_new (
      handle, device, self->traits & GST_CL_TRAIT_DISK_CACHE);

  self->pinning_queue = clCreateCommandQueue (handle, device->id, 0, &status);
  if (!gst_cl_check (status, "create a command queue", error))
    return NULL;

  log_traits (self);
  return g_steal_pointer (&self);
}

const gchar *
gst_cl_resolve_request (const gchar *request)
{
  if (!request || !*request)
    request = g_getenv ("GST_CL_DEVICE");
  return request && *request ? request : "auto";
}

/* A bin remembers only one context of a type, whatever its device. This table
 * lets elements on a second device share a context too. */
GstCLContext *
gst_cl_context_obtain (const gchar *request, GError **error)
{
  static GMutex lock;
  static GHashTable *shared; /* device -> GWeakRef */
  const GstCLDeviceInfo *device =
      gst_cl_device_info_choose (gst_cl_resolve_request (request), error);

  if (!device)
    return NULL;

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  if (!shared)
    shared = g_hash_table_new (NULL, NULL);

  GWeakRef *slot = g_hash_table_lookup (shared, device);
  if (!slot) {
    slot = g_new0 (GWeakRef, 1);
    g_hash_table_insert (shared, (gpointer) device, slot);
  }

  GstCLContext *context = g_weak_ref_get (slot);
  if (!context || context->traits != choose_traits (device)) {
    gst_clear_object (&context);
    context = context_new (device, NULL, error);
    g_weak_ref_set (slot, context);
  }
  return context;
}

GstCLContext *
gst_cl_context_new_wrapped (
    cl_context handle, cl_device_id device, GError **error)
{
  const GstCLDeviceInfo *info;

  g_return_val_if_fail (handle != NULL, NULL);

  if (!gst_cl_process_check_fork (error))
    return NULL;
  for (guint i = 0; (info = gst_cl_device_info_get (i)); i++) {
    if (info->id == device)
      return context_new (info, handle, error);
  }
  gst_cl_fail (error, GST_CL_ERROR_NO_DEVICE,
      "The application's OpenCL device is not one that a driver lists. Pass a "
      "root device, not a sub-device.");
  return NULL;
}

cl_context
gst_cl_context_get_handle (GstCLContext *context)
{
  return context->handle;
}

const GstCLDeviceInfo *
gst_cl_context_get_device (GstCLContext *context)
{
  return context->device;
}

gboolean
gst_cl_context_has_trait (GstCLContext *context, GstCLTraits trait)
{
  return (context->traits & trait) != 0;
}

gboolean
gst_cl_context_check_size (
    GstCLContext *context, guint64 size, const gchar *what, GError **error)
{
  if (size <= context->device->max_allocation)
    return TRUE;
  return gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
      "%s of %" G_GUINT64_FORMAT " bytes is too large for %s, whose buffers "
      "hold at most %" G_GUINT64_FORMAT ". Use smaller frames or another "
      "device.",
      what, size, context->device->name, context->device->max_allocation);
}

GstContext *
gst_cl_context_to_gst_context (GstCLContext *context, gboolean persistent)
{
  GstContext *packed = gst_context_new (GST_CL_CONTEXT_TYPE, persistent);

  gst_structure_set (gst_context_writable_structure (packed), "context",
      GST_TYPE_CL_CONTEXT, context, "device", G_TYPE_STRING,
      context->device->name, NULL);
  return packed;
}

GstCLContext *
gst_cl_context_from_gst_context (GstContext *packed)
{
  GstCLContext *context = NULL;

  if (packed && gst_context_has_context_type (packed, GST_CL_CONTEXT_TYPE)) {
    gst_structure_get (gst_context_get_structure (packed), "context",
        GST_TYPE_CL_CONTEXT, &context, NULL);
  }
  return context;
}
