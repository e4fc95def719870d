/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclfuser-private.h"

#include "gstclchain-private.h"
#include <gst/cl/device/gstclprogress-private.h>
#include <gst/cl/gstcldebug.h>
#include <gst/cl/memory/gstclqueue-private.h>
#include <gst/cl/memory/gstclwrap-private.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_FUSION)

/* Computes recipes for readers on any thread, also after the element stops. */
typedef struct {
  GMutex lock;
  GstCLChannel *origin;
  GstCLQueue *queue;
  GstCLChainRunner *runner;
  gboolean has_logged;
} Evaluator;

struct _GstCLFuser {
  GstCLQueue *queue;
  GstCLChainRunner *runner;
  Evaluator *evaluator;
  /* A bit for each Outcome and each Start that has been logged. */
  guint logged_outcomes;
  guint logged_starts;
};

/* Immutable once a memory has it. */
typedef struct {
  GstCLFrameInfo in_info;
  GstCLFrameInfo out_info;
  GstCLFrame source;
  GstCLPlane planes[GST_CL_MAX_PLANES];
  GstCLChain chain;
  Evaluator *evaluator;
} Recipe;

static void
evaluator_clear (gpointer data)
{
  Evaluator *evaluator = data;

  g_clear_pointer (&evaluator->runner, gst_cl_chain_runner_free);
  g_clear_pointer (&evaluator->queue, gst_cl_queue_close);
  gst_cl_channel_unref (evaluator->origin);
  g_mutex_clear (&evaluator->lock);
}

static void
recipe_clear (gpointer data)
{
  Recipe *recipe = data;

  gst_buffer_unref (recipe->source.buffer);
  gst_cl_chain_keep (&recipe->chain, NULL);
  g_atomic_rc_box_release_full (recipe->evaluator, evaluator_clear);
}

