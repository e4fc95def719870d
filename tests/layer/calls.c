/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The OpenCL functions, as the loader calls them. */
#include "layer-private.h"

#include <string.h>

static cl_icd_dispatch own;
static const cl_icd_dispatch *next;

/* Parameters are named by their places: PARAMS (int, char) is "int a, char b",
 * and ARGS (int, char) is "a, b". */
/* clang-format off */
#define PICK(a, b, c, d, e, f, g, h, i, chosen, ...) chosen
#define LIST(X, ...) PICK (__VA_ARGS__, L9, L8, L7, L6, L5, L4, L3, L2, L1, ) \
  (X, __VA_ARGS__)
#define L1(X, A) X (A, a)
#define L2(X, A, B) L1 (X, A), X (B, b)
#define L3(X, A, B, C) L2 (X, A, B), X (C, c)
#define L4(X, A, B, C, D) L3 (X, A, B, C), X (D, d)
#define L5(X, A, B, C, D, E) L4 (X, A, B, C, D), X (E, e)
#define L6(X, A, B, C, D, E, F) L5 (X, A, B, C, D, E), X (F, f)
#define L7(X, A, B, C, D, E, F, G) L6 (X, A, B, C, D, E, F), X (G, g)
#define L8(X, A, B, C, D, E, F, G, H) L7 (X, A, B, C, D, E, F, G), X (H, h)
#define L9(X, A, B, C, D, E, F, G, H, I) L8 (X, A, B, C, D, E, F, G, H), X (I, i)
#define PARAM(type, name) __typeof__ (type) name
#define ARG(type, name) name
#define PARAMS(...) LIST (PARAM, __VA_ARGS__)
#define ARGS(...) LIST (ARG, __VA_ARGS__)

/* The last parameters of a query. */
#define ANSWER cl_uint, size_t, void *, size_t *

/* Functions that only return a status. */
#define PLAIN_CALLS(X) \
  X (clGetPlatformIDs, cl_uint, cl_platform_id *, cl_uint *) \
  X (clGetPlatformInfo, cl_platform_id, ANSWER) \
  X (clGetDeviceIDs, cl_platform_id, cl_device_type, cl_uint, cl_device_id *, \
      cl_uint *) \
  X (clGetDeviceInfo, cl_device_id, ANSWER) \
  X (clGetContextInfo, cl_context, ANSWER) \
  X (clGetCommandQueueInfo, cl_command_queue, ANSWER) \
  X (clGetMemObjectInfo, cl_mem, ANSWER) \
  X (clBuildProgram, cl_program, cl_uint, const cl_device_id *, const char *, \
      void (*) (cl_program, void *), void *) \
  X (clGetProgramInfo, cl_program, ANSWER) \
  X (clGetProgramBuildInfo, cl_program, cl_device_id, ANSWER) \
  X (clGetKernelInfo, cl_kernel, ANSWER) \
  X (clGetKernelArgInfo, cl_kernel, cl_uint, ANSWER) \
  X (clGetKernelWorkGroupInfo, cl_kernel, cl_device_id, ANSWER) \
  X (clSetKernelArg, cl_kernel, cl_uint, size_t, const void *) \
  X (clGetEventProfilingInfo, cl_event, ANSWER) \
  X (clFlush, cl_command_queue)

/* The type that they make, and the parameters before the status. */
#define CREATORS(X) \
  X (clCreateContext, cl_context, const cl_context_properties *, cl_uint, \
      const cl_device_id *, \
      void (*) (const char *, const void *, size_t, void *), void *) \
  X (clCreateCommandQueue, cl_command_queue, cl_context, cl_device_id, \
      cl_command_queue_properties) \
  X (clCreateBuffer, cl_mem, cl_context, cl_mem_flags, size_t, void *) \
  X (clCreateProgramWithSource, cl_program, cl_context, cl_uint, const char **, \
      const size_t *) \
  X (clCreateProgramWithBinary, cl_program, cl_context, cl_uint, \
      const cl_device_id *, const size_t *, const unsigned char **, cl_int *) \
  X (clCreateKernel, cl_kernel, cl_program, const char *)

