/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layer's books: the armed fault, the calls and the live objects. */
#include "layer-private.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_SKIP 77

typedef struct {
  const gchar *kind;
  guint references;
  gboolean failed;
  /* A failed event's queue, and a failed queue's newest event. */
  gpointer partner;
} Object;

static GMutex lock;
static GHashTable *objects; /* handle -> Object */
static GHashTable *calls; /* function -> count */

static struct {
  const gchar *function;
  LayerFault fault;
  guint number;
  gboolean struck;
  /* The thread whose command is to fail. */
  GThread *victim;
} armed;

#define HOLD_LOCK() \
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock)

/* A child asks, since a driver does not survive the forks of the tests. */
static gboolean
loader_refuses (void)
{
  pid_t child = fork ();
  int status = 0;

  if (child == 0) {
    __typeof__ (clGetPlatformIDs) *list =
        dlsym (RTLD_DEFAULT, "clGetPlatformIDs");
    cl_uint count;

    _exit (list (0, NULL, &count) == CL_SUCCESS && !layer_is_loaded ()
            ? EXIT_SKIP
            : EXIT_SUCCESS);
  }
  waitpid (child, &status, 0);
  return WIFEXITED (status) && WEXITSTATUS (status) == EXIT_SKIP;
}

void
layer_install (void)
{
  Dl_info self;

  if (!dladdr (&lock, &self))
    g_error ("The layer cannot find its own file");

  /* The last layer in the list is the nearest to the application. */
  const gchar *others = g_getenv ("OPENCL_LAYERS");
  g_autofree gchar *all = g_strconcat (
      others ? others : "", others ? ":" : "", self.dli_fname, NULL);
  g_setenv ("OPENCL_LAYERS", all, TRUE);
  objects = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  calls = g_hash_table_new (g_str_hash, g_str_equal);
  if (loader_refuses ()) {
    g_print ("SKIP: this ICD loader does not know layers\n");
    exit (EXIT_SKIP);
  }
}

void
layer_arm (LayerFault fault, const gchar *function, guint number)
{
  HOLD_LOCK ();

  armed.function = function;
  armed.fault = fault;
  armed.number = number;
  armed.struck = FALSE;
  g_hash_table_remove_all (calls);
}

gboolean
layer_disarm (void)
{
  HOLD_LOCK ();

  armed.function = NULL;
  g_hash_table_remove_all (calls);
  return armed.struck;
}

guint
layer_count_calls (const gchar *function)
{
  HOLD_LOCK ();

  return GPOINTER_TO_UINT (g_hash_table_lookup (calls, function));
}

gboolean
layer_call_fails (const gchar *function)
{
  HOLD_LOCK ();
  guint number = GPOINTER_TO_UINT (g_hash_table_lookup (calls, function)) + 1;

  g_hash_table_insert (calls, (gpointer) function, GUINT_TO_POINTER (number));
  if (!armed.function)
    return FALSE;
  if (!g_str_equal (function, armed.function) ||
      (armed.number != number && armed.number != LAYER_EVERY_CALL))
    return armed.struck && armed.fault == LAYER_FAULT_LOSS;

  armed.struck = TRUE;
  if (armed.fault == LAYER_FAULT_COMMAND)
    armed.victim = g_thread_self ();
  return armed.fault != LAYER_FAULT_COMMAND;
}

gboolean
layer_command_fails (void)
{
  HOLD_LOCK ();
  gboolean fails = armed.victim == g_thread_self ();

  if (fails)
    armed.victim = NULL;
  return fails;
}

void
layer_add_reference (gpointer handle, const gchar *kind)
{
  HOLD_LOCK ();
  Object *object = g_hash_table_lookup (objects, handle);

  if (!handle)
    return;
  if (!object) {
    object = g_new0 (Object, 1);
    object->kind = kind;
    g_hash_table_insert (objects, handle, object);
  }
  object->references++;
}

static Object *
find_object (gpointer handle)
{
  Object *object = g_hash_table_lookup (objects, handle);

  if (!object)
    g_error ("The OpenCL object %p is not alive", handle);
  return object;
}

void
layer_drop_reference (gpointer handle)
{
  HOLD_LOCK ();

  if (--find_object (handle)->references == 0)
    g_hash_table_remove (objects, handle);
}

void
layer_note_failure (cl_command_queue queue, cl_event event)
{
  HOLD_LOCK ();

  find_object (queue)->failed = TRUE;
  find_object (queue)->partner = event;
  if (event) {
    find_object (event)->failed = TRUE;
    find_object (event)->partner = queue;
  }
}

void
layer_note_failure_seen (cl_event event)
{
  HOLD_LOCK ();
  Object *queue = g_hash_table_lookup (objects, find_object (event)->partner);

  if (queue && queue->partner == event)
    queue->failed = FALSE;
}

gboolean
layer_has_failed (gpointer handle)
{
  HOLD_LOCK ();

  return find_object (handle)->failed;
}

guint
layer_count_objects (void)
{
  HOLD_LOCK ();

  return g_hash_table_size (objects);
}

guint
layer_count_programs (void)
{
  HOLD_LOCK ();
  GHashTableIter iter;
  Object *object;
  guint count = 0;

  g_hash_table_iter_init (&iter, objects);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &object))
    count += g_str_equal (object->kind, "cl_program");
  return count;
}

gchar *
layer_describe_objects (void)
{
  HOLD_LOCK ();
  GString *text = g_string_new (NULL);
  GHashTableIter iter;
  Object *object;

  g_hash_table_iter_init (&iter, objects);
  while (text->len < 500 &&
      g_hash_table_iter_next (&iter, NULL, (gpointer *) &object))
    g_string_append_printf (text, " %s", object->kind);
  return g_string_free (text, FALSE);
}
