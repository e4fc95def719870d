/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcall-private.h"

#include "gstclkernel-private.h"

#include <string.h>

#define HEAD_WORDS 2

static gsize
count_words (gsize size)
{
  return (size + sizeof (gsize) - 1) / sizeof (gsize);
}

GstCLCall *
gst_cl_call_new (GstCLKernel *kernel, guint n_args, gsize size)
{
  gsize n_words = (gsize) n_args * (HEAD_WORDS + 1) + count_words (size);
  GstCLCall *call = g_malloc (sizeof *call + n_words * sizeof (gsize));

  *call = (GstCLCall){ gst_cl_kernel_ref (kernel) };
  return call;
}

void
gst_cl_call_free (GstCLCall *call)
{
  gst_cl_kernel_free (call->kernel);
  g_free (call);
}

void
gst_cl_call_add_arg (GstCLCall *call, gconstpointer value, gsize size)
{
  call->words[call->length++] = size;
  call->words[call->length++] = value != NULL;
  if (value) {
    memcpy (call->words + call->length, value, size);
    call->length += count_words (size);
  } else {
    call->local_bytes += size;
  }
}

static cl_int
set_args (const GstCLCall *call)
{
  const gsize *next = call->words, *end = next + call->length;
  cl_int status = CL_SUCCESS;

  for (cl_uint i = 0; next < end && status == CL_SUCCESS; i++) {
    const gsize size = next[0], *value = next[1] ? next + HEAD_WORDS : NULL;

    status = clSetKernelArg (call->kernel->handle, i, size, value);
    next += HEAD_WORDS + (value ? count_words (size) : 0);
  }
  return status;
}

cl_int
gst_cl_call_enqueue (const GstCLCall *call, cl_command_queue commands,
    cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  const GstCLKernel *kernel = call->kernel;
  cl_int status = set_args (call);

  if (status != CL_SUCCESS)
    return status;
  if (kernel->kin)
    return gst_cl_kin_enqueue (kernel->kin, commands, kernel->handle,
        call->items, call->group, n_waits, waits, event, call->is_unwatched);
  return clEnqueueNDRangeKernel (commands, kernel->handle, 3, NULL, call->items,
      call->group, n_waits, waits, event);
}
