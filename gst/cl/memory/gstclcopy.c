/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcopy-private.h"

#include <string.h>

#define MAX_PARTS 6
/* Waking a thread takes about as long as copying a tenth of this. */
#define BYTES_PER_PART (2 << 20)

typedef struct {
  guint8 *to;
  gssize to_stride;
  const guint8 *from;
  gssize from_stride;
  gsize row_bytes;
  gsize rows;
  guint n_parts;

  GMutex lock;
  GCond done;
  guint started;
  guint finished;
} Copy;

static void
copy_next_part (gpointer data, gpointer unused)
{
  Copy *copy = data;

  g_mutex_lock (&copy->lock);
  guint64 part = copy->started++;
  g_mutex_unlock (&copy->lock);

  guint64 total = (guint64) copy->row_bytes * copy->rows;
  gsize end = total * (part + 1) / copy->n_parts;
  for (gsize at = total * part / copy->n_parts; at < end;) {
    gssize row = (gssize) (at / copy->row_bytes);
    gsize x = at % copy->row_bytes, count = MIN (copy->row_bytes - x, end - at);

    memcpy (copy->to + row * copy->to_stride + x,
        copy->from + row * copy->from_stride + x, count);
    at += count;
  }

  g_mutex_lock (&copy->lock);
  copy->finished++;
  g_cond_signal (&copy->done);
  g_mutex_unlock (&copy->lock);
}

static gpointer
create_pool (gpointer unused)
{
  return g_thread_pool_new (
      copy_next_part, NULL, (gint) g_get_num_processors (), FALSE, NULL);
}

void
gst_cl_copy_rows (guint8 *to, gssize to_stride, const guint8 *from,
    gssize from_stride, gsize row_bytes, gsize rows)
{
  static GOnce pool = G_ONCE_INIT;
  Copy copy = { to, to_stride, from, from_stride, row_bytes, rows,
    CLAMP (row_bytes * rows / BYTES_PER_PART, 1, MAX_PARTS) };

  g_mutex_init (&copy.lock);
  g_cond_init (&copy.done);
  for (guint i = 1; i < copy.n_parts; i++)
    g_thread_pool_push (g_once (&pool, create_pool, NULL), &copy, NULL);
  copy_next_part (&copy, NULL);

  g_mutex_lock (&copy.lock);
  while (copy.finished < copy.n_parts)
    g_cond_wait (&copy.done, &copy.lock);
  g_mutex_unlock (&copy.lock);
  g_mutex_clear (&copy.lock);
  g_cond_clear (&copy.done);
}
