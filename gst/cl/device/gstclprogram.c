/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclprogram-private.h"

#include "gstclprocess-private.h"
#include "gstclprogramfile-private.h"
#include "gstclprogress-private.h"

/* A compiler may take hundreds of megabytes. */
#define MAX_BUILDS_AHEAD 8

typedef struct {
  GstCLPrograms *programs;
  gchar *source;
  gchar *name;
  /* Its place in @programs->by_use; the data is NULL when it is not there. */
  GList link;

  gboolean is_wanted;
  gboolean has_ended;
  cl_program handle;
  GError *error;
} Program;

/* Builds are rare, so all contexts share this lock. Releasing a program can
 * wait for PoCL's compiler, and so is never done under it. */
static GMutex lock;
static GCond changed;
static guint n_compiling;

static void
program_clear (gpointer data)
{
  Program *program = data;

  g_clear_pointer (&program->handle, clReleaseProgram);
  g_clear_error (&program->error);
  g_free (program->source);
  g_free (program->name);
}

static void
program_unref (Program *program)
{
  g_atomic_rc_box_release_full (program, program_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Program, program_unref)

GstCLPrograms *
gst_cl_programs_new (
    cl_context context, const GstCLDeviceInfo *device, gboolean use_disk)
{
  GstCLPrograms *programs = g_new0 (GstCLPrograms, 1);

  programs->compiler = (GstCLCompiler){ context, device };
  programs->capacity = GST_CL_MAX_PROGRAMS;
  programs->by_source = g_hash_table_new (g_str_hash, g_str_equal);
  if (use_disk) {
    programs->compiler.cache_folder =
        g_build_filename (g_get_user_cache_dir (), PACKAGE, NULL);
    gst_cl_program_files_trim (programs->compiler.cache_folder);
  }
  return programs;
}

static void
programs_free (GstCLPrograms *programs)
{
  for (GList *link; (link = g_queue_pop_head_link (&programs->by_use));)
    program_unref (link->data);
  g_hash_table_unref (programs->by_source);
  clReleaseContext (programs->compiler.context);
  g_free (programs->compiler.cache_folder);
  g_free (programs);
}

void
gst_cl_programs_close (GstCLPrograms *programs)
{
  /* The lock, or one of the driver's, may have been held during the fork. */
  if (gst_cl_process_is_forked ())
    return;

  g_mutex_lock (&lock);
  programs->is_closed = TRUE;
  gboolean is_idle = programs->n_building == 0;
  g_mutex_unlock (&lock);

  if (is_idle)
    programs_free (programs);
  else
    gst_cl_process_wait_at_exit ();
}

/* The list's reference keeps @program alive here: only one that has ended is
 * ever taken off the list. */
static void
build (gpointer data)
{
  Program *program = data;
  GstCLPrograms *programs = program->programs;
  guint limit = MIN (g_get_num_processors (), MAX_BUILDS_AHEAD);
  GError *error = NULL;
  cl_program handle = NULL;

  g_mutex_lock (&lock);
  while (n_compiling >= limit && !program->is_wanted)
    g_cond_wait (&changed, &lock);
  n_compiling++;
  gboolean is_closed = programs->is_closed;
  g_mutex_unlock (&lock);

  if (!is_closed)
    handle = gst_cl_compiler_build (
        &programs->compiler, program->source, program->name, &error);

  g_mutex_lock (&lock);
  program->handle = handle;
  program->error = error;
  program->has_ended = TRUE;
  n_compiling--;
  gboolean is_last = --programs->n_building == 0 && programs->is_closed;
  g_cond_broadcast (&changed);
  g_mutex_unlock (&lock);

  if (is_last)
    programs_free (programs);
}

/* Takes @program off the list, and returns the list's reference or NULL. */
static Program *
forget (Program *program)
{
  GstCLPrograms *programs = program->programs;

  if (!program->link.data)
    return NULL;
  if (g_hash_table_lookup (programs->by_source, program->source) == program)
    g_hash_table_remove (programs->by_source, program->source);
  g_queue_unlink (&programs->by_use, &program->link);
  return g_steal_pointer (&program->link.data);
}

/* Takes the program that was used longest ago off a list that is too long. A
 * kernel keeps its program alive, so any that has been built can go. */
static Program *
evict (GstCLPrograms *programs)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  for (GList *link = programs->by_use.tail;
       link && programs->by_use.length > programs->capacity;
       link = link->prev) {
    if (((Program *) link->data)->has_ended)
      return forget (link->data);
  }
  return NULL;
}

static Program *
find_or_start (GstCLPrograms *programs, const gchar *source, const gchar *name,
    gboolean is_wanted)
{
  g_mutex_lock (&lock);
  Program *program = g_hash_table_lookup (programs->by_source, source);
  /* The cause of a failure may pass, also if nobody has waited for the build.
   */
  gboolean is_new = !program || (program->has_ended && program->error);
  G_GNUC_UNUSED g_autoptr (Program) failed =
      program && is_new ? forget (program) : NULL;
  if (is_new) {
    program = g_atomic_rc_box_new0 (Program);
    *program =
        (Program){ programs, g_strdup (source), g_strdup (name), { program } };
    if (!gst_cl_source_includes_files (source))
      g_hash_table_insert (programs->by_source, program->source, program);
    programs->n_started++;
    programs->n_building++;
  } else {
    g_queue_unlink (&programs->by_use, &program->link);
  }
  g_queue_push_head_link (&programs->by_use, &program->link);
  program->is_wanted |= is_wanted;
  g_cond_broadcast (&changed);
  program = g_atomic_rc_box_acquire (program);
  g_mutex_unlock (&lock);

  for (Program *evicted; (evicted = evict (programs));)
    program_unref (evicted);
  if (is_new)
    gst_cl_process_run_job (build, program);
  return program;
}

void
gst_cl_programs_prepare (
    GstCLPrograms *programs, const gchar *source, const gchar *name)
{
  if (!gst_cl_process_is_forked () && !gst_cl_source_includes_files (source))
    program_unref (find_or_start (programs, source, name, FALSE));
}

static gboolean
wait_for_build (gpointer data, gint64 deadline)
{
  Program *program = data;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  while (!program->has_ended && g_cond_wait_until (&changed, &lock, deadline))
    continue;
  return program->has_ended;
}

cl_kernel
gst_cl_programs_create_kernel (GstCLPrograms *programs, const gchar *source,
    const gchar *name, GError **error)
{
  if (!gst_cl_process_check_fork (error))
    return NULL;

  g_autoptr (Program) program = find_or_start (programs, source, name, TRUE);
  if (!gst_cl_progress_wait (
          programs->compiler.device, wait_for_build, program, error))
    return NULL;

  if (program->error) {
    g_propagate_error (error, g_error_copy (program->error));
    return NULL;
  }

  cl_int status;
  cl_kernel kernel = clCreateKernel (program->handle, name, &status);
  if (!gst_cl_check (status, "create a kernel", error))
    g_prefix_error (error, "Kernel \"%s\": ", name);
  return kernel;
}
