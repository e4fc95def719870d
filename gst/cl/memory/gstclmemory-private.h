/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclfence-private.h"
#include "gstclmemory.h"

/* Content that is not computed until somebody needs it. */
typedef struct {
  /* Launches and submits kernels that write @memory. It posts a failure. */
  gboolean (*evaluate) (gpointer recipe, GstMemory *memory);
  gpointer (*ref) (gpointer recipe);
  GDestroyNotify unref;
} GstCLRecipeClass;

/* One copy of the bytes on the host and one on the device, each made when first
 * needed; on unified memory they are the same bytes. A shared memory leaves
 * all of this to its parent. */
typedef struct {
  GstMemory parent;
  GstCLContext *context;
  /* The context's, but an application's buffer is discrete on any device. */
  GstCLTraits traits;
  /* Where kernels find its first byte, if that may be unaligned; else 0. */
  guintptr address;

  GMutex lock;
  cl_mem device;
  guint8 *host;
  gboolean device_is_stale;
  gboolean host_is_stale;
  /* Launches that were to write it were cancelled. */
  gboolean is_lost;
  guint maps;
  guint write_maps;

  /* What keeps @host alive: one of these. */
  gpointer allocation;
  cl_mem pinned;
  GstBuffer *lender;
  GstMapInfo loan;

  /* Gives @device back to the application. */
  GDestroyNotify notify;
  gpointer user_data;

  GstCLFence *written; /* made the device's copy */
  GstCLFence *arrival; /* brought that copy to the host */
  GstCLFence *transfer; /* the last command that touched the host's copy */
  GPtrArray *users; /* every command that may still touch the device's */

  /* Taken before @lock, and again by the thread that evaluates. */
  GRecMutex recipe_lock;
  const GstCLRecipeClass *recipe_class;
  gpointer recipe;
  gboolean recipe_failed;
} GstCLMemory;

/* The memory that owns the bytes. */
static inline GstCLMemory *
gst_cl_memory_root (GstMemory *memory)
{
  return (GstCLMemory *) (memory->parent ? memory->parent : memory);
}

/* In gstclallocator.c, which owns the storage. Call these two with the lock. */
gboolean gst_cl_memory_ensure_host (GstCLMemory *self, GError **error);
gboolean gst_cl_memory_ensure_device (
    GstCLMemory *self, GstCLQueue *queue, GError **error);

/* Read-only OpenCL memory over the bytes of @foreign, for unified memory. It
 * keeps @lender, since a pool recycles memory that is merely referenced, and
 * freeing it waits for the kernels that read it. NULL if it cannot be mapped.
 */
GstMemory *gst_cl_memory_borrow (
    GstCLContext *context, GstBuffer *lender, GstMemory *foreign);

/* In gstclmemory.c, which keeps the copies in step. */
gpointer gst_cl_memory_map (GstMemory *memory, GstMapInfo *info, gsize maxsize);
void gst_cl_memory_unmap (GstMemory *memory, GstMapInfo *info);

/* Waits until the device no longer touches the host's bytes, nor a buffer that
 * the application wants back. */
void gst_cl_memory_wait_for_host (GstCLMemory *self);

/* Readies the device's copy for @access, which may be none. Adds the fences
 * that must come first to @waits, and the one that made what is read also to
 * @inputs. */
cl_mem gst_cl_memory_begin_use (GstMemory *memory, GstCLQueue *queue,
    GstMapFlags access, GPtrArray *waits, GPtrArray *inputs, GError **error);
void gst_cl_memory_end_use (
    GstMemory *memory, GstMapFlags access, GstCLFence *fence);

/* Instead, for a cancelled write: nothing reads it until it is written anew. */
void gst_cl_memory_abandon_write (GstMemory *memory);

/* Starts an upload ahead of its use. */
gboolean gst_cl_memory_upload (
    GstMemory *memory, GstCLQueue *queue, GError **error);

/* Whether a kernel may overwrite it. */
gboolean gst_cl_memory_is_exclusive (GstMemory *memory);

/* Declares the content of no further interest, which saves transfers. */
void gst_cl_memory_discard (GstMemory *memory);

/* Takes @recipe as the content of @memory. */
void gst_cl_memory_defer (
    GstMemory *memory, const GstCLRecipeClass *klass, gpointer recipe);

/* A new reference to the recipe, if @memory is still waiting on one. */
gpointer gst_cl_memory_get_recipe (
    GstMemory *memory, const GstCLRecipeClass *klass);
