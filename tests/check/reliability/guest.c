/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whatever the process around it is like, a pipeline gives the right result or
 * a clear error, and leaves the process as it was. Each test is a new process
 * that has yet to use OpenCL. */
#include <glib/gstdio.h>
#include <gst/app/app.h>
#include <gst/cl/cl.h>
#include <dlfcn.h>
#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <support/tidlrig.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/wait.h>

#define NOT "clbitwise operation=not"
#define NOBODY 65534
#define FRAME_SIZE 8

static void
feed (GstAppSrc *source, guint wanted, gpointer bytes)
{
  gst_app_src_push_buffer (source, gst_buffer_new_memdup (bytes, FRAME_SIZE));
  gst_app_src_end_of_stream (source);
}

static void
keep (GstElement *sink, GstBuffer *buffer, GstPad *pad, GstBuffer **kept)
{
  gst_buffer_replace (kept, buffer);
}

/* Sends two rows of 100 through @elements, whose output must be all @value.
 * Returns the text of an error instead, or NULL. */
static gchar *
try_elements (const gchar *elements, guint8 value)
{
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      "appsrc name=in caps=video/x-raw,format=GRAY8,width=4,"
      "height=2 ! %s ! fakesink name=out signal-handoffs=true",
      elements);
  g_autoptr (GstElement) in = gst_bin_get_by_name (GST_BIN (pipeline), "in");
  g_autoptr (GstElement) out = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  g_autoptr (GstBuffer) output = NULL;
  guint8 bytes[FRAME_SIZE];

  memset (bytes, 100, sizeof bytes);
  g_signal_connect (in, "need-data", G_CALLBACK (feed), bytes);
  g_signal_connect (out, "handoff", G_CALLBACK (keep), &output);

  gchar *error = test_pipeline_run (pipeline);
  if (!error) {
    fail_unless (output != NULL);
    memset (bytes, value, sizeof bytes);
    gst_check_buffer_data (output, bytes, sizeof bytes);
  }
  return error;
}

static void
assert_works (const gchar *elements, guint8 value)
{
  g_autofree gchar *error = try_elements (elements, value);

  fail_unless (!error, "%s: %s", elements, error);
}

/* The right result; on a PoCL that runs a linker, an error with @words. */
static void
assert_pocl_refuses (const gchar *words)
{
  if (g_getenv ("GST_CL_TEST_DISGUISE")) {
    test_skip ("the disguise hides that PoCL runs a linker");
    return;
  }

  g_autofree gchar *error = try_elements (NOT, 155);
  const GstCLDeviceInfo *device = gst_cl_device_info_choose ("auto", NULL);

  if (error ||
      (device->is_pocl &&
          g_ascii_strtoull (device->driver_version, NULL, 10) < 7))
    test_assert_contains (error, words);
}

/* Empty caches, so that the driver compiles and links. */
static TidlFolder *
use_new_caches (void)
{
  TidlFolder *folder = tidl_folder_new ();

  g_unsetenv ("POCL_CACHE_DIR");
  g_setenv ("XDG_CACHE_HOME", folder, TRUE);
  fail_unless_equals_string (g_get_user_cache_dir (), folder);
  return folder;
}

static volatile sig_atomic_t signals_seen[NSIG];

static void
count_signal (int number)
{
  signals_seen[number]++;
}

