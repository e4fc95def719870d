/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclfuser-private.h"

#include "gstclchain-private.h"
#include <gst/cl/memory/gstclmemory-private.h>
#include <gst/cl/memory/gstclqueue-private.h>

/* Computes recipes for readers on any thread, also after the element stops. */
typedef struct {
  GMutex lock;
  GstCLQueue *origin;
  GstCLQueue *queue;
  GstCLChainRunner *runner;
} Evaluator;

struct _GstCLFuser {
  GstCLChainRunner *runner;
  Evaluator *evaluator;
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
  gst_cl_queue_unref (evaluator->origin);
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

  for (guint p = 0; p < GST_CL_MAX_PLANES; p++) {
    out.planes[p] = recipe->planes[p];
    out.planes[p].memory = memory;
  }

  g_mutex_lock (&evaluator->lock);
  if (!evaluator->queue &&
      (evaluator->queue = gst_cl_queue_new_sibling (evaluator->origin, &error)))
    evaluator->runner = gst_cl_chain_runner_new (evaluator->queue);
  gboolean ok = evaluator->queue &&
      gst_cl_chain_runner_launch (
          evaluator->runner, &recipe->chain, &recipe->source, &out, &error) &&
      gst_cl_queue_submit (evaluator->queue, &error);
  g_mutex_unlock (&evaluator->lock);

  if (!ok)
    gst_cl_queue_report (evaluator->origin, error);
  return ok;
}

static const GstCLRecipeClass recipe_class = { recipe_evaluate,
  g_atomic_rc_box_acquire, recipe_unref };

GstCLFuser *
gst_cl_fuser_new (GstCLQueue *queue)
{
  GstCLFuser *fuser = g_new0 (GstCLFuser, 1);

  fuser->runner = gst_cl_chain_runner_new (queue);
  fuser->evaluator = g_atomic_rc_box_new0 (Evaluator);
  fuser->evaluator->origin = gst_cl_queue_ref (queue);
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
    if (is_from_bounded_pool (
            gst_cl_memory_root (frame->planes[p].memory)->lender))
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

gboolean
gst_cl_fuser_process (GstCLFuser *fuser, const GstCLStep *step,
    const GstCLFrame *in, const GstCLFrame *out, gboolean may_defer,
    GError **error)
{
  g_autoptr (Recipe) earlier = find_recipe (in->buffer);
  gboolean joins = earlier && makes_frame (earlier, in);
  GstCLChain chain = joins ? earlier->chain : (GstCLChain){ 0 };

  /* Left out of the chain, the recipe is evaluated when @in is read. */
  if (!gst_cl_chain_append (&chain, step)) {
    joins = FALSE;
    chain = (GstCLChain){ 0 };
    gst_cl_chain_append (&chain, step);
  }

  GstCLFrame source = joins ? earlier->source : *in;
  if (step->carrier)
    source.interlaced = in->interlaced;
  if (may_defer && !gst_cl_chain_is_full (&chain) && (joins || may_keep (in))) {
    defer (fuser, &chain, &source, out);
    return TRUE;
  }

  /* Another reader may evaluate the recipe at any time, and then only this
   * function keeps its source from being recycled. */
  return gst_cl_chain_runner_launch (
             fuser->runner, &chain, &source, out, error) &&
      gst_cl_queue_submit (fuser->evaluator->origin, error);
}
