/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in DMABuf and in CUDA memory. Files in memory stand in for DMABuf, and
 * the disguise for drivers that import it. */
#include <gst/allocators/gstdmabuf.h>
#include <gst/cl/cl.h>
#include <support/rig.h>

#include <sys/mman.h>
#include <unistd.h>

#define FORMAT "NV12 70x38"
#define FILTER "clmedian"
#define DRM_CAPS(format) \
  "video/x-raw(memory:DMABuf),format=DMA_DRM,drm-format=" format \
  ",width=70,height=38,framerate=30/1"
#define N_FRAMES 4
/* A memory's bytes start this far into its file. */
#define PREFIX 192

static GString *log_text;

static void
note (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message,
    gpointer data)
{
  if (g_str_has_prefix (gst_debug_category_get_name (category), "opencl"))
    g_string_append_printf (log_text, "%s\n", gst_debug_message_get (message));
}

static void
start (const gchar *disguise, const gchar *force)
{
  if (*disguise)
    test_disguise_driver (disguise);
  g_setenv ("GST_CL_FORCE", force, TRUE);
  log_text = g_string_new (NULL);
  gst_debug_remove_log_function (gst_debug_log_default);
  gst_debug_add_log_function (note, NULL, NULL);
  gst_debug_set_active (TRUE);
  gst_debug_set_threshold_from_string ("openclmemory:4", TRUE);
}

static guint
count_files (void)
{
  g_autoptr (GDir) folder = g_dir_open ("/proc/self/fd", 0, NULL);
  const gchar *name;
  guint count = 0;

  while ((name = g_dir_read_name (folder))) {
    g_autofree gchar *path = g_build_filename ("/proc/self/fd", name, NULL);
    g_autofree gchar *file = g_file_read_link (path, NULL);

    count += file && strstr (file, "memfd:frame");
  }
  return count;
}

/* A buffer with a DMABuf for each memory of @model, and its placement. */
static GstBuffer *
dmabuf_like (GstBuffer *model)
{
  g_autoptr (GstAllocator) allocator = gst_dmabuf_allocator_new ();
  GstBuffer *buffer = gst_buffer_new ();
  GstVideoMeta *meta = gst_buffer_get_video_meta (model);

  for (guint i = 0; i < gst_buffer_n_memory (model); i++) {
    gsize size = gst_buffer_peek_memory (model, i)->size;
    gint fd = memfd_create ("frame", MFD_CLOEXEC);

    fail_if (ftruncate (fd, (off_t) (PREFIX + size)));
    GstMemory *memory =
        gst_dmabuf_allocator_alloc (allocator, fd, PREFIX + size);
    gst_memory_resize (memory, PREFIX, size);
    gst_buffer_append_memory (buffer, memory);
  }
  if (meta) {
    gst_buffer_add_video_meta_full (buffer, meta->flags, meta->format,
        meta->width, meta->height, meta->n_planes, meta->offset, meta->stride);
  }
  return buffer;
}

static void
copy_bytes (GstBuffer *to, GstBuffer *from)
{
  gsize size = gst_buffer_get_size (from);
  g_autofree guint8 *bytes = g_malloc (size);

  gst_buffer_extract (from, 0, bytes, size);
  fail_unless_equals_uint64 (gst_buffer_fill (to, 0, bytes, size), size);
}

/* @actual must be what @element makes of @input in system memory. */
static void
check_output (const gchar *element, GstBuffer *input, GstBuffer *actual)
{
  g_autoptr (GstCaps) caps = test_caps (FORMAT);
  g_autoptr (GstHarness) plain = test_harness_new ("%s", element);
  g_autoptr (GstBuffer) output =
      test_process (plain, caps, gst_buffer_ref (input));
  g_autoptr (RefFrame) expected = test_read_frame (caps, output);
  g_autoptr (RefFrame) frame = test_read_frame (caps, actual);

  test_assert_frames_match (frame, expected, TEST_SAME_BITS, element);
}

