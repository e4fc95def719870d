/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclkin-private.h"

#include <string.h>

/* Beyond this, launches that have ended are looked for without other need. */
#define MANY_LAUNCHES 64

typedef struct {
  cl_command_queue commands;
  cl_event event;
  gsize width;
  /* The caller learns of its failure only from us. */
  gboolean is_unwatched;
} Launch;

/* The launches with one size of group. */
typedef struct {
  gsize group[3];
  /* The widest that has ended, and the widest of all. */
  gsize loaded, widest;
  /* Those that may be running. Of one queue's, a later one stands for the
   * earlier ones that are no wider than @loaded. */
  GArray *launches;
} Series;

struct _GstCLKin {
  gchar *key;
  guint n_users; /* under the table's lock */
  GMutex lock;
  GArray *series;
};

static GMutex table_lock;
static GHashTable *table;

static void
clear_launch (gpointer launch)
{
  clReleaseEvent (((Launch *) launch)->event);
}

static void
clear_series (gpointer series)
{
  g_array_unref (((Series *) series)->launches);
}

GstCLKin *
gst_cl_kin_obtain (cl_context context, const gchar *text, const gchar *name)
{
  g_autofree gchar *key =
      g_strdup_printf ("%p %x %s", (gpointer) context, g_str_hash (text), name);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&table_lock);

  if (!table)
    table = g_hash_table_new (g_str_hash, g_str_equal);

  GstCLKin *kin = g_hash_table_lookup (table, key);
  if (!kin) {
    kin = g_new0 (GstCLKin, 1);
    kin->key = g_steal_pointer (&key);
    g_mutex_init (&kin->lock);
    kin->series = g_array_new (FALSE, FALSE, sizeof (Series));
    g_array_set_clear_func (kin->series, clear_series);
    g_hash_table_insert (table, kin->key, kin);
  }
  kin->n_users++;
  return kin;
}

void
gst_cl_kin_unref (GstCLKin *kin)
{
  g_mutex_lock (&table_lock);
  gboolean is_last = --kin->n_users == 0;
  if (is_last)
    g_hash_table_remove (table, kin->key);
  g_mutex_unlock (&table_lock);
  if (!is_last)
    return;
  g_array_unref (kin->series);
  g_mutex_clear (&kin->lock);
  g_free (kin->key);
  g_free (kin);
}

static Series *
find_series (GstCLKin *kin, const gsize *group)
{
  Series first = { { group[0], group[1], group[2] } };
  guint i = 0;

  while (i < kin->series->len &&
      memcmp (g_array_index (kin->series, Series, i).group, group,
          sizeof first.group) != 0)
    i++;
  if (i == kin->series->len) {
    first.launches = g_array_new (FALSE, FALSE, sizeof (Launch));
    g_array_set_clear_func (first.launches, clear_launch);
    g_array_append_val (kin->series, first);
  }
  return &g_array_index (kin->series, Series, i);
}

/* Returns the failure of an unwatched launch in @commands, if there is one. */
static cl_int
forget_ended (Series *series, cl_command_queue commands)
{
  cl_int failure = CL_SUCCESS;

  for (guint i = series->launches->len; i-- > 0;) {
    const Launch *launch = &g_array_index (series->launches, Launch, i);
    cl_int status;

    if (clGetEventInfo (launch->event, CL_EVENT_COMMAND_EXECUTION_STATUS,
            sizeof status, &status, NULL) != CL_SUCCESS ||
        status > CL_COMPLETE)
      continue;
    if (status == CL_COMPLETE)
      series->loaded = MAX (series->loaded, launch->width);
    else if (launch->is_unwatched && launch->commands == commands)
      failure = status;
    g_array_remove_index_fast (series->launches, i);
  }
  return failure;
}

/* Returns @waits with the events that @next must follow. */
static GArray *
list_waits (const Series *series, const Launch *next, cl_uint n_waits,
    const cl_event *waits)
{
  GArray *all = g_array_new (FALSE, FALSE, sizeof (cl_event));

  g_array_append_vals (all, waits, n_waits);
  for (guint i = 0; i < series->launches->len; i++) {
    const Launch *other = &g_array_index (series->launches, Launch, i);

    if (other->commands != next->commands && other->width != next->width &&
        MAX (other->width, next->width) > series->loaded)
      g_array_append_val (all, other->event);
  }
  return all;
}

static void
remember (Series *series, const Launch *launch)
{
  for (guint i = series->launches->len; i-- > 0;) {
    const Launch *old = &g_array_index (series->launches, Launch, i);

    if (old->commands == launch->commands &&
        MAX (old->width, launch->width) <= series->loaded)
      g_array_remove_index_fast (series->launches, i);
  }
  g_array_append_vals (series->launches, launch, 1);
}

cl_int
gst_cl_kin_enqueue (GstCLKin *kin, cl_command_queue commands, cl_kernel kernel,
    const gsize *items, const gsize *group, cl_uint n_waits,
    const cl_event *waits, cl_event *event, gboolean is_unwatched)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&kin->lock);
  Series *series = find_series (kin, group);
  Launch launch = { commands, NULL, MAX (items[0], MAX (items[1], items[2])),
    !event || is_unwatched };
  cl_int status;
  g_autoptr (GArray) all = NULL;

  series->widest = MAX (series->widest, launch.width);
  if (series->widest > series->loaded ||
      series->launches->len > MANY_LAUNCHES) {
    if ((status = forget_ended (series, commands)) != CL_SUCCESS)
      return status;
    all = list_waits (series, &launch, n_waits, waits);
    n_waits = all->len;
    waits = n_waits > 0 ? (const cl_event *) all->data : NULL;
  }

  status = clEnqueueNDRangeKernel (
      commands, kernel, 3, NULL, items, group, n_waits, waits, &launch.event);
  if (status != CL_SUCCESS)
    return status;
  if (event)
    *event = launch.event;
  if (!event || clRetainEvent (launch.event) == CL_SUCCESS)
    remember (series, &launch);
  return CL_SUCCESS;
}
