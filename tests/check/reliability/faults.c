/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A driver that fails. Each OpenCL call of a short run fails in turn, in each
 * of the layer's ways. By default only a seeded sample of the calls does; with
 * GST_CL_TEST_LONG all do, on every path. */
#include <gst/cl/cl.h>
#include <layer/layer.h>
#include <support/source.h>
#include <support/onnxmodel.h>
#include <support/tidlrig.h>

#define GREY "seededsrc formats=\"GRAY8 24x6\" "
#define SIDE "seededsrc formats=\"GRAY8 24x6\" seed=2 "
#define YUV "seededsrc formats=\"I420 24x16\" "
#define OUT "! fakesink name=out "
#define XOR "! clbitwise operation=xor scalar=85 "
#define CUT "! clthreshold threshold=200 mode=truncate "
#define TIDL "! cltidl name=net "

typedef enum {
  READ_AT_ONCE,
  /* With no bus left to post on, a failure shows only in the map. */
  READ_AFTER_STOP,
  READ_NEVER,
} Reading;

typedef struct {
  const gchar *launch;
  Reading reading;
  TidlModel *(*make_model) (guint32 seed, RefTidlTensor input);
  /* Further words for GST_CL_FORCE. */
  const gchar *force;
  /* It builds too many kernels for the default run. */
  gboolean is_long;
  /* When a frame does not map, a GstVideoFilter pushes its output unwritten.
   * The error is on the bus by then. */
  gboolean passes_garbage;
} Scene;

static const Scene scenes[] = {
  { GREY "! clupload ! queue ! cldownload " OUT },
  { GREY "! clmedian " OUT },
  { GREY "! clmedian " OUT, READ_AFTER_STOP },
  { "seededsrc formats=\"GRAY8 24x6\" length=12 ! clmedian " OUT, READ_NEVER },
  { GREY "! clmedian ! clmedian " OUT, .force = "all-brief" },
  { "seededsrc formats=\"GRAY8 24x6\" length=40 ! clmedian ! clmedian " OUT,
      READ_NEVER, .force = "shared-queue" },
  { "seededsrc formats=\"GRAY8 24x6|I420 8x4\" ! clmedian " XOR OUT },
  { YUV "! cltemporalmedian frames=3 " OUT },
  { GREY XOR CUT "! clclz ! clactivation function=linear a=3 " OUT },
  { "seededsrc formats=\"float32 3:4:2:1\" ! clfloor " OUT },
  /* A fused frame that another thread, or a stock element, has computed. */
  { GREY XOR "! queue ! clmedian " OUT },
  { GREY XOR "! tee name=t ! queue " XOR OUT
             "t. ! queue ! clmedian ! fakesink" },
  { GREY XOR "! clupload " XOR OUT, READ_NEVER },
  { GREY XOR "! identity name=peek " XOR OUT, .force = "gpu-schedule" },
  { GREY "! clmedian ! videoflip video-direction=horiz ! clmedian " OUT,
      .passes_garbage = TRUE },
  { YUV "! clconvert ! video/x-raw,format=RGBA " XOR OUT },
  { GREY "! clkernel expression=x*p0 p0=0.5 " OUT },
  { GREY "! clkernel location=\"" SOURCE_ROOT "/examples/sobel.cl\" " OUT },
  { GREY "! clsubtract name=both " OUT SIDE "! both." },
  { GREY "! clbitwise operation=xor name=both " OUT SIDE
         "length=1 ! clmedian ! both." },
  { GREY "! tee name=t ! clconcat name=both " OUT "t. ! clmedian ! both." },
  { YUV TIDL "! cloverlay " OUT, .make_model = tidl_model_new_segmenter },
  { YUV TIDL "! other/tensors " OUT, .make_model = tidl_model_new_classifier,
      .is_long = TRUE },
  { YUV TIDL "! cloverlay " OUT, .make_model = tidl_model_new_detector,
      .is_long = TRUE },
#ifdef HAVE_ONNX
  { YUV "! clonnx name=onnx deviation=255 ! cloverlay " OUT },
  { YUV "! clonnx name=onnx deviation=255 ! other/tensors " OUT,
      .is_long = TRUE },
#endif
  { GREY "! clconvolve ! clblur method=box radius=3 " OUT },
  { GREY "! clblur radius=4 " OUT, .force = "gpu-schedule", .is_long = TRUE },
  { GREY "! clequalize ! clhistogram ! clcolormap " OUT },
  { GREY "! clregions ! clredact " OUT },
  { YUV "! clequalize method=clahe tiles=2 ! clredact name=both " OUT SIDE
        "! both.",
      .is_long = TRUE },
  { YUV "! clremap homography=2,0,0,0,2,0,0,0,1 " OUT },
  { GREY "! clmedian radius=9 " OUT, .is_long = TRUE },
  { GREY "! clmedian radius=40 percentile=0 " OUT, .is_long = TRUE },
  { "seededsrc formats=\"GRAY16_LE 24x6\" ! clmedian radius=9 " OUT,
      .is_long = TRUE },
  { YUV
      "! clconvert method=area ! video/x-raw,format=RGBA,width=8,height=6 " OUT,
      .is_long = TRUE },
  /* Two kernels, with a scratch frame between them. */
  { "seededsrc formats=\"bayer:rggb 24x6\" ! clconvert video-direction=90r ! "
    "video/x-raw,format=RGBA " OUT },
};

