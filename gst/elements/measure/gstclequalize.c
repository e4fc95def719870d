/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clequalize
 *
 * Spreads a picture over the range from black to white: by a stretch between
 * two percentiles, by histogram equalization, or by CLAHE.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! clequalize method=clahe ! \
 *     fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/measure/gstclequalizeop.h>
#include <math.h>

/* For frames that have neither times nor a rate. */
#define DEFAULT_FRAME_DURATION (GST_SECOND / 30)

typedef struct {
  GstCLEqualizeParams params;
  gdouble smoothing;
} Settings;

static const GEnumValue methods[] = {
  { GST_CL_EQUALIZE_STRETCH, "A straight line between two percentiles",
      "stretch" },
  { GST_CL_EQUALIZE_HISTOGRAM, "Histogram equalization", "histogram" },
  { GST_CL_EQUALIZE_CLAHE, "Equalization in tiles, with limited contrast",
      "clahe" },
  { 0 },
};

G_DECLARE_FINAL_TYPE (
    GstCLEqualize, gst_cl_equalize, GST, CL_EQUALIZE, GstCLFilter)

struct _GstCLEqualize {
  GstCLFilter parent;
  GstCLEqualizeOp *op;
  gboolean has_history;
  GstClockTime last_time;
};

G_DEFINE_TYPE (GstCLEqualize, gst_cl_equalize, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clequalize, "clequalize", GST_RANK_NONE, gst_cl_equalize_get_type ())

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&GST_CL_EQUALIZE (filter)->op, gst_cl_equalize_op_free);
}

static void
restart (GstCLFilter *filter)
{
  GST_CL_EQUALIZE (filter)->has_history = FALSE;
}

static gboolean
update (GstCLFilter *filter, GError **error)
{
  GstCLEqualize *self = GST_CL_EQUALIZE (filter);
  const GstCLEqualizeParams *params = &((Settings *) filter->settings)->params;

  if (params->low > params->high) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The percentile low=%g is above high=%g. Swap them.", params->low,
        params->high);
  }
  if (!self->op || !gst_cl_equalize_op_suits (self->op, params)) {
    reset (filter);
    restart (filter);
    self->op = gst_cl_equalize_op_new (
        filter->context, &filter->in_info, params, error);
  }
  return self->op != NULL;
}

static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  return GST_CL_OUTPUT_IN_PLACE;
}

/* The time since the frame before. It is never 0, or the stretch would stick.
 */
static GstClockTime
get_elapsed (GstCLEqualize *self, GstBuffer *frame)
{
  g_autoptr (GstCaps) caps = NULL;
  GstClockTime now = GST_BUFFER_PTS (frame), last = self->last_time;
  gint frames, seconds;

  if (GST_CLOCK_TIME_IS_VALID (now) && GST_CLOCK_TIME_IS_VALID (last) &&
      now != last)
    return MAX (now, last) - MIN (now, last);
  caps = gst_pad_get_current_caps (GST_BASE_TRANSFORM_SINK_PAD (self));
  if (caps &&
      gst_structure_get_fraction (
          gst_caps_get_structure (caps, 0), "framerate", &frames, &seconds) &&
      frames > 0)
    return gst_util_uint64_scale_int_ceil (GST_SECOND, seconds, frames);
  return DEFAULT_FRAME_DURATION;
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  GstCLEqualize *self = GST_CL_EQUALIZE (filter);
  const Settings *settings = filter->settings;
  GstCLEqualizeParams params = settings->params;

  params.weight = self->has_history && settings->smoothing > 0
      ? -expm1 (-(gdouble) get_elapsed (self, out->buffer) / GST_SECOND /
            settings->smoothing)
      : 1;
  self->has_history = TRUE;
  self->last_time = GST_BUFFER_PTS (out->buffer);
  return gst_cl_equalize_op_run (
      self->op, filter->queue, &params, in, out, error);
}

static void
gst_cl_equalize_class_init (GstCLEqualizeClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL automatic contrast", "Filter/Effect/Video",
      "Stretches or equalizes a picture to the whole range", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->update = update;
  filter_class->choose_output = choose_output;
  filter_class->process = process;
  filter_class->restart = restart;
  filter_class->reset = reset;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (Settings, params.method),
      g_param_spec_enum ("method", "Method", "How the contrast is raised",
          gst_cl_register_enum ("GstCLEqualizeMethod", methods),
          GST_CL_EQUALIZE_STRETCH, GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (Settings, params.low),
      g_param_spec_double ("low", "Low",
          "The percentile that a stretch makes black", 0, 100, 1,
          GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (Settings, params.high),
      g_param_spec_double ("high", "High",
          "The percentile that a stretch makes white", 0, 100, 99,
          GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, smoothing),
      g_param_spec_double ("smoothing", "Smoothing",
          "The time constant in seconds with which a stretch follows the "
          "picture; 0 for none",
          0, 86400, 0.5, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (Settings, params.per_component),
      g_param_spec_boolean ("per-component", "Per component",
          "Treat red, green and blue separately, which balances white", FALSE,
          GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (Settings, params.ignore_zero),
      g_param_spec_boolean ("ignore-zero", "Ignore zero",
          "Leave zeros out and keep them, as holes in a depth map", FALSE,
          GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (Settings, params.clip_limit),
      g_param_spec_double ("clip-limit", "Clip limit",
          "The most that CLAHE counts of a level, as a multiple of the mean; 0 "
          "for no limit",
          0, 65536, 2, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (Settings, params.tiles),
      g_param_spec_uint ("tiles", "Tiles", "CLAHE's tiles across and down", 1,
          GST_CL_EQUALIZE_MAX_TILES, 8, GST_CL_PARAM_PLAYING));
}

static void
gst_cl_equalize_init (GstCLEqualize *self)
{
}
