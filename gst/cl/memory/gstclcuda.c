/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcuda-private.h"

#include "gstclallocator-private.h"
#include "gstclbufferpool-private.h"
#include "gstclexternal-private.h"
#include <gst/cl/device/gstclcontext-private.h>

#include <CL/cl_ext.h>
#include <gst/cuda/gstcuda.h>
#include <string.h>

/* GStreamer allocates pictures, and no grey ones, so the bytes are asked for as
 * rows of RGBA. */
#define ROW_BYTES 4096

/* The backing whose copy on the device is CUDA's. */
typedef struct {
  GstCLMemory memory;
  GstCLHostBlock block;
  GstMemory *cuda;
  GstCLExternal *external;
  /* The channel that has acquired it for OpenCL, or NULL. */
  GstCLChannel *holder;
} Shared;

static gboolean
shared_make_host (GstCLMemory *self, GError **error)
{
  self->host = gst_cl_host_block_init (
      &((Shared *) self)->block, self->context, self->parent.maxsize, 0, error);
  return self->host != NULL;
}

static gboolean
give_back (Shared *shared, GError **error)
{
  g_autoptr (GstCLChannel) holder = g_steal_pointer (&shared->holder);

  return !holder || gst_cl_external_release (shared->external, holder, error);
}

static void
shared_release (GstCLMemory *self)
{
  Shared *shared = (Shared *) self;

  /* NVIDIA's driver hangs at a context's end if it still holds a buffer. */
  give_back (shared, NULL);
  gst_cl_host_block_clear (&shared->block, self->context);
  g_clear_pointer (&shared->external, gst_cl_external_unref);
  g_clear_pointer (&shared->cuda, gst_memory_unref);
}

static const GstCLBacking shared_backing = { sizeof (Shared), shared_make_host,
  NULL, shared_release };

static gboolean
check (CUresult result, const gchar *action, GError **error)
{
  const gchar *name = "error";

  if (result == CUDA_SUCCESS)
    return TRUE;
  CuGetErrorName (result, &name);
  return gst_cl_fail (
      error, GST_CL_ERROR_DRIVER, "CUDA failed to %s: %s.", action, name);
}

static gboolean
check_same_device (GstCLContext *context, gint ordinal, GError **error)
{
  cl_uchar ours[CL_UUID_SIZE_KHR];
  CUdevice device;
  CUuuid theirs;

  if (!check (CuDeviceGet (&device, ordinal), "find its device", error) ||
      !check (CuDeviceGetUuid (&theirs, device), "name its device", error))
    return FALSE;
  return (clGetDeviceInfo (context->device->id, CL_DEVICE_UUID_KHR, sizeof ours,
              ours, NULL) == CL_SUCCESS &&
             memcmp (ours, theirs.bytes, sizeof ours) == 0) ||
      gst_cl_fail (error, GST_CL_ERROR_LIMIT,
          "The frames are on CUDA device %d, which is not OpenCL device %u, "
          "%s. Set the device property to the decoder's GPU.",
          ordinal, context->device->index, context->device->name);
}

