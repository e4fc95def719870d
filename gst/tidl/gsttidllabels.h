/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names and colours of classes. */
#pragma once

#include <gst/tidl/gsttidlerror.h>

G_BEGIN_DECLS

typedef struct _GstTidlLabels GstTidlLabels;

/* Reads a plain list, with class n on line n + 1, or TI's JSON. */
GstTidlLabels *gst_tidl_labels_parse (GBytes *bytes, GError **error);
void gst_tidl_labels_free (GstTidlLabels *labels);

/* @labels may be NULL in both. A class without a name goes by its number, and
 * one without a colour (0xRRGGBB) takes one from a fixed palette. */
gchar *gst_tidl_labels_dup_name (const GstTidlLabels *labels, guint class_id);
guint32 gst_tidl_labels_get_color (const GstTidlLabels *labels, guint class_id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstTidlLabels, gst_tidl_labels_free)

G_END_DECLS
