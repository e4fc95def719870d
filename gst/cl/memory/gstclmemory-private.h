/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclfence-private.h"
#include "gstclmemory.h"

/* Content that is not computed until somebody needs it. */
typedef struct {
  /* Launches and submits kernels that write @memory, and posts any failure. */
  gboolean (*evaluate) (gpointer recipe, GstMemory *memory);
  gpointer (*ref) (gpointer recipe);
  GDestroyNotify unref;
} GstCLRecipeClass;

typedef struct _GstCLMemory GstCLMemory;

/* Where the bytes of a memory come from. A backing's own fields follow the
 * GstCLMemory in one struct. The first two functions are called with the
 * memory's lock, and only while the copy in question is missing. */
typedef struct {
  /* The size of that struct. */
  gsize size;
  /* Sets @host. NULL if the memory is made with that. */
  gboolean (*make_host) (GstCLMemory *self, GError **error);
  /* Sets @device, likewise. If it starts a command, that becomes @written. */
  gboolean (*make_device) (
      GstCLMemory *self, GstCLChannel *channel, GError **error);
  /* Gives the bytes back, after @device has been released and once no command
   * touches @host. */
  void (*release) (GstCLMemory *self);
} GstCLBacking;

/* One copy of the bytes on the host and one on the device, each made when first
 * needed; on unified memory they are the same bytes. A memory that was made by
 * sharing leaves all of this to its parent. */
struct _GstCLMemory {
  GstMemory parent;
  const GstCLBacking *backing;
  GstCLContext *context;
  /* These start as the context's, and a backing may change them. */
  GstCLTraits traits;
  /* Where kernels find the first byte, if that may be unaligned; else 0. */
  guintptr address;
  /* The struct is a GstCLWrap. */
  gboolean is_wrap;
  /* Someone else takes @device back, so freeing waits for every command. */
  gboolean device_is_lent;
  /* A frame that came from the device may pass a consumer that never maps it,
   * so it is read back ahead of time only once the memory has been mapped. */
  gboolean may_stay_unread;

  GMutex lock;
  cl_mem device;
  guint8 *host;
  gboolean device_is_stale;
  gboolean host_is_stale;
  /* Launches that were to write the memory were cancelled. */
  gboolean is_lost;
  guint maps;
  guint write_maps;

  GstCLFence *written; /* made the device's copy */
  GstCLChannel *adopter; /* if set, hears of that fence's failure in a map */
  GstCLFence *arrival; /* brought that copy to the host */
  GstCLFence *transfer; /* the last command that touched the host's copy */
  GPtrArray *users; /* every command that may still touch the device's */

  /* Taken before @lock, and again by the thread that evaluates. */
  GRecMutex recipe_lock;
  const GstCLRecipeClass *recipe_class;
  gpointer recipe;
  gboolean recipe_failed;
};

/* The memory that owns the bytes. */
static inline GstCLMemory *
gst_cl_memory_root (GstMemory *memory)
{
  return (GstCLMemory *) (memory->parent ? memory->parent : memory);
}

/* The allocator's functions, which keep the two copies in step. */
gpointer gst_cl_memory_map (GstMemory *memory, GstMapInfo *info, gsize maxsize);
void gst_cl_memory_unmap (GstMemory *memory, GstMapInfo *info);

/* Waits until the device no longer touches the host's bytes, nor a buffer that
 * the application wants back. */
void gst_cl_memory_wait_for_host (GstCLMemory *self);

/* If the host has @memory mapped for writing, each use uploads it anew. This
 * then adds what such an upload must follow to @users, and returns TRUE. */
gboolean gst_cl_memory_list_users_if_open (GstMemory *memory, GPtrArray *users);

/* Readies the device's copy for @access, which may be none. Adds the fences
 * that must come first to @waits, and the one that made what is read also to
 * @inputs. */
cl_mem gst_cl_memory_begin_use (GstMemory *memory, GstCLChannel *channel,
    GstMapFlags access, GPtrArray *waits, GPtrArray *inputs, GError **error);
void gst_cl_memory_end_use (
    GstMemory *memory, GstMapFlags access, GstCLFence *fence);

/* If another channel last wrote @memory, makes @channel its adopter and returns
 * a reference to that write's fence. */
GstCLFence *gst_cl_memory_adopt (GstMemory *memory, GstCLChannel *channel);

/* Ends a write that was cancelled. @memory cannot be read until it has been
 * written anew. */
void gst_cl_memory_abandon_write (GstMemory *memory);

/* Brings the device's copy up to date ahead of its use. */
gboolean gst_cl_memory_update_device (
    GstMemory *memory, GstCLChannel *channel, GError **error);

/* Whether a kernel may overwrite @memory. */
gboolean gst_cl_memory_is_exclusive (GstMemory *memory);

/* Declares the content of no further interest, which saves transfers. */
void gst_cl_memory_discard (GstMemory *memory);

/* Takes @recipe as the content of @memory. */
void gst_cl_memory_defer (
    GstMemory *memory, const GstCLRecipeClass *klass, gpointer recipe);

/* A new reference to the recipe, if @memory is still waiting on one. */
gpointer gst_cl_memory_get_recipe (
    GstMemory *memory, const GstCLRecipeClass *klass);