typedef struct {
  const Scene *scene;
  GstElement *pipeline;
  TidlFolder *folder;
  gchar *fault; /* in words */

  /* What the sink got in one run: GstBuffer, and GBytes or NULL. */
  GPtrArray *buffers;
  GPtrArray *frames;
  guint n_received;

  /* The frames of a run with no fault. */
  GPtrArray *expected;
  guint n_faults;
  guint n_errors;
} Trial;

static GBytes *
try_reading (GstBuffer *buffer)
{
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return NULL;

  GBytes *bytes = g_bytes_new (map.data, map.size);
  gst_buffer_unmap (buffer, &map);
  return bytes;
}

static GstPadProbeReturn
receive (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Trial *trial = data;
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (info);
  Reading reading = trial->scene->reading;

  trial->n_received++;
  /* Frames that were on their way may follow one that failed. */
  g_ptr_array_set_size (
      trial->frames, (gint) test_source_get_index (GST_BUFFER_PTS (buffer)));
  g_ptr_array_add (
      trial->frames, reading == READ_AT_ONCE ? try_reading (buffer) : NULL);
  if (reading == READ_AFTER_STOP)
    g_ptr_array_add (trial->buffers, gst_buffer_ref (buffer));
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
peek (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  g_bytes_unref (try_reading (GST_PAD_PROBE_INFO_BUFFER (info)));
  return GST_PAD_PROBE_OK;
}

static void
watch (Trial *trial, const gchar *name, GstPadProbeCallback probe)
{
  g_autoptr (GstElement) element =
      gst_bin_get_by_name (GST_BIN (trial->pipeline), name);

  if (element)
    gst_pad_add_probe (
        element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, probe, trial, NULL);
}

static GPtrArray *
new_frames (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
}

static void
trial_init (Trial *trial, const Scene *scene, const gchar *path)
{
  g_autofree gchar *force = g_strjoin (",", path, scene->force, NULL);

  g_setenv ("GST_CL_FORCE", force, TRUE);
  *trial = (Trial){ scene, test_pipeline_new ("%s", scene->launch) };
  trial->buffers =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  trial->frames = new_frames ();
  trial->fault = g_strdup ("no fault");
  watch (trial, "out", receive);
  watch (trial, "peek", peek);

  if (scene->make_model) {
    g_autoptr (TidlModel) model =
        scene->make_model (1, TIDL_UNSIGNED (3, 14, 22));
    g_autoptr (GstElement) net =
        gst_bin_get_by_name (GST_BIN (trial->pipeline), "net");

    trial->folder = tidl_folder_new ();
    g_autofree gchar *config =
        tidl_folder_write_model (trial->folder, model, "");
    g_object_set (net, "config", config, NULL);
  }
#ifdef HAVE_ONNX
  g_autoptr (GstElement) onnx =
      gst_bin_get_by_name (GST_BIN (trial->pipeline), "onnx");
  if (onnx) {
    trial->folder = tidl_folder_new ();
    onnx_model_give_classifier (onnx, trial->folder);
  }
#endif
}

static void
trial_clear (Trial *trial)
{
  gst_object_unref (trial->pipeline);
  g_clear_pointer (&trial->folder, tidl_folder_remove);
  g_clear_pointer (&trial->expected, g_ptr_array_unref);
  g_ptr_array_unref (trial->buffers);
  g_ptr_array_unref (trial->frames);
  g_free (trial->fault);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Trial, trial_clear)

/* Plays to the end and stops. Returns the text of the first error, or NULL. */
static gchar *
play (Trial *trial)
{
  g_ptr_array_set_size (trial->frames, 0);
  trial->n_received = 0;
  gchar *error = test_pipeline_run (trial->pipeline);

  for (guint i = 0; i < trial->buffers->len; i++) {
    GstBuffer *buffer = trial->buffers->pdata[i];

    trial->frames->pdata[test_source_get_index (GST_BUFFER_PTS (buffer))] =
        try_reading (buffer);
  }
  g_ptr_array_set_size (trial->buffers, 0);
  return error;
}

/* No frame may be wrong, and without an error none may be missing. */
static void
check_frames (Trial *trial, gboolean failed)
{
  GPtrArray *frames = trial->frames, *expected = trial->expected;

  fail_unless (frames->len <= expected->len &&
          (failed || trial->n_received == expected->len),
      "%s: %u frames of %u", trial->fault, trial->n_received, expected->len);
  if (failed && trial->scene->passes_garbage)
    return;
  for (guint i = 0; i < frames->len; i++) {
    if (frames->pdata[i]) {
      fail_unless (g_bytes_equal (frames->pdata[i], expected->pdata[i]),
          "%s: frame %u is wrong", trial->fault, i);
    } else if (trial->scene->reading == READ_AT_ONCE) {
      fail_unless (failed, "%s: frame %u is lost silently", trial->fault, i);
    }
  }
}

static void
check_healthy_run (Trial *trial)
{
  g_autofree gchar *error = play (trial);

  fail_unless (!error, "after %s: %s", trial->fault, error);
  if (!trial->expected) {
    fail_unless (trial->frames->len >= 3);
    trial->expected = trial->frames;
    trial->frames = new_frames ();
    for (guint i = 0; i < trial->expected->len; i++)
      fail_unless (
          trial->expected->pdata[i] || trial->scene->reading == READ_NEVER);
    return;
  }
  check_frames (trial, FALSE);
  for (guint i = 0; i < trial->frames->len; i++)
    fail_unless (!trial->frames->pdata[i] == !trial->expected->pdata[i]);
}

static void
check_objects (Trial *trial, guint count)
{
  if (layer_count_objects () != count)
    fail ("%s: %u OpenCL objects are left, not %u:%s", trial->fault,
        layer_count_objects (), count, layer_describe_objects ());
}

/* Returns whether the run came to that call. */
static gboolean
inject (Trial *trial, LayerFault fault, const gchar *function, guint number)
{
  static const gchar *const kinds[] = { "a failure", "a failed command",
    "the loss of the device" };

  g_free (trial->fault);
  trial->fault =
      g_strdup_printf ("%s at call %u of %s in '%s' with '%s'", kinds[fault],
          number, function, trial->scene->launch, g_getenv ("GST_CL_FORCE"));
  GST_INFO ("%s", trial->fault);

  layer_arm (fault, function, number);
  g_autofree gchar *error = play (trial);
  gboolean struck = layer_disarm ();

  fail_unless (!error || (struck && strstr (error, LAYER_ERROR_NAME)),
      "%s: the error does not name the cause: %s", trial->fault, error);
  fail_unless (error || !struck || fault != LAYER_FAULT_COMMAND ||
          !g_str_equal (function, "clEnqueueNDRangeKernel"),
      "%s: there is no error", trial->fault);
  check_frames (trial, error != NULL);
  trial->n_faults += struck;
  trial->n_errors += error != NULL;
  return struck;
}

/* A new context builds its programs at the next start, and keeps each that
 * works. So one run after another meets each build, at the cost of one. */
static void
fail_each_build (Trial *trial)
{
  do {
    inject (trial, LAYER_FAULT_CALL, "clCreateProgramWithSource", 1);
    inject (trial, LAYER_FAULT_CALL, "clBuildProgram", 1);
  } while (inject (trial, LAYER_FAULT_CALL, "clCreateProgramWithSource", 2));
}

/* Whether to strike at one of the @count calls of @function. */
static gboolean
is_chosen (LayerFault fault, const gchar *function, guint count, GRand *rand)
{
  /* How many the default run takes, on average. */
  static const gdouble samples[] = {
    [LAYER_FAULT_CALL] = 1, [LAYER_FAULT_COMMAND] = 4, [LAYER_FAULT_LOSS] = 0.3
  };

  /* The launch that follows stands for its arguments. */
  if (fault == LAYER_FAULT_LOSS && g_str_equal (function, "clSetKernelArg"))
    return FALSE;
  /* No run survives this, whereas a sample might hold only harmless faults. */
  if (fault == LAYER_FAULT_CALL &&
      g_str_equal (function, "clCreateCommandQueue"))
    return TRUE;
  return layer_can_inject (fault, function) &&
      (test_is_long () || g_rand_double (rand) * count < samples[fault]);
}

static void
fail_each_call (Trial *trial, GRand *rand)
{
  g_autoptr (GArray) counts = g_array_new (FALSE, FALSE, sizeof (guint));
  const gchar *function;

  layer_disarm ();
  check_healthy_run (trial);
  for (guint f = 0; (function = layer_get_function (f)); f++) {
    guint count = layer_count_calls (function);

    g_array_append_val (counts, count);
  }

  /* The context keeps its programs, and a fault may split a fused one. */
  guint objects = layer_count_objects () - layer_count_programs ();
  for (guint f = 0; (function = layer_get_function (f)); f++) {
    guint count = g_array_index (counts, guint, f);

    for (guint i = 0; i < count * LAYER_N_FAULTS; i++) {
      LayerFault fault = i % LAYER_N_FAULTS;

      if (!is_chosen (fault, function, count, rand))
        continue;
      inject (trial, fault, function, i / LAYER_N_FAULTS + 1);
      check_objects (trial, objects + layer_count_programs ());
      check_healthy_run (trial);
    }
  }
}

GST_START_TEST (test_scene)
{
  const Scene *scene = &scenes[__i__ % G_N_ELEMENTS (scenes)];
  guint path = __i__ / G_N_ELEMENTS (scenes);
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  g_auto (Trial) trial;
  trial_init (&trial, scene, test_paths[path]);
  GstCLContext *context = gst_cl_context_obtain (NULL, NULL);
  check_healthy_run (&trial);
  fail_each_call (&trial, rand);
  gst_object_unref (context);
  if (path == 0 || test_is_long ()) {
    context = gst_cl_context_obtain (NULL, NULL);
    fail_each_build (&trial);
    check_healthy_run (&trial);
    gst_object_unref (context);
  }
  check_objects (&trial, 0);

  fail_unless (trial.n_errors > 0);
  g_print ("%u faults, %u errors: %s\n", trial.n_faults, trial.n_errors,
      scene->launch);
}
GST_END_TEST;

#define DEVICE_QUESTIONS 19

/* The calls that a process makes once, or once for each context. Every fault
 * needs a process of its own, because the devices are listed only once. */
static const struct {
  const gchar *function;
  guint count;
} first_calls[] = {
  { "clGetPlatformIDs", 1 },
  { "clGetPlatformInfo", 1 },
  { "clGetDeviceIDs", 1 },
  { "clGetDeviceInfo", DEVICE_QUESTIONS + 2 },
  { "clCreateContext", 1 },
  { "clCreateCommandQueue", 1 },
  { "clReleaseContext", 1 },
};

static guint
count_first_calls (void)
{
  guint count = 0;

  for (guint i = 0; i < G_N_ELEMENTS (first_calls); i++)
    count += first_calls[i].count;
  return count;
}

GST_START_TEST (test_first_start)
{
  guint row = 0, number = __i__ + 1;

  for (; number > first_calls[row].count; row++)
    number -= first_calls[row].count;

  g_autoptr (GstElement) pipeline =
      test_pipeline_new (GREY "! clupload ! cldownload " OUT);
  layer_arm (LAYER_FAULT_CALL, first_calls[row].function, number);
  g_autofree gchar *error = test_pipeline_run (pipeline);
  /* Only NVIDIA's devices get the last two questions. */
  fail_unless (layer_disarm () || number > DEVICE_QUESTIONS);
  if (error)
    test_assert_contains (error, LAYER_ERROR_NAME);

  g_autofree gchar *again = test_pipeline_run (pipeline);
  fail_unless (!again, "%s", again);
  fail_unless_equals_int (layer_count_objects (), 0);
  for (guint i = 0; gst_cl_device_info_get (i); i++) {
    const GstCLDeviceInfo *device = gst_cl_device_info_get (i);

    fail_unless (*device->name && *device->platform_name &&
        *device->driver_version && device->type && device->max_allocation &&
        device->global_memory && device->local_memory &&
        device->max_group_size);
  }
}
GST_END_TEST;

/* The library's own cache only saves time, so its faults are no errors. */
GST_START_TEST (test_disk_cache)
{
  static const Scene scene = { GREY XOR OUT, .force = "disk-cache" };
  g_autoptr (TidlFolder) cache = tidl_folder_new ();
  g_auto (Trial) trial;

  g_setenv ("XDG_CACHE_HOME", cache, TRUE);
  fail_unless_equals_string (g_get_user_cache_dir (), cache);
  trial_init (&trial, &scene, "");
  check_healthy_run (&trial);
  fail_unless (inject (&trial, LAYER_FAULT_CALL, "clBuildProgram", 1));
  fail_unless_equals_int (trial.n_errors, 0);

  /* Each of these runs compiles, and then saves the program. */
  for (guint number = 1; number <= 2; number++) {
    fail_unless (
        inject (&trial, LAYER_FAULT_CALL, "clCreateProgramWithBinary", 1));
    tidl_folder_remove (g_build_filename (cache, PACKAGE, NULL));
    fail_unless (inject (&trial, LAYER_FAULT_CALL, "clGetProgramInfo", number));
    check_healthy_run (&trial);
  }
  fail_unless_equals_int (trial.n_errors, 0);
  check_objects (&trial, 0);
}
GST_END_TEST;

/* An application may push or seek on after an error. The table that a GPU makes
 * for a step outlives the frame that failed to fill it. */
GST_START_TEST (test_no_wrong_frame_after_an_error)
{
  static const gchar *const functions[] = { "clEnqueueNDRangeKernel",
    "clSetKernelArg", "clCreateBuffer", "clFlush" };
  g_autoptr (GstCaps) caps = test_caps ("uint8 4:1:1:1");
  const guint8 input[] = { 1, 2, 3, 4 }, expected[] = { 0, 3, 2, 5 };
  guint number = 0;

  test_set_mode (TEST_MODE_LIKE_A_GPU);
  G_GNUC_UNUSED g_autoptr (GstCLContext) keeps_programs =
      gst_cl_context_obtain (NULL, NULL);
  do {
    g_autoptr (GstHarness) harness =
        test_harness_new ("clbitwise operation=xor scalar=1");

    layer_arm (LAYER_FAULT_CALL, functions[__i__], ++number);
    for (gint i = 0; i < 2; i++) {
      if (test_push (harness, caps, test_buffer_of (input)) != GST_FLOW_OK)
        continue;

      g_autoptr (GstBuffer) output = gst_harness_pull (harness);
      g_autoptr (GBytes) bytes = try_reading (output);
      fail_if (
          bytes && memcmp (g_bytes_get_data (bytes, NULL), expected, 4) != 0,
          "a wrong frame after call %u of %s", number, functions[__i__]);
    }
  } while (layer_disarm ());
  fail_unless (number > 2);
}
GST_END_TEST;

GST_START_TEST (test_every_element_has_a_scene)
{
  GList *features =
      gst_registry_get_feature_list_by_plugin (gst_registry_get (), "opencl");

  fail_unless (features != NULL);
  for (GList *item = features; item; item = item->next) {
    g_autofree gchar *word =
        g_strdup_printf (" %s ", GST_OBJECT_NAME (item->data));
    gboolean found = !GST_IS_ELEMENT_FACTORY (item->data);

    for (guint i = 0; i < G_N_ELEMENTS (scenes); i++)
      found |= !scenes[i].is_long && strstr (scenes[i].launch, word);
    fail_unless (found, "no scene has%s", word);
  }
  gst_plugin_feature_list_free (features);
}
GST_END_TEST;

GST_START_TEST (test_no_pinned_memory)
{
  g_autoptr (GstCaps) caps = test_caps ("uint8 4:1:1:1");
  const guint8 input[] = { 1, 2, 3, 4 }, expected[] = { 0, 3, 2, 5 };
  guint warnings = 0;

  layer_arm (LAYER_FAULT_CALL, "clEnqueueMapBuffer", LAYER_EVERY_CALL);
  test_set_mode (TEST_MODE_LIKE_A_GPU);
  g_autoptr (GstHarness) harness =
      test_harness_new ("clbitwise operation=xor scalar=1");
  g_autoptr (GstBus) bus = gst_element_get_bus (harness->element);
  for (gint i = 0; i < 10; i++) {
    fail_unless_equals_int (
        test_push (harness, caps, test_buffer_of (input)), GST_FLOW_OK);
    g_autoptr (GstBuffer) output = gst_harness_pull (harness);
    gst_check_buffer_data (output, expected, sizeof expected);
  }
  for (GstMessage *message;
       (message = gst_bus_pop_filtered (bus, GST_MESSAGE_WARNING)); warnings++)
    gst_message_unref (message);
  fail_unless_equals_int (warnings, 1);
}
GST_END_TEST;

/* Nor does any kernel read it. */
GST_START_TEST (test_a_failed_frame_never_maps)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 64x48");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  GstMapInfo map;

  test_set_mode (__i__);
  g_autoptr (GstHarness) maker = test_harness_new ("clmedian");
  g_autoptr (GstHarness) user = test_harness_new ("clmedian");
  layer_arm (LAYER_FAULT_COMMAND, "clEnqueueNDRangeKernel", 1);
  fail_unless_equals_int (
      test_push (maker, caps, test_random_buffer (caps, rand, TEST_TIGHT)),
      GST_FLOW_OK);
  g_autoptr (GstBuffer) failed = gst_harness_pull (maker);
  for (gint i = 0; i < 2; i++)
    fail_if (gst_buffer_map (failed, &map, GST_MAP_READ));
  g_autofree gchar *error = test_pop_error (maker->element);
  test_assert_contains (error, LAYER_ERROR_NAME);

  layer_disarm ();
  fail_unless_equals_int (
      test_push (user, caps, gst_buffer_ref (failed)), GST_FLOW_ERROR);
  g_autofree gchar *refusal = test_pop_error (user->element);
  test_assert_contains (refusal, LAYER_ERROR_NAME);
}
GST_END_TEST;

