/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclwrap-private.h"

#include "gstclallocator-private.h"
#include <gst/cl/device/gstclcontext-private.h>

#define WRAP_ALIGNMENT 128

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

void
gst_cl_wrap_release (GstCLMemory *self)
{
  GstCLWrap *wrap = (GstCLWrap *) self;
  GHashTable *wraps = self->context->wraps;

  GST_OBJECT_LOCK (self->context);
  if (g_hash_table_lookup (wraps, wrap->foreign) == wrap)
    g_hash_table_remove (wraps, wrap->foreign);
  GST_OBJECT_UNLOCK (self->context);

  if (self->host)
    gst_memory_unmap (wrap->foreign, &wrap->loan);
  gst_buffer_unref (wrap->lender);
}

static const GstCLBacking wrapped = { sizeof (GstCLWrap), NULL,
  wrap_make_device, gst_cl_wrap_release };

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

static GstCLWrap *
wrap_new (GstCLContext *context, const GstCLBacking *backing, GstBuffer *lender,
    GstMemory *foreign, gsize size)
{
  GstCLWrap *wrap = gst_cl_memory_new_backed (
      context, backing, GST_MEMORY_FLAG_READONLY, size);

  wrap->memory.is_wrap = TRUE;
  wrap->lender = gst_buffer_ref (lender);
  wrap->foreign = foreign;
  return wrap;
}

/* OpenCL leaves two buffers over one address undefined. The branches of a tee
 * all get the same memory, so they share one wrap: this takes @wrap, and
 * returns it or an earlier one of the same kind. */
static GstMemory *
publish (GstCLWrap *wrap)
{
  GstCLContext *context = wrap->memory.context;

  GST_OBJECT_LOCK (context);
  GstCLWrap *earlier = g_hash_table_lookup (context->wraps, wrap->foreign);
  gboolean shared = earlier &&
      earlier->memory.backing == wrap->memory.backing &&
      ref_if_alive (&earlier->memory.parent);
  if (!shared)
    g_hash_table_insert (context->wraps, wrap->foreign, wrap);
  GST_OBJECT_UNLOCK (context);

  if (shared)
    gst_memory_unref (&wrap->memory.parent);
  return &(shared ? earlier : wrap)->memory.parent;
}

GstMemory *
gst_cl_wrap_new (GstCLContext *context, GstBuffer *lender, GstMemory *foreign)
{
  GstMapInfo loan;

  if (!gst_memory_map (foreign, &loan, GST_MAP_READ))
    return NULL;

  /* The bytes in front lie in the same page, and no kernel uses them. */
  gsize front = context->traits & GST_CL_TRAIT_ALIGNED_WRAPS
      ? (guintptr) loan.data % WRAP_ALIGNMENT
      : 0;
  GstCLWrap *wrap =
      wrap_new (context, &wrapped, lender, foreign, front + loan.size);
  wrap->memory.parent.offset = front;
  wrap->memory.parent.size = loan.size;
  wrap->loan = loan;
  wrap->memory.host = loan.data - front;
  wrap->memory.address = (guintptr) wrap->memory.host;
  return publish (wrap);
}

GstMemory *
gst_cl_wrap_new_backed (GstCLContext *context, const GstCLBacking *backing,
    GstBuffer *lender, GstMemory *foreign)
{
  GstCLWrap *wrap =
      wrap_new (context, backing, lender, foreign, foreign->maxsize);

  wrap->memory.parent.offset = foreign->offset;
  wrap->memory.parent.size = foreign->size;
  /* Host and device see the same bytes, on any device. */
  wrap->memory.traits =
      (context->traits | GST_CL_TRAIT_COHERENT) & ~GST_CL_TRAIT_DISCRETE;
  return publish (wrap);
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

  return self->is_wrap ? ((GstCLWrap *) self)->lender : NULL;
}
