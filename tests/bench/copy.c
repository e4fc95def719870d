/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* bench-copy BYTES...
 *
 * Prints, as JSON, the device and the seconds that it takes to copy a buffer of
 * each size: the floor for any kernel that reads and writes as much. */
#include <gst/cl/cl.h>
#include <stdlib.h>

#define N_BATCHES 7
#define COPIES_PER_BATCH 128
/* Together these are larger than a GPU's cache; a CPU's peers use its cache. */
#define GPU_BUFFERS 16

static void
check (cl_int status, const gchar *action)
{
  g_autoptr (GError) error = NULL;

  if (!gst_cl_check (status, action, &error))
    g_error ("%s", error->message);
}

static gdouble
time_copy (cl_context context, cl_command_queue queue, gsize size, guint count)
{
  cl_mem buffers[GPU_BUFFERS];
  const cl_uchar pattern = 1;
  gint64 best = G_MAXINT64;
  cl_int status;

  for (guint i = 0; i < count; i++) {
    buffers[i] =
        clCreateBuffer (context, CL_MEM_READ_WRITE, size, NULL, &status);
    check (status, "allocate a buffer");
    check (clEnqueueFillBuffer (
               queue, buffers[i], &pattern, 1, 0, size, 0, NULL, NULL),
        "fill a buffer");
  }
  for (guint batch = 0; batch < N_BATCHES; batch++) {
    gint64 start = g_get_monotonic_time ();

    for (guint i = 0; i < 2 * COPIES_PER_BATCH; i += 2)
      check (clEnqueueCopyBuffer (queue, buffers[i % count],
                 buffers[(i + 1) % count], 0, 0, size, 0, NULL, NULL),
          "copy a buffer");
    check (clFinish (queue), "copy a buffer");
    gint64 elapsed = g_get_monotonic_time () - start;
    best = MIN (best, elapsed);
  }
  for (guint i = 0; i < count; i++)
    clReleaseMemObject (buffers[i]);
  return 1e-6 * (gdouble) best / COPIES_PER_BATCH;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  cl_int status;

  gst_init (NULL, NULL);
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, &error);
  if (!context) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }

  const GstCLDeviceInfo *device = gst_cl_context_get_device (context);
  const gchar *kind = gst_cl_device_info_get_kind (device);
  cl_context handle = gst_cl_context_get_handle (context);
  cl_command_queue queue =
      clCreateCommandQueue (handle, device->id, 0, &status);
  check (status, "create a command queue");

  g_print ("{\"device\": \"%s, %u compute units, driver %s\", \"kind\": \"%s\"",
      device->name, device->compute_units, device->driver_version, kind);
  for (int i = 1; i < argc; i++) {
    g_print (", \"%s\": %g", argv[i],
        time_copy (handle, queue, g_ascii_strtoull (argv[i], NULL, 10),
            g_str_equal (kind, "cpu") ? 2 : GPU_BUFFERS));
  }
  g_print ("}\n");
  clReleaseCommandQueue (queue);
  return EXIT_SUCCESS;
}
