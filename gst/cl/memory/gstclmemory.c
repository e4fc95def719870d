/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the host's and the device's copy of a memory in step, and orders the
 * commands that use them. */
#include "gstclmemory-private.h"

#include "gstcltransfer-private.h"
#include <gst/cl/gstcldebug.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_MEMORY)

static gboolean
has_trait (GstCLMemory *self, GstCLTraits trait)
{
  return (self->traits & trait) != 0;
}

/* A command queue runs in order, so its newest fence stands for the others.
 * Threads that share one may bring their fences in any order. */
static void
add_user (GstCLMemory *self, GstCLFence *fence)
{
  for (guint i = self->users->len; i-- > 0;) {
    GstCLFence *user = g_ptr_array_index (self->users, i);

    if (user->commands == fence->commands &&
        user->ticket.number > fence->ticket.number)
      return;
    if (user->commands ? user->commands == fence->commands ||
                g_atomic_int_get (&user->status) <= CL_COMPLETE
                       : gst_cl_fence_poll (user))
      g_ptr_array_remove_index_fast (self->users, i);
  }
  g_ptr_array_add (self->users, gst_cl_fence_ref (fence));
}

/* @fence follows all earlier users, and so replaces them. */
static void
set_writer (GstCLMemory *self, GstCLFence *fence)
{
  g_clear_pointer (&self->adopter, gst_cl_channel_unref);
  g_ptr_array_set_size (self->users, 0);
  add_user (self, fence);
  gst_cl_fence_set (&self->written, fence);
  gst_cl_fence_set (&self->arrival, NULL);
}

static gboolean
evaluate_recipe (GstCLMemory *self)
{
  g_rec_mutex_lock (&self->recipe_lock);
  const GstCLRecipeClass *klass = self->recipe_class;
  gpointer recipe = g_steal_pointer (&self->recipe);
  if (recipe)
    self->recipe_failed = !klass->evaluate (recipe, &self->parent);
  gboolean ok = !self->recipe_failed;
  g_rec_mutex_unlock (&self->recipe_lock);

  if (recipe)
    klass->unref (recipe);
  return ok;
}

static gboolean
check_content (GstCLMemory *self, GstMapFlags access, GError **error)
{
  if (!(access & GST_MAP_READ))
    self->is_lost = FALSE;
  return !self->is_lost ||
      gst_cl_fail (error, GST_CL_ERROR_DRIVER,
          "An earlier failure left a buffer half computed. Stop the pipeline "
          "and start it again.");
}

static gboolean
update_device (GstCLMemory *self, GstCLChannel *channel, GError **error)
{
  if (!self->device && !self->backing->make_device (self, channel, error))
    return FALSE;
  /* A decoder keeps its reference frames mapped for writing, so a memory with
   * such a map may have changed although it was never unmapped. */
  if (has_trait (self, GST_CL_TRAIT_COHERENT) ||
      (!self->device_is_stale && self->write_maps == 0))
    return TRUE;

  /* On unified memory, OpenCL defines a write from the buffer's own address as
   * a hand-over, in which no bytes move. */
  g_autoptr (GstCLFence) fence = gst_cl_transfer_copy (channel, TRUE,
      self->host, self->device, self->parent.maxsize, self->users, NULL, error);
  if (!fence)
    return FALSE;
  if (has_trait (self, GST_CL_TRAIT_DISCRETE))
    channel->counters->bytes_uploaded += self->parent.maxsize;
  set_writer (self, fence);
  gst_cl_fence_set (&self->transfer, fence);
  self->device_is_stale = FALSE;
  return TRUE;
}

static gboolean
update_host (GstCLMemory *self, GError **error)
{
  if (!self->host && !self->backing->make_host (self, error))
    return FALSE;
  if (!self->host_is_stale)
    return TRUE;

  g_autoptr (GstCLFence) fence = NULL;
  if (has_trait (self, GST_CL_TRAIT_COHERENT)) {
    fence = gst_cl_fence_ref (self->written);
  } else {
    g_autoptr (GPtrArray) waits = g_ptr_array_new ();

    /* OpenCL defines a hand-over only while no other command uses the buffer.
     */
    g_ptr_array_add (waits, self->written);
    if (!has_trait (self, GST_CL_TRAIT_DISCRETE))
      g_ptr_array_extend (waits, self->users, NULL, NULL);
    fence = gst_cl_transfer_copy (self->written->channel, FALSE, self->host,
        self->device, self->parent.maxsize, waits, self->written, error);
    if (!fence)
      return FALSE;
    if (has_trait (self, GST_CL_TRAIT_DISCRETE))
      fence->channel->counters->bytes_downloaded += self->parent.maxsize;
    add_user (self, fence);
    gst_cl_fence_set (&self->transfer, fence);
  }
  gst_cl_fence_set (&self->arrival, fence);
  self->host_is_stale = FALSE;
  return TRUE;
}

