/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/device/gstclcontext.h>

G_BEGIN_DECLS

/**
 * GST_CL_MEMORY_TYPE:
 *
 * The type of OpenCL memory, for gst_memory_is_type().
 */
#define GST_CL_MEMORY_TYPE "OpenCLMemory"

/**
 * GstCLAllocator:
 *
 * Allocates memory that kernels can use and that anyone can map. It starts as
 * zeros. A map waits for the kernels that write it, and fails if they did.
 */
#define GST_TYPE_CL_ALLOCATOR (gst_cl_allocator_get_type ())
GST_CL_API
G_DECLARE_FINAL_TYPE (
    GstCLAllocator, gst_cl_allocator, GST, CL_ALLOCATOR, GstAllocator)

/**
 * gst_cl_allocator_new:
 * @context: a context
 *
 * Returns: (transfer full): an allocator for @context
 */
GST_CL_API GstAllocator *gst_cl_allocator_new (GstCLContext *context);

/**
 * gst_cl_memory_new:
 * @context: a context
 * @size: bytes, at least 1
 * @data: (array length=size) (element-type guint8) (nullable): what it holds;
 *   %NULL gives zeros
 * @error: why the device cannot hold it
 *
 * Allocates memory for tables, scratch space or results.
 *
 * Returns: (transfer full): the memory
 */
GST_CL_API GstMemory *gst_cl_memory_new (
    GstCLContext *context, gsize size, gconstpointer data, GError **error);

/**
 * gst_cl_memory_get_context:
 * @memory: any memory
 *
 * Returns: (transfer none) (nullable): its context, if it is OpenCL memory
 */
GST_CL_API GstCLContext *gst_cl_memory_get_context (GstMemory *memory);

/**
 * gst_cl_memory_prefetch:
 * @memory: any memory
 *
 * Starts to read OpenCL memory back, so that a later map waits less.
 */
GST_CL_API void gst_cl_memory_prefetch (GstMemory *memory);

G_END_DECLS