/* Meanwhile a timer interrupts every system call that it can. */
GST_START_TEST (test_signal_handlers_keep_working)
{
  static const int numbers[] = { SIGUSR1, SIGUSR2, SIGINT, SIGHUP, SIGTERM,
    SIGQUIT, SIGPIPE, SIGCHLD, SIGALRM, SIGFPE, SIGSEGV, SIGBUS, SIGILL,
    SIGABRT, SIGXFSZ };
  const struct sigaction action = { .sa_handler = count_signal };
  const struct itimerval often = { { 0, 2000 }, { 0, 2000 } }, never = { 0 };
  struct sigaction before[G_N_ELEMENTS (numbers)], now;
  G_GNUC_UNUSED g_autoptr (TidlFolder) caches = use_new_caches ();

  g_unsetenv ("POCL_SIGFPE_HANDLER");
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    sigaction (numbers[i], &action, &before[i]);
  setitimer (ITIMER_REAL, &often, NULL);
  assert_works (NOT, 155);
  setitimer (ITIMER_REAL, &never, NULL);
  fail_unless (signals_seen[SIGALRM] > 0);

  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++) {
    signals_seen[numbers[i]] = 0;
    raise (numbers[i]);
    sigaction (numbers[i], &before[i], &now);
    fail_unless (now.sa_handler == count_signal && signals_seen[numbers[i]] > 0,
        "signal %d was taken", numbers[i]);
  }
}
GST_END_TEST;

GST_START_TEST (test_ignored_children)
{
  const struct sigaction actions[] = { { .sa_handler = SIG_IGN },
    { .sa_handler = count_signal, .sa_flags = SA_NOCLDWAIT } };
  G_GNUC_UNUSED g_autoptr (TidlFolder) caches = use_new_caches ();

  sigaction (SIGCHLD, &actions[__i__], NULL);
  assert_pocl_refuses ("SIGCHLD|default");
}
GST_END_TEST;

static const struct {
  const gchar *variable;
  const gchar *value;
  const gchar *words;
} environments[] = {
  { "PATH", "/nonexistent", "\"ld\"|binutils" },
  { "PATH", NULL, "\"ld\"|binutils" },
  { "POCL_CACHE_DIR", "/dev/null/cache", "/dev/null/cache|POCL_CACHE_DIR" },
  { "XDG_CACHE_HOME", "/dev/null/cache", "/dev/null/cache|POCL_CACHE_DIR" },
  { "HOME", "/dev/null", "/dev/null/.cache|POCL_CACHE_DIR" },
};

GST_START_TEST (test_environment)
{
  g_unsetenv ("POCL_CACHE_DIR");
  g_unsetenv ("XDG_CACHE_HOME");
  if (environments[__i__].value)
    g_setenv (environments[__i__].variable, environments[__i__].value, TRUE);
  else
    g_unsetenv (environments[__i__].variable);
  assert_pocl_refuses (environments[__i__].words);
}
GST_END_TEST;

GST_START_TEST (test_no_home)
{
  g_unsetenv ("POCL_CACHE_DIR");
  g_unsetenv ("XDG_CACHE_HOME");
  g_unsetenv ("HOME");
  assert_works (NOT, 155);
}
GST_END_TEST;

/* As it is after a run with sudo. */
GST_START_TEST (test_cache_of_another_user)
{
  g_autoptr (TidlFolder) caches = use_new_caches ();
  g_autofree gchar *outer = g_build_filename (caches, "pocl", NULL);
  g_autofree gchar *inner = g_build_filename (outer, "kcache", NULL);
  gboolean is_root = getuid () == 0;

  fail_unless (g_mkdir_with_parents (inner, 0700) == 0 &&
      g_chmod (inner, 0555) == 0 && g_chmod (outer, 0777) == 0 &&
      g_chmod (caches, 0777) == 0);
  /* The user "nobody" might not get at the plugin. */
  gst_object_unref (gst_plugin_load_by_name ("opencl"));
  fail_unless (!is_root || setresuid (NOBODY, NOBODY, 0) == 0);
  assert_pocl_refuses ("kcache|POCL_CACHE_DIR");
  fail_unless (!is_root || setresuid (0, 0, 0) == 0);
}
GST_END_TEST;

static gint disk_is_full;

/* Stands in for the C library's function, since only root could mount a disk
 * that is really full. */
