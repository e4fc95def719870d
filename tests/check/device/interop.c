/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An application's own buffers, commands and events. */
#include <gst/cl/cl.h>
#include <support/rig.h>

#define SIZE ((gsize) 64 * 48)
/* For bytes, a GPU would be sent a table. */
#define FORMAT "format=GRAY16_LE,width=32,height=48"
#define CAPS "video/x-raw(memory:OpenCLMemory)," FORMAT
#define PLAIN_CAPS "video/x-raw," FORMAT
#define INVERT "clbitwise operation=not"

static struct {
  GstCLContext *context;
  GstCLQueue *queue;
  cl_context handle;
  cl_command_queue commands;
  guint8 pixels[SIZE];
  gint n_returned;
} app;

static cl_context
new_cl_context (void)
{
  const GstCLDeviceInfo *device =
      gst_cl_device_info_choose (g_getenv ("GST_CL_DEVICE") ?: "auto", NULL);

  return clCreateContext (NULL, 1, &device->id, NULL, NULL, NULL);
}

static void
start (TestMode mode)
{
  cl_device_id device;

  test_set_mode (mode);
  app.handle = new_cl_context ();
  fail_if (clGetContextInfo (
      app.handle, CL_CONTEXT_DEVICES, sizeof (cl_device_id), &device, NULL));
  app.commands = clCreateCommandQueue (app.handle, device, 0, NULL);
  app.context = gst_cl_context_new_wrapped (app.handle, device, NULL);
  app.queue = gst_cl_queue_new (app.context, NULL, NULL);
  app.n_returned = 0;
  for (gsize i = 0; i < SIZE; i++)
    app.pixels[i] = (guint8) (i * 7 + i / 64);
}

static void
stop (void)
{
  gst_cl_queue_close (app.queue);
  gst_object_unref (app.context);
  clReleaseCommandQueue (app.commands);
  clReleaseContext (app.handle);
}

static GstHarness *
harness_new (const gchar *description, const gchar *out_caps)
{
  GstHarness *harness = test_harness_new ("%s", description);
  g_autoptr (GstContext) packed =
      gst_cl_context_to_gst_context (app.context, TRUE);

  gst_element_set_state (harness->element, GST_STATE_NULL);
  gst_element_set_context (harness->element, packed);
  gst_harness_play (harness);
  gst_harness_set_caps_str (harness, CAPS, out_caps);
  return harness;
}

static cl_mem
new_cl_buffer (cl_mem_flags flags)
{
  return clCreateBuffer (
      app.handle, flags | CL_MEM_COPY_HOST_PTR, SIZE, app.pixels, NULL);
}

static void
count_return (gpointer unused)
{
  g_atomic_int_inc (&app.n_returned);
}

static GstBuffer *
wrap (cl_mem handle, GstMemoryFlags flags, cl_event ready)
{
  GstBuffer *buffer = gst_buffer_new ();
  GstMemory *memory = gst_cl_memory_new_wrapped (
      app.queue, flags, handle, ready, NULL, count_return, NULL);

  fail_unless (memory != NULL);
  gst_buffer_append_memory (buffer, memory);
  return buffer;
}

static GstCLAccess
begin (GstBuffer *buffer, GstMapFlags flags)
{
  g_autoptr (GError) error = NULL;
  GstCLAccess access;

  gst_cl_memory_begin_access (
      gst_buffer_peek_memory (buffer, 0), app.queue, flags, &access, &error);
  g_assert_no_error (error);
  return access;
}

static void
assert_pixels (const guint8 *actual, guint8 flipped)
{
  for (gsize i = 0; i < SIZE; i++) {
    if (actual[i] != (app.pixels[i] ^ flipped))
      fail_unless_equals_int (actual[i], app.pixels[i] ^ flipped);
  }
}

static void
assert_mapped (GstBuffer *buffer, guint8 flipped)
{
  guint8 actual[SIZE];

  fail_unless_equals_int (gst_buffer_extract (buffer, 0, actual, SIZE), SIZE);
  assert_pixels (actual, flipped);
}

static void
assert_on_device (GstBuffer *buffer, guint8 flipped)
{
  GstCLAccess access = begin (buffer, GST_MAP_READ);
  guint8 actual[SIZE];

  fail_unless (access.size == SIZE && access.n_events <= 1);
  fail_if (clEnqueueReadBuffer (app.commands, access.handle, CL_TRUE,
      access.offset, SIZE, actual, access.n_events, access.events, NULL));
  fail_unless (gst_cl_memory_end_access (&access, NULL, NULL));
  assert_pixels (actual, flipped);
}

