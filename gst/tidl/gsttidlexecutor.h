/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a graph on a device. Creating an executor is the initialize stage: it
 * places the weights and every activation in one heap. A frame is then: fill
 * the input, process, and take the output.
 *
 * Functions that take a queue add to its current batch. Only tracing and
 * gst_tidl_executor_fetch_output() submit it. */
#pragma once

#include <gst/cl/cl.h>
#include <gst/tidl/gsttidlconfig.h>
#include <gst/tidl/gsttidlplan.h>
#include <gst/tidl/gsttidlreadback.h>
#include <gst/tidl/gsttidlresults.h>
#include <gst/tidl/gsttidltrace.h>

G_BEGIN_DECLS

typedef struct _GstTidlExecutor GstTidlExecutor;

/* @graph must outlive the executor. A NULL @schedule suits the device. */
GstTidlExecutor *gst_tidl_executor_new (GstCLContext *context,
    const GstTidlGraph *graph, const GstTidlHistory *history,
    const GstTidlSchedule *schedule, GError **error);
void gst_tidl_executor_free (GstTidlExecutor *executor);

const GstTidlPlan *gst_tidl_executor_get_plan (const GstTidlExecutor *executor);

/* The heap, and where in it a kernel may write the next frame's input. */
GstMemory *gst_tidl_executor_get_input (
    const GstTidlExecutor *executor, gsize *offset);
/* Offsets count from the start of the memory's allocation. */
gboolean gst_tidl_executor_copy_input (GstTidlExecutor *executor,
    GstCLQueue *queue, GstMemory *source, gsize offset, GError **error);

/* @trace is NULL, or new. */
gboolean gst_tidl_executor_process (GstTidlExecutor *executor,
    GstCLQueue *queue, GstTidlTrace *trace, GError **error);

/* Copies all outputs, one after another. Not for a detector, whose output is
 * only complete on the host. */
gboolean gst_tidl_executor_copy_outputs (GstTidlExecutor *executor,
    GstCLQueue *queue, GstMemory *destination, gsize offset, GError **error);
/* Starts to read the last output back. The next frame may be queued at once. */
GstTidlReadback *gst_tidl_executor_fetch_output (
    GstTidlExecutor *executor, GstCLQueue *queue, GError **error);
/* Takes @readback, and waits for it. Any thread may call this. */
GBytes *gst_tidl_executor_await_output (const GstTidlExecutor *executor,
    GstTidlReadback *readback, GstTidlShares *shares, GError **error);

/* Makes the next frame use the calibrated ranges. */
void gst_tidl_executor_restart (GstTidlExecutor *executor);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstTidlExecutor, gst_tidl_executor_free)

G_END_DECLS