int /* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
statvfs (const char *path, struct statvfs *disk)
{
  __typeof__ (statvfs) *real = dlsym (RTLD_NEXT, "statvfs64");
  int status = real (path, disk);

  if (status == 0 && g_atomic_int_get (&disk_is_full))
    disk->f_bfree = disk->f_bavail = (512 << 10) / disk->f_frsize;
  return status;
}

/* The disk fills before the device is opened, or after it. */
GST_START_TEST (test_full_disk)
{
  G_GNUC_UNUSED g_autoptr (GstCLContext) context =
      __i__ ? gst_cl_context_obtain (NULL, NULL) : NULL;

  if (!gst_cl_device_info_choose ("auto", NULL)->is_pocl) {
    test_skip ("only PoCL needs a disk to build");
    return;
  }
  g_atomic_int_set (&disk_is_full, TRUE);
  g_autofree gchar *error = try_elements (NOT, 155);
  test_assert_contains (error, "kcache|512 kB free|POCL_CACHE_DIR");
  g_atomic_int_set (&disk_is_full, FALSE);
  assert_works (NOT, 155);
}
GST_END_TEST;

/* The child also inherits a frame that only the device has, and its context. */
GST_START_TEST (test_fork_after_the_device_was_opened)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x2");
  int status;

  g_setenv ("GST_CL_FORCE", "discrete", TRUE);
  g_autoptr (GstHarness) harness = test_harness_new (NOT);
  gst_harness_set_sink_caps_str (harness, "video/x-raw(memory:OpenCLMemory)");
  g_autoptr (GstBuffer) frame = test_process (
      harness, caps, gst_buffer_new_allocate (NULL, FRAME_SIZE, NULL));

  pid_t child = fork ();
  if (child == 0) {
    GstMapInfo map;

    signal (SIGALRM, SIG_DFL);
    alarm (60);
    g_autofree gchar *error = try_elements (NOT, 155);
    gboolean maps = gst_buffer_map (frame, &map, GST_MAP_READ);
    g_autofree gchar *refusal = test_pop_error (harness->element);
    gst_buffer_unref (frame);
    _exit (!error || !strstr (error, "forked") || maps || !refusal ||
        !strstr (refusal, "forked"));
  }
  fail_unless_equals_int (waitpid (child, &status, 0), child);
  fail_unless_equals_int (status, 0);
  assert_works (NOT, 155);
}
GST_END_TEST;

static gpointer
wait_for_lock (gpointer lock)
{
  g_mutex_lock (lock);
  g_mutex_unlock (lock);
  return NULL;
}

/* Only PoCL's own threads get a core each. The others here are the main thread,
 * one that is older than the driver, and those that stream and build. */
GST_START_TEST (test_threads_keep_their_affinity)
{
  static GMutex lock;
  cpu_set_t allowed, now, pinned = { 0 };
  gint n_others = 0;

  g_unsetenv ("POCL_AFFINITY");
  fail_if (sched_getaffinity (0, sizeof allowed, &allowed));
  if (CPU_COUNT (&allowed) < 2) {
    test_skip ("there is only one core");
    return;
  }
  g_autofree gchar *n_cores = g_strdup_printf ("%d", CPU_COUNT (&allowed));
  g_setenv ("POCL_MAX_PTHREAD_COUNT", n_cores, TRUE);
  g_mutex_lock (&lock);
  GThread *older = g_thread_new ("older", wait_for_lock, &lock);
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      "videotestsrc ! video/x-raw,format=GRAY8 ! " NOT " ! fakesink");
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  fail_unless (
      gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE));

  gboolean is_pocl = gst_cl_device_info_choose ("auto", NULL)->is_pocl;
  g_autoptr (GDir) tasks = g_dir_open ("/proc/self/task", 0, NULL);
  for (const gchar *task; (task = g_dir_read_name (tasks));) {
    g_autofree gchar *path = g_strdup_printf ("/proc/self/task/%s/comm", task);
    g_autofree gchar *name = NULL;

    if (!g_file_get_contents (path, &name, NULL, NULL) ||
        sched_getaffinity (
            (pid_t) g_ascii_strtoll (task, NULL, 10), sizeof now, &now) != 0)
      continue;
    if (g_str_equal (name, "opencl-worker\n")) {
      if (CPU_COUNT (&now) == 1)
        CPU_OR (&pinned, &pinned, &now);
    } else if (is_pocl || !g_str_equal (name, "test-guest\n") ||
        g_ascii_strtoll (task, NULL, 10) == getpid ()) {
      /* Intel's runtime pins its own threads, which keep the program's name. */
      fail_unless (CPU_EQUAL (&now, &allowed), "%s was pinned", name);
      n_others++;
    }
  }
  fail_unless (n_others >= 3);
  if (is_pocl)
    fail_unless (CPU_EQUAL (&pinned, &allowed));

  gst_element_set_state (pipeline, GST_STATE_NULL);
  g_mutex_unlock (&lock);
  g_thread_join (older);
}
GST_END_TEST;

