/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/device/gstclkernel.h>

G_BEGIN_DECLS

/**
 * GstCLQueue:
 *
 * Runs kernels in order, for one thread at a time. It moves the memories that
 * they use to the device, and orders them against every other use of those
 * memories, so a caller never handles an event and never has to wait.
 */
typedef struct _GstCLQueue GstCLQueue;

/**
 * GstCLArg:
 * @memory: OpenCL memory of the queue's context, or %NULL for a value
 * @access: what the kernel does with @memory
 * @value: the bytes of a value; %NULL asks for local memory
 * @size: how many bytes
 *
 * A kernel's argument, best written with the `GST_CL_ARG_` macros. The kernel
 * sees the whole allocation of @memory, whatever the memory's offset.
 */
typedef struct {
  GstMemory *memory;
  GstMapFlags access;
  gconstpointer value;
  gsize size;
} GstCLArg;

/* clang-format off */

/**
 * GST_CL_ARG_IN: (skip)
 * @mem: OpenCL memory
 *
 * A #GstCLArg for a buffer that the kernel reads.
 */
#define GST_CL_ARG_IN(mem) { (mem), GST_MAP_READ, NULL, 0 }

/**
 * GST_CL_ARG_OUT: (skip)
 * @mem: OpenCL memory
 *
 * A #GstCLArg for a buffer that the kernel writes.
 */
#define GST_CL_ARG_OUT(mem) { (mem), GST_MAP_WRITE, NULL, 0 }

/**
 * GST_CL_ARG_INOUT: (skip)
 * @mem: OpenCL memory
 *
 * A #GstCLArg for a buffer that the kernel reads and writes.
 */
#define GST_CL_ARG_INOUT(mem) { (mem), GST_MAP_READWRITE, NULL, 0 }

/**
 * GST_CL_ARG_BYTES: (skip)
 * @pointer: the bytes, or %NULL for local memory
 * @size: how many
 *
 * A #GstCLArg for a value of any type.
 */
#define GST_CL_ARG_BYTES(pointer, size) { NULL, 0, (pointer), (size) }

/**
 * GST_CL_ARG_VALUE: (skip)
 * @lvalue: a variable of the argument's type
 *
 * A #GstCLArg for its value.
 */
#define GST_CL_ARG_VALUE(lvalue) GST_CL_ARG_BYTES (&(lvalue), sizeof (lvalue))

/**
 * GST_CL_ARG_INT: (skip)
 * @number: any number
 *
 * A #GstCLArg for an `int`.
 */
#define GST_CL_ARG_INT(number) GST_CL_ARG_VALUE ((cl_int) { (cl_int) (number) })

/**
 * GST_CL_ARG_FLOAT: (skip)
 * @number: any number
 *
 * A #GstCLArg for a `float`.
 */
#define GST_CL_ARG_FLOAT(number) \
  GST_CL_ARG_VALUE ((cl_float) { (cl_float) (number) })
/* clang-format on */

/**
 * GstCLRange:
 * @items: work-items in each dimension; 0 counts as 1
 * @group: work-items of a group in each dimension; 0 counts as 1
 *
 * The size of a launch. @items is rounded up to whole groups, so a kernel must
 * check its position. Keep @group fixed: PoCL compiles anew for each size.
 */
