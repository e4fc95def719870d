/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One stream's use of a model: its heap, and the kernels that hold its
 * arguments. One thread at a time may use a run.
 *
 * A frame is: fill the input in the heap, process, and copy the outputs out.
 * The functions only add launches to the queue, and the caller submits them. */
#pragma once

#include <gst/nn/run/gstnnmodel.h>

G_BEGIN_DECLS

typedef struct {
  GstNnModel *model;
  GstMemory *heap;
  /* Its memory may hold several copies of the plan's heap, if the kernels find
   * theirs by their group's number along dimension 1. Launches cover this many
   * of them. */
  guint n_active;
  GPtrArray *kernels; /* GstCLKernel, as the plan lists them */
} GstNnRun;

GstNnRun *gst_nn_run_new (GstNnModel *model, GError **error);
/* The copies lie gst_nn_plan_get_heap_stride() apart, and all start active. */
GstNnRun *gst_nn_run_new_copies (
    GstNnModel *model, guint n_copies, GError **error);
void gst_nn_run_free (GstNnRun *run);

/* Queues all the launches of the plan. At the log level TRACE it waits for each
 * one, and logs its time. */
gboolean gst_nn_run_process (GstNnRun *run, GstCLQueue *queue, GError **error);
/* Queues one launch, which need not be among the plan's. */
gboolean gst_nn_run_launch (GstNnRun *run, GstCLQueue *queue,
    const GstNnLaunch *launch, GError **error);
/* Queues one of the plan's kernels with arguments of the caller's choice, for
 * work that involves other memory. Dimension 1 counts @n_copies. */
gboolean gst_nn_run_call (GstNnRun *run, GstCLQueue *queue, guint kernel,
    gsize n_groups, gsize group_size, guint n_copies, const GstCLArg *args,
    guint n_args, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstNnRun, gst_nn_run_free)

G_END_DECLS
