/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An OpenCL application with a pipeline between two of its own kernels. One
 * draws a grey picture with white specks, clmedian removes them, and the other
 * adds up what is left. No picture leaves the device. */
#include <gst/app/app.h>
#include <gst/cl/cl.h>

#define WIDTH 320
#define HEIGHT 240
#define N_FRAMES 5
#define CAPS \
  "\"video/x-raw(memory:OpenCLMemory),format=GRAY8,framerate=30/1," \
  "width=" G_STRINGIFY (WIDTH) ",height=" G_STRINGIFY (HEIGHT) "\""

static const gchar *source =
    "__kernel void draw (__global uchar *picture, int grey)\n"
    "{\n"
    "  int x = get_global_id (0), y = get_global_id (1);\n"
    "  picture[y * get_global_size (0) + x] =\n"
    "      x % 8 == 4 && y % 8 == 4 ? 255 : grey;\n"
    "}\n"
    "__kernel void add_up (__global const uchar *bytes, int offset,\n"
    "    __global int *sum)\n"
    "{\n"
    "  atomic_add (sum, bytes[offset + get_global_id (0)]);\n"
    "}\n";

typedef struct {
  cl_device_id device;
  cl_context context;
  cl_command_queue commands;
  cl_kernel draw;
  cl_kernel add_up;

  GstElement *pipeline;
  GstCLQueue *queue;
} App;

static G_NORETURN void
quit (const gchar *message)
{
  g_printerr ("share-context: %s\n", message);
  exit (EXIT_FAILURE);
}

static void
check (cl_int status, const gchar *action)
{
  GError *error = NULL;

  if (!gst_cl_check (status, action, &error))
    quit (error->message);
}

static void
set_argument (cl_kernel kernel, cl_uint index, gsize size, gconstpointer value)
{
  check (clSetKernelArg (kernel, index, size, value), "set an argument");
}

/* What the application has already. Any root device will do. */
static void
open_opencl (App *app)
{
  const gchar *request = g_getenv ("GST_CL_DEVICE");
  GError *error = NULL;
  const GstCLDeviceInfo *device =
      gst_cl_device_info_choose (request ? request : "auto", &error);
  cl_int status;

  if (!device)
    quit (error->message);
  app->device = device->id;
  app->context = clCreateContext (NULL, 1, &app->device, NULL, NULL, &status);
  check (status, "open a context");
  app->commands = clCreateCommandQueue (app->context, app->device, 0, &status);
  check (status, "create a command queue");

  cl_program program =
      clCreateProgramWithSource (app->context, 1, &source, NULL, &status);
  check (status, "create a program");
  check (clBuildProgram (program, 0, NULL, NULL, NULL, NULL), "build it");
  app->draw = clCreateKernel (program, "draw", &status);
  check (status, "create a kernel");
  app->add_up = clCreateKernel (program, "add_up", &status);
  check (status, "create a kernel");
  clReleaseProgram (program);
}

static void
start_pipeline (App *app)
{
  GError *error = NULL;

  app->pipeline = gst_parse_launch ("appsrc name=in format=time caps=" CAPS
                                    " ! clmedian name=median ! "
                                    "appsink name=out sync=false caps=" CAPS,
      &error);
  if (error)
    quit (error->message);

  g_autoptr (GstCLContext) context =
      gst_cl_context_new_wrapped (app->context, app->device, &error);
  if (!context ||
      !(app->queue = gst_cl_queue_new (context, app->pipeline, &error)))
    quit (error->message);

  g_autoptr (GstContext) packed = gst_cl_context_to_gst_context (context, TRUE);
  gst_element_set_context (app->pipeline, packed);
  gst_element_set_state (app->pipeline, GST_STATE_PLAYING);
}