GST_START_TEST (test_own_cache_is_unwritable)
{
  g_autoptr (TidlFolder) caches = use_new_caches ();

  /* Not even root can make a folder of a file. */
  g_free (tidl_folder_write (caches, PACKAGE, tidl_text ("in the way")));
  g_setenv ("GST_CL_FORCE", "disk-cache", TRUE);
  assert_works (NOT, 155);
}
GST_END_TEST;

/* The files of the library's own cache. */
static GPtrArray *
list_entries (const TidlFolder *caches)
{
  g_autofree gchar *folder = g_build_filename (caches, PACKAGE, NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);

  for (const gchar *name; dir && (name = g_dir_read_name (dir));)
    g_ptr_array_add (paths, g_build_filename (folder, name, NULL));
  fail_unless (paths->len > 0);
  return paths;
}

static gboolean
is_sound (const gchar *path)
{
  const gsize digest_length = 64;
  g_autofree gchar *bytes = NULL;
  gsize size;

  if (!g_file_get_contents (path, &bytes, &size, NULL) || size <= digest_length)
    return FALSE;

  g_autofree gchar *digest = g_compute_checksum_for_data (G_CHECKSUM_SHA256,
      (guchar *) bytes + digest_length, size - digest_length);
  return memcmp (digest, bytes, digest_length) == 0;
}

GST_START_TEST (test_disk_cache_survives_damage)
{
  g_autoptr (TidlFolder) caches = use_new_caches ();

  g_setenv ("GST_CL_FORCE", "disk-cache", TRUE);
  assert_works (NOT, 155);

  /* Emptied, cut short, and with a changed byte. */
  g_autoptr (GPtrArray) paths = list_entries (caches);
  for (guint damage = 0; damage < 3; damage++) {
    for (guint i = 0; i < paths->len; i++) {
      g_autofree gchar *bytes = NULL;
      gsize size;

      fail_unless (g_file_get_contents (paths->pdata[i], &bytes, &size, NULL));
      bytes[size / 2] ^= 0x10;
      fail_unless (g_file_set_contents (
          paths->pdata[i], bytes, (gssize) (size * damage / 2), NULL));
    }
    assert_works (NOT, 155);
    for (guint i = 0; i < paths->len; i++)
      fail_unless (is_sound (paths->pdata[i]));
  }
}
GST_END_TEST;

/* With holes, such a file takes no room. */
GST_START_TEST (test_disk_cache_replaces_a_huge_entry)
{
  const off_t size = (off_t) 1 << 30;
  g_autoptr (TidlFolder) caches = use_new_caches ();

  g_setenv ("GST_CL_FORCE", "disk-cache", TRUE);
  assert_works (NOT, 155);

  g_autoptr (GPtrArray) paths = list_entries (caches);
  struct rusage before, after;

  for (guint i = 0; i < paths->len; i++)
    fail_if (truncate (paths->pdata[i], size));
  getrusage (RUSAGE_SELF, &before);
  assert_works (NOT, 155);
  getrusage (RUSAGE_SELF, &after);
  fail_unless (after.ru_maxrss - before.ru_maxrss < size / 2 / 1024);
  for (guint i = 0; i < paths->len; i++)
    fail_unless (is_sound (paths->pdata[i]));
}
GST_END_TEST;

