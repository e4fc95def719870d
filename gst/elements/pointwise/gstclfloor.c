/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clfloor
 *
 * Rounds each sample toward minus infinity. Plain integers pass through, and
 * quantized samples are rounded as the real numbers that they mean.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! clconvert gain=0.1 ! \
 *     other/tensors,types=float32 ! clfloor ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/pointwise/gstclsimpleops.h>

G_DECLARE_FINAL_TYPE (GstCLFloor, gst_cl_floor, GST, CL_FLOOR, GstCLFilter)

struct _GstCLFloor {
  GstCLFilter parent;
};

G_DEFINE_TYPE (GstCLFloor, gst_cl_floor, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clfloor, "clfloor", GST_RANK_NONE, gst_cl_floor_get_type ())

static gboolean
describe_step (GstCLFilter *filter, GstCLStep *step, GError **error)
{
  gst_cl_floor_step (step, &filter->in_info);
  return TRUE;
}

static void
gst_cl_floor_class_init (GstCLFloorClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL floor", "Filter/Effect/Video",
      "Rounds each sample toward minus infinity", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->describe_step = describe_step;
}

static void
gst_cl_floor_init (GstCLFloor *self)
{
}