static guint64
bytes_moved (GstHarness *harness)
{
  GstCLStats own;

  gst_cl_queue_get_stats (app.queue, &own);
  return own.bytes_uploaded + own.bytes_downloaded +
      test_stat (harness->element, "bytes-uploaded") +
      test_stat (harness->element, "bytes-downloaded") +
      test_stat (harness->element, "bytes-staged");
}

static void
open_gate (cl_event gate)
{
  /* Time for a command that ignores the gate to show itself. */
  g_usleep (100 * G_TIME_SPAN_MILLISECOND);
  fail_if (clSetUserEventStatus (gate, CL_COMPLETE));
  clReleaseEvent (gate);
}

/* Copies the pixels into @to once @gate is open. */
static cl_event
write_after (cl_event gate, cl_mem to)
{
  cl_event done;

  fail_if (clEnqueueWriteBuffer (
      app.commands, to, CL_FALSE, 0, SIZE, app.pixels, 1, &gate, &done));
  return done;
}

GST_START_TEST (test_kernels_follow_the_event)
{
  start (__i__);
  g_autoptr (GstHarness) harness = harness_new (INVERT, CAPS);
  cl_mem handle = clCreateBuffer (app.handle, 0, SIZE, NULL, NULL);
  cl_event gate = clCreateUserEvent (app.handle, NULL);
  cl_event ready = write_after (gate, handle);
  g_autoptr (GstBuffer) input = wrap (handle, 0, ready);

  clReleaseEvent (ready);
  clReleaseMemObject (handle);
  g_autoptr (GstBuffer) output =
      gst_harness_push_and_pull (harness, gst_buffer_ref (input));
  GstCLAccess access = begin (output, GST_MAP_READ);
  fail_unless_equals_int (access.n_events, 1);
  fail_unless (gst_cl_memory_end_access (&access, NULL, NULL));
  open_gate (gate);
  assert_on_device (output, 0xff);
  fail_unless_equals_uint64 (bytes_moved (harness), 0);

  assert_mapped (input, 0);
  fail_unless_equals_uint64 (bytes_moved (harness), SIZE);
  fail_unless_equals_int (app.n_returned, 0);
  gst_clear_buffer (&input);
  fail_unless_equals_int (app.n_returned, 1);
}
GST_END_TEST;

GST_START_TEST (test_in_place_only_if_allowed)
{
  static const struct {
    cl_mem_flags cl_flags;
    GstMemoryFlags flags;
    gboolean in_place;
  } cases[] = {
    { CL_MEM_READ_WRITE, 0, TRUE },
    { CL_MEM_READ_WRITE, GST_MEMORY_FLAG_READONLY, FALSE },
    { CL_MEM_READ_ONLY, 0, FALSE },
  };

  start (__i__);
  g_autoptr (GstHarness) harness = harness_new (INVERT, CAPS);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    cl_mem handle = new_cl_buffer (cases[i].cl_flags);
    guint8 left[SIZE];

    /* Once it is back, it needs no event. */
    gst_buffer_unref (gst_harness_push_and_pull (
        harness, wrap (handle, cases[i].flags, NULL)));
    fail_unless_equals_int (app.n_returned, i + 1);
    fail_if (clEnqueueReadBuffer (
        app.commands, handle, CL_TRUE, 0, SIZE, left, 0, NULL, NULL));
    assert_pixels (left, cases[i].in_place ? 0xff : 0);
    clReleaseMemObject (handle);
  }
}
GST_END_TEST;

GST_START_TEST (test_maps_keep_in_step)
{
  start (__i__);
  g_autoptr (GstHarness) harness = harness_new (INVERT, PLAIN_CAPS);
  cl_mem handle = clCreateBuffer (app.handle, 0, SIZE, NULL, NULL);
  g_autoptr (GstBuffer) buffer = wrap (handle, 0, NULL);

  clReleaseMemObject (handle);
  gst_buffer_fill (buffer, 0, app.pixels, SIZE);
  assert_on_device (buffer, 0);
  buffer = gst_harness_push_and_pull (harness, buffer);
  assert_mapped (buffer, 0xff);
}
GST_END_TEST;

GST_START_TEST (test_unaligned_host_pointer)
{
  start (__i__);
  g_autofree guint8 *host = g_malloc (SIZE + 1);
  g_autoptr (GstHarness) harness = harness_new (INVERT, CAPS);

  memcpy (host + 1, app.pixels, SIZE);
  cl_mem handle =
      clCreateBuffer (app.handle, CL_MEM_USE_HOST_PTR, SIZE, host + 1, NULL);
  g_autoptr (GstBuffer) buffer = wrap (handle, 0, NULL);
  GstCLPlane plane = { gst_buffer_peek_memory (buffer, 0), 0, 64 };

  clReleaseMemObject (handle);
  fail_unless (gst_cl_plane_get_alignment (&plane) % 2 == 1);
  buffer = gst_harness_push_and_pull (harness, buffer);
  assert_on_device (buffer, 0xff);
}
GST_END_TEST;

