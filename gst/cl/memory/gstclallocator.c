/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The allocator, and the backing of the memory that it allocates. */
#include "gstclallocator-private.h"

#include "gstcltransfer-private.h"
#include <gst/cl/device/gstclcontext-private.h>
#include <gst/cl/device/gstclprocess-private.h>

#include <string.h>

struct _GstCLAllocator {
  GstAllocator parent;
  GstCLContext *context;
};

G_DEFINE_TYPE (GstCLAllocator, gst_cl_allocator, GST_TYPE_ALLOCATOR)

typedef struct {
  GstCLMemory memory;
  GstCLHostBlock block;
} Allocated;

static gboolean
allocated_make_host (GstCLMemory *self, GError **error)
{
  self->host = gst_cl_host_block_init (&((Allocated *) self)->block,
      self->context, self->parent.maxsize, self->parent.align, error);
  return self->host != NULL;
}

static gboolean
allocated_make_device (GstCLMemory *self, GstCLChannel *channel, GError **error)
{
  gboolean discrete = self->traits & GST_CL_TRAIT_DISCRETE;
  gsize size = self->parent.maxsize;
  cl_int status;

  if (!discrete && !self->host && !allocated_make_host (self, error))
    return FALSE;

  self->device = clCreateBuffer (self->context->handle,
      CL_MEM_READ_WRITE | (discrete ? 0 : CL_MEM_USE_HOST_PTR), size,
      discrete ? NULL : self->host, &status);
  if (!gst_cl_check (status, "allocate a buffer", error))
    return FALSE;
  if (!discrete || self->device_is_stale)
    return TRUE;

  /* Row padding is never written, and must not show what the device held. */
  self->written = gst_cl_transfer_clear (channel, self->device, size, error);
  if (self->written)
    g_ptr_array_add (self->users, gst_cl_fence_ref (self->written));
  else
    g_clear_pointer (&self->device, clReleaseMemObject);
  return self->written != NULL;
}

static void
allocated_release (GstCLMemory *self)
{
  gst_cl_host_block_clear (&((Allocated *) self)->block, self->context);
}

static const GstCLBacking allocated = { sizeof (Allocated), allocated_make_host,
  allocated_make_device, allocated_release };

/* A memory that was made by sharing has no bytes of its own. */
static const GstCLBacking shared = { sizeof (GstCLMemory) };

static GstCLMemory *
memory_new (GstAllocator *allocator, const GstCLBacking *backing,
    GstMemoryFlags flags, GstMemory *parent, gsize maxsize, gsize align,
    gsize offset, gsize size)
{
  GstCLMemory *self = g_malloc0 (backing->size);

  gst_memory_init (
      &self->parent, flags, allocator, parent, maxsize, align, offset, size);
  self->backing = backing;
  self->context = GST_CL_ALLOCATOR (allocator)->context;
  self->traits = self->context->traits;
  self->users = gst_cl_fence_array_new ();
  g_mutex_init (&self->lock);
  g_rec_mutex_init (&self->recipe_lock);
  return self;
}

gpointer
gst_cl_memory_new_backed (GstCLContext *context, const GstCLBacking *backing,
    GstMemoryFlags flags, gsize size)
{
  g_autoptr (GstAllocator) allocator = gst_cl_allocator_new (context);

  return memory_new (allocator, backing, flags, NULL, size, 0, 0, size);
}

/* The driver keeps a buffer alive only for the launches that it has. */
static void
await_driver (const GPtrArray *users)
{
  for (guint i = 0; i < users->len && !gst_cl_process_is_forked (); i++) {
    const GstCLFence *user = g_ptr_array_index (users, i);

    if (user->ticket.mark)
      gst_cl_ticket_await_driver (&user->ticket);
  }
}

static void
gst_cl_allocator_free (GstAllocator *allocator, GstMemory *memory)
{
  GstCLMemory *self = (GstCLMemory *) memory;

  if (!memory->parent) {
    gst_cl_memory_defer (memory, NULL, NULL);
    gst_cl_memory_wait_for_host (self);
    await_driver (self->users);
    g_clear_pointer (&self->device, clReleaseMemObject);
    self->backing->release (self);
  }

  g_clear_pointer (&self->adopter, gst_cl_channel_unref);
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

  return (GstMemory *) memory_new (allocator, &allocated, params->flags, NULL,
      maxsize, params->align, params->prefix, size);
}

static GstMemory *
share (GstMemory *memory, gssize offset, gssize size)
{
  GstMemory *root = &gst_cl_memory_root (memory)->parent;

  return (GstMemory *) memory_new (memory->allocator, &shared,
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
    if (!allocated_make_host (self, error))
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