void
gst_cl_memory_wait_for_host (GstCLMemory *self)
{
  g_autoptr (GPtrArray) fences = gst_cl_fence_array_new ();

  g_mutex_lock (&self->lock);
  if (!has_trait (self, GST_CL_TRAIT_DISCRETE) || self->device_is_lent)
    g_ptr_array_extend (
        fences, self->users, (GCopyFunc) (GCallback) gst_cl_fence_ref, NULL);
  else if (self->transfer)
    g_ptr_array_add (fences, gst_cl_fence_ref (self->transfer));
  g_mutex_unlock (&self->lock);

  /* A failure is reported to whoever reads what the command wrote. */
  for (guint i = 0; i < fences->len; i++)
    gst_cl_fence_wait (g_ptr_array_index (fences, i), NULL);
}

static void
report_failed_map (GstCLMemory *self, const GError *error)
{
  GstCLChannel *channel = NULL;

  GST_WARNING_OBJECT (self->context, "cannot map: %s", error->message);
  g_mutex_lock (&self->lock);
  if (self->written)
    channel = gst_cl_channel_ref (
        self->adopter ? self->adopter : self->written->channel);
  g_mutex_unlock (&self->lock);
  if (channel) {
    gst_cl_channel_report (channel, error);
    gst_cl_channel_unref (channel);
  }
}

gpointer
gst_cl_memory_map (GstMemory *memory, GstMapInfo *info, gsize maxsize)
{
  GstCLMemory *self = gst_cl_memory_root (memory);
  g_autoptr (GstCLFence) arrival = NULL;
  g_autoptr (GError) error = NULL;

  if (!evaluate_recipe (self))
    return NULL;

  g_mutex_lock (&self->lock);
  gboolean ok =
      check_content (self, info->flags, &error) && update_host (self, &error);
  gst_cl_fence_set (&arrival, self->arrival);
  g_mutex_unlock (&self->lock);

  if (!ok || (arrival && !gst_cl_fence_wait (arrival, &error))) {
    report_failed_map (self, error);
    return NULL;
  }
  if (info->flags & GST_MAP_WRITE)
    gst_cl_memory_wait_for_host (self);

  g_mutex_lock (&self->lock);
  self->maps++;
  self->write_maps += (info->flags & GST_MAP_WRITE) != 0;
  g_mutex_unlock (&self->lock);
  return self->host;
}

void
gst_cl_memory_unmap (GstMemory *memory, GstMapInfo *info)
{
  GstCLMemory *self = gst_cl_memory_root (memory);

  g_mutex_lock (&self->lock);
  self->maps--;
  if (info->flags & GST_MAP_WRITE) {
    self->write_maps--;
    self->device_is_stale = TRUE;
  }
  g_mutex_unlock (&self->lock);
}

void
gst_cl_memory_prefetch (GstMemory *memory)
{
  if (!gst_cl_memory_get_context (memory))
    return;

  GstCLMemory *self = gst_cl_memory_root (memory);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&self->lock);
  /* If this fails, the map will try again and report the error. */
  if (self->host_is_stale && (self->host || !self->may_stay_unread))
    update_host (self, NULL);
}

