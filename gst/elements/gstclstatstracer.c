/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:tracer-clstats
 *
 * Logs, as each OpenCL element stops, how many kernels it launched, how long
 * they took on the device, and how many bytes it moved.
 *
 * ```
 * GST_TRACERS=clstats GST_DEBUG=GST_TRACER:7 gst-launch-1.0 \
 *     videotestsrc num-buffers=100 ! clmedian ! fakesink
 * ```
 */
#include "gstclelements.h"

typedef struct {
  GstTracer parent;
} GstCLStatsTracer;

typedef struct {
  GstTracerClass parent_class;
} GstCLStatsTracerClass;

static GstTracerRecord *record;

GType gst_cl_stats_tracer_get_type (void);
G_DEFINE_TYPE (GstCLStatsTracer, gst_cl_stats_tracer, GST_TYPE_TRACER)

static guint64
field (const GstStructure *stats, const gchar *name)
{
  return g_value_get_uint64 (gst_structure_get_value (stats, name));
}

static void
state_changed (GstTracer *tracer, GstClockTime time, GstElement *element,
    GstStateChange change, GstStateChangeReturn result)
{
  g_autoptr (GstStructure) stats = NULL;

  if (change != GST_STATE_CHANGE_PAUSED_TO_READY || !GST_IS_CL_FILTER (element))
    return;

  g_autofree gchar *name = gst_element_get_name (element);
  g_object_get (element, "stats", &stats, NULL);
  gst_tracer_record_log (record, name, field (stats, "launches"),
      field (stats, "kernel-time"), field (stats, "bytes-uploaded"),
      field (stats, "bytes-downloaded"), field (stats, "bytes-staged"));
}

static GstStructure *
counter (const gchar *description)
{
  return gst_structure_new ("value", "type", G_TYPE_GTYPE, G_TYPE_UINT64,
      "description", G_TYPE_STRING, description, NULL);
}

static void
gst_cl_stats_tracer_class_init (GstCLStatsTracerClass *klass)
{
  record =
      gst_tracer_record_new ("clstats.class", "element", GST_TYPE_STRUCTURE,
          gst_structure_new ("scope", "type", G_TYPE_GTYPE, G_TYPE_STRING,
              "related-to", GST_TYPE_TRACER_VALUE_SCOPE,
              GST_TRACER_VALUE_SCOPE_ELEMENT, NULL),
          "launches", GST_TYPE_STRUCTURE, counter ("kernels launched"),
          "kernel-time", GST_TYPE_STRUCTURE, counter ("nanoseconds in kernels"),
          "bytes-uploaded", GST_TYPE_STRUCTURE,
          counter ("bytes sent to the device"), "bytes-downloaded",
          GST_TYPE_STRUCTURE, counter ("bytes read back"), "bytes-staged",
          GST_TYPE_STRUCTURE, counter ("bytes copied on the host"), NULL);
  GST_OBJECT_FLAG_SET (record, GST_OBJECT_FLAG_MAY_BE_LEAKED);
}

static void
gst_cl_stats_tracer_init (GstCLStatsTracer *self)
{
  gst_cl_stats_enable_timing ();
  gst_tracing_register_hook (GST_TRACER (self), "element-change-state-post",
      G_CALLBACK (state_changed));
}

gboolean
gst_cl_stats_tracer_register (GstPlugin *plugin)
{
  return gst_tracer_register (
      plugin, "clstats", gst_cl_stats_tracer_get_type ());
}
