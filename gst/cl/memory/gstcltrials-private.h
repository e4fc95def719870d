/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Learns which launches of one GstCLQueue are brief enough for the shared
 * queue. Now and then a submission is a trial: the device times its launches.
 * A launch is known by its signature, so one with other settings or another
 * size counts as long until a trial shows otherwise. */
#pragma once

#include "gstclfence-private.h"

/* A submission with more launches gains too little from the shared queue. */
#define GST_CL_MAX_TRIAL_LAUNCHES 4
#define GST_CL_MAX_BRIEF_SIGNATURES 16

/* This starts as zeros. */
typedef struct {
  guint64 brief[GST_CL_MAX_BRIEF_SIGNATURES];
  guint n_learnt;

  /* In microseconds of the monotonic clock. */
  gint64 next_trial;
  gint64 interval;

  /* The launches of the trial that is under way. */
  guint n_launches;
  guint64 signatures[GST_CL_MAX_TRIAL_LAUNCHES];
  GstCLFence *fences[GST_CL_MAX_TRIAL_LAUNCHES];
} GstCLTrials;

/* Returns @signature, changed by @size further bytes. */
guint64 gst_cl_signature_add (
    guint64 signature, gconstpointer bytes, gsize size);

/* Call this between submissions. It judges a trial that has ended, and returns
 * whether the next submission should be one. */
gboolean gst_cl_trials_is_due (GstCLTrials *trials);

/* Adds a launch to the trial. @fence may be NULL if the trial is full. */
void gst_cl_trials_add (
    GstCLTrials *trials, guint64 signature, GstCLFence *fence);

static inline gboolean
gst_cl_trials_is_full (const GstCLTrials *trials)
{
  return trials->n_launches >= GST_CL_MAX_TRIAL_LAUNCHES;
}

gboolean gst_cl_trials_is_brief (const GstCLTrials *trials, guint64 signature);

/* Gives up the trial that is under way, if any. */
void gst_cl_trials_cancel (GstCLTrials *trials);
