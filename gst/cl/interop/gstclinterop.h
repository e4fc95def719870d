/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/memory/gstclqueue.h>

G_BEGIN_DECLS

/**
 * gst_cl_memory_new_wrapped: (skip)
 * @queue: reads the bytes back if somebody maps them, and counts that; any
 *   thread may pass it, and it may be closed before the memory is freed
 * @flags: %GST_MEMORY_FLAG_READONLY keeps elements from working in place
 * @handle: a buffer or sub-buffer in the queue's context; it is retained
 * @ready: (nullable): ends when @handle holds its content; it is retained, and
 *   its command queue is flushed. If it fails, so does all that is made from
 *   the memory.
 * @user_data: for @notify
 * @notify: (nullable): called when the memory is freed and every command that
 *   used it has ended. The thread that frees the memory waits for that. It is
 *   not called if this function fails.
 * @error: why @handle or @ready cannot be used
 *
 * Makes OpenCL memory of the whole of an application's buffer, with no copy.
 * Until @notify, touch @handle only under gst_cl_memory_begin_access().
 *
 * Returns: (transfer full): the memory
 */
GST_CL_API GstMemory *gst_cl_memory_new_wrapped (GstCLQueue *queue,
    GstMemoryFlags flags, cl_mem handle, cl_event ready, gpointer user_data,
    GDestroyNotify notify, GError **error);

typedef struct _GstCLAccessPrivate GstCLAccessPrivate;

/**
 * GstCLAccess:
 * @handle: the buffer that holds the memory's bytes
 * @offset: where they start in @handle
 * @size: how many there are
 * @n_events: how many events must end before @handle is touched; at most one
 *   for reading
 * @events: those events, or %NULL if there are none, so that the two fields
 *   make the wait list of a command
 *
 * OpenCL memory as an application's own commands see it. The fields are valid
 * until gst_cl_memory_end_access().
 */
typedef struct {
  cl_mem handle;
  gsize offset;
  gsize size;
  cl_uint n_events;
  const cl_event *events;

  /*< private >*/
  GstCLAccessPrivate *priv;
  gpointer _gst_reserved[GST_PADDING];
} GstCLAccess;

/**
 * gst_cl_memory_begin_access: (skip)
 * @memory: OpenCL memory; to be written, it must be writable
 * @queue: a queue of its context, which uploads bytes that are only on the
 *   host, and counts that; any thread may pass it
 * @flags: %GST_MAP_READ, %GST_MAP_WRITE or both
 * @access: (out caller-allocates): the buffer, and what to wait for
 * @error: why there is no access; it is also set if the frame is known to have
 *   failed
 *
 * The device's counterpart of gst_memory_map(). It does not wait for the
 * kernels that write @memory. Until gst_cl_memory_end_access(), do not map
 * @memory for writing or pass it on.
 *
 * Returns: whether it worked
 */
GST_CL_API gboolean gst_cl_memory_begin_access (GstMemory *memory,
    GstCLQueue *queue, GstMapFlags flags, GstCLAccess *access, GError **error);

/**
 * gst_cl_memory_end_access: (skip)
 * @access: from gst_cl_memory_begin_access()
 * @done: (nullable): ends when the application's commands have; it is retained,
 *   and its command queue is flushed. %NULL says that they have ended.
 * @error: why @done cannot be used
 *
 * Ends @access, whatever the result. Whoever uses the memory next follows
 * @done, so its buffer may be pushed, or go back to its pool, at once.
 *
 * Returns: whether it worked
 */
GST_CL_API gboolean gst_cl_memory_end_access (
    GstCLAccess *access, cl_event done, GError **error);

G_END_DECLS
