/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A random pipeline, and what is known of the frames in it. */
#pragma once

#include "storm-stages.h"

#include <support/tidlrig.h>

#define OPERATIONS_PER_PIPELINE 50
#define MAX_STAGES 4
#define STREAM_LENGTH 40
/* More than the frames that a pipeline holds. */
#define N_PASSAGES 256

/* What a stage knew while one frame went through it. */
typedef struct {
  guint first_change, last_change;
  guint age;
} Passage;

typedef struct {
  const StageKind *kind;
  GstElement *bin;
  GstElement *element;

  GMutex lock;
  /* Each variant so far. One that is being applied is there, but not done. */
  guint variants[OPERATIONS_PER_PIPELINE + 1];
  guint begun, done;
  guint age;
  Passage passages[N_PASSAGES]; /* by the buffer's offset */

  /* Held while a pad comes or goes. */
  GMutex pad_lock;
  gint wants_pad;
  GstPad *tee_pad, *pad;

  /* The next frame unlinks and links the pad that it arrives on. */
  gint wants_relink;
  GMutex *links_lock;
} Stage;

typedef struct {
  GRand *rand;
  GString *story; /* the pipeline and its operations, for a failure */
  GstElement *pipeline, *source, *sink;
  Stage stages[MAX_STAGES];
  guint n_stages;
  TidlFolder *model_folder;
  GstPadChainFunction sink_chain;

  GstState state;
  gint is_stopping;
  guint next_index;
  /* A segment seek ends the stream at this frame, with a message. */
  guint end_index;
  gboolean loops;
  guint32 seqnum;
  gint done_seqnum;
  StageFlags flags;
  gboolean is_live;
  /* Held during a seek, which must find every pad linked. */
  GMutex links_lock;
  /* The frames that have reached the sink since the last pull. */
  gint unpulled;
  /* Checked only after the next operation, which it must survive. */
  GstSample *held;
  guint n_frames;
  /* The first difference from a reference fails the test. */
  gboolean explains;
} Storm;

/* Fills in the pipeline and the stages from the storm's random numbers. */
void storm_build (Storm *storm);

/* A change of a stage's variant is made between these two. */
void stage_begin_change (Stage *stage, guint variant);
void stage_end_change (Stage *stage);

/* Requests or releases the stage's pad, as it wants. */
void stage_update_pad (Stage *stage);

Passage *stage_get_passage (Stage *stage, GstBuffer *buffer);

/* Whether a closed valve drops frame number @index. */
gboolean storm_drops (const Storm *storm, guint index);
