/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An application's own buffers, commands and events. */
#include "gstclinterop.h"

#include <gst/cl/device/gstclcontext-private.h>
#include <gst/cl/device/gstclprocess-private.h>
#include <gst/cl/memory/gstclallocator-private.h>
#include <gst/cl/memory/gstclqueue-private.h>

struct _GstCLAccessPrivate {
  GstMemory *memory;
  GstCLChannel *channel;
  GstMapFlags flags;
  GPtrArray *waits;
  GPtrArray *inputs;
  GArray *events;
};

static gboolean
check_context (
    GstCLChannel *channel, cl_context handle, const gchar *what, GError **error)
{
  return handle == channel->context->handle ||
      gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "The application's %s belongs to another OpenCL context than the "
          "queue. Pass its context to gst_cl_context_new_wrapped().",
          what);
}

/* Others will wait for @event, and nothing but a flush makes a command start.
 */
static gboolean
adopt_event (GstCLChannel *channel, cl_event event, GError **error)
{
  const gchar *action = "use the application's event";
  cl_context context;
  cl_command_queue commands;

  return gst_cl_check (clGetEventInfo (event, CL_EVENT_CONTEXT,
                           sizeof (cl_context), &context, NULL),
             action, error) &&
      check_context (channel, context, "event", error) &&
      gst_cl_check (clGetEventInfo (event, CL_EVENT_COMMAND_QUEUE,
                        sizeof (cl_command_queue), &commands, NULL),
          action, error) &&
      (!commands || gst_cl_check (clFlush (commands), action, error)) &&
      gst_cl_check (clRetainEvent (event), action, error);
}

/* Takes @event, which is NULL for work that has ended. */
static GstCLFence *
foreign_fence (GstCLChannel *channel, cl_event event, GPtrArray *inputs)
{
  if (!event)
    return gst_cl_fence_new_ended (channel);
  g_atomic_int_set (&channel->context->follows_application, TRUE);
  return gst_cl_fence_new (
      channel, NULL, event, FALSE, inputs ? g_ptr_array_ref (inputs) : NULL);
}

typedef struct {
  cl_context context;
  cl_mem_object_type type;
  cl_mem_flags flags;
  gsize size;
  gpointer host;
} BufferFacts;

static gboolean
query_buffer (cl_mem handle, BufferFacts *facts, GError **error)
{
  const struct {
    cl_mem_info name;
    gsize size;
    gpointer value;
  } queries[] = {
    { CL_MEM_CONTEXT, sizeof (cl_context), &facts->context },
    { CL_MEM_TYPE, sizeof facts->type, &facts->type },
    { CL_MEM_FLAGS, sizeof facts->flags, &facts->flags },
    { CL_MEM_SIZE, sizeof facts->size, &facts->size },
    { CL_MEM_HOST_PTR, sizeof facts->host, &facts->host },
  };

  for (guint i = 0; i < G_N_ELEMENTS (queries); i++) {
    if (!gst_cl_check (clGetMemObjectInfo (handle, queries[i].name,
                           queries[i].size, queries[i].value, NULL),
            "describe the application's buffer", error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
check_buffer (GstCLChannel *channel, const BufferFacts *facts, GError **error)
{
  if (facts->type != CL_MEM_OBJECT_BUFFER) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The application's cl_mem is not a buffer. Copy an image into one with "
        "clEnqueueCopyImageToBuffer().");
  }
  if (facts->flags & CL_MEM_WRITE_ONLY) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The application's buffer is CL_MEM_WRITE_ONLY, so no kernel may read "
        "it. Create it with CL_MEM_READ_WRITE.");
  }
  return check_context (channel, facts->context, "buffer", error);
}

/* The backing for an application's buffer. Its copy on the host is apart from
 * it on every device. */
typedef struct {
  GstCLMemory memory;
  GstCLHostBlock block;
  GDestroyNotify notify;
  gpointer user_data;
} Lent;

static gboolean
lent_make_host (GstCLMemory *self, GError **error)
{
  self->host = gst_cl_host_block_init (
      &((Lent *) self)->block, self->context, self->parent.maxsize, 0, error);
  return self->host != NULL;
}

static void
lent_release (GstCLMemory *self)
{
  Lent *lent = (Lent *) self;

  gst_cl_host_block_clear (&lent->block, self->context);
  if (lent->notify)
    lent->notify (lent->user_data);
}

static const GstCLBacking lent_backing = { sizeof (Lent), lent_make_host, NULL,
  lent_release };

