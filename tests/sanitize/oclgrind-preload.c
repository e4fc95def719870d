/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Preloaded into the tests that run under Oclgrind. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Oclgrind gives a new buffer the number of a freed one, and with it the old
 * one's record of which bytes are initialized. So none is freed. */
cl_int
clReleaseMemObject (cl_mem memobj)
{
  return CL_SUCCESS;
}

/* After a fill, Oclgrind's record covers only one copy of the pattern. */
cl_int
clEnqueueFillBuffer (cl_command_queue command_queue, cl_mem buffer,
    const void *pattern, size_t pattern_size, size_t offset, size_t size,
    cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
    cl_event *event)
{
  char *bytes = malloc (size);

  if (!bytes)
    return CL_OUT_OF_HOST_MEMORY;
  for (size_t i = 0; i < size; i += pattern_size)
    memcpy (bytes + i, pattern, pattern_size);

  cl_int status = clEnqueueWriteBuffer (command_queue, buffer, CL_TRUE, offset,
      size, bytes, num_events_in_wait_list, event_wait_list, event);
  free (bytes);
  return status;
}

/* To record a program's constants, Oclgrind needs a pool that only a thread
 * with a context of its own has. The library builds on other threads. */
cl_int
clBuildProgram (cl_program program, cl_uint num_devices,
    const cl_device_id *device_list, const char *options,
    void (*pfn_notify) (cl_program, void *), void *user_data)
{
  __typeof__ (clBuildProgram) *build = dlsym (RTLD_NEXT, __func__);
  static _Thread_local cl_context own;

  if (!own)
    own = clCreateContext (NULL, num_devices, device_list, NULL, NULL, NULL);
  return build (
      program, num_devices, device_list, options, pfn_notify, user_data);
}

/* Names each launch, to show that no kernel is left out. */
cl_int
clEnqueueNDRangeKernel (cl_command_queue command_queue, cl_kernel kernel,
    cl_uint work_dim, const size_t *global_work_offset,
    const size_t *global_work_size, const size_t *local_work_size,
    cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
    cl_event *event)
{
  __typeof__ (clEnqueueNDRangeKernel) *launch = dlsym (RTLD_NEXT, __func__);
  char name[256] = "";

  clGetKernelInfo (kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  fprintf (stderr, "\nlaunched %s\n", name);
  return launch (command_queue, kernel, work_dim, global_work_offset,
      global_work_size, local_work_size, num_events_in_wait_list,
      event_wait_list, event);
}