/* Gives @shared its bytes, which hold whatever the device held. */
static gboolean
allocate (Shared *shared, GstCudaContext *cuda, GError **error)
{
  GstCLMemory *self = &shared->memory;
  CUmemAllocationProp properties = { .type = CU_MEM_ALLOCATION_TYPE_PINNED,
    .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
    .location.type = CU_MEM_LOCATION_TYPE_DEVICE };
  GstVideoInfo rows;
  gsize page;
  gint fd;

  g_object_get (cuda, "cuda-device-id", &properties.location.id, NULL);
  if (!check_same_device (self->context, properties.location.id, error) ||
      !check (CuMemGetAllocationGranularity (
                  &page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
          "tell the size of its pages", error))
    return FALSE;

  gsize size = GST_ROUND_UP_N (self->parent.maxsize, MAX (page, ROW_BYTES));
  gst_video_info_set_format (
      &rows, GST_VIDEO_FORMAT_RGBA, ROW_BYTES / 4, size / ROW_BYTES);
  gst_cuda_memory_init_once ();
  shared->cuda = gst_cuda_allocator_virtual_alloc (
      NULL, cuda, NULL, &rows, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  if (!shared->cuda ||
      !gst_cuda_memory_export (GST_CUDA_MEMORY_CAST (shared->cuda), &fd)) {
    return gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "CUDA failed to allocate and export %" G_GSIZE_FORMAT " bytes.", size);
  }

  shared->external = gst_cl_external_new (self->context,
      GST_CL_EXTERNAL_OPAQUE_FD, fd, size, CL_MEM_READ_WRITE, error);
  if (!shared->external)
    return FALSE;

  cl_mem handle = gst_cl_external_get_handle (shared->external);
  if (!gst_cl_check (clRetainMemObject (handle), "keep a buffer", error))
    return FALSE;
  self->device = handle;
  return TRUE;
}

static GstMemory *
shared_new (GstCLContext *context, gsize size)
{
  Shared *shared = gst_cl_memory_new_backed (context, &shared_backing, 0, size);

  shared->memory.traits =
      (context->traits | GST_CL_TRAIT_DISCRETE) & ~GST_CL_TRAIT_COHERENT;
  shared->memory.device_is_lent = TRUE;
  shared->memory.may_stay_unread = TRUE;
  return &shared->memory.parent;
}

static gboolean
enqueue_copies (const GstCLFrameInfo *info, const GstCLPlacement *placement,
    CUdeviceptr from, CUdeviceptr to, CUstream stream, GError **error)
{
  for (guint p = 0; p < info->n_planes; p++) {
    const GstCLPlaneInfo *plane = &info->planes[p];
    CUDA_MEMCPY2D copy = { .srcMemoryType = CU_MEMORYTYPE_DEVICE,
      .srcDevice = from + placement->offsets[p],
      .srcPitch = placement->strides[p],
      .dstMemoryType = CU_MEMORYTYPE_DEVICE,
      .dstDevice = to + plane->offset,
      .dstPitch = plane->stride,
      .WidthInBytes = (gsize) plane->row_samples * info->sample.size,
      .Height = plane->height };

    if (!check (CuMemcpy2DAsync (&copy, stream), "copy a frame", error))
      return FALSE;
  }
  return TRUE;
}

/* Waiting for the stream itself would spin a core. */
static gboolean
finish (CUstream stream, GError **error)
{
  const gchar *action = "wait for a frame";
  CUevent event = NULL;
  gboolean ok = check (CuEventCreate (&event,
                           CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING),
                    action, error) &&
      check (CuEventRecord (event, stream), action, error) &&
      check (CuEventSynchronize (event), action, error);

  if (!ok)
    CuStreamSynchronize (stream);
  g_clear_pointer (&event, CuEventDestroy);
  return ok;
}

/* The copy runs in the frame's own stream, and so after what wrote it. */
static gboolean
fill (Shared *shared, const GstCLFrameInfo *info,
    const GstCLPlacement *placement, GstCudaMemory *frame, GError **error)
{
  CUstream stream =
      gst_cuda_stream_get_handle (gst_cuda_memory_get_stream (frame));
  gboolean is_new = !shared->cuda, ok = FALSE;
  GstMapInfo from, to;

  if (is_new && !allocate (shared, frame->context, error))
    return FALSE;
  if (GST_CUDA_MEMORY_CAST (shared->cuda)->context != frame->context ||
      !gst_memory_map (&frame->mem, &from, GST_MAP_READ | GST_MAP_CUDA)) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "A frame in CUDA memory cannot be mapped, or its context has changed.");
  }
  if (gst_memory_map (shared->cuda, &to, GST_MAP_WRITE | GST_MAP_CUDA)) {
    /* Row padding is never written, and must not show what the device held. */
    ok = (!is_new ||
             check (CuMemsetD2D8Async ((CUdeviceptr) to.data, ROW_BYTES, 0,
                        ROW_BYTES, to.size / ROW_BYTES, stream),
                 "clear a buffer", error)) &&
        enqueue_copies (info, placement, (CUdeviceptr) from.data,
            (CUdeviceptr) to.data, stream, error);
    ok &= finish (stream, ok ? error : NULL);
    gst_memory_unmap (shared->cuda, &to);
  } else {
    gst_cl_fail (error, GST_CL_ERROR_DRIVER, "CUDA failed to map a buffer.");
  }
  gst_memory_unmap (&frame->mem, &from);
  return ok;
}

gboolean
gst_cl_buffer_is_cuda (GstBuffer *buffer)
{
  return gst_buffer_n_memory (buffer) == 1 &&
      gst_is_cuda_memory (gst_buffer_peek_memory (buffer, 0));
}

GstBuffer *
gst_cl_cuda_copy (GstBufferPool **pool, GstCLChannel *channel,
    const GstCLFrameInfo *info, GstBuffer *buffer, GError **error)
{
  GstCudaMemory *frame =
      GST_CUDA_MEMORY_CAST (gst_buffer_peek_memory (buffer, 0));
  g_autoptr (GstBuffer) copy = NULL;
  GstCLPlacement placement;

  /* The last way in reports a buffer that does not fit its caps. */
  if (!gst_cl_placement_init (&placement, info, buffer, NULL))
    return NULL;
  if (!*pool)
    *pool = gst_cl_buffer_pool_new_backed (
        channel->context, info->size, shared_new);
  if (gst_buffer_pool_acquire_buffer (*pool, &copy, NULL) != GST_FLOW_OK)
    return NULL;

  Shared *shared = (Shared *) gst_buffer_peek_memory (copy, 0);
  gst_cl_memory_wait_for_host (&shared->memory);
  if (!give_back (shared, error))
    return NULL;

  if (!gst_cuda_context_push (frame->context)) {
    gst_cl_fail (error, GST_CL_ERROR_DRIVER, "CUDA failed to enter a context.");
    return NULL;
  }
  gboolean is_filled = fill (shared, info, &placement, frame, error);
  gst_cuda_context_pop (NULL);

  g_autoptr (GstCLFence) acquired = is_filled
      ? gst_cl_external_acquire (shared->external, channel, error)
      : NULL;
  if (!acquired)
    return NULL;
  shared->holder = gst_cl_channel_ref (channel);
  gst_cl_memory_end_use (&shared->memory.parent, GST_MAP_WRITE, acquired);
  gst_buffer_copy_into (copy, buffer, GST_BUFFER_COPY_FLAGS, 0, -1);
  return g_steal_pointer (&copy);
}