GST_START_TEST (test_writes_into_a_pool)
{
  start (__i__);
  g_autoptr (GstHarness) harness = harness_new (INVERT, CAPS);
  g_autoptr (GstBufferPool) pool = gst_cl_buffer_pool_new (app.context);
  GstStructure *config = gst_buffer_pool_get_config (pool);
  g_autoptr (GstBuffer) buffer = NULL;
  cl_event gate = clCreateUserEvent (app.handle, NULL), done;

  gst_buffer_pool_config_set_params (config, NULL, SIZE, 0, 0);
  fail_unless (gst_buffer_pool_set_config (pool, config) &&
      gst_buffer_pool_set_active (pool, TRUE));
  fail_if (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL));
  gst_buffer_pool_set_active (pool, FALSE);

  GstCLAccess access = begin (buffer, GST_MAP_WRITE);
  if (access.n_events > 0)
    fail_if (clWaitForEvents (access.n_events, access.events));
  done = write_after (gate, access.handle);
  fail_unless (gst_cl_memory_end_access (&access, done, NULL));
  clReleaseEvent (done);

  buffer = gst_harness_push_and_pull (harness, buffer);
  open_gate (gate);
  assert_on_device (buffer, 0xff);
  fail_unless_equals_uint64 (bytes_moved (harness), 0);
}
GST_END_TEST;

/* The reader that ends last is the one that was announced first. */
GST_START_TEST (test_writers_follow_every_reader)
{
  start (__i__);
  g_autoptr (GstHarness) harness = harness_new (INVERT, CAPS);
  cl_mem handle = new_cl_buffer (CL_MEM_READ_WRITE);
  g_autoptr (GstBuffer) buffer = wrap (handle, 0, NULL);
  cl_event gate = clCreateUserEvent (app.handle, NULL), done;
  guint8 seen[SIZE];

  clReleaseMemObject (handle);
  GstCLAccess access = begin (buffer, GST_MAP_READ);
  fail_if (clEnqueueReadBuffer (
      app.commands, access.handle, CL_FALSE, 0, SIZE, seen, 1, &gate, &done));
  fail_unless (gst_cl_memory_end_access (&access, done, NULL));
  access = begin (buffer, GST_MAP_READ);
  fail_unless (gst_cl_memory_end_access (&access, NULL, NULL));

  buffer = gst_harness_push_and_pull (harness, buffer);
  access = begin (buffer, GST_MAP_READ);
  fail_unless (access.handle == handle && access.n_events == 1);
  fail_unless (gst_cl_memory_end_access (&access, NULL, NULL));
  open_gate (gate);
  assert_on_device (buffer, 0xff);
  fail_if (clWaitForEvents (1, &done));
  clReleaseEvent (done);
  assert_pixels (seen, 0);
}
GST_END_TEST;

GST_START_TEST (test_access_keeps_memory_from_its_pool)
{
  start (TEST_MODE_NATIVE);
  g_autoptr (GstHarness) harness = harness_new (INVERT, CAPS);
  g_autoptr (GstBuffer) input = gst_buffer_new_memdup (app.pixels, SIZE);
  GstBuffer *output =
      gst_harness_push_and_pull (harness, gst_buffer_ref (input));
  GstCLAccess held = begin (output, GST_MAP_READ);

  for (guint i = 0; i < 5; i++) {
    gst_buffer_unref (output);
    output = gst_harness_push_and_pull (harness, gst_buffer_ref (input));

    GstCLAccess access = begin (output, GST_MAP_READ);
    fail_unless (access.handle != held.handle);
    fail_unless (gst_cl_memory_end_access (&access, NULL, NULL));
  }
  gst_buffer_unref (output);
  fail_unless (gst_cl_memory_end_access (&held, NULL, NULL));
}
GST_END_TEST;

