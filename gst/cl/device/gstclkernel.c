/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclkernel.h"

#include "gstclcontext-private.h"
#include <gst/cl/gstclerror.h>
#include "gstclprogram-private.h"

#include "kernels/common.cl.h"

struct _GstCLKernel {
  cl_kernel handle;
  gsize max_group_size;
};

void
gst_cl_source_define (GString *source, const gchar *name, gint64 value)
{
  g_string_append_printf (
      source, "#define %s %" G_GINT64_FORMAT "\n", name, value);
}

guint
gst_cl_context_get_byte_lanes (GstCLContext *context)
{
  return context->device->is_pocl &&
          !(context->traits &
              (GST_CL_TRAIT_PORTABLE | GST_CL_TRAIT_GPU_SCHEDULE))
      ? 32
      : 16;
}

GstCLKernel *
gst_cl_kernel_new (GstCLContext *context, const gchar *source,
    const gchar *name, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gboolean portable = gst_cl_context_has_trait (context, GST_CL_TRAIT_PORTABLE);

  gst_cl_source_define (text, "GPU_SCHEDULE",
      gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE));
  gst_cl_source_define (text, "PORTABLE", portable);
  gst_cl_source_define (text, "NVIDIA_CAPABILITY",
      portable ? 0 : context->device->nvidia_capability);
  g_string_append (text, common_cl);
  g_string_append (text, source);

  cl_program program = gst_cl_program_obtain (context, text->str, error);
  if (!program)
    return NULL;

  g_autoptr (GstCLKernel) kernel = g_new0 (GstCLKernel, 1);
  cl_int status;
  kernel->handle = clCreateKernel (program, name, &status);
  if (status == CL_SUCCESS) {
    status = clGetKernelWorkGroupInfo (kernel->handle, context->device->id,
        CL_KERNEL_WORK_GROUP_SIZE, sizeof kernel->max_group_size,
        &kernel->max_group_size, NULL);
  }
  if (!gst_cl_check (status, "create a kernel", error)) {
    g_prefix_error (error, "Kernel \"%s\": ", name);
    return NULL;
  }
  return g_steal_pointer (&kernel);
}

void
gst_cl_kernel_free (GstCLKernel *kernel)
{
  g_clear_pointer (&kernel->handle, clReleaseKernel);
  g_free (kernel);
}

cl_kernel
gst_cl_kernel_get_handle (GstCLKernel *kernel)
{
  return kernel->handle;
}

gsize
gst_cl_kernel_get_max_group_size (GstCLKernel *kernel)
{
  return kernel->max_group_size;
}
