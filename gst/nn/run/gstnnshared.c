/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/run/gstnnshared.h>

#include <gst/cl/cl.h>

/* The objects by key, with NULL for one that is being made. The table holds no
 * references, so the lock also guards the objects' counts. */
static GHashTable *table;
static GMutex lock;
static GCond made;

gpointer
gst_nn_shared_new (gsize size, GDestroyNotify clear)
{
  GstNnShared *shared = g_malloc0 (size);

  *shared = (GstNnShared){ 1, NULL, clear };
  return shared;
}

gpointer
gst_nn_shared_ref (gpointer object)
{
  g_mutex_lock (&lock);
  ((GstNnShared *) object)->n_references++;
  g_mutex_unlock (&lock);
  return object;
}

void
gst_nn_shared_unref (gpointer object)
{
  GstNnShared *shared = object;
  gboolean is_last;

  g_mutex_lock (&lock);
  is_last = --shared->n_references == 0;
  if (is_last && shared->key)
    g_hash_table_remove (table, shared->key);
  g_mutex_unlock (&lock);
  if (!is_last)
    return;

  shared->clear (shared);
  g_free (shared->key);
  g_free (shared);
}

typedef struct {
  const gchar *key;
  /* A reference to the object, or NULL if the caller is to make it. */
  GstNnShared *found;
} Search;

/* Returns FALSE if another thread is still making the object at @deadline. */
static gboolean
find_or_claim (gpointer data, gint64 deadline)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Search *search = data;
  gpointer found;

  if (!table)
    table = g_hash_table_new (g_str_hash, g_str_equal);
  while (g_hash_table_lookup_extended (table, search->key, NULL, &found)) {
    if ((search->found = found)) {
      search->found->n_references++;
      return TRUE;
    }
    if (!g_cond_wait_until (&made, &lock, deadline))
      return FALSE;
  }
  g_hash_table_insert (table, (gpointer) search->key, NULL);
  return TRUE;
}

gpointer
gst_nn_shared_obtain (
    const gchar *key, GstNnMakeFunc make, gpointer user_data, GError **error)
{
  Search search = { key };
  GstNnShared *shared;

  if (!gst_cl_build_await (find_or_claim, &search, error) || search.found)
    return search.found;
  shared = make (user_data, error);

  g_mutex_lock (&lock);
  g_hash_table_remove (table, key);
  if (shared) {
    shared->key = g_strdup (key);
    g_hash_table_insert (table, shared->key, shared);
  }
  g_cond_broadcast (&made);
  g_mutex_unlock (&lock);
  return shared;
}
