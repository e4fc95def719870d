/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names and colours of classes. */
#pragma once

#include <gst/nn/graph/gstnnerror.h>

G_BEGIN_DECLS

typedef struct _GstNnLabels GstNnLabels;

/* These read a plain list, with class n on line n + 1, or TI's JSON. */
GstNnLabels *gst_nn_labels_load (const gchar *path, GError **error);
GstNnLabels *gst_nn_labels_parse (GBytes *bytes, GError **error);
/* For names that a model holds. */
GstNnLabels *gst_nn_labels_new (const gchar *const *names, GError **error);
void gst_nn_labels_free (GstNnLabels *labels);

guint gst_nn_labels_count (const GstNnLabels *labels);

/* Adds or drops the name of the background, where only one of the list and the
 * network has that class. @has_background tells that class 0 is known to be it.
 * Returns whether there is then one name for each class. */
gboolean gst_nn_labels_fit (
    GstNnLabels *labels, guint n_classes, gboolean has_background);

/* @labels may be NULL in both. A class without a name goes by its number, and
 * one without a colour (0xRRGGBB) takes one from a fixed palette. */
gchar *gst_nn_labels_dup_name (const GstNnLabels *labels, guint class_id);
guint32 gst_nn_labels_get_color (const GstNnLabels *labels, guint class_id);
guint32 gst_nn_labels_get_box_color (const GstNnLabels *labels, guint class_id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstNnLabels, gst_nn_labels_free)

G_END_DECLS
