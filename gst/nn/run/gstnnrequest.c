/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/run/gstnnrequest.h>

#include <gst/ops/readback/gstclreadback.h>

struct _GstNnOutcome {
  GstBuffer *readback;
  guint n_slots;

  /* One thread waits for the device, and the others for this lock. Many threads
   * that poll a driver slow its launches down. */
  GMutex lock;
  GBytes *bytes;
  GError *error;
};

GstNnOutcome *
gst_nn_outcome_new (GstBuffer *readback, guint n_slots)
{
  GstNnOutcome *outcome = g_atomic_rc_box_new0 (GstNnOutcome);

  outcome->readback = readback;
  outcome->n_slots = n_slots;
  g_mutex_init (&outcome->lock);
  return outcome;
}

GstNnOutcome *
gst_nn_outcome_ref (GstNnOutcome *outcome)
{
  return g_atomic_rc_box_acquire (outcome);
}

static void
clear_outcome (gpointer data)
{
  GstNnOutcome *outcome = data;

  g_clear_pointer (&outcome->bytes, g_bytes_unref);
  g_clear_error (&outcome->error);
  gst_buffer_unref (outcome->readback);
  g_mutex_clear (&outcome->lock);
}

void
gst_nn_outcome_unref (GstNnOutcome *outcome)
{
  g_atomic_rc_box_release_full (outcome, clear_outcome);
}

gboolean
gst_nn_outcome_await (GstNnOutcome *outcome, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&outcome->lock);

  if (!outcome->bytes && !outcome->error)
    outcome->bytes = gst_cl_readback_await (outcome->readback, &outcome->error);
  if (outcome->error)
    g_propagate_error (error, g_error_copy (outcome->error));
  return outcome->bytes != NULL;
}

void
gst_nn_request_clear (GstNnRequest *request)
{
  g_clear_pointer (&request->outcome, gst_nn_outcome_unref);
}

GBytes *
gst_nn_request_await (
    const GstNnRequest *request, gsize offset, gsize size, GError **error)
{
  GstNnOutcome *outcome = request->outcome;

  if (!gst_nn_outcome_await (outcome, error))
    return NULL;
  return g_bytes_new_from_bytes (
      outcome->bytes, offset * outcome->n_slots + size * request->slot, size);
}

GBytes *
gst_nn_request_keep (const GstNnRequest *request, GBytes *bytes)
{
  g_autoptr (GBytes) shared = bytes;

  if (!bytes || request->outcome->n_slots == 1)
    return g_steal_pointer (&shared);
  return g_bytes_new (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}