static GstBuffer *
draw (App *app, cl_int grey)
{
  const gsize size[] = { WIDTH, HEIGHT };
  GError *error = NULL;
  cl_event drawn;
  cl_int status;
  cl_mem picture = clCreateBuffer (
      app->context, CL_MEM_READ_WRITE, size[0] * size[1], NULL, &status);

  check (status, "allocate a picture");
  set_argument (app->draw, 0, sizeof (cl_mem), &picture);
  set_argument (app->draw, 1, sizeof grey, &grey);
  check (clEnqueueNDRangeKernel (
             app->commands, app->draw, 2, NULL, size, NULL, 0, NULL, &drawn),
      "draw");

  GstMemory *memory = gst_cl_memory_new_wrapped (
      app->queue, 0, picture, drawn, NULL, NULL, &error);
  if (!memory)
    quit (error->message);
  clReleaseEvent (drawn);
  clReleaseMemObject (picture);

  GstBuffer *buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, memory);
  return buffer;
}

static cl_int
add_up (App *app, GstBuffer *buffer)
{
  GError *error = NULL;
  GstCLAccess access;
  cl_event added;
  cl_int sum = 0, status;
  cl_mem result = clCreateBuffer (
      app->context, CL_MEM_COPY_HOST_PTR, sizeof sum, &sum, &status);

  check (status, "allocate a number");
  if (!gst_cl_memory_begin_access (gst_buffer_peek_memory (buffer, 0),
          app->queue, GST_MAP_READ, &access, &error))
    quit (error->message);

  cl_int offset = (cl_int) access.offset;
  set_argument (app->add_up, 0, sizeof (cl_mem), &access.handle);
  set_argument (app->add_up, 1, sizeof offset, &offset);
  set_argument (app->add_up, 2, sizeof (cl_mem), &result);
  check (clEnqueueNDRangeKernel (app->commands, app->add_up, 1, NULL,
             &access.size, NULL, access.n_events, access.events, &added),
      "add up");
  if (!gst_cl_memory_end_access (&access, added, &error))
    quit (error->message);
  clReleaseEvent (added);

  check (clEnqueueReadBuffer (app->commands, result, CL_TRUE, 0, sizeof sum,
             &sum, 0, NULL, NULL),
      "read the sum");
  clReleaseMemObject (result);
  return sum;
}

static GstSample *
pull (App *app)
{
  g_autoptr (GstElement) sink =
      gst_bin_get_by_name (GST_BIN (app->pipeline), "out");
  g_autoptr (GstBus) bus = gst_element_get_bus (app->pipeline);

  for (;;) {
    GstSample *sample =
        gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 100 * GST_MSECOND);
    GstMessage *failure = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
    GError *error = NULL;

    if (failure) {
      gst_message_parse_error (failure, &error, NULL);
      quit (error->message);
    }
    if (sample)
      return sample;
  }
}

int
main (int argc, char **argv)
{
  App app = { 0 };
  GstCLStats stats;

  gst_init (&argc, &argv);
  open_opencl (&app);
  start_pipeline (&app);

  GstElement *src = gst_bin_get_by_name (GST_BIN (app.pipeline), "in");
  for (gint i = 0; i < N_FRAMES; i++) {
    GstBuffer *buffer = draw (&app, 100 + i);
    cl_int before = add_up (&app, buffer);

    GST_BUFFER_PTS (buffer) = i * GST_SECOND / 30;
    gst_app_src_push_buffer (GST_APP_SRC (src), buffer);

    g_autoptr (GstSample) sample = pull (&app);
    g_print ("Frame %d: the sum was %d, and is %d\n", i, before,
        add_up (&app, gst_sample_get_buffer (sample)));
  }
  gst_object_unref (src);
  gst_element_set_state (app.pipeline, GST_STATE_NULL);

  gst_cl_queue_get_stats (app.queue, &stats);
  g_print ("Bytes moved for the application: %" G_GUINT64_FORMAT "\n",
      stats.bytes_uploaded + stats.bytes_downloaded);

  gst_cl_queue_close (app.queue);
  gst_object_unref (app.pipeline);
  clReleaseKernel (app.draw);
  clReleaseKernel (app.add_up);
  clReleaseCommandQueue (app.commands);
  clReleaseContext (app.context);
  return EXIT_SUCCESS;
}