#define KINDS(X, verb) \
  X (verb##Context, cl_context) \
  X (verb##CommandQueue, cl_command_queue) \
  X (verb##MemObject, cl_mem) \
  X (verb##Program, cl_program) \
  X (verb##Kernel, cl_kernel) \
  X (verb##Event, cl_event)

/* The parameters before the wait list, of which the queue is the first. */
#define COMMANDS(X) \
  X (clEnqueueNDRangeKernel, cl_command_queue, cl_kernel, cl_uint, \
      const size_t *, const size_t *, const size_t *) \
  X (clEnqueueReadBuffer, cl_command_queue, cl_mem, cl_bool, size_t, size_t, \
      void *) \
  X (clEnqueueWriteBuffer, cl_command_queue, cl_mem, cl_bool, size_t, size_t, \
      const void *) \
  X (clEnqueueCopyBuffer, cl_command_queue, cl_mem, cl_mem, size_t, size_t, \
      size_t) \
  X (clEnqueueFillBuffer, cl_command_queue, cl_mem, const void *, size_t, \
      size_t, size_t) \
  X (clEnqueueMarkerWithWaitList, cl_command_queue) \
  X (clEnqueueBarrierWithWaitList, cl_command_queue)

#define OTHER_CALLS(X) \
  X (clEnqueueMapBuffer, ) \
  X (clEnqueueUnmapMemObject, ) \
  X (clGetEventInfo, ) \
  X (clWaitForEvents, ) \
  X (clFinish, )

#define ALL_CALLS(X) \
  PLAIN_CALLS (X) CREATORS (X) KINDS (X, clRetain) KINDS (X, clRelease) \
  COMMANDS (X) OTHER_CALLS (X)
/* clang-format on */

#define DEFINE_PLAIN(name, ...) \
  static cl_int wrap_##name (PARAMS (__VA_ARGS__)) \
  { \
    return layer_call_fails (#name) ? LAYER_ERROR \
                                    : next->name (ARGS (__VA_ARGS__)); \
  }

#define DEFINE_CREATOR(name, type, ...) \
  static type wrap_##name (PARAMS (__VA_ARGS__), cl_int *status) \
  { \
    if (layer_call_fails (#name)) \
      return refuse (status); \
    type made = next->name (ARGS (__VA_ARGS__), status); \
    layer_add_reference (made, #type); \
    return made; \
  }

#define DEFINE_RETAIN(name, type) \
  static cl_int wrap_##name (type handle) \
  { \
    if (layer_call_fails (#name)) \
      return LAYER_ERROR; \
    layer_add_reference (handle, #type); \
    return next->name (handle); \
  }

#define DEFINE_RELEASE(name, type) \
  static cl_int wrap_##name (type handle) \
  { \
    layer_drop_reference (handle); \
    cl_int status = next->name (handle); \
    return layer_call_fails (#name) ? LAYER_ERROR : status; \
  }

/* A marker keeps the place of a failed command, and gives it an event. */
#define DEFINE_COMMAND(name, ...) \
  static cl_int wrap_##name (PARAMS (__VA_ARGS__), cl_uint n_waits, \
      const cl_event *waits, cl_event *event) \
  { \
    if (layer_call_fails (#name)) \
      return LAYER_ERROR; \
    gboolean fails = \
        layer_command_fails () || follows_failure (a, n_waits, waits); \
    return note_command (fails \
            ? next->clEnqueueMarkerWithWaitList (a, n_waits, waits, event) \
            : next->name (ARGS (__VA_ARGS__), n_waits, waits, event), \
        a, event, fails); \
  }

static gpointer
refuse (cl_int *status)
{
  if (status)
    *status = LAYER_ERROR;
  return NULL;
}

static gboolean
follows_failure (cl_command_queue queue, cl_uint n_waits, const cl_event *waits)
{
  gboolean failed = layer_has_failed (queue);

  for (cl_uint i = 0; i < n_waits; i++)
    failed |= layer_has_failed (waits[i]);
  return failed;
}

static cl_int
note_command (cl_int status, cl_command_queue queue, const cl_event *event,
    gboolean fails)
{
  if (status != CL_SUCCESS)
    return status;

  if (event)
    layer_add_reference (*event, "cl_event");
  if (fails)
    layer_note_failure (queue, event ? *event : NULL);
  return status;
}

PLAIN_CALLS (DEFINE_PLAIN)
CREATORS (DEFINE_CREATOR)
KINDS (DEFINE_RETAIN, clRetain)
KINDS (DEFINE_RELEASE, clRelease)
/* NOLINTNEXTLINE(bugprone-branch-clone): one of them is the marker. */
COMMANDS (DEFINE_COMMAND)

static void *
wrap_clEnqueueMapBuffer (cl_command_queue queue, cl_mem buffer,
    cl_bool blocking, cl_map_flags flags, size_t offset, size_t size,
    cl_uint n_waits, const cl_event *waits, cl_event *event, cl_int *status)
{
  if (layer_call_fails ("clEnqueueMapBuffer"))
    return refuse (status);

  void *host = next->clEnqueueMapBuffer (queue, buffer, blocking, flags, offset,
      size, n_waits, waits, event, status);
  if (host)
    note_command (CL_SUCCESS, queue, event, FALSE);
  return host;
}

static cl_int
wrap_clEnqueueUnmapMemObject (cl_command_queue queue, cl_mem buffer, void *host,
    cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  if (layer_call_fails ("clEnqueueUnmapMemObject"))
    return LAYER_ERROR;
  return note_command (next->clEnqueueUnmapMemObject (
                           queue, buffer, host, n_waits, waits, event),
      queue, event, FALSE);
}

static cl_int
wrap_clGetEventInfo (cl_event event, cl_event_info name, size_t size,
    void *value, size_t *size_ret)
{
  if (layer_call_fails ("clGetEventInfo"))
    return LAYER_ERROR;

  cl_int status = next->clGetEventInfo (event, name, size, value, size_ret);
  if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS &&
      value && *(cl_int *) value == CL_COMPLETE && layer_has_failed (event)) {
    *(cl_int *) value = LAYER_ERROR;
    layer_note_failure_seen (event);
  }
  return status;
}

static cl_int
wrap_clWaitForEvents (cl_uint count, const cl_event *events)
{
  if (layer_call_fails ("clWaitForEvents"))
    return LAYER_ERROR;

  cl_int status = next->clWaitForEvents (count, events);
  for (cl_uint i = 0; status == CL_SUCCESS && i < count; i++) {
    if (layer_has_failed (events[i]))
      status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
  return status;
}

/* Nothing could make a driver safe that went on working after this. */
static cl_int
wrap_clFinish (cl_command_queue queue)
{
  cl_int status = next->clFinish (queue);

  return layer_call_fails ("clFinish") ? LAYER_ERROR : status;
}

#define NAME(name, ...) #name,

const gchar *
layer_get_function (guint index)
{
  static const gchar *const names[] = { ALL_CALLS (NAME) NULL };

  return names[index];
}

gboolean
layer_can_inject (LayerFault fault, const gchar *function)
{
  static const gchar *const commands[] = { COMMANDS (NAME) NULL };

  return fault != LAYER_FAULT_COMMAND || g_strv_contains (commands, function);
}

gboolean
layer_is_loaded (void)
{
  return next != NULL;
}

static void
unknown_call (void)
{
  g_error ("An OpenCL function is missing from " __FILE__);
}

cl_int
clGetLayerInfo (cl_layer_info param_name, size_t param_value_size,
    void *param_value, size_t *param_value_size_ret)
{
  if (param_name != CL_LAYER_API_VERSION ||
      (param_value && param_value_size < sizeof (cl_layer_api_version)))
    return CL_INVALID_VALUE;
  if (param_value)
    *(cl_layer_api_version *) param_value = CL_LAYER_API_VERSION_100;
  if (param_value_size_ret)
    *param_value_size_ret = sizeof (cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int
clInitLayer (cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
    cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
  void (*entries[sizeof own / sizeof (void *)]) (void);

  for (guint i = 0; i < G_N_ELEMENTS (entries); i++)
    entries[i] = unknown_call;
  memcpy (&own, entries, sizeof own);
#define INSTALL(name, ...) own.name = wrap_##name;
  ALL_CALLS (INSTALL)

  next = target_dispatch;
  *layer_dispatch_ret = &own;
  *num_entries_ret = MIN (num_entries, G_N_ELEMENTS (entries));
  return CL_SUCCESS;
}
