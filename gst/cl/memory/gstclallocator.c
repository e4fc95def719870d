/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The storage behind OpenCL memory: allocated, pinned or borrowed. */
#include "gstclmemory-private.h"

#include <gst/cl/device/gstclcontext-private.h>
#include <gst/cl/gstclerror.h>
#include "gstclqueue-private.h"

#include <string.h>
#include <sys/mman.h>

/* Integrated GPUs share host memory only in whole pages, and a CPU streams
 * through huge ones faster. */
#define PAGE 4096
#define HUGE_PAGE (2 << 20)

struct _GstCLAllocator {
  GstAllocator parent;
  GstCLContext *context;
};

G_DEFINE_TYPE (GstCLAllocator, gst_cl_allocator, GST_TYPE_ALLOCATOR)

static GstCLMemory *
memory_new (GstAllocator *allocator, GstMemoryFlags flags, GstMemory *parent,
    gsize maxsize, gsize align, gsize offset, gsize size)
{
  GstCLMemory *self = g_new0 (GstCLMemory, 1);

  gst_memory_init (
      &self->parent, flags, allocator, parent, maxsize, align, offset, size);
  self->context = GST_CL_ALLOCATOR (allocator)->context;
  self->traits = self->context->traits;
  self->users = gst_cl_fence_array_new ();
  g_mutex_init (&self->lock);
  g_rec_mutex_init (&self->recipe_lock);
  return self;
}

/* Transfers from pinned memory are several times faster, and asynchronous. */
static void
try_pinning (GstCLMemory *self)
{
  GstCLContext *context = self->context;
  gsize size = self->parent.maxsize;
  cl_int status;

  self->pinned = clCreateBuffer (
      context->handle, CL_MEM_ALLOC_HOST_PTR, size, NULL, &status);
  if (status == CL_SUCCESS) {
    self->host =
        clEnqueueMapBuffer (context->pinning_queue, self->pinned, CL_TRUE,
            CL_MAP_WRITE_INVALIDATE_REGION, 0, size, 0, NULL, NULL, &status);
  }
  if (status == CL_SUCCESS) {
    memset (self->host, 0, size);
    return;
  }

  self->host = NULL;
  g_clear_pointer (&self->pinned, clReleaseMemObject);
  g_atomic_int_compare_and_exchange (
      &context->pinning, GST_CL_PINNING_WORKS, GST_CL_PINNING_FAILED);
}

gboolean
gst_cl_memory_ensure_host (GstCLMemory *self, GError **error)
{
  if (!self->host && (self->context->traits & GST_CL_TRAIT_DISCRETE))
    try_pinning (self);
  if (self->host)
    return TRUE;

  gsize page = self->parent.maxsize >= HUGE_PAGE * 3 / 4 ? HUGE_PAGE : PAGE;
  gsize alignment = MAX (self->parent.align + 1, page);
  gsize size = GST_ROUND_UP_N (self->parent.maxsize, page);
  self->allocation = g_try_malloc0 (size + alignment);
  if (!self->allocation) {
    gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "The host has no memory left for %" G_GSIZE_FORMAT " bytes. Use "
        "smaller frames or fewer streams.",
        self->parent.maxsize);
    return FALSE;
  }
  self->host = (guint8 *) self->allocation +
      (-(guintptr) self->allocation & (alignment - 1));
#ifdef MADV_HUGEPAGE
  if (page == HUGE_PAGE)
    madvise (self->host, size, MADV_HUGEPAGE);
#endif
  return TRUE;
}

/* Row padding is never written, and must not show what the device held. */
static gboolean
clear_device (GstCLMemory *self, GstCLQueue *queue, GError **error)
{
  const cl_uchar zero = 0;
  cl_event event;

  if (!gst_cl_check (clEnqueueFillBuffer (queue->kernel_lane, self->device,
                         &zero, 1, 0, self->parent.maxsize, 0, NULL, &event),
          "clear a buffer", error))
    return FALSE;

  self->written =
      gst_cl_fence_new (queue, queue->kernel_lane, event, FALSE, NULL);
  g_ptr_array_add (self->users, gst_cl_fence_ref (self->written));
  return gst_cl_check (clFlush (queue->kernel_lane), "clear a buffer", error);
}

gboolean
gst_cl_memory_ensure_device (
    GstCLMemory *self, GstCLQueue *queue, GError **error)
{
  gboolean discrete = self->context->traits & GST_CL_TRAIT_DISCRETE;
  cl_mem_flags flags = self->lender ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
  cl_int status;

  if (self->device)
    return TRUE;
  if (!discrete && !gst_cl_memory_ensure_host (self, error))
    return FALSE;

  self->device = clCreateBuffer (self->context->handle,
      flags | (discrete ? 0 : CL_MEM_USE_HOST_PTR), self->parent.maxsize,
      discrete ? NULL : self->host, &status);
  if (!gst_cl_check (status, "allocate a buffer", error))
    return FALSE;
  return !discrete || self->device_is_stale ||
      clear_device (self, queue, error);
}

static void
return_loan (GstCLMemory *self)
{
  GHashTable *wraps = self->context->wraps;

  GST_OBJECT_LOCK (self->context);
  if (g_hash_table_lookup (wraps, self->loan.memory) == self)
    g_hash_table_remove (wraps, self->loan.memory);
  GST_OBJECT_UNLOCK (self->context);

  gst_memory_unmap (self->loan.memory, &self->loan);
  gst_buffer_unref (self->lender);
}