static const struct {
  const gchar *disguise;
  const gchar *force;
  const gchar *way_in;
  gboolean is_staged;
  const gchar *way_out;
} drivers[] = {
  { "khr-import", "discrete", "DMABuf import, with no copy\n", FALSE,
      "copy on the device" },
  { "khr-import", "all-brief", "DMABuf import, with no copy\n", FALSE,
      "copy on the device" },
  { "arm-import", "hand-over", "DMABuf import, with no copy\n", FALSE,
      "mapped copy|copy a frame into a DMABuf" },
  { "khr-import,no-import", "discrete",
      "giving up|import a buffer: CL_INVALID_VALUE|staged copy", TRUE,
      "mapped copy|import a buffer: CL_INVALID_VALUE" },
  { "small-kernels", "discrete",
      "lacks cl_khr_external_memory_dma_buf|staged copy", TRUE,
      "mapped copy|lacks cl_khr_external_memory_dma_buf" },
};

/* The same buffer comes again with new bytes, as from a camera's pool. */
static void
push_dmabufs (const gchar *element, GstCaps *caps, TestPlacement placement,
    gboolean is_staged)
{
  g_autoptr (GstCaps) plain = test_caps (FORMAT);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", element);
  g_autoptr (GstBuffer) dmabuf = NULL;

  gst_harness_add_propose_allocation_meta (
      harness, GST_VIDEO_META_API_TYPE, NULL);
  for (guint i = 0; i < N_FRAMES; i++) {
    g_autoptr (GRand) same = g_rand_new_with_seed (placement);
    g_autoptr (GstBuffer) input = test_random_buffer (plain, same, placement);

    gst_buffer_memset (input, i * 200, i * 70, 900);
    if (!dmabuf)
      dmabuf = dmabuf_like (input);
    while (!gst_buffer_is_writable (dmabuf))
      g_usleep (1000);
    copy_bytes (dmabuf, input);

    g_autoptr (GstBuffer) output =
        test_process (harness, caps, gst_buffer_ref (dmabuf));
    check_output (element, input, output);
  }
  fail_unless_equals_int (
      test_stat (harness->element, "bytes-staged") > 0, is_staged);
  fail_unless_equals_int (
      test_stat (harness->element, "bytes-uploaded") > 0, is_staged);
  fail_unless (count_files () > 0);
}

GST_START_TEST (test_dmabuf_in)
{
  g_autoptr (GstCaps) caps = test_caps (FORMAT);
  gboolean is_staged = drivers[__i__].is_staged;

  start (drivers[__i__].disguise, drivers[__i__].force);
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  if (g_str_equal (drivers[__i__].disguise, "arm-import") &&
      !gst_cl_context_get_device (context)->unified_memory) {
    test_skip ("Arm's extension is simulated in the host's memory");
    return;
  }
  push_dmabufs (FILTER, caps, TEST_TIGHT, is_staged);
  test_assert_contains (log_text->str, drivers[__i__].way_in);
  push_dmabufs (FILTER, caps, TEST_PADDED, is_staged);
  push_dmabufs (FILTER, caps, TEST_SEPARATE, is_staged);
  push_dmabufs ("clupload", caps, TEST_PADDED, is_staged);
  fail_unless_equals_int (count_files (), 0);
}
GST_END_TEST;

static gboolean
has_drm_caps (void)
{
  if (!GST_CHECK_VERSION (1, 24, 0))
    test_skip ("caps name a DMABuf's modifier only from GStreamer 1.24");
  return GST_CHECK_VERSION (1, 24, 0);
}

GST_START_TEST (test_linear_drm_caps_in)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (DRM_CAPS ("NV12"));

  if (!has_drm_caps ())
    return;
  start ("khr-import", "discrete");
  push_dmabufs (FILTER, caps, TEST_PADDED, FALSE);
  push_dmabufs ("clconvert", caps, TEST_PADDED, FALSE);
}
GST_END_TEST;

