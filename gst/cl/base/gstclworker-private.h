/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs jobs in order on a GstTask, which applications see in stream-status
 * messages. The task starts with the first job. */
#pragma once

#include <gst/gst.h>

typedef struct _GstCLWorker GstCLWorker;

/* @func gets each job, and @data. The messages come from @pad. */
GstCLWorker *gst_cl_worker_new (GstPad *pad, GFunc func, gpointer data);
void gst_cl_worker_free (GstCLWorker *worker);

void gst_cl_worker_add (GstCLWorker *worker, gpointer job);

/* Waits until at most @count jobs are unfinished. */
void gst_cl_worker_wait (GstCLWorker *worker, guint count);

/* Waits until all jobs are finished, but gives up on one that takes longer than
 * @patience microseconds. On the worker's own thread it returns at once. */
void gst_cl_worker_settle (GstCLWorker *worker, GTimeSpan patience);

/* Finishes all jobs and ends the task. */
void gst_cl_worker_stop (GstCLWorker *worker);
