/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TI's process stage: one stream's use of a model, with its range history. A
 * frame is: fill the input, process, and take the output.
 *
 * Functions that take a queue add launches to it. Only tracing and
 * gst_tidl_run_fetch_output() submit them. */
#pragma once

#include <gst/ops/readback/gstclreadback.h>
#include <gst/nn/tidl/run/gsttidlmodel.h>
#include <gst/nn/tidl/run/gsttidlresults.h>
#include <gst/nn/tidl/run/gsttidltrace.h>

G_BEGIN_DECLS

typedef struct _GstTidlRun GstTidlRun;

GstTidlRun *gst_tidl_run_new (
    GstNnModel *model, const GstTidlHistory *history, GError **error);
/* Returns a run with fixed ranges and a slot for each frame of a batch. It has
 * run once on @queue. After a failure it is only fit to be freed. */
GstTidlRun *gst_tidl_run_new_batch (
    GstNnModel *model, guint n_slots, GstCLQueue *queue, GError **error);
void gst_tidl_run_free (GstTidlRun *run);

/* Makes the input and the copied outputs those of @slot. Processing and
 * fetching cover the first @n_filled slots. */
void gst_tidl_run_select (GstTidlRun *run, guint slot, guint n_filled);

/* Sets @plane to where in the heap a kernel may write the next frame's input.
 */
gboolean gst_tidl_run_open_input (
    GstTidlRun *run, GstCLQueue *queue, GstCLPlane *plane, GError **error);
/* Offsets count from the start of the memory's allocation. */
gboolean gst_tidl_run_copy_input (GstTidlRun *run, GstCLQueue *queue,
    GstMemory *source, gsize offset, GError **error);

/* @trace is NULL, or new. */
gboolean gst_tidl_run_process (
    GstTidlRun *run, GstCLQueue *queue, GstTidlTrace *trace, GError **error);

/* Copies all outputs, one after another. Not for a detector, whose output is
 * only complete on the host. */
gboolean gst_tidl_run_copy_outputs (GstTidlRun *run, GstCLQueue *queue,
    GstMemory *destination, gsize offset, GError **error);
/* Starts to read the last output back. The next frame may be queued at once. */
GstBuffer *gst_tidl_run_fetch_output (
    GstTidlRun *run, GstCLQueue *queue, GError **error);
/* Returns the bytes that each slot has in a readback. */
gsize gst_tidl_run_get_readback_size (const GstTidlRun *run);
/* Returns the output that a slot's @bytes hold. Any thread may call this. */
GBytes *gst_tidl_run_read_output (const GstTidlRun *run, GBytes *bytes,
    gdouble threshold, GstTidlShares *shares);

/* Makes the next frame use the calibrated ranges. */
void gst_tidl_run_restart (GstTidlRun *run);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstTidlRun, gst_tidl_run_free)

G_END_DECLS