GST_START_TEST (test_a_tiled_dmabuf_is_refused)
{
  static const gchar *const refused[] = {
    DRM_CAPS ("NV12:0x0100000000000002"),
    /* This modifier means that the layout is unknown, as do the next caps. */
    DRM_CAPS ("NV12:0x00ffffffffffffff"),
    "video/x-raw(memory:DMABuf),format=NV12,width=70,height=38,framerate=30/1",
  };
  g_autoptr (GstHarness) harness = test_harness_new (FILTER);
  g_autoptr (GError) error = NULL;
  GstCLFrameInfo info;

  for (guint i = 0; i < G_N_ELEMENTS (refused); i++) {
    g_autoptr (GstCaps) caps = gst_caps_from_string (refused[i]);
    g_autoptr (GstCaps) offer = gst_pad_peer_query_caps (harness->srcpad, caps);

    fail_unless (gst_caps_is_empty (offer), "%s", refused[i]);
    fail_if (gst_pad_peer_query_accept_caps (harness->srcpad, caps));
    fail_if (i == 0 && gst_cl_frame_info_from_caps (&info, caps, &error));
  }
  test_assert_contains (error->message, "NV12:0x0100000000000002|linear");
}
GST_END_TEST;

static GstBufferPool *offered_pool;

static GstFlowReturn
allocate_dmabuf (
    GstBufferPool *pool, GstBuffer **buffer, GstBufferPoolAcquireParams *params)
{
  g_autoptr (GstCaps) caps = test_caps (FORMAT);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  static guint count;
  g_autoptr (GstBuffer) model = test_random_buffer (
      caps, rand, count++ % 2 ? TEST_SEPARATE : TEST_PADDED);

  *buffer = dmabuf_like (model);
  return GST_FLOW_OK;
}

/* The parent class would resize the buffer and take its meta away. */
static void
keep_buffer (GstBufferPool *pool, GstBuffer *buffer)
{
}

static void
pool_class_init (gpointer klass, gpointer data)
{
  GST_BUFFER_POOL_CLASS (klass)->alloc_buffer = allocate_dmabuf;
  GST_BUFFER_POOL_CLASS (klass)->reset_buffer = keep_buffer;
}

static GstPadProbeReturn
offer_pool (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (info);

  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_pool (query, offered_pool, 0, 2, 0);
  return GST_PAD_PROBE_HANDLED;
}

static GstHarness *
exporting_harness_new (const gchar *element)
{
  GstHarness *harness = test_harness_new ("%s", element);

  gst_harness_set_sink_caps_str (
      harness, DRM_CAPS ("(string){NV12:0x0100000000000002,NV12}"));
  gst_pad_add_probe (harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
      offer_pool, NULL, NULL);
  return harness;
}

GST_START_TEST (test_dmabuf_out)
{
  static const gchar *const elements[] = { FILTER, "clupload", "cldownload" };
  g_autoptr (GstCaps) caps = test_caps (FORMAT);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  if (!has_drm_caps ())
    return;
  start (drivers[__i__].disguise, drivers[__i__].force);
  offered_pool =
      g_object_new (g_type_register_static_simple (GST_TYPE_BUFFER_POOL,
                        "DmabufPool", sizeof (GstBufferPoolClass),
                        pool_class_init, sizeof (GstBufferPool), NULL, 0),
          NULL);

  for (guint e = 0; e < G_N_ELEMENTS (elements); e++) {
    g_autoptr (GstHarness) harness = exporting_harness_new (elements[e]);

    for (guint i = 0; i < N_FRAMES; i++) {
      g_autoptr (GstBuffer) input =
          test_random_buffer (caps, rand, TEST_PADDED);

      GST_BUFFER_PTS (input) = i * GST_SECOND;
      gst_buffer_add_video_region_of_interest_meta (input, "box", 1, 2, 3, 4);
      g_autoptr (GstBuffer) output =
          test_process (harness, caps, gst_buffer_ref (input));
      fail_unless (gst_is_dmabuf_memory (gst_buffer_peek_memory (output, 0)));
      fail_unless_equals_uint64 (GST_BUFFER_PTS (output), i * GST_SECOND);
      fail_unless (gst_buffer_get_video_region_of_interest_meta (output));
      fail_unless_equals_int (
          gst_buffer_get_n_meta (output, GST_VIDEO_META_API_TYPE), 1);
      check_output (elements[e], input, output);
    }

    g_autoptr (GstCaps) chosen = gst_pad_get_current_caps (harness->sinkpad);
    fail_unless_equals_string (
        gst_structure_get_string (
            gst_caps_get_structure (chosen, 0), "drm-format"),
        "NV12");
  }
  test_assert_contains (log_text->str, drivers[__i__].way_out);
  gst_object_unref (offered_pool);
}
GST_END_TEST;

