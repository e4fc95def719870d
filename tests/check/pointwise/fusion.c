/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adjacent point-wise elements run as one kernel, with the results that they
 * give apart. */
#include <reference/pointwise.h>
#include <support/sweep.h>

#define MAX_LENGTH 9

typedef struct {
  const gchar *element;
  const gchar *property;
  const gchar *value;
  SweepReference reference;
  const void *params;
} Link;

/* Two settings of each element, which all round as their references do. */
static const Link links[][2] = {
  { { "clbitwise operation=xor", "scalar", "85", ref_bitwise,
        &(RefBitwise){ '^', 1, { 85 } } },
      { NULL, "scalar", "1,2,64", ref_bitwise,
          &(RefBitwise){ '^', 3, { 1, 2, 64 } } } },
  { { "clthreshold mode=to-zero", "threshold", "3", ref_threshold,
        &(RefThreshold){ "to-zero", 3 } },
      { NULL, "threshold", "0.5", ref_threshold,
          &(RefThreshold){ "to-zero", 0.5 } } },
  { { "clactivation a=0.5 b=8", "function", "linear", ref_activation,
        &(RefActivation){ "linear", 0.5, 8 } },
      { NULL, "function", "abs", ref_activation, &(RefActivation){ "abs" } } },
  { { "clfloor", "qos", "false", ref_floor },
      { NULL, "qos", "false", ref_floor } },
  { { "clclz", "qos", "false", ref_clz }, { NULL, "qos", "false", ref_clz } },
};

/* The last has no clclz. */
static const gchar *const streams[] = { "RGBA 37x9", "P010_10LE 37x9",
  "int8 19:5:3:2 layout=nchw,scale=0.25", "int16 3:19:5:1",
  "float16 3:19:5:1" };

static GstHarness *
start_chain (const gchar *launch, gboolean fused)
{
  g_setenv ("GST_CL_FUSION", fused ? "1" : "0", TRUE);
  return test_harness_new ("%s", launch);
}

GST_START_TEST (test_random_chains)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  guint stream = __i__ % G_N_ELEMENTS (streams);
  g_autoptr (GstCaps) caps = test_caps ("%s", streams[stream]);
  g_autoptr (GString) launch = g_string_new ("clupload");
  gint length = g_rand_int_range (rand, 2, MAX_LENGTH + 1);
  const Link *chain[MAX_LENGTH];

  for (gint i = 0; i < length; i++) {
    static const gchar *const joints[] = { "", "", "", "", " ! queue",
      " ! identity" };

    chain[i] = links[g_rand_int_range (rand, 0,
        G_N_ELEMENTS (links) - (stream == G_N_ELEMENTS (streams) - 1))];
    g_string_append_printf (launch, "%s ! %s name=e%d",
        joints[g_rand_int_range (rand, 0, G_N_ELEMENTS (joints))],
        chain[i]->element, i);
  }

  test_set_mode (__i__ % TEST_N_MODES);
  for (gint fused = 0; fused < 2; fused++) {
    g_autoptr (GstHarness) harness = start_chain (launch->str, fused);

    for (gint frame = 0; frame < 5; frame++) {
      GstBuffer *input = test_random_buffer (caps, rand, frame);
      g_autoptr (RefFrame) expected = test_read_frame (caps, input);

      for (gint i = 0; i < length; i++) {
        g_autofree gchar *name = g_strdup_printf ("e%d", i);
        g_autoptr (GstElement) element =
            gst_bin_get_by_name (GST_BIN (harness->element), name);
        const Link *link = &chain[i][g_rand_boolean (rand)];

        gst_util_set_object_arg (
            G_OBJECT (element), link->property, link->value);
        link->reference (expected, expected, link->params);
      }
      g_autoptr (GstBuffer) output = test_process (harness, caps, input);
      g_autoptr (RefFrame) actual = test_read_output (harness, output);
      test_assert_frames_match (actual, expected, TEST_SAME_VALUE, launch->str);
    }
  }
}
GST_END_TEST;

#define SOURCE \
  "fakesrc format=time num-buffers=50 sizetype=fixed sizemax=256 " \
  "filltype=zero ! " \
  "video/x-raw,format=GRAY8,width=32,height=8,framerate=30/1 "
#define OR(bits) " ! clbitwise operation=or scalar=" #bits
#define SINK(value) " ! fakesink name=is" #value

