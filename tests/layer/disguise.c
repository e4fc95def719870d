/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An OpenCL layer that makes a driver look like another, and enforces what it
 * claims. Any program can run under it; docs/testing.md lists the words of
 * GST_CL_TEST_DISGUISE and the other two variables. */
#define CL_TARGET_OPENCL_VERSION 120
#include "imports.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#define SMALL_GROUP 64
#define POLL_MICROSECONDS 10000

typedef enum {
  SMALL = 1 << 0,
  GPU = 1 << 1,
  SMALL_KERNELS = 1 << 2,
  OLD = 1 << 3,
  EMBEDDED = 1 << 4,
  UNAVAILABLE = 1 << 5,
  NO_READ_ONLY = 1 << 6,
  NO_WRAP = 1 << 7,
  GATED_BUILDS = 1 << 8,
  GATED_LAUNCHES = 1 << 9,
  LLVMPIPE = 1 << 10,
} Disguise;

static const GDebugKey words[] = {
  { "small", SMALL },
  { "gpu", GPU },
  { "small-kernels", SMALL_KERNELS },
  { "old", OLD },
  { "embedded", EMBEDDED },
  { "unavailable", UNAVAILABLE },
  { "llvmpipe", LLVMPIPE },
  { "no-read-only", NO_READ_ONLY },
  { "no-wrap", NO_WRAP },
  { "gated-builds", GATED_BUILDS },
  { "gated-launches", GATED_LAUNCHES },
};

/* A program that uses doubles fails to build after this. */
static const char no_doubles[] = "#undef cl_khr_fp64\n"
                                 "#define double no_double\n"
                                 "#define double2 no_double2\n"
                                 "#define double3 no_double3\n"
                                 "#define double4 no_double4\n"
                                 "#define double8 no_double8\n"
                                 "#define double16 no_double16\n"
                                 "#line 1\n";

static cl_icd_dispatch own;
static const cl_icd_dispatch *next;
static Disguise disguise;
static gchar *gate;
static gchar *source_folder;

/* These hold for SMALL, and for GPU, which is like Intel's integrated ones. */
static struct {
  size_t group;
  cl_ulong local_memory;
  cl_ulong allocation;
} limits;

static cl_int
answer (const void *value, size_t size, size_t room, void *to, size_t *size_ret)
{
  if (to && room < size)
    return CL_INVALID_VALUE;
  if (to)
    memcpy (to, value, size);
  if (size_ret)
    *size_ret = size;
  return CL_SUCCESS;
}

#define ANSWER(type, ...) \
  answer (&(type){ __VA_ARGS__ }, sizeof (type), room, to, size_ret)
#define ANSWER_TEXT(text) answer (text, sizeof (text), room, to, size_ret)

static gpointer
refuse (cl_int code, cl_int *status)
{
  if (status)
    *status = code;
  return NULL;
}

/* Only the first device that is asked about is made unusable, so that another
 * can stand beside it. */
static gboolean
is_first (cl_device_id device)
{
  static gpointer first;

  g_atomic_pointer_compare_and_exchange (&first, NULL, device);
  return g_atomic_pointer_get (&first) == device;
}