GST_START_TEST (test_failed_event_fails_the_frame)
{
  gboolean fails_late = __i__ >= TEST_N_MODES;

  start (__i__ % TEST_N_MODES);
  g_autoptr (GstHarness) harness = harness_new (INVERT, CAPS);
  g_autoptr (GError) error = NULL;
  cl_mem handle = new_cl_buffer (CL_MEM_READ_WRITE);
  cl_event ready = clCreateUserEvent (app.handle, NULL);
  GstCLAccess access;
  GstMapInfo map;

  if (!fails_late)
    clSetUserEventStatus (ready, CL_OUT_OF_RESOURCES);
  g_autoptr (GstBuffer) input = wrap (handle, 0, ready);
  fail_unless_equals_int (gst_harness_push (harness, gst_buffer_ref (input)),
      fails_late ? GST_FLOW_OK : GST_FLOW_ERROR);
  g_autoptr (GstBuffer) output =
      fails_late ? gst_harness_pull (harness) : gst_buffer_ref (input);
  if (fails_late)
    clSetUserEventStatus (ready, CL_OUT_OF_RESOURCES);
  clReleaseEvent (ready);
  clReleaseMemObject (handle);

  fail_if (gst_buffer_map (output, &map, GST_MAP_READ));
  g_autofree gchar *posted = test_pop_error (harness->element);
  test_assert_contains (posted, "CL_OUT_OF_RESOURCES");
  fail_if (gst_cl_memory_begin_access (gst_buffer_peek_memory (output, 0),
      app.queue, GST_MAP_READ, &access, &error));
  test_assert_contains (error->message, "CL_OUT_OF_RESOURCES");
}
GST_END_TEST;

static void
assert_not_wrapped (cl_mem handle, cl_event ready, const gchar *words)
{
  g_autoptr (GError) error = NULL;

  fail_if (gst_cl_memory_new_wrapped (
      app.queue, 0, handle, ready, NULL, count_return, &error));
  test_assert_contains (error->message, words);
  fail_unless_equals_int (app.n_returned, 0);
  g_clear_pointer (&handle, clReleaseMemObject);
}

static void
assert_no_access (GstMemory *memory, GstMapFlags flags, const gchar *words)
{
  g_autoptr (GError) error = NULL;
  GstCLAccess access;

  fail_if (
      gst_cl_memory_begin_access (memory, app.queue, flags, &access, &error));
  test_assert_contains (error->message, words);
  gst_memory_unref (memory);
}

GST_START_TEST (test_refusals)
{
  const cl_image_format format = { CL_RGBA, CL_UNORM_INT8 };
  const cl_image_desc shape = { CL_MEM_OBJECT_IMAGE2D, 8, 8 };

  start (TEST_MODE_NATIVE);
  cl_context other = new_cl_context ();
  cl_event foreign = clCreateUserEvent (other, NULL);
  cl_mem image = clCreateImage (app.handle, 0, &format, &shape, NULL, NULL);
  g_autoptr (GstCLContext) shared = gst_cl_context_obtain (NULL, NULL);
  g_autoptr (GError) error = NULL;

  clSetUserEventStatus (foreign, CL_COMPLETE);
  assert_not_wrapped (NULL, NULL, "CL_INVALID_MEM_OBJECT");
  assert_not_wrapped (clCreateBuffer (other, 0, SIZE, NULL, NULL), NULL,
      "buffer belongs to another");
  assert_not_wrapped (new_cl_buffer (0), foreign, "event belongs to another");
  assert_not_wrapped (
      new_cl_buffer (CL_MEM_WRITE_ONLY), NULL, "CL_MEM_WRITE_ONLY");
  if (image)
    assert_not_wrapped (image, NULL, "not a buffer");

  g_autoptr (GstMemory) ours = gst_cl_memory_new (app.context, 8, NULL, NULL);
  GstCLAccess access;
  fail_unless (gst_cl_memory_begin_access (
      ours, app.queue, GST_MAP_READ, &access, NULL));
  fail_if (gst_cl_memory_end_access (&access, foreign, &error));
  test_assert_contains (error->message, "event belongs to another");

  assert_no_access (gst_memory_share (ours, 0, 4), GST_MAP_WRITE, "read-only");
  assert_no_access (gst_allocator_alloc (NULL, 8, NULL), GST_MAP_READ,
      "not OpenCL memory|clupload");
  assert_no_access (gst_cl_memory_new (shared, 8, NULL, NULL), GST_MAP_READ,
      "another OpenCL context");
  clReleaseEvent (foreign);
  clReleaseContext (other);
}
GST_END_TEST;

static Suite *
interop_suite (void)
{
  Suite *suite = suite_create ("interop");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_checked_fixture (tcase, NULL, stop);
  test_add_in_all_modes (tcase, test_kernels_follow_the_event);
  test_add_in_all_modes (tcase, test_in_place_only_if_allowed);
  test_add_in_all_modes (tcase, test_maps_keep_in_step);
  test_add_in_all_modes (tcase, test_unaligned_host_pointer);
  test_add_in_all_modes (tcase, test_writes_into_a_pool);
  test_add_in_all_modes (tcase, test_writers_follow_every_reader);
  tcase_add_loop_test (
      tcase, test_failed_event_fails_the_frame, 0, 2 * TEST_N_MODES);
  tcase_add_test (tcase, test_access_keeps_memory_from_its_pool);
  tcase_add_test (tcase, test_refusals);
  return suite;
}

GST_CHECK_MAIN (interop);