/* The default run takes each scene on the native path and on one other. */
static void
add_scenes (Suite *suite)
{
  const gchar *filter = g_getenv ("GST_CL_TEST_SCENE");
  const gint count = G_N_ELEMENTS (scenes), n_paths = test_count_paths ();

  for (gint path = 0; path < n_paths; path++) {
    TCase *tcase = test_case_new (suite, path ? test_paths[path] : "native");

    for (gint i = 0; i < count; i++) {
      gboolean is_sampled =
          !scenes[i].is_long && (path == 0 || path == 1 + i % (n_paths - 1));

      if (filter ? strstr (scenes[i].launch, filter) != NULL
                 : is_sampled || test_is_long ())
        tcase_add_loop_test (
            tcase, test_scene, path * count + i, path * count + i + 1);
    }
  }
}

static Suite *
faults_suite (void)
{
  Suite *suite = suite_create ("faults");
  TCase *tcase = test_case_new (suite, "general");

  layer_install ();
  test_source_register ();
  add_scenes (suite);
  tcase_add_test (tcase, test_every_element_has_a_scene);
  tcase_add_loop_test (tcase, test_first_start, 0, count_first_calls ());
  tcase_add_test (tcase, test_disk_cache);
  tcase_add_loop_test (tcase, test_no_wrong_frame_after_an_error, 0, 4);
  tcase_add_test (tcase, test_no_pinned_memory);
  test_add_in_all_modes (tcase, test_a_failed_frame_never_maps);
  return suite;
}

GST_CHECK_MAIN (faults)
