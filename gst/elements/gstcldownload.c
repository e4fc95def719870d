/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cldownload
 *
 * Gives frames under system-memory caps, and starts to read them back. The
 * other elements do that themselves when downstream needs it.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! clmedian ! cldownload ! fakesink
 * ```
 */
#include "gstclelements.h"

G_DECLARE_FINAL_TYPE (
    GstCLDownload, gst_cl_download, GST, CL_DOWNLOAD, GstCLFilter)

struct _GstCLDownload {
  GstCLFilter parent;
};

G_DEFINE_TYPE (GstCLDownload, gst_cl_download, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    cldownload, "cldownload", GST_RANK_NONE, gst_cl_download_get_type ())

static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  return GST_CL_OUTPUT_FORWARD;
}

static void
gst_cl_download_class_init (GstCLDownloadClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL download", "Filter/Video", "Brings frames back to system memory",
      GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->caps_memory = GST_CL_CAPS_MEMORY_SYSTEM;
  filter_class->choose_output = choose_output;
}

static void
gst_cl_download_init (GstCLDownload *self)
{
  gst_cl_filter_set_passes_frames_on (GST_CL_FILTER (self), TRUE);
}