/* Each element named after a value must see only that value. */
static const struct {
  const gchar *launch;
  guint64 launches;
} pipelines[] = {
  { SOURCE OR (1) OR (2) OR (4) OR (8) OR (16) SINK (31), 1 },
  { SOURCE OR (1) " ! clconvert gain=2 ! clconvert offset=1" SINK (3), 1 },
  { SOURCE OR (1) " ! queue" OR (2) SINK (3), 1 },
  { SOURCE OR (1) " ! tee name=t ! queue" OR (2) SINK (3) " t. ! queue" OR (4)
          SINK (5),
      2 },
  { SOURCE OR (1) " ! tee name=t ! queue" OR (2)
          SINK (3) " t. ! queue" SINK (1),
      2 },
  { SOURCE OR (1) OR (2) " ! identity name=is3" OR (4) SINK (7), 2 },
  { SOURCE OR (1) " ! videocrop left=1 ! videoscale method=nearest-neighbour ! "
                  "video/x-raw,width=32" OR (2) SINK (3),
      2 },
  { SOURCE OR (1) OR (2) " ! clmedian" OR (4) SINK (7), 3 },
};

static gint frames_seen, frames_wrong;

static GstPadProbeReturn
check_frame (GstPad *pad, GstPadProbeInfo *info, gpointer value)
{
  guint8 expected[256];

  memset (expected, GPOINTER_TO_INT (value), sizeof expected);
  g_atomic_int_inc (&frames_seen);
  g_atomic_int_add (&frames_wrong,
      gst_buffer_memcmp (info->data, 0, expected, sizeof expected) != 0);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (test_every_reader_sees_the_right_frame)
{
  guint index = __i__ / TEST_N_MODES;
  gint watched = 0;

  frames_seen = frames_wrong = 0;
  test_set_mode (__i__ % TEST_N_MODES);
  g_autoptr (GstElement) pipeline =
      test_pipeline_new ("%s", pipelines[index].launch);
  for (GList *child = GST_BIN_CHILDREN (pipeline); child; child = child->next) {
    const gchar *name = GST_OBJECT_NAME (child->data);

    if (g_str_has_prefix (name, "is")) {
      gst_pad_add_probe (GST_ELEMENT (child->data)->sinkpads->data,
          GST_PAD_PROBE_TYPE_BUFFER, check_frame,
          GINT_TO_POINTER (g_ascii_strtoll (name + 2, NULL, 10)), NULL);
      watched++;
    }
  }

  fail_unless (test_pipeline_run (pipeline) == NULL);
  fail_unless_equals_int (frames_seen, 50 * watched);
  fail_unless_equals_int (frames_wrong, 0);
  /* A few more launches may fill tables. */
  fail_unless_equals_uint64 (
      test_stat (pipeline, "launches") / 50, pipelines[index].launches);
}
GST_END_TEST;

GST_START_TEST (test_off_switch)
{
  g_setenv ("GST_CL_FUSION", "0", TRUE);
  g_autoptr (GstElement) pipeline =
      test_pipeline_new ("%s", pipelines[0].launch);

  fail_unless (test_pipeline_run (pipeline) == NULL);
  fail_unless_equals_uint64 (test_stat (pipeline, "launches") / 50, 5);
}
GST_END_TEST;

/* The queue never lets a frame through, as if its consumer were slow. */
GST_START_TEST (test_a_bounded_pool_is_not_starved)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 32x8");
  g_autoptr (GstBufferPool) pool = gst_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);
  GstBufferPoolAcquireParams no_wait = {
    .flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT
  };

  test_set_mode (__i__);
  g_autoptr (GstHarness) harness =
      test_harness_new ("clbitwise ! queue min-threshold-buffers=100 ! clclz");
  gst_buffer_pool_config_set_params (config, caps, 256, 2, 2);
  fail_unless (gst_buffer_pool_set_config (pool, config) &&
      gst_buffer_pool_set_active (pool, TRUE));
  for (gint i = 0; i < 10; i++) {
    GstBuffer *buffer = NULL;

    fail_unless_equals_int (
        gst_buffer_pool_acquire_buffer (pool, &buffer, &no_wait), GST_FLOW_OK);
    fail_unless_equals_int (test_push (harness, caps, buffer), GST_FLOW_OK);
  }
  gst_buffer_pool_set_active (pool, FALSE);
}
GST_END_TEST;

static Suite *
fusion_suite (void)
{
  Suite *suite = suite_create ("fusion");
  TCase *tcase = test_case_new_shared (suite, "general");

  test_add_some (tcase, test_random_chains, 15, 4);
  sweep_add (
      tcase, test_every_reader_sees_the_right_frame, G_N_ELEMENTS (pipelines));
  tcase_add_test (tcase, test_off_switch);
  test_add_in_all_modes (tcase, test_a_bounded_pool_is_not_starved);
  return suite;
}

GST_CHECK_MAIN (fusion)
