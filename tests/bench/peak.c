/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* bench-peak KERNELS
 *
 * Prints, as JSON, the multiply-adds in a second that the device reaches with
 * the kernels of peak.cl. Only tensor cores have their own figure for halves.
 */
#include <gst/cl/cl.h>
#include <stdlib.h>

#define N_BATCHES 7
#define N_ROUNDS 16384
#define N_CHAINS 12
#define CPU_ITEMS_PER_CORE 64
#define GPU_ITEMS_PER_CORE 2048
#define GPU_GROUP_SIZE 64
/* An item's share of one instruction of the tensor cores. */
#define MATRIX_OPERATIONS (16 * 8 * 16 / 32.0)

/* Returns the rounds of one chain in a second, over all items. */
static gdouble
time_rounds (
    GstCLQueue *queue, const gchar *text, const gchar *name, gint lanes)
{
  GstCLContext *context = gst_cl_queue_get_context (queue);
  gboolean is_gpu =
      gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);
  gsize n_items = (gsize) gst_cl_context_get_device (context)->compute_units *
      (is_gpu ? GPU_ITEMS_PER_CORE : CPU_ITEMS_PER_CORE);
  GstCLRange range = { { n_items }, { is_gpu ? GPU_GROUP_SIZE : 1 } };
  gsize size = (N_CHAINS + n_items) * lanes * sizeof (gfloat);
  g_autofree gpointer zeros = g_malloc0 (size);
  g_autofree gchar *source = g_strdup_printf (
      "#define N_ROUNDS %d\n#define N_CHAINS %d\n#define LANES %d\n%s",
      N_ROUNDS, N_CHAINS, lanes, text);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCLKernel) kernel =
      gst_cl_kernel_new (context, source, name, &error);
  g_autoptr (GstMemory) out =
      kernel ? gst_cl_memory_new (context, size, zeros, &error) : NULL;
  const gfloat factor = 0.5f;
  GstCLArg args[] = { GST_CL_ARG_INOUT (out), GST_CL_ARG_VALUE (factor) };
  gint64 best = G_MAXINT64;

  for (guint batch = 0; batch < N_BATCHES; batch++) {
    gint64 start = g_get_monotonic_time (), elapsed;

    if (!out || !gst_cl_queue_launch (queue, kernel, &range, args, 2, &error) ||
        !gst_cl_queue_finish (queue, &error))
      g_error ("%s", error->message);
    elapsed = g_get_monotonic_time () - start;
    best = MIN (best, elapsed);
  }
  return 1e6 * N_ROUNDS * N_CHAINS * (gdouble) n_items / (gdouble) best;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCLContext) context = NULL;
  g_autoptr (GstCLQueue) queue = NULL;
  g_autofree gchar *text = NULL;
  gdouble floats = 0, halves;
  gboolean is_gpu;

  gst_init (NULL, NULL);
  if (argc != 2 || !g_file_get_contents (argv[1], &text, NULL, &error) ||
      !(context = gst_cl_context_obtain (NULL, &error)) ||
      !(queue = gst_cl_queue_new (context, NULL, &error))) {
    g_printerr ("%s\n", error ? error->message : "usage: bench-peak KERNELS");
    return EXIT_FAILURE;
  }

  /* A CPU's registers hold the chains in vectors of one of these widths. */
  is_gpu = gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);
  for (gint lanes = is_gpu ? 1 : 8; lanes <= (is_gpu ? 1 : 16); lanes *= 2) {
    gdouble rate = lanes * time_rounds (queue, text, "floats", lanes);

    floats = MAX (floats, rate);
  }
  halves = gst_cl_context_get_device (context)->nvidia_capability >= 80
      ? MATRIX_OPERATIONS * time_rounds (queue, text, "halves", 1)
      : floats;
  g_print ("{\"float32\": %g, \"float16\": %g}\n", floats, halves);
  return EXIT_SUCCESS;
}
