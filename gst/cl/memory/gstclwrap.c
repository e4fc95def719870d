/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclwrap-private.h"

#include "gstclallocator-private.h"
#include <gst/cl/device/gstclcontext-private.h>

typedef struct {
  GstCLMemory memory;
  GstBuffer *lender;
  GstMapInfo loan;
} Wrap;

static gboolean
create_buffer (GstCLMemory *self, cl_mem_flags flags, GError **error)
{
  cl_int status;

  self->device = clCreateBuffer (self->context->handle,
      CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR | flags, self->parent.maxsize,
      self->host, &status);
  return gst_cl_check (status, "wrap the memory of a buffer", error);
}

static gboolean
wrap_make_device (GstCLMemory *self, GstCLChannel *channel, GError **error)
{
  return create_buffer (self, 0, error);
}

static void
wrap_release (GstCLMemory *self)
{
  Wrap *wrap = (Wrap *) self;
  GHashTable *wraps = self->context->wraps;

  GST_OBJECT_LOCK (self->context);
  if (g_hash_table_lookup (wraps, wrap->loan.memory) == wrap)
    g_hash_table_remove (wraps, wrap->loan.memory);
  GST_OBJECT_UNLOCK (self->context);

  gst_memory_unmap (wrap->loan.memory, &wrap->loan);
  gst_buffer_unref (wrap->lender);
}

static const GstCLBacking wrapped = { sizeof (Wrap), NULL, wrap_make_device,
  wrap_release };

/* The table of wraps does not own them, so one may be being freed. */
static gboolean
ref_if_alive (GstMemory *memory)
{
  gint *count = &GST_MINI_OBJECT_REFCOUNT (memory);
  gint seen;

  do {
    seen = g_atomic_int_get (count);
  } while (
      seen > 0 && !g_atomic_int_compare_and_exchange (count, seen, seen + 1));
  return seen > 0;
}

/* OpenCL leaves two buffers over one address undefined. The branches of a tee
 * all get the same memory, so they share one wrap. */
GstMemory *
gst_cl_wrap_new (GstCLContext *context, GstBuffer *lender, GstMemory *foreign)
{
  GstMapInfo loan;

  if (!gst_memory_map (foreign, &loan, GST_MAP_READ))
    return NULL;

  GST_OBJECT_LOCK (context);
  Wrap *wrap = g_hash_table_lookup (context->wraps, foreign);
  gboolean shared = wrap && ref_if_alive (&wrap->memory.parent);
  if (!shared) {
    wrap = gst_cl_memory_new_backed (
        context, &wrapped, GST_MEMORY_FLAG_READONLY, loan.size);
    wrap->lender = gst_buffer_ref (lender);
    wrap->loan = loan;
    wrap->memory.host = loan.data;
    wrap->memory.address = (guintptr) loan.data;
    g_hash_table_insert (context->wraps, foreign, wrap);
  }
  GST_OBJECT_UNLOCK (context);

  if (shared)
    gst_memory_unmap (foreign, &loan);
  return &wrap->memory.parent;
}

gboolean
gst_cl_wrap_attach (GstMemory *memory, cl_mem_flags flags, GError **error)
{
  GstCLMemory *self = gst_cl_memory_root (memory);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&self->lock);

  return self->backing != &wrapped || self->device ||
      create_buffer (self, flags, error);
}

GstBuffer *
gst_cl_wrap_get_lender (GstMemory *memory)
{
  GstCLMemory *self = gst_cl_memory_root (memory);

  return self->backing == &wrapped ? ((Wrap *) self)->lender : NULL;
}