static void
recipe_unref (gpointer recipe)
{
  g_atomic_rc_box_release_full (recipe, recipe_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Recipe, recipe_unref)

static gboolean
recipe_evaluate (gpointer data, GstMemory *memory)
{
  Recipe *recipe = data;
  Evaluator *evaluator = recipe->evaluator;
  GstCLFrame out = { &recipe->out_info };
  g_autoptr (GError) error = NULL;
  GstCLProgress unwatched = { 0 };

  for (guint p = 0; p < GST_CL_MAX_PLANES; p++) {
    out.planes[p] = recipe->planes[p];
    out.planes[p].memory = memory;
  }

  /* Other readers need the frame, so the build must go on even if the element
   * on this thread is stopped. */
  gst_cl_progress_enter (&unwatched, NULL);
  g_mutex_lock (&evaluator->lock);
  if (!evaluator->has_logged) {
    g_autoptr (GstElement) owner = g_weak_ref_get (&evaluator->origin->owner);

    GST_INFO_OBJECT (owner,
        "not fused with the next element after all: the frame was read by one "
        "that cannot add its step, or was mapped");
    evaluator->has_logged = TRUE;
  }
  if (!evaluator->queue &&
      (evaluator->queue = gst_cl_queue_new_beside (evaluator->origin, &error)))
    evaluator->runner = gst_cl_chain_runner_new (evaluator->queue);
  gboolean ok = evaluator->queue &&
      gst_cl_chain_runner_launch (
          evaluator->runner, &recipe->chain, &recipe->source, &out, &error) &&
      gst_cl_queue_submit (evaluator->queue, &error);
  g_mutex_unlock (&evaluator->lock);
  gst_cl_progress_leave (&unwatched);

  if (!ok)
    gst_cl_channel_report (evaluator->origin, error);
  return ok;
}

static const GstCLRecipeClass recipe_class = { recipe_evaluate,
  g_atomic_rc_box_acquire, recipe_unref };

GstCLFuser *
gst_cl_fuser_new (GstCLQueue *queue)
{
  GstCLFuser *fuser = g_new0 (GstCLFuser, 1);

  fuser->queue = queue;
  fuser->runner = gst_cl_chain_runner_new (queue);
  fuser->evaluator = g_atomic_rc_box_new0 (Evaluator);
  fuser->evaluator->origin = gst_cl_channel_ref (queue->channel);
  g_mutex_init (&fuser->evaluator->lock);
  return fuser;
}

void
gst_cl_fuser_free (GstCLFuser *fuser)
{
  gst_cl_chain_runner_free (fuser->runner);
  g_atomic_rc_box_release_full (fuser->evaluator, evaluator_clear);
  g_free (fuser);
}

gboolean
gst_cl_fusion_is_enabled (void)
{
  return g_strcmp0 (g_getenv ("GST_CL_FUSION"), "0") != 0;
}

static Recipe *
find_recipe (GstBuffer *buffer)
{
  GstMemory *memory = gst_buffer_n_memory (buffer) == 1
      ? gst_buffer_peek_memory (buffer, 0)
      : NULL;

  return memory && gst_cl_memory_get_context (memory)
      ? gst_cl_memory_get_recipe (memory, &recipe_class)
      : NULL;
}

gboolean
gst_cl_buffer_is_deferred (GstBuffer *buffer)
{
  g_autoptr (Recipe) recipe = find_recipe (buffer);

  return recipe != NULL;
}

/* An element in between may have cropped the frame or renamed its format. */
static gboolean
makes_frame (const Recipe *recipe, const GstCLFrame *frame)
{
  gboolean same = gst_cl_frame_info_is_equal (&recipe->out_info, frame->info);

  for (guint p = 0; same && p < frame->info->n_planes; p++) {
    same = recipe->planes[p].offset == frame->planes[p].offset &&
        recipe->planes[p].stride == frame->planes[p].stride;
  }
  return same;
}

static gboolean
is_from_bounded_pool (GstBuffer *buffer)
{
  g_autoptr (GstStructure) config =
      buffer && buffer->pool ? gst_buffer_pool_get_config (buffer->pool) : NULL;
  guint max = 0;

  if (config)
    gst_buffer_pool_config_get_params (config, NULL, NULL, NULL, &max);
  return max > 0;
}

/* Recipes that wait in a queue would starve a camera or a decoder. */
static gboolean
may_keep (const GstCLFrame *frame)
{
  for (guint p = 0; p < frame->info->n_planes; p++) {
    if (is_from_bounded_pool (gst_cl_wrap_get_lender (frame->planes[p].memory)))
      return FALSE;
  }
  return !is_from_bounded_pool (frame->buffer);
}

static void
defer (GstCLFuser *fuser, const GstCLChain *chain, const GstCLFrame *source,
    const GstCLFrame *out)
{
  Recipe *recipe = g_atomic_rc_box_new0 (Recipe);

  recipe->in_info = *source->info;
  recipe->out_info = *out->info;
  recipe->source = *source;
  recipe->source.info = &recipe->in_info;
  gst_buffer_ref (source->buffer);
  for (guint p = 0; p < GST_CL_MAX_PLANES; p++)
    recipe->planes[p] = out->planes[p];
  gst_cl_chain_keep (&recipe->chain, chain);
  recipe->evaluator = g_atomic_rc_box_acquire (fuser->evaluator);
  gst_cl_memory_defer (out->planes[0].memory, &recipe_class, recipe);
}

gboolean
gst_cl_fuser_prepare (GstCLFuser *fuser, const GstCLStep *step,
    const GstCLFrameInfo *info, GError **error)
{
  GstCLChain chain = { 0 };

  gst_cl_chain_append (&chain, step);
  return gst_cl_chain_runner_prepare (fuser->runner, &chain, info, error);
}

/* Whether a step joins the chain of the elements before it, or why not. */
typedef enum {
  START_JOINS,
  START_INPUT_IS_READY,
  START_FRAME_DIFFERS,
  START_NO_ROOM,
} Start;

static const gchar *const start_texts[] = {
  [START_JOINS] = "fused with the element before it",
  [START_INPUT_IS_READY] =
      "first in its chain, because its input has been computed",
  [START_FRAME_DIFFERS] = "first in its chain, because an element in between "
                          "changed the frame's format or placement",
  [START_NO_ROOM] = "first in its chain, because one kernel cannot run the "
                    "chain before it as well",
};

/* Whether the chain is left to the next element, or why it runs here. */
typedef enum {
  OUTCOME_DEFERRED,
  OUTCOME_DISABLED,
  OUTCOME_NO_TAKER,
  OUTCOME_FULL,
  OUTCOME_BOUNDED_POOL,
} Outcome;

static const gchar *const outcome_texts[] = {
  [OUTCOME_DEFERRED] = "is left to the next element",
  [OUTCOME_DISABLED] = "runs here, because GST_CL_FUSION is 0",
  [OUTCOME_NO_TAKER] =
      "runs here, because not every consumer downstream can fuse",
  [OUTCOME_FULL] = "runs here, because a kernel holds no more steps",
  [OUTCOME_BOUNDED_POOL] =
      "runs here, because its input comes from a pool of fixed size",
};

/* Makes @chain of @step, after the steps of @earlier if it can. */
static Start
start_chain (GstCLChain *chain, const Recipe *earlier, const GstCLStep *step,
    const GstCLFrame *in)
{
  Start start = earlier ? START_FRAME_DIFFERS : START_INPUT_IS_READY;

  if (earlier && makes_frame (earlier, in)) {
    *chain = earlier->chain;
    if (gst_cl_chain_append (chain, step))
      return START_JOINS;
    start = START_NO_ROOM;
  }
  /* A recipe that is left out of the chain is evaluated when @in is read. */
  *chain = (GstCLChain){ 0 };
  gst_cl_chain_append (chain, step);
  return start;
}

static Outcome
choose_outcome (const GstCLChain *chain, Start start, const GstCLFrame *in,
    gboolean may_defer)
{
  if (!may_defer)
    return OUTCOME_NO_TAKER;
  if (gst_cl_chain_is_full (chain))
    return OUTCOME_FULL;
  return start == START_JOINS || may_keep (in) ? OUTCOME_DEFERRED
                                               : OUTCOME_BOUNDED_POOL;
}

/* Each decision is logged only the first time that it is made. */
static void
log_decision (
    GstCLFuser *fuser, const GstCLChain *chain, Start start, Outcome outcome)
{
  if ((fuser->logged_starts & 1 << start) &&
      (fuser->logged_outcomes & 1 << outcome))
    return;
  fuser->logged_starts |= 1 << start;
  fuser->logged_outcomes |= 1 << outcome;
  if (outcome == OUTCOME_NO_TAKER && !gst_cl_fusion_is_enabled ())
    outcome = OUTCOME_DISABLED;

  g_autoptr (GstElement) owner = g_weak_ref_get (&fuser->queue->channel->owner);
  guint length = chain->length + (chain->carrier != NULL);
  GST_INFO_OBJECT (owner, "%s; the chain of %u step%s %s", start_texts[start],
      length, length == 1 ? "" : "s", outcome_texts[outcome]);
}

gboolean
gst_cl_fuser_process (GstCLFuser *fuser, const GstCLStep *step,
    const GstCLFrame *in, const GstCLFrame *out, gboolean may_defer,
    GError **error)
{
  g_autoptr (Recipe) earlier = find_recipe (in->buffer);
  GstCLChain chain;
  Start start = start_chain (&chain, earlier, step, in);
  Outcome outcome = choose_outcome (&chain, start, in, may_defer);
  GstCLFrame source = start == START_JOINS ? earlier->source : *in;

  log_decision (fuser, &chain, start, outcome);
  if (step->carrier)
    source.interlaced = in->interlaced;
  if (outcome == OUTCOME_DEFERRED) {
    defer (fuser, &chain, &source, out);
    return TRUE;
  }

  /* Another reader may evaluate the recipe at any time. Then only @earlier
   * keeps its source from being recycled, so submit before that is released. */
  return gst_cl_chain_runner_launch (
             fuser->runner, &chain, &source, out, error) &&
      gst_cl_queue_submit (fuser->queue, error);
}
