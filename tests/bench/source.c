/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "source.h"

#include <gst/base/gstpushsrc.h>
#include <string.h>
#include <sys/mman.h>

/* Together these frames are larger than a GPU's cache. */
#define RESIDENT_FRAMES 8
/* NumPy asks for huge pages for a peer's frames from this size on. */
#define HUGE_FRAME (4 << 20)
#define PAGE 4096

enum {
  PROP_LOCATION = 1,
  PROP_CAPS,
  PROP_MEMORY,
  PROP_RATE
};

G_DECLARE_FINAL_TYPE (BenchSource, bench_source, BENCH, SOURCE, GstPushSrc)

struct _BenchSource {
  GstPushSrc parent;
  gchar *bytes;
  gsize size;
  GstCaps *caps;
  /* "system": plain memory. "pool": downstream's pool, written for each frame
   * as a camera would. "resident": that pool, written once. */
  gchar *memory;
  /* Frames per second, or 0 for as fast as possible. */
  guint rate;
  GstBuffer *frames[RESIDENT_FRAMES];
  guint64 count;
  gint64 next_departure;
};

G_DEFINE_TYPE (BenchSource, bench_source, GST_TYPE_PUSH_SRC)

gint64
bench_source_departure (GstBuffer *buffer)
{
  return (gint64) GST_BUFFER_OFFSET_END (buffer);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  BenchSource *self = BENCH_SOURCE (object);

  if (id == PROP_LOCATION &&
      !g_file_get_contents (
          g_value_get_string (value), &self->bytes, &self->size, NULL))
    g_error ("cannot read %s", g_value_get_string (value));
  else if (id == PROP_CAPS)
    self->caps = g_value_dup_boxed (value);
  else if (id == PROP_MEMORY)
    self->memory = g_value_dup_string (value);
  else if (id == PROP_RATE)
    self->rate = g_value_get_uint (value);
}

static GstCaps *
get_caps (GstBaseSrc *source, GstCaps *filter)
{
  GstCaps *caps = BENCH_SOURCE (source)->caps;

  return filter ? gst_caps_intersect (caps, filter) : gst_caps_ref (caps);
}

/* The pixels are written only the first time; a source's own work is not what
 * is measured. */
static GstBuffer *
take_from_pool (BenchSource *self)
{
  g_autoptr (GstBufferPool) pool =
      gst_base_src_get_buffer_pool (GST_BASE_SRC (self));
  GQuark written = g_quark_from_static_string ("bench-written");
  GstBuffer *buffer = NULL;
  GstMapInfo map;

  if (!pool ||
      gst_buffer_pool_acquire_buffer (pool, &buffer, NULL) != GST_FLOW_OK)
    return NULL;
  if (!gst_buffer_map (buffer, &map, GST_MAP_WRITE))
    g_error ("cannot write to downstream's pool");
  if (!gst_mini_object_get_qdata (GST_MINI_OBJECT (map.memory), written))
    memcpy (map.data, self->bytes, MIN (self->size, map.size));
  gst_mini_object_set_qdata (GST_MINI_OBJECT (map.memory), written, self, NULL);
  gst_buffer_unmap (buffer, &map);
  return buffer;
}

static GstBuffer *
copy_frame (const BenchSource *self)
{
  guint8 *bytes = g_malloc (self->size);
  gsize head = -(guintptr) bytes % PAGE;

  if (self->size >= HUGE_FRAME)
    madvise (bytes + head, self->size - head, MADV_HUGEPAGE);
  return gst_buffer_new_wrapped (
      memcpy (bytes, self->bytes, self->size), self->size);
}

static GstBuffer *
next_frame (BenchSource *self)
{
  gboolean resident = g_str_equal (self->memory, "resident");
  GstBuffer **frame =
      &self->frames[resident ? self->count % RESIDENT_FRAMES : 0];

  if (g_str_equal (self->memory, "pool"))
    return take_from_pool (self);
  if (!*frame)
    *frame = resident ? take_from_pool (self) : copy_frame (self);
  return *frame ? gst_buffer_copy (*frame) : NULL;
}

static GstFlowReturn
create (GstPushSrc *source, GstBuffer **buffer)
{
  BenchSource *self = BENCH_SOURCE (source);
  gint64 now = g_get_monotonic_time ();

  if (self->rate) {
    self->next_departure =
        MAX (now, self->next_departure + G_USEC_PER_SEC / self->rate);
    g_usleep (self->next_departure - now);
  }
  if (!(*buffer = next_frame (self)))
    return GST_FLOW_FLUSHING;
  GST_BUFFER_PTS (*buffer) =
      gst_util_uint64_scale (self->count++, GST_SECOND, 30);
  GST_BUFFER_DURATION (*buffer) = GST_SECOND / 30;
  GST_BUFFER_OFFSET_END (*buffer) = g_get_monotonic_time ();
  return GST_FLOW_OK;
}

static void
bench_source_class_init (BenchSourceClass *klass)
{
  static GstStaticPadTemplate pad = GST_STATIC_PAD_TEMPLATE (
      "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = set_property;
  GST_BASE_SRC_CLASS (klass)->get_caps = get_caps;
  GST_PUSH_SRC_CLASS (klass)->create = create;
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &pad);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Benchmark source", "Source", "Repeats a frame",
      "The gst-opencl authors");
  g_object_class_install_property (object_class, PROP_LOCATION,
      g_param_spec_string ("location", NULL, NULL, NULL, G_PARAM_WRITABLE));
  g_object_class_install_property (object_class, PROP_CAPS,
      g_param_spec_boxed ("caps", NULL, NULL, GST_TYPE_CAPS, G_PARAM_WRITABLE));
  g_object_class_install_property (object_class, PROP_MEMORY,
      g_param_spec_string ("memory", NULL, NULL, "system",
          G_PARAM_WRITABLE | G_PARAM_CONSTRUCT));
  g_object_class_install_property (object_class, PROP_RATE,
      g_param_spec_uint ("rate", NULL, NULL, 0, 1000, 0, G_PARAM_WRITABLE));
}

static void
bench_source_init (BenchSource *self)
{
  gst_base_src_set_format (GST_BASE_SRC (self), GST_FORMAT_TIME);
}

void
bench_source_register (void)
{
  gst_element_register (
      NULL, "benchsrc", GST_RANK_NONE, bench_source_get_type ());
}
