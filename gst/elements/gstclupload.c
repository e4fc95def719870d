/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clupload
 *
 * Puts frames in OpenCL memory. The other elements do that themselves; use
 * this one to upload once before a tee, or for an application.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! clupload ! clmedian ! fakesink
 * ```
 */
#include "gstclelements.h"

G_DECLARE_FINAL_TYPE (GstCLUpload, gst_cl_upload, GST, CL_UPLOAD, GstCLFilter)

struct _GstCLUpload {
  GstCLFilter parent;
};

G_DEFINE_TYPE (GstCLUpload, gst_cl_upload, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clupload, "clupload", GST_RANK_NONE, gst_cl_upload_get_type ())

static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  return GST_CL_OUTPUT_IMPORT;
}

static void
gst_cl_upload_class_init (GstCLUploadClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL upload", "Filter/Video", "Puts frames in OpenCL memory",
      GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->caps_memory = GST_CL_CAPS_MEMORY_OPENCL;
  filter_class->choose_output = choose_output;
}

static void
gst_cl_upload_init (GstCLUpload *self)
{
  gst_cl_filter_set_passes_frames_on (GST_CL_FILTER (self), TRUE);
}
