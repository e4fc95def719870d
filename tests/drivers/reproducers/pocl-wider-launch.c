/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cc pocl-wider-launch.c -lOpenCL && POCL_MAX_PTHREAD_COUNT=4 ./a.out
 *
 * PoCL 3.1 aborts in pocl_release_dlhandle_cache(): the last launch is wider,
 * and starts while the others are running. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <unistd.h>

static const char *source =
    "__kernel void spin (volatile __global int *x) { for (int i = 0; "
    "get_global_size (0) == 1 && i < 1 << 30; i++) x[0]++; }";

int
main (void)
{
  const size_t group = 1;
  cl_platform_id platform;
  cl_device_id device;

  clGetPlatformIDs (1, &platform, NULL);
  clGetDeviceIDs (platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL);
  cl_context context = clCreateContext (NULL, 1, &device, NULL, NULL, NULL);
  cl_program program =
      clCreateProgramWithSource (context, 1, &source, NULL, NULL);
  clBuildProgram (program, 0, NULL, NULL, NULL, NULL);
  cl_kernel kernel = clCreateKernel (program, "spin", NULL);
  cl_command_queue queues[4];

  for (int i = 0; i < 4; i++) {
    const size_t width = i < 3 ? 1 : 2;
    cl_mem word = clCreateBuffer (context, 0, sizeof (cl_int), NULL, NULL);

    queues[i] = clCreateCommandQueue (context, device, 0, NULL);
    clSetKernelArg (kernel, 0, sizeof (cl_mem), &word);
    clEnqueueNDRangeKernel (
        queues[i], kernel, 1, NULL, &width, &group, 0, NULL, NULL);
    clFlush (queues[i]);
    usleep (20000);
  }
  return clFinish (queues[0]) || clFinish (queues[1]) || clFinish (queues[2]);
}
