/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the waiting requests of several streams as one batch.
 *
 * An *engine* launches batches of up to some size. Each stream is a *member* of
 * a pool, and has an engine for one request. The pool has the larger engines,
 * and makes each on a thread of its own when requests first pile up.
 *
 * Requests wait only while the device has two of the pool's batches to do. Then
 * the member with the oldest request launches for all, on its own queue. */
#pragma once

#include <gst/nn/run/gstnnmodel.h>
#include <gst/nn/run/gstnnrequest.h>

G_BEGIN_DECLS

typedef struct {
  GstNnRequest *const *requests;
  guint count;
  /* Whether the pool needs a readback, from which it learns that the batch has
   * ended, even if the requests need none. */
  gboolean is_watched;
} GstNnBatch;

typedef struct {
  /* Returns an engine for @size requests, which has run once on @queue. The
   * error GST_NN_ERROR_UNSUPPORTED means that there is none of any size. */
  gpointer (*make) (
      gpointer recipe, guint size, GstCLQueue *queue, GError **error);
  GDestroyNotify free;
  /* Submits the batch, and sets @readback if it has started one. It may use the
   * stream of each request, whose own thread is waiting. */
  gboolean (*launch) (gpointer engine, GstCLQueue *queue,
      const GstNnBatch *batch, GstBuffer **readback, GError **error);
  /* The limit for which a batch-size of 0 stands there. */
  guint usual_size_on_gpu;
  /* Whether an engine spends no time on its empty slots. */
  gboolean is_elastic;
} GstNnEngineClass;

typedef struct _GstNnMember GstNnMember;

/* Joins the pool of all whose @model and @form are the same, so @form must tell
 * apart the streams that need different engines. @recipe is a GstNnShared, of
 * which a new pool takes a reference. @engine and @stream stay the caller's. */
GstNnMember *gst_nn_member_new (const GstNnEngineClass *klass,
    GstNnModel *model, guint form, gpointer recipe, gpointer engine,
    gpointer stream);
void gst_nn_member_free (GstNnMember *member);

/* Returns when all the requests are submitted, on @queue or on another
 * member's. None is in a batch of more than @batch_size, for which 0 picks a
 * number that suits the device. The requests must all be of one frame. */
gboolean gst_nn_member_run (GstNnMember *member, GstCLQueue *queue,
    GstNnRequest *const *requests, guint count, guint batch_size,
    GError **error);

G_END_DECLS
