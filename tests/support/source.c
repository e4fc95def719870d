/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "source.h"

#include <gst/base/base.h>

enum {
  PROP_FORMATS = 1,
  PROP_PERIOD,
  PROP_LENGTH,
  PROP_SEED,
};

G_DECLARE_FINAL_TYPE (TestSource, test_source, TEST, SOURCE, GstPushSrc)

struct _TestSource {
  GstPushSrc parent;
  GPtrArray *formats; /* GstCaps */
  guint period, length, seed;

  guint index;
  guint64 serial;
};

G_DEFINE_TYPE (TestSource, test_source, GST_TYPE_PUSH_SRC)

GstClockTime
test_source_get_time (guint index)
{
  return gst_util_uint64_scale_int (index, GST_SECOND, TEST_FRAME_RATE);
}

guint
test_source_get_index (GstClockTime time)
{
  return gst_util_uint64_scale_int_round (time, TEST_FRAME_RATE, GST_SECOND);
}

static GstCaps *
caps_at (TestSource *self, guint index)
{
  return self->formats->pdata[index / self->period % self->formats->len];
}

static GstBuffer *
buffer_at (TestSource *self, guint index, TestPlacement *placement)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (self->seed * 65537 + index);

  *placement = g_rand_boolean (rand)
      ? TEST_TIGHT
      : g_rand_int_range (rand, 0, TEST_N_PLACEMENTS);
  return test_random_buffer (caps_at (self, index), rand, *placement);
}

RefFrame *
test_source_get_frame (GstElement *source, guint index)
{
  TestSource *self = TEST_SOURCE (source);
  TestPlacement placement;
  g_autoptr (GstBuffer) buffer = buffer_at (self, index, &placement);

  return test_read_frame (caps_at (self, index), buffer);
}

static gboolean
negotiate (GstBaseSrc *base)
{
  TestSource *self = TEST_SOURCE (base);

  return gst_base_src_set_caps (base, caps_at (self, self->index));
}

static GstFlowReturn
move_to_pool (GstBaseSrc *base, GstBuffer **buffer)
{
  g_autoptr (GstBufferPool) pool = gst_base_src_get_buffer_pool (base);
  g_autoptr (GstBuffer) pooled = NULL;
  GstMapInfo map;

  if (!pool)
    return GST_FLOW_OK;

  g_autoptr (GstBuffer) original = g_steal_pointer (buffer);
  GstFlowReturn flow = gst_buffer_pool_acquire_buffer (pool, &pooled, NULL);
  if (flow != GST_FLOW_OK)
    return flow;
  if (!gst_buffer_map (pooled, &map, GST_MAP_WRITE))
    return GST_FLOW_ERROR;
  gst_buffer_extract (original, 0, map.data, map.size);
  gst_buffer_unmap (pooled, &map);
  *buffer = g_steal_pointer (&pooled);
  return GST_FLOW_OK;
}

static GstFlowReturn
create (GstPushSrc *push, GstBuffer **buffer)
{
  TestSource *self = TEST_SOURCE (push);
  GstBaseSrc *base = GST_BASE_SRC (push);
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (base->srcpad);
  TestPlacement placement;

  /* A live source that resumes is asked for a frame even after its segment. */
  if (self->index >= self->length ||
      test_source_get_time (self->index) >= base->segment.stop)
    return GST_FLOW_EOS;
  if ((!current || !gst_caps_is_equal (current, caps_at (self, self->index))) &&
      !gst_base_src_negotiate (base)) {
    return GST_PAD_IS_FLUSHING (base->srcpad) ? GST_FLOW_FLUSHING
                                              : GST_FLOW_NOT_NEGOTIATED;
  }

  *buffer = buffer_at (self, self->index, &placement);
  GstFlowReturn flow =
      placement == TEST_TIGHT ? move_to_pool (base, buffer) : GST_FLOW_OK;
  if (flow != GST_FLOW_OK)
    return flow;

  GST_BUFFER_OFFSET (*buffer) = self->serial++;
  GST_BUFFER_PTS (*buffer) = test_source_get_time (self->index);
  GST_BUFFER_DURATION (*buffer) =
      test_source_get_time (self->index + 1) - GST_BUFFER_PTS (*buffer);
  return GST_FLOW_OK;
}

/* A frame counts only once it leaves: GStreamer 1.28 drops one that a live
 * source made while it was paused. */
static GstPadProbeReturn
advance (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  TEST_SOURCE (data)->index++;
  return GST_PAD_PROBE_OK;
}

static gboolean
is_seekable (GstBaseSrc *base)
{
  return TRUE;
}

static gboolean
do_seek (GstBaseSrc *base, GstSegment *segment)
{
  segment->time = segment->start;
  TEST_SOURCE (base)->index = test_source_get_index (segment->position);
  return TRUE;
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  TestSource *self = TEST_SOURCE (object);
  guint *numbers[] = { [PROP_PERIOD] = &self->period,
    [PROP_LENGTH] = &self->length,
    [PROP_SEED] = &self->seed };

  if (id != PROP_FORMATS) {
    *numbers[id] = g_value_get_uint (value);
    return;
  }

  g_auto (GStrv) formats = g_strsplit (g_value_get_string (value), "|", -1);
  for (guint i = 0; formats[i]; i++)
    g_ptr_array_add (self->formats, test_caps ("%s", formats[i]));
}

static void
finalize (GObject *object)
{
  g_ptr_array_unref (TEST_SOURCE (object)->formats);
  G_OBJECT_CLASS (test_source_parent_class)->finalize (object);
}

static void
add_number (GObjectClass *klass, guint id, const gchar *name, guint initial)
{
  g_object_class_install_property (klass, id,
      g_param_spec_uint (name, NULL, NULL, 0, G_MAXUINT, initial,
          G_PARAM_WRITABLE | G_PARAM_CONSTRUCT));
}

static void
test_source_class_init (TestSourceClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  object_class->set_property = set_property;
  object_class->finalize = finalize;
  GST_BASE_SRC_CLASS (klass)->negotiate = negotiate;
  GST_BASE_SRC_CLASS (klass)->is_seekable = is_seekable;
  GST_BASE_SRC_CLASS (klass)->do_seek = do_seek;
  GST_PUSH_SRC_CLASS (klass)->create = create;

  g_object_class_install_property (object_class, PROP_FORMATS,
      g_param_spec_string ("formats", NULL, NULL, NULL, G_PARAM_WRITABLE));
  add_number (object_class, PROP_PERIOD, "period", 2);
  add_number (object_class, PROP_LENGTH, "length", 3);
  add_number (object_class, PROP_SEED, "seed", 1);
  gst_element_class_set_static_metadata (element_class, "Seeded source",
      "Source", "Random frames that can be made again", PACKAGE);
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_CAPS_ANY));
}

static void
test_source_init (TestSource *self)
{
  self->formats =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  gst_base_src_set_format (GST_BASE_SRC (self), GST_FORMAT_TIME);
  gst_pad_add_probe (
      GST_BASE_SRC_PAD (self), GST_PAD_PROBE_TYPE_BUFFER, advance, self, NULL);
}

void
test_source_register (void)
{
  gst_element_register (
      NULL, "seededsrc", GST_RANK_NONE, test_source_get_type ());
}