typedef struct {
  gsize items[3];
  gsize group[3];

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLRange;

/**
 * GstCLStats:
 * @launches: kernels launched
 * @kernel_time: nanoseconds that finished kernels took on the device; 0
 *   without gst_cl_stats_enable_timing()
 * @bytes_uploaded: bytes sent to the memory of a discrete device, or to an
 *   application's buffer
 * @bytes_downloaded: bytes read back from either
 * @bytes_staged: bytes copied on the host because a buffer could not be used
 *   where it was
 *
 * What a queue has done.
 */
typedef struct {
  guint64 launches;
  guint64 kernel_time;
  guint64 bytes_uploaded;
  guint64 bytes_downloaded;
  guint64 bytes_staged;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLStats;

/**
 * gst_cl_stats_enable_timing:
 *
 * Makes the queues created from now on time their kernels, which slows each
 * launch a little.
 */
GST_CL_API void gst_cl_stats_enable_timing (void);

/**
 * gst_cl_queue_new: (skip)
 * @context: where kernels run
 * @owner: (nullable): the element that posts failures found after the fact
 * @error: why there is none
 *
 * Returns: (transfer full): a queue; end it with gst_cl_queue_close()
 */
GST_CL_API GstCLQueue *gst_cl_queue_new (
    GstCLContext *context, GstElement *owner, GError **error);

/**
 * gst_cl_queue_close: (skip)
 * @queue: (transfer full): a queue
 *
 * Waits for its work and frees it. What it wrote can still be mapped.
 */
GST_CL_API void gst_cl_queue_close (GstCLQueue *queue);

/**
 * gst_cl_queue_get_context: (skip)
 * @queue: a queue
 *
 * Returns: (transfer none): its context
 */
GST_CL_API GstCLContext *gst_cl_queue_get_context (GstCLQueue *queue);

/**
 * gst_cl_queue_launch: (skip)
 * @queue: a queue
 * @kernel: what to run
 * @range: how many times
 * @args: (array length=n_args): all of the kernel's arguments
 * @n_args: how many
 * @error: why it, or the launch before it, could not be queued
 *
 * Adds a launch to the next submission. Until gst_cl_queue_submit(), do not map
 * the memories in @args or pass them to anyone else.
 *
 * Returns: whether it worked; if not, the submission is cancelled
 */
GST_CL_API gboolean gst_cl_queue_launch (GstCLQueue *queue, GstCLKernel *kernel,
    const GstCLRange *range, const GstCLArg *args, guint n_args,
    GError **error);

/**
 * gst_cl_queue_submit: (skip)
 * @queue: a queue
 * @error: why this submission, or an earlier one, failed
 *
 * Starts the launches that were added since the last call. It waits only when
 * too many submissions are still running, or in an element while PoCL compiles
 * a kernel for its first run.
 *
 * Returns: whether it worked
 */
GST_CL_API gboolean gst_cl_queue_submit (GstCLQueue *queue, GError **error);

/**
 * gst_cl_queue_finish: (skip)
 * @queue: a queue
 * @error: why a submission failed
 *
 * Submits what is left, and waits for every submission.
 *
 * Returns: whether they all worked
 */
GST_CL_API gboolean gst_cl_queue_finish (GstCLQueue *queue, GError **error);

/**
 * gst_cl_queue_await: (skip)
 * @queue: a queue with no launches since its last submission
 * @memory: OpenCL memory of its context
 * @access: what a kernel is to do with @memory
 * @error: why its content could not be computed or uploaded
 *
 * Brings @memory to the device, and waits on the host until a kernel on any
 * queue could use it at once. A launch that serves several streams then neither
 * waits for one of them nor fails with it.
 *
 * Returns: whether it worked
 */
GST_CL_API gboolean gst_cl_queue_await (
    GstCLQueue *queue, GstMemory *memory, GstMapFlags access, GError **error);

/**
 * gst_cl_queue_adopt: (skip)
 * @queue: a queue
 * @memory: OpenCL memory of its context
 * @error: why an earlier submission failed
 *
 * Counts the submission that last wrote @memory as one of @queue's. If another
 * stream made it for this one, its failure then reaches this stream too.
 *
 * Returns: whether it worked
 */
GST_CL_API gboolean gst_cl_queue_adopt (
    GstCLQueue *queue, GstMemory *memory, GError **error);

/**
 * gst_cl_queue_get_stats: (skip)
 * @queue: a queue; it may be in use by another thread
 * @stats: (out): its totals
 */
GST_CL_API void gst_cl_queue_get_stats (GstCLQueue *queue, GstCLStats *stats);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLQueue, gst_cl_queue_close)

G_END_DECLS
