/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clclz
 *
 * Counts the leading zeros of each integer sample, within its width. Zero gives
 * the width, and a negative sample gives 0.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! clclz ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/pointwise/gstclsimpleops.h>

G_DECLARE_FINAL_TYPE (GstCLClz, gst_cl_clz, GST, CL_CLZ, GstCLFilter)

struct _GstCLClz {
  GstCLFilter parent;
};

G_DEFINE_TYPE (GstCLClz, gst_cl_clz, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clclz, "clclz", GST_RANK_NONE, gst_cl_clz_get_type ())

static gboolean
describe_step (GstCLFilter *filter, GstCLStep *step, GError **error)
{
  return gst_cl_clz_step (step, &filter->in_info, error);
}

static void
gst_cl_clz_class_init (GstCLClzClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL count leading zeros", "Filter/Effect/Video",
      "Counts the leading zero bits of each sample", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->describe_step = describe_step;
}

static void
gst_cl_clz_init (GstCLClz *self)
{
}