cl_mem
gst_cl_memory_begin_use (GstMemory *memory, GstCLChannel *channel,
    GstMapFlags access, GPtrArray *waits, GPtrArray *inputs, GError **error)
{
  GstCLMemory *self = gst_cl_memory_root (memory);

  if (gst_cl_memory_get_context (memory) != channel->context) {
    gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "A kernel was given memory that is not of its OpenCL context.");
    return NULL;
  }
  if (!access)
    return self->device;
  if (!evaluate_recipe (self)) {
    gst_cl_fail (error, GST_CL_ERROR_DRIVER,
        "The element before this one failed to compute its frame.");
    return NULL;
  }

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&self->lock);
  gboolean is_new = !self->device;
  if (!check_content (self, access, error) ||
      !update_device (self, channel, error))
    return NULL;

  /* A writer depends on the clearing of a new buffer, too. */
  if (((access & GST_MAP_READ) || is_new) && self->written) {
    g_ptr_array_add (waits, gst_cl_fence_ref (self->written));
    g_ptr_array_add (inputs, gst_cl_fence_ref (self->written));
  }
  if (self->arrival &&
      !has_trait (self, GST_CL_TRAIT_DISCRETE | GST_CL_TRAIT_COHERENT))
    g_ptr_array_add (waits, gst_cl_fence_ref (self->arrival));
  for (guint i = 0; (access & GST_MAP_WRITE) && i < self->users->len; i++) {
    g_ptr_array_add (
        waits, gst_cl_fence_ref (g_ptr_array_index (self->users, i)));
  }
  return self->device;
}

gboolean
gst_cl_memory_list_users_if_open (GstMemory *memory, GPtrArray *users)
{
  GstCLMemory *self = gst_cl_memory_root (memory);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&self->lock);

  if (self->write_maps > 0)
    g_ptr_array_extend (
        users, self->users, (GCopyFunc) (GCallback) gst_cl_fence_ref, NULL);
  return self->write_maps > 0;
}

void
gst_cl_memory_end_use (GstMemory *memory, GstMapFlags access, GstCLFence *fence)
{
  GstCLMemory *self = gst_cl_memory_root (memory);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&self->lock);

  if (access & GST_MAP_WRITE) {
    set_writer (self, fence);
    self->host_is_stale = TRUE;
  } else {
    add_user (self, fence);
  }
}

GstCLFence *
gst_cl_memory_adopt (GstMemory *memory, GstCLChannel *channel)
{
  GstCLMemory *self = gst_cl_memory_root (memory);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&self->lock);

  if (!self->written || self->written->channel == channel || self->adopter)
    return NULL;
  self->adopter = gst_cl_channel_ref (channel);
  return gst_cl_fence_ref (self->written);
}

void
gst_cl_memory_abandon_write (GstMemory *memory)
{
  GstCLMemory *self = gst_cl_memory_root (memory);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&self->lock);

  self->is_lost = TRUE;
}

gboolean
gst_cl_memory_update_device (
    GstMemory *memory, GstCLChannel *channel, GError **error)
{
  GstCLMemory *self = gst_cl_memory_root (memory);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&self->lock);

  return update_device (self, channel, error);
}

gboolean
gst_cl_memory_is_exclusive (GstMemory *memory)
{
  GstCLMemory *self = gst_cl_memory_root (memory);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&self->lock);

  return gst_memory_is_writable (memory) && !GST_MEMORY_IS_READONLY (memory) &&
      !memory->parent && self->maps == 0;
}

void
gst_cl_memory_defer (
    GstMemory *memory, const GstCLRecipeClass *klass, gpointer recipe)
{
  GstCLMemory *self = gst_cl_memory_root (memory);

  g_rec_mutex_lock (&self->recipe_lock);
  const GstCLRecipeClass *old_class = self->recipe_class;
  gpointer old = self->recipe;
  self->recipe_class = klass;
  self->recipe = recipe;
  self->recipe_failed = FALSE;
  g_rec_mutex_unlock (&self->recipe_lock);

  if (old)
    old_class->unref (old);
}

gpointer
gst_cl_memory_get_recipe (GstMemory *memory, const GstCLRecipeClass *klass)
{
  GstCLMemory *self = gst_cl_memory_root (memory);
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker =
      g_rec_mutex_locker_new (&self->recipe_lock);

  return self->recipe && self->recipe_class == klass && !memory->parent
      ? klass->ref (self->recipe)
      : NULL;
}

void
gst_cl_memory_discard (GstMemory *memory)
{
  GstCLMemory *self = gst_cl_memory_root (memory);

  gst_cl_memory_defer (memory, NULL, NULL);

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&self->lock);
  self->host_is_stale = self->device_is_stale = self->is_lost = FALSE;
  g_clear_pointer (&self->adopter, gst_cl_channel_unref);
  gst_cl_fence_set (&self->written, NULL);
  gst_cl_fence_set (&self->arrival, NULL);
}
