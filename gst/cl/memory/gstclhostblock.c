/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclhostblock-private.h"

#include <gst/cl/device/gstclcontext-private.h>
#include <gst/cl/device/gstclprocess-private.h>

#include <string.h>
#include <sys/mman.h>

/* Integrated GPUs share host memory only in whole pages, and a CPU streams
 * through huge ones faster. */
#define PAGE 4096
#define HUGE_PAGE (2 << 20)

/* Transfers from pinned memory are several times faster, and asynchronous. */
static gboolean
pin (GstCLHostBlock *block, GstCLContext *context, gsize size)
{
  cl_int status;

  block->pinned = clCreateBuffer (
      context->handle, CL_MEM_ALLOC_HOST_PTR, size, NULL, &status);
  if (status == CL_SUCCESS) {
    block->bytes =
        clEnqueueMapBuffer (context->pinning_queue, block->pinned, CL_TRUE,
            CL_MAP_WRITE_INVALIDATE_REGION, 0, size, 0, NULL, NULL, &status);
  }
  if (status == CL_SUCCESS) {
    memset (block->bytes, 0, size);
    return TRUE;
  }

  g_clear_pointer (&block->pinned, clReleaseMemObject);
  g_atomic_int_compare_and_exchange (
      &context->pinning, GST_CL_PINNING_WORKS, GST_CL_PINNING_FAILED);
  return FALSE;
}

static gboolean
allocate (GstCLHostBlock *block, gsize size, gsize align, GError **error)
{
  gsize page = size >= HUGE_PAGE * 3 / 4 ? HUGE_PAGE : PAGE;
  gsize alignment = MAX (align + 1, page);
  gsize rounded = GST_ROUND_UP_N (size, page);

  block->allocation = g_try_malloc0 (rounded + alignment);
  if (!block->allocation) {
    return gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "The host has no memory left for %" G_GSIZE_FORMAT " bytes. Use "
        "smaller frames or fewer streams.",
        size);
  }
  block->bytes = (guint8 *) block->allocation +
      (-(guintptr) block->allocation & (alignment - 1));
#ifdef MADV_HUGEPAGE
  if (page == HUGE_PAGE)
    madvise (block->bytes, rounded, MADV_HUGEPAGE);
#endif
  return TRUE;
}

guint8 *
gst_cl_host_block_init (GstCLHostBlock *block, GstCLContext *context,
    gsize size, gsize align, GError **error)
{
  gboolean wants_pinning =
      (context->traits & GST_CL_TRAIT_DISCRETE) && !gst_cl_process_is_forked ();

  return (wants_pinning && pin (block, context, size)) ||
          allocate (block, size, align, error)
      ? block->bytes
      : NULL;
}

void
gst_cl_host_block_clear (GstCLHostBlock *block, GstCLContext *context)
{
  if (block->pinned && !gst_cl_process_is_forked ()) {
    clEnqueueUnmapMemObject (
        context->pinning_queue, block->pinned, block->bytes, 0, NULL, NULL);
    clFinish (context->pinning_queue);
    clReleaseMemObject (block->pinned);
  }
  g_free (block->allocation);
}