GST_START_TEST (test_dmabuf_out_needs_a_pool)
{
  g_autoptr (GstCaps) caps = test_caps (FORMAT);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  if (!has_drm_caps ())
    return;

  g_autoptr (GstHarness) harness = exporting_harness_new (FILTER);
  fail_if (test_push (harness, caps,
               test_random_buffer (caps, rand, TEST_TIGHT)) == GST_FLOW_OK);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, "memory:DMABuf|pool");
}
GST_END_TEST;

/* Returns the frames that @element makes of what @upload gives it. */
static GPtrArray *
run_after (const gchar *upload, const gchar *format, const gchar *element,
    gboolean stays_on_device)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("%s ! %s", upload, element);
  g_autoptr (GstCaps) caps = test_caps ("%s", format);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  GPtrArray *frames =
      g_ptr_array_new_with_free_func ((GDestroyNotify) ref_frame_free);

  for (guint i = 0; i < 3 * N_FRAMES; i++) {
    GstBuffer *input = test_random_buffer (caps, rand, TEST_TIGHT);

    GST_BUFFER_PTS (input) = i * GST_SECOND;
    g_autoptr (GstBuffer) output = test_process (harness, caps, input);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (output), i * GST_SECOND);
    g_ptr_array_add (frames, test_read_output (harness, output));
  }
  fail_if (stays_on_device &&
          test_stat (harness->element, "bytes-uploaded") +
              test_stat (harness->element, "bytes-staged"),
      "%s", log_text->str);
  return frames;
}

GST_START_TEST (test_cuda_in)
{
  static const gchar *const formats[] = { FORMAT, "I420 65x33",
    "P010_10LE 1280x720" };
  static const gchar *const elements[] = { FILTER, "clupload",
    "clbitwise operation=not" };
  g_autoptr (GstElementFactory) upload =
      gst_element_factory_find ("cudaupload");
  g_autoptr (GstElementFactory) filter = gst_element_factory_find (FILTER);
  g_autoptr (GstCaps) cuda =
      gst_caps_from_string ("video/x-raw(memory:CUDAMemory)");

  if (!upload || !gst_element_factory_can_sink_any_caps (filter, cuda)) {
    test_skip ("it needs an NVIDIA GPU, and a build with CUDA memory");
    return;
  }
  start (__i__ ? "khr-import,no-import" : "", "");
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autoptr (GPtrArray) expected =
        run_after ("identity", formats[i], elements[i], FALSE);
    g_autoptr (GPtrArray) actual =
        run_after ("cudaupload ! video/x-raw(memory:CUDAMemory) ! identity",
            formats[i], elements[i], !__i__);

    for (guint f = 0; f < expected->len; f++)
      test_assert_frames_match (
          actual->pdata[f], expected->pdata[f], TEST_SAME_BITS, formats[i]);
  }
  test_assert_contains (log_text->str,
      __i__ ? "giving up the way in \"CUDA"
            : ": CUDA memory, copied on the device");
}
GST_END_TEST;

static Suite *
foreign_suite (void)
{
  Suite *suite = suite_create ("foreign");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_loop_test (tcase, test_dmabuf_in, 0, G_N_ELEMENTS (drivers));
  tcase_add_test (tcase, test_linear_drm_caps_in);
  tcase_add_test (tcase, test_a_tiled_dmabuf_is_refused);
  tcase_add_loop_test (tcase, test_dmabuf_out, 0, G_N_ELEMENTS (drivers));
  tcase_add_test (tcase, test_dmabuf_out_needs_a_pool);
  tcase_add_loop_test (tcase, test_cuda_in, 0, 2);
  return suite;
}

GST_CHECK_MAIN (foreign)
