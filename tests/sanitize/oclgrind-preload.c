/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Preloaded into the tests that run under Oclgrind. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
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

/* A context's programs share one state of LLVM, which Oclgrind does not guard.
 * The library builds them side by side. */
static pthread_mutex_t llvm_lock = PTHREAD_MUTEX_INITIALIZER;

#define CALL_IN_TURN(name, ...) \
  ({ \
    __typeof__ (name) *real = dlsym (RTLD_NEXT, #name); \
    pthread_mutex_lock (&llvm_lock); \
    __auto_type result = real (__VA_ARGS__); \
    pthread_mutex_unlock (&llvm_lock); \
    result; \
  })

/* To record a program's constants and to run a kernel, Oclgrind needs a pool
 * that only a thread with a context of its own has. The library builds and
 * flushes on other threads. */
static void
give_thread_a_pool (cl_uint n_devices, const cl_device_id *devices)
{
  static _Thread_local cl_context own;

  if (!own)
    own = clCreateContext (NULL, n_devices, devices, NULL, NULL, NULL);
}

cl_program
clCreateProgramWithBinary (cl_context context, cl_uint num_devices,
    const cl_device_id *device_list, const size_t *lengths,
    const unsigned char **binaries, cl_int *binary_status, cl_int *errcode_ret)
{
  give_thread_a_pool (num_devices, device_list);
  return CALL_IN_TURN (clCreateProgramWithBinary, context, num_devices,
      device_list, lengths, binaries, binary_status, errcode_ret);
}

cl_int
clBuildProgram (cl_program program, cl_uint num_devices,
    const cl_device_id *device_list, const char *options,
    void (*pfn_notify) (cl_program, void *), void *user_data)
{
  give_thread_a_pool (num_devices, device_list);
  return CALL_IN_TURN (clBuildProgram, program, num_devices, device_list,
      options, pfn_notify, user_data);
}

cl_int
clGetProgramInfo (cl_program program, cl_program_info param_name,
    size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
  return CALL_IN_TURN (clGetProgramInfo, program, param_name, param_value_size,
      param_value, param_value_size_ret);
}

cl_kernel
clCreateKernel (
    cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
  return CALL_IN_TURN (clCreateKernel, program, kernel_name, errcode_ret);
}

cl_int
clFlush (cl_command_queue command_queue)
{
  cl_device_id device;

  clGetCommandQueueInfo (
      command_queue, CL_QUEUE_DEVICE, sizeof (cl_device_id), &device, NULL);
  give_thread_a_pool (1, &device);
  return CALL_IN_TURN (clFlush, command_queue);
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
