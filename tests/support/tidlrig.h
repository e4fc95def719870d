/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the TIDL tests share: a run with its queue, files in a scratch
 * folder, and TI's own data. */
#pragma once

#include "rig.h"
#include "tidlmodel.h"

#include <gst/nn/tidl/run/gsttidlrun.h>
#include <reference/picture.h>

/* Meson's exit status for a skipped test. */
#define TIDL_EXIT_SKIP 77

/* Fails with the message of the variable "error". */
#define TIDL_ASSERT_OK(expression) \
  G_STMT_START \
  { \
    gboolean worked = !!(expression); \
    fail_unless (worked, "%s", error ? error->message : #expression); \
  } \
  G_STMT_END

typedef struct {
  GstCLContext *context;
  GstCLQueue *queue;
  const GstNnPlan *plan;
  const GstNnGraph *graph;
  GstTidlRun *run;
  GstTidlShares shares; /* of the last frame */
} TidlRig;

/* A NULL @schedule suits the device. */
TidlRig *tidl_rig_new (const GstTidlFiles *files, GstTidlHistory history,
    const GstTidlSchedule *schedule);
void tidl_rig_free (TidlRig *rig);
/* Runs a frame, and gives the last output. @trace may be NULL. */
GBytes *tidl_rig_run (TidlRig *rig, GBytes *input, GstTidlTrace *trace);

/* Writes the model in TI's formats. */
GstTidlFiles *tidl_write_model (const TidlModel *model, gboolean old_version);
/* Reads @files with the product, which must accept them. */
GstNnGraph *tidl_parse (const GstTidlFiles *files);

/* A folder that is removed with its files. */
typedef gchar TidlFolder;
TidlFolder *tidl_folder_new (void);
void tidl_folder_remove (TidlFolder *folder);
/* Takes @bytes, and gives the file's path. */
gchar *tidl_folder_write (
    const TidlFolder *folder, const gchar *name, GBytes *bytes);
/* Writes net.bin, params.bin and a configuration that ends in @settings, and
 * gives the path of that. */
gchar *tidl_folder_write_model (
    const TidlFolder *folder, const TidlModel *model, const gchar *settings);

GBytes *tidl_text (const gchar *text);
void tidl_assert_bytes (
    GBytes *actual, GBytes *expected, gint tolerance, const gchar *what);

GBytes *tidl_read_bytes (GstBuffer *buffer);
RefPicture *tidl_read_picture (const GstVideoInfo *info, GstBuffer *buffer);

/* A path inside GST_CL_TEST_TIDL_DATA. */
gchar *tidl_data_path (const gchar *format, ...) G_GNUC_PRINTF (1, 2);
/* Takes @path. */
GBytes *tidl_read (gchar *path);
/* Tells whether the data has all of @folders, which end with NULL. If not, it
 * prints why the program is skipped. */
gboolean tidl_data_has (const gchar *const *folders);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TidlRig, tidl_rig_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TidlFolder, tidl_folder_remove)