static void
gst_cl_allocator_free (GstAllocator *allocator, GstMemory *memory)
{
  GstCLMemory *self = (GstCLMemory *) memory;

  if (!memory->parent)
    gst_cl_memory_defer (memory, NULL, NULL);
  gst_cl_memory_wait_for_host (self);
  g_clear_pointer (&self->device, clReleaseMemObject);

  if (self->pinned) {
    clEnqueueUnmapMemObject (
        self->context->pinning_queue, self->pinned, self->host, 0, NULL, NULL);
    clFinish (self->context->pinning_queue);
    clReleaseMemObject (self->pinned);
  }
  if (self->lender)
    return_loan (self);
  if (self->notify)
    self->notify (self->user_data);
  g_free (self->allocation);

  gst_cl_fence_set (&self->written, NULL);
  gst_cl_fence_set (&self->arrival, NULL);
  gst_cl_fence_set (&self->transfer, NULL);
  g_ptr_array_unref (self->users);
  g_mutex_clear (&self->lock);
  g_rec_mutex_clear (&self->recipe_lock);
  g_free (self);
}

static GstMemory *
gst_cl_allocator_alloc (
    GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  gsize maxsize = MAX (params->prefix + size + params->padding, 1);

  return (GstMemory *) memory_new (allocator, params->flags, NULL, maxsize,
      params->align, params->prefix, size);
}

static GstMemory *
share (GstMemory *memory, gssize offset, gssize size)
{
  GstMemory *root = &gst_cl_memory_root (memory)->parent;

  return (GstMemory *) memory_new (memory->allocator,
      GST_MINI_OBJECT_FLAGS (root) | GST_MINI_OBJECT_FLAG_LOCK_READONLY, root,
      memory->maxsize, memory->align, memory->offset + offset,
      size < 0 ? memory->size - offset : (gsize) size);
}

static void
gst_cl_allocator_finalize (GObject *object)
{
  gst_clear_object (&GST_CL_ALLOCATOR (object)->context);
  G_OBJECT_CLASS (gst_cl_allocator_parent_class)->finalize (object);
}

static void
gst_cl_allocator_class_init (GstCLAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cl_allocator_finalize;
  GST_ALLOCATOR_CLASS (klass)->alloc = gst_cl_allocator_alloc;
  GST_ALLOCATOR_CLASS (klass)->free = gst_cl_allocator_free;
}

static void
gst_cl_allocator_init (GstCLAllocator *self)
{
  self->parent.mem_type = GST_CL_MEMORY_TYPE;
  self->parent.mem_map_full = gst_cl_memory_map;
  self->parent.mem_unmap_full = gst_cl_memory_unmap;
  self->parent.mem_share = share;
}

GstAllocator *
gst_cl_allocator_new (GstCLContext *context)
{
  GstCLAllocator *self = g_object_new (GST_TYPE_CL_ALLOCATOR, NULL);

  self->context = gst_object_ref (context);
  return gst_object_ref_sink (self);
}

GstMemory *
gst_cl_memory_new (
    GstCLContext *context, gsize size, gconstpointer data, GError **error)
{
  if (!gst_cl_context_check_size (context, size, "A buffer", error))
    return NULL;

  g_autoptr (GstAllocator) allocator = gst_cl_allocator_new (context);
  g_autoptr (GstMemory) memory = gst_allocator_alloc (allocator, size, NULL);
  GstCLMemory *self = (GstCLMemory *) memory;

  if (data) {
    if (!gst_cl_memory_ensure_host (self, error))
      return NULL;
    memcpy (self->host, data, size);
    self->device_is_stale = TRUE;
  }
  return g_steal_pointer (&memory);
}

GstCLContext *
gst_cl_memory_get_context (GstMemory *memory)
{
  return GST_IS_CL_ALLOCATOR (memory->allocator)
      ? ((GstCLMemory *) memory)->context
      : NULL;
}

/* The table does not own its entries, so one may be on its way out. */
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

/* OpenCL leaves two buffers over one address undefined, and the branches of a
 * tee all get the same memory; so they share one wrap. */
GstMemory *
gst_cl_memory_borrow (
    GstCLContext *context, GstBuffer *lender, GstMemory *foreign)
{
  GstMapInfo loan;

  if (!gst_memory_map (foreign, &loan, GST_MAP_READ))
    return NULL;

  GST_OBJECT_LOCK (context);
  GstCLMemory *self = g_hash_table_lookup (context->wraps, foreign);
  gboolean shared = self && ref_if_alive (&self->parent);
  if (!shared) {
    g_autoptr (GstAllocator) allocator = gst_cl_allocator_new (context);

    self = memory_new (
        allocator, GST_MEMORY_FLAG_READONLY, NULL, loan.size, 0, 0, loan.size);
    self->lender = gst_buffer_ref (lender);
    self->loan = loan;
    self->host = loan.data;
    self->address = (guintptr) loan.data;
    g_hash_table_insert (context->wraps, foreign, self);
  }
  GST_OBJECT_UNLOCK (context);

  if (shared)
    gst_memory_unmap (foreign, &loan);
  return &self->parent;
}
