/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counted objects that elements find by a key, for as long as any holds one. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Such an object starts with this, and all of it is private. */
typedef struct {
  gint n_references;
  gchar *key;
  GDestroyNotify clear;
} GstNnShared;

/* Returns a zeroed object of @size bytes. @clear frees what it points to. */
gpointer gst_nn_shared_new (gsize size, GDestroyNotify clear);
gpointer gst_nn_shared_ref (gpointer object);
void gst_nn_shared_unref (gpointer object);

typedef gpointer (*GstNnMakeFunc) (gpointer user_data, GError **error);

/* Returns the object that is in use under @key, or else a new one from @make.
 * The key must cover all that the object depends on, including the contents of
 * files. Callers with the same key wait for the first, and if that one fails,
 * each tries for itself. */
gpointer gst_nn_shared_obtain (
    const gchar *key, GstNnMakeFunc make, gpointer user_data, GError **error);

G_END_DECLS
