/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/run/gstnnshared.h>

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

/* Returns a reference to the object, or NULL after noting that the caller will
 * make it. */
static GstNnShared *
find_or_claim (const gchar *key)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  gpointer found;

  if (!table)
    table = g_hash_table_new (g_str_hash, g_str_equal);
  while (g_hash_table_lookup_extended (table, key, NULL, &found)) {
    if (found) {
      ((GstNnShared *) found)->n_references++;
      return found;
    }
    g_cond_wait (&made, &lock);
  }
  g_hash_table_insert (table, (gpointer) key, NULL);
  return NULL;
}

gpointer
gst_nn_shared_obtain (
    const gchar *key, GstNnMakeFunc make, gpointer user_data, GError **error)
{
  GstNnShared *shared = find_or_claim (key);

  if (shared)
    return shared;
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
