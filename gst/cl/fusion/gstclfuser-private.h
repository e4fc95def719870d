/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element's share of fusion. When every consumer downstream can fuse, the
 * element launches nothing: its output memory gets a recipe, which is the
 * source buffer and the steps with this frame's values. A consumer that fuses
 * adds its own step to a copy of the recipe; any other access evaluates it. */
#pragma once

#include <gst/cl/memory/gstclframe.h>
#include "gstclstep.h"

typedef struct _GstCLFuser GstCLFuser;

GstCLFuser *gst_cl_fuser_new (GstCLQueue *queue);
void gst_cl_fuser_free (GstCLFuser *fuser);

/* FALSE if GST_CL_FUSION is 0. */
gboolean gst_cl_fusion_is_enabled (void);

/* Whether @buffer is yet to be computed. */
gboolean gst_cl_buffer_is_deferred (GstBuffer *buffer);

/* Builds @step by itself, which finds most failures before the first frame. */
gboolean gst_cl_fuser_prepare (GstCLFuser *fuser, const GstCLStep *step,
    const GstCLFrameInfo *info, GError **error);

/* Joins @step to the chain in the recipe of @in, if there is one, and launches
 * the chain. If @may_defer, the chain may become the recipe of @out instead.
 * Hold @in until @out has been pushed. */
gboolean gst_cl_fuser_process (GstCLFuser *fuser, const GstCLStep *step,
    const GstCLFrame *in, const GstCLFrame *out, gboolean may_defer,
    GError **error);