GstMemory *
gst_cl_memory_new_wrapped (GstCLQueue *queue, GstMemoryFlags flags,
    cl_mem handle, cl_event ready, gpointer user_data, GDestroyNotify notify,
    GError **error)
{
  BufferFacts facts = { 0 };

  g_return_val_if_fail (queue != NULL, NULL);

  GstCLChannel *channel = queue->channel;
  if (!gst_cl_process_check_fork (error) ||
      !query_buffer (handle, &facts, error) ||
      !check_buffer (channel, &facts, error) ||
      (ready && !adopt_event (channel, ready, error)))
    return NULL;

  g_autoptr (GstCLFence) fence = foreign_fence (channel, ready, NULL);
  if (!gst_cl_check (
          clRetainMemObject (handle), "keep the application's buffer", error))
    return NULL;

  if (facts.flags & CL_MEM_READ_ONLY)
    flags |= GST_MEMORY_FLAG_READONLY;

  Lent *lent = gst_cl_memory_new_backed (
      channel->context, &lent_backing, flags, facts.size);
  GstCLMemory *self = &lent->memory;
  self->traits =
      (self->traits | GST_CL_TRAIT_DISCRETE) & ~GST_CL_TRAIT_COHERENT;
  self->device = handle;
  self->device_is_lent = notify != NULL;
  self->address = (guintptr) facts.host;
  lent->notify = notify;
  lent->user_data = user_data;
  gst_cl_memory_end_use (&self->parent, GST_MAP_WRITE, fence);
  return &self->parent;
}

static void
access_free (GstCLAccessPrivate *priv)
{
  gst_memory_unlock (priv->memory, GST_LOCK_FLAG_EXCLUSIVE);
  gst_memory_unref (priv->memory);
  gst_cl_channel_unref (priv->channel);
  g_ptr_array_unref (priv->waits);
  g_ptr_array_unref (priv->inputs);
  g_array_unref (priv->events);
  g_free (priv);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLAccessPrivate, access_free)

static gboolean
check_memory (
    GstMemory *memory, GstCLChannel *channel, GstMapFlags flags, GError **error)
{
  GstCLContext *context = gst_cl_memory_get_context (memory);

  if (context != channel->context) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The memory is %s. Give the pipeline the queue's context, and end it "
        "with clupload.",
        context ? "of another OpenCL context" : "not OpenCL memory");
  }
  if ((flags & GST_MAP_WRITE) &&
      (!gst_memory_is_writable (memory) || GST_MEMORY_IS_READONLY (memory))) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The memory is read-only or shared. Write to another.");
  }
  return TRUE;
}

static gboolean
collect_events (GstCLAccessPrivate *priv, GError **error)
{
  for (guint i = 0; i < priv->waits->len; i++) {
    GstCLFence *fence = g_ptr_array_index (priv->waits, i);

    if (!gst_cl_fence_poll (fence)) {
      cl_event event = gst_cl_fence_get_event (fence);

      g_array_append_val (priv->events, event);
    }
  }
  for (guint i = 0; i < priv->inputs->len; i++) {
    GstCLFence *fence = g_ptr_array_index (priv->inputs, i);

    if (gst_cl_fence_poll (fence) && !gst_cl_fence_wait (fence, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_memory_begin_access (GstMemory *memory, GstCLQueue *queue,
    GstMapFlags flags, GstCLAccess *access, GError **error)
{
  g_return_val_if_fail (memory && queue && access, FALSE);
  g_return_val_if_fail (flags & GST_MAP_READWRITE, FALSE);

  GstCLChannel *channel = queue->channel;
  *access = (GstCLAccess){ 0 };
  if (!gst_cl_process_check_fork (error) ||
      !check_memory (memory, channel, flags, error))
    return FALSE;
  /* As a second owner would, this keeps a pool from recycling the memory and
   * an element from overwriting it. */
  if (!gst_memory_lock (memory, GST_LOCK_FLAG_EXCLUSIVE)) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The memory is mapped for writing. Unmap it first.");
  }

  g_autoptr (GstCLAccessPrivate) priv = g_new (GstCLAccessPrivate, 1);
  *priv = (GstCLAccessPrivate){ gst_memory_ref (memory),
    gst_cl_channel_ref (channel), flags, gst_cl_fence_array_new (),
    gst_cl_fence_array_new (), g_array_new (FALSE, FALSE, sizeof (cl_event)) };

  cl_mem handle = gst_cl_memory_begin_use (
      memory, channel, flags, priv->waits, priv->inputs, error);
  if (!handle || !collect_events (priv, error))
    return FALSE;

  access->handle = handle;
  access->offset = memory->offset;
  access->size = memory->size;
  access->n_events = priv->events->len;
  access->events = access->n_events ? (cl_event *) priv->events->data : NULL;
  access->priv = g_steal_pointer (&priv);
  return TRUE;
}

gboolean
gst_cl_memory_end_access (GstCLAccess *access, cl_event done, GError **error)
{
  g_return_val_if_fail (access && access->priv, FALSE);

  g_autoptr (GstCLAccessPrivate) priv = access->priv;
  gboolean ok = !done || adopt_event (priv->channel, done, error);

  *access = (GstCLAccess){ 0 };
  /* If commands cannot wait for @done, the host does. */
  if (!ok) {
    clWaitForEvents (1, &done);
    done = NULL;
  }
  /* The fence of a write replaces those of earlier users, so it must not end
   * before they do, even if the application enqueued nothing. */
  for (guint i = 0;
       !done && (priv->flags & GST_MAP_WRITE) && i < priv->waits->len; i++)
    gst_cl_fence_wait (g_ptr_array_index (priv->waits, i), NULL);

  g_autoptr (GstCLFence) fence =
      foreign_fence (priv->channel, done, priv->inputs);
  gst_cl_memory_end_use (priv->memory, priv->flags, fence);
  return ok;
}
