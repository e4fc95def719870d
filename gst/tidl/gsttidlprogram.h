/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that a plan needs. One program serves every network. Where the
 * schedule asks for it, a second has a kernel for each of the plan's chains. */
#pragma once

#include <gst/cl/cl.h>
#include <gst/tidl/gsttidlplan.h>

G_BEGIN_DECLS

#define GST_TIDL_COPY_KERNEL "tidl_copy_bytes"
#define GST_TIDL_CLASSES_KERNEL "tidl_copy_classes"
#define GST_TIDL_UPDATE_KERNEL "tidl_update_scales"

typedef struct _GstTidlProgram GstTidlProgram;

/* @plan must outlive the program. */
GstTidlProgram *gst_tidl_program_new (
    GstCLContext *context, const GstTidlPlan *plan, GError **error);
void gst_tidl_program_free (GstTidlProgram *program);

/* Matrix convolutions and chains cannot take smaller groups. */
gboolean gst_tidl_program_fits_device (const GstTidlProgram *program);

/* Launches a kernel named above, in @n_groups. A small device gets smaller
 * ones.
 */
gboolean gst_tidl_program_launch (GstTidlProgram *program, GstCLQueue *queue,
    const gchar *name, gsize n_groups, gsize group_size, const GstCLArg *args,
    guint n_args, GError **error);

/* Launch all the layers, or one. */
gboolean gst_tidl_program_run (GstTidlProgram *program, GstCLQueue *queue,
    GstMemory *heap, GError **error);
gboolean gst_tidl_program_run_layer (GstTidlProgram *program, GstCLQueue *queue,
    GstMemory *heap, guint layer, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstTidlProgram, gst_tidl_program_free)

G_END_DECLS
