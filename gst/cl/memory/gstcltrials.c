/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstcltrials-private.h"

#include <gst/cl/gstcldebug.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_DEVICE)

/* A longer launch hides the cost of a queue of its own, where it can also
 * overlap those of other streams. A CPU has a shared queue only in tests. */
#define BRIEF_ON_A_GPU (40 * GST_USECOND)
#define BRIEF_ON_A_CPU (20 * GST_MSECOND)

/* Trials go on, because a kernel's time may depend on the picture. */
#define FIRST_INTERVAL G_TIME_SPAN_MILLISECOND
#define LONGEST_INTERVAL G_TIME_SPAN_SECOND

#define FNV_PRIME G_GUINT64_CONSTANT (0x100000001b3)

guint64
gst_cl_signature_add (guint64 signature, gconstpointer bytes, gsize size)
{
  for (gsize i = 0; i < size; i++)
    signature = (signature ^ ((const guint8 *) bytes)[i]) * FNV_PRIME;
  return signature;
}

static gint
find (const GstCLTrials *trials, guint64 signature)
{
  for (guint i = 0; i < MIN (trials->n_learnt, G_N_ELEMENTS (trials->brief));
       i++) {
    if (trials->brief[i] == signature)
      return (gint) i;
  }
  return -1;
}

gboolean
gst_cl_trials_is_brief (const GstCLTrials *trials, guint64 signature)
{
  return find (trials, signature) >= 0;
}

static void
judge (GstCLTrials *trials, guint64 signature, GstCLFence *fence)
{
  const GstCLDeviceInfo *device =
      gst_cl_context_get_device (fence->channel->context);
  GstClockTime duration = gst_cl_fence_get_duration (fence);
  gboolean is_brief = trials->n_launches <= GST_CL_MAX_TRIAL_LAUNCHES &&
      duration <=
          (device->type & CL_DEVICE_TYPE_CPU ? BRIEF_ON_A_CPU : BRIEF_ON_A_GPU);
  gint known = find (trials, signature);

  if (is_brief == (known >= 0))
    return;
  if (is_brief)
    trials->brief[trials->n_learnt++ % G_N_ELEMENTS (trials->brief)] =
        signature;
  else
    trials->brief[known] = 0;

  g_autoptr (GstElement) owner = g_weak_ref_get (&fence->channel->owner);
  GST_LOG_OBJECT (owner,
      "a launch of %" G_GUINT64_FORMAT " us %s the shared queue",
      duration / GST_USECOND, is_brief ? "may use" : "leaves");
}

static guint
count_fences (const GstCLTrials *trials)
{
  return MIN (trials->n_launches, GST_CL_MAX_TRIAL_LAUNCHES);
}

gboolean
gst_cl_trials_is_due (GstCLTrials *trials)
{
  guint count = count_fences (trials);

  if (count > 0 && !gst_cl_fence_poll (trials->fences[count - 1]))
    return FALSE;
  for (guint i = 0; i < count; i++)
    judge (trials, trials->signatures[i], trials->fences[i]);
  gst_cl_trials_cancel (trials);
  return g_get_monotonic_time () >= trials->next_trial;
}

void
gst_cl_trials_add (GstCLTrials *trials, guint64 signature, GstCLFence *fence)
{
  if (trials->n_launches == 0) {
    trials->interval =
        CLAMP (4 * trials->interval, FIRST_INTERVAL, LONGEST_INTERVAL);
    trials->next_trial = g_get_monotonic_time () + trials->interval;
  }
  if (!gst_cl_trials_is_full (trials)) {
    trials->signatures[trials->n_launches] = signature;
    trials->fences[trials->n_launches] = gst_cl_fence_ref (fence);
  }
  trials->n_launches++;
}

void
gst_cl_trials_cancel (GstCLTrials *trials)
{
  for (guint i = 0; i < count_fences (trials); i++)
    gst_cl_fence_unref (trials->fences[i]);
  trials->n_launches = 0;
}