static cl_int
get_limited_info (cl_device_id device, cl_device_info name, size_t room,
    void *to, size_t *size_ret)
{
  switch (name) {
    case CL_DEVICE_TYPE:
      return ANSWER (cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return ANSWER (size_t, limits.group);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return ANSWER (size_t[3], limits.group, limits.group, limits.group);
    case CL_DEVICE_LOCAL_MEM_SIZE:
      return ANSWER (cl_ulong, limits.local_memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
      return ANSWER (cl_ulong, limits.allocation);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      return ANSWER (cl_device_fp_config, 0);
    case CL_DEVICE_IMAGE_SUPPORT:
      if (disguise & SMALL)
        return ANSWER (cl_bool, CL_FALSE);
      break;
    case CL_DEVICE_EXTENSIONS:
      return ANSWER_TEXT ("cl_khr_byte_addressable_store");
    default:
      break;
  }
  return next->clGetDeviceInfo (device, name, room, to, size_ret);
}

static cl_int
get_device_info (cl_device_id device, cl_device_info name, size_t room,
    void *to, size_t *size_ret)
{
  if ((disguise & (OLD | EMBEDDED | UNAVAILABLE | LLVMPIPE)) &&
      is_first (device)) {
    if (name == CL_DEVICE_TYPE)
      return ANSWER (cl_device_type, CL_DEVICE_TYPE_GPU);
    if (name == CL_DEVICE_VERSION && (disguise & OLD))
      return ANSWER_TEXT ("OpenCL 1.1 disguised");
    if (name == CL_DEVICE_PROFILE && (disguise & EMBEDDED))
      return ANSWER_TEXT ("EMBEDDED_PROFILE");
    if (name == CL_DEVICE_NAME && (disguise & LLVMPIPE))
      return ANSWER_TEXT ("llvmpipe (LLVM 15.0.6, 256 bits)");
    if (name == CL_DRIVER_VERSION && (disguise & LLVMPIPE))
      return ANSWER_TEXT ("22.3.6");
    if (name == CL_DEVICE_AVAILABLE && (disguise & UNAVAILABLE))
      return ANSWER (cl_bool, CL_FALSE);
  }
  return (limits.group ? get_limited_info : next->clGetDeviceInfo) (
      device, name, room, to, size_ret);
}

static size_t
max_kernel_group (void)
{
  if (disguise & SMALL_KERNELS)
    return SMALL_GROUP;
  return limits.group ? limits.group : G_MAXSIZE;
}

static cl_int
get_kernel_limit (cl_kernel kernel, cl_device_id device,
    cl_kernel_work_group_info name, size_t room, void *to, size_t *size_ret)
{
  cl_int status =
      next->clGetKernelWorkGroupInfo (kernel, device, name, room, to, size_ret);

  if (status == CL_SUCCESS && to && name == CL_KERNEL_WORK_GROUP_SIZE)
    *(size_t *) to = MIN (*(size_t *) to, max_kernel_group ());
  return status;
}

static cl_mem
create_buffer (cl_context context, cl_mem_flags flags, size_t size, void *host,
    cl_int *status)
{
  gboolean is_wrap =
      (flags & CL_MEM_USE_HOST_PTR) && (flags & CL_MEM_READ_ONLY);

  if (limits.allocation && size > limits.allocation)
    return refuse (CL_INVALID_BUFFER_SIZE, status);
  if (is_wrap &&
      ((disguise & NO_WRAP) ||
          ((disguise & NO_READ_ONLY) && !(flags & CL_MEM_HOST_NO_ACCESS))))
    return refuse (CL_OUT_OF_HOST_MEMORY, status);
  return next->clCreateBuffer (context, flags, size, host, status);
}

static cl_mem
create_image (cl_context context, cl_mem_flags flags,
    const cl_image_format *format, const cl_image_desc *shape, void *host,
    cl_int *status)
{
  return disguise & SMALL
      ? refuse (CL_INVALID_OPERATION, status)
      : next->clCreateImage (context, flags, format, shape, host, status);
}

static void
save_source (const gchar *text)
{
  g_autofree gchar *digest =
      g_compute_checksum_for_string (G_CHECKSUM_SHA1, text, -1);
  g_autofree gchar *path =
      g_strdup_printf ("%s/%.12s.cl", source_folder, digest);

  if (!g_file_set_contents (path, text, -1, NULL))
    g_error ("Cannot write %s", path);
}

static GQuark
source_quark (void)
{
  return g_quark_from_static_string ("disguise-source");
}

static cl_program
create_program (cl_context context, cl_uint count, const char **strings,
    const size_t *lengths, cl_int *status)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (cl_uint i = 0; i < count; i++) {
    g_string_append_len (
        text, strings[i], lengths && lengths[i] ? (gssize) lengths[i] : -1);
  }

  g_autofree gchar *whole =
      g_strconcat (disguise & SMALL ? "#undef __IMAGE_SUPPORT__\n" : "",
          limits.group ? no_doubles : "", text->str, NULL);
  cl_program program = next->clCreateProgramWithSource (
      context, 1, (const char **) &whole, NULL, status);
  if (program && source_folder)
    g_dataset_id_set_data_full (
        program, source_quark (), g_strdup (text->str), g_free);
  return program;
}

/* Adds a byte to the gate's file, so that a test can count those who wait, and
 * waits until the test removes the file. */
static void
pass_gate (void)
{
  static GMutex lock;

  g_mutex_lock (&lock);
  FILE *file = fopen (gate, "r+");
  if (file) {
    fseek (file, 0, SEEK_END);
    fputc ('.', file);
    fclose (file);
  }
  g_mutex_unlock (&lock);

  while (g_file_test (gate, G_FILE_TEST_EXISTS))
    g_usleep (POLL_MICROSECONDS);
}

static cl_int
build_program (cl_program program, cl_uint n_devices,
    const cl_device_id *devices, const char *options,
    void (*notify) (cl_program, void *), void *data)
{
  if (disguise & GATED_BUILDS)
    pass_gate ();

  cl_int status =
      next->clBuildProgram (program, n_devices, devices, options, notify, data);
  g_autofree gchar *text =
      g_dataset_id_remove_no_notify (program, source_quark ());
  /* Some tests build wrong programs on purpose. */
  if (text && status == CL_SUCCESS)
    save_source (text);
  return status;
}

static gpointer
open_when_allowed (gpointer event)
{
  pass_gate ();
  next->clSetUserEventStatus (event, CL_COMPLETE);
  next->clReleaseEvent (event);
  return NULL;
}

/* Holds up @queue as a driver does that compiles at the first launch. */
static void
hold_up (cl_command_queue queue)
{
  cl_context context;

  next->clGetCommandQueueInfo (
      queue, CL_QUEUE_CONTEXT, sizeof (cl_context), &context, NULL);
  cl_event event = next->clCreateUserEvent (context, NULL);
  next->clEnqueueBarrierWithWaitList (queue, 1, &event, NULL);
  g_thread_unref (g_thread_new ("gate", open_when_allowed, event));
}

static cl_int
launch (cl_command_queue queue, cl_kernel kernel, cl_uint n_dimensions,
    const size_t *offset, const size_t *items, const size_t *group,
    cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  size_t group_size = 1;
  cl_ulong local_memory = 0;

  for (cl_uint i = 0; group && i < n_dimensions; i++)
    group_size *= group[i];
  if (group_size > max_kernel_group ())
    return CL_INVALID_WORK_GROUP_SIZE;

  next->clGetKernelWorkGroupInfo (kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE,
      sizeof local_memory, &local_memory, NULL);
  if (limits.local_memory && local_memory > limits.local_memory)
    return CL_OUT_OF_RESOURCES;

  if ((disguise & GATED_LAUNCHES) && g_file_test (gate, G_FILE_TEST_EXISTS))
    hold_up (queue);
  return next->clEnqueueNDRangeKernel (
      queue, kernel, n_dimensions, offset, items, group, n_waits, waits, event);
}

cl_int
clGetLayerInfo (cl_layer_info param_name, size_t param_value_size,
    void *param_value, size_t *param_value_size_ret)
{
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;

  if (param_name != CL_LAYER_API_VERSION)
    return CL_INVALID_VALUE;
  return answer (&version, sizeof version, param_value_size, param_value,
      param_value_size_ret);
}

cl_int
clInitLayer (cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
    cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
  disguise = g_parse_debug_string (
      g_getenv ("GST_CL_TEST_DISGUISE"), words, G_N_ELEMENTS (words));
  gate = g_strdup (g_getenv ("GST_CL_TEST_GATE"));
  source_folder = g_strdup (g_getenv ("GST_CL_TEST_SOURCES"));
  if (disguise & (SMALL | GPU)) {
    limits.group = disguise & SMALL ? SMALL_GROUP : 256;
    limits.local_memory = disguise & SMALL ? 16 << 10 : 64 << 10;
    limits.allocation = disguise & SMALL ? 128 << 20 : 1 << 30;
  }

  *num_entries_ret = MIN (num_entries, sizeof own / sizeof (void *));
  memcpy (&own, target_dispatch, *num_entries_ret * sizeof (void *));
  next = target_dispatch;
  own.clGetDeviceInfo = get_device_info;
  own.clGetKernelWorkGroupInfo = get_kernel_limit;
  own.clCreateBuffer = create_buffer;
  own.clCreateImage = create_image;
  own.clCreateProgramWithSource = create_program;
  own.clBuildProgram = build_program;
  own.clEnqueueNDRangeKernel = launch;
  imports_install (&own, g_getenv ("GST_CL_TEST_DISGUISE"));
  *layer_dispatch_ret = &own;
  return CL_SUCCESS;
}