/* Both build the same program at once, and then both load it. */
GST_START_TEST (test_two_processes_share_a_cache)
{
  g_autoptr (TidlFolder) caches = use_new_caches ();
  pid_t children[2];
  int status;

  g_setenv ("GST_CL_FORCE", "disk-cache", TRUE);
  for (guint i = 0; i < G_N_ELEMENTS (children); i++) {
    children[i] = fork ();
    if (children[i] == 0) {
      assert_works (NOT, 155);
      assert_works (NOT, 155);
      _exit (0);
    }
  }
  for (guint i = 0; i < G_N_ELEMENTS (children); i++) {
    fail_unless_equals_int (waitpid (children[i], &status, 0), children[i]);
    fail_unless_equals_int (status, 0);
  }

  g_autoptr (GPtrArray) paths = list_entries (caches);
  for (guint i = 0; i < paths->len; i++)
    fail_unless (is_sound (paths->pdata[i]));
}
GST_END_TEST;

GST_START_TEST (test_comma_decimal_locale)
{
  g_autoptr (TidlFolder) folder = tidl_folder_new ();
  g_autofree gchar *path = g_build_filename (folder, "de_DE", NULL);
  const gchar *localedef[] = { "localedef", "-i", "de_DE", "-f", "ISO-8859-1",
    path, NULL };
  gchar half[8];

  fail_unless (g_spawn_sync (NULL, (gchar **) localedef, NULL,
      G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));
  g_setenv ("LOCPATH", folder, TRUE);
  fail_unless (setlocale (LC_ALL, "de_DE") != NULL,
      "localedef needs the package \"locales\"");

  /* Numbers in lists, in kernel source, in arguments and in caps. */
  assert_works ("clconvert gains=0.5 offsets=2.75", 53);
  assert_works ("clkernel expression=x*0.25+p0 p0=1.75", 27);
  assert_works ("clconvert ! other/tensors,types=uint8,scale=0.5 ! "
                "clactivation function=linear a=0.25 b=0.5",
      51);

  g_autoptr (TidlModel) model =
      tidl_model_new_detector (1, TIDL_UNSIGNED (3, 14, 22));
  g_autofree gchar *config =
      tidl_folder_write_model (folder, model, "quantMargin = 10");
  g_autofree gchar *tidl = g_strdup_printf ("cltidl config=\"%s\"", config);
  assert_works (tidl, 100);

  g_snprintf (half, sizeof half, "%.1f", 0.5);
  fail_unless_equals_string (half, "0,5");
}
GST_END_TEST;

static Suite *
guest_suite (void)
{
  Suite *suite = suite_create ("guest");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_test (tcase, test_signal_handlers_keep_working);
  tcase_add_loop_test (tcase, test_ignored_children, 0, 2);
  tcase_add_loop_test (tcase, test_environment, 0, G_N_ELEMENTS (environments));
  tcase_add_test (tcase, test_no_home);
  tcase_add_test (tcase, test_cache_of_another_user);
  tcase_add_loop_test (tcase, test_full_disk, 0, 2);
  tcase_add_test (tcase, test_fork_after_the_device_was_opened);
  tcase_add_test (tcase, test_threads_keep_their_affinity);
  tcase_add_test (tcase, test_own_cache_is_unwritable);
  tcase_add_test (tcase, test_disk_cache_survives_damage);
  tcase_add_test (tcase, test_disk_cache_replaces_a_huge_entry);
  tcase_add_test (tcase, test_two_processes_share_a_cache);
  tcase_add_test (tcase, test_comma_decimal_locale);
  return suite;
}

GST_CHECK_MAIN (guest)
