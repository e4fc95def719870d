/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The method for small windows: a merge network under a CPU or a GPU schedule.
 */
#include "gstclmedianmethod.h"

#include "gstclnetwork.h"

#include "kernels/median/network-cpu.cl.h"
#include "kernels/median/network-gpu.cl.h"
#include "kernels/median/network.cl.h"

#define CPU_VECTOR_BYTES 32
/* What a strip carries from row to row should stay in the first-level cache. */
#define CPU_STRIP_MEMORY (24 * 1024)
/* Radius 1 is limited by memory instead, which is quickest with whole rows. */
#define CPU_RADIUS_1_STRIP_MEMORY (128 * 1024)
/* The median of radius 1 alone leaves registers for a second move at once. */
#define CPU_RADIUS_1_REPEATS 2
#define GPU_WORD_BYTES 4
/* This pays where a work-item has two networks, as for bytes and floats. */
#define GPU_RADIUS_2_OUTPUTS 4
#define MAX_TWO_NETWORK_RADIUS 3
#define MAX_PAIRED_RADIUS 2
#define MAX_PORTABLE_TWO_NETWORK_RADIUS 2

/* By radius, for the middle rank. More outputs share more work. */
static const struct {
  guint outputs;
  /* Rows that a work-item carries its sorted rows down; 0 for no carrying. */
  guint gpu_band;
  guint gpu_float_band;
} schedules[] = {
  [1] = { 2, 8, 12 },
  [2] = { 2, 16, 28 },
  [3] = { 4, 32, 72 },
  [4] = { 4, 64, 64 },
  [5] = { 4, 64, 64 },
  [6] = { 8, 0, 0 },
  [7] = { 8, 0, 0 },
};

/* The variants of a GPU's kernel, each built when it is first needed. */
enum {
  WHOLE_WORDS = 1 << 0,
  OPTIONS = 1 << 1,
  N_VARIANTS = 1 << 2,
};

typedef struct {
  GstCLContext *context;
  guint sample_size;
  gchar *source;
  GstCLKernel *kernels[N_VARIANTS];
  gboolean gpu;
  GstCLWindowSchedule schedule;
} Network;

static void
network_free (gpointer data)
{
  Network *network = data;

  for (guint i = 0; i < N_VARIANTS; i++)
    g_clear_pointer (&network->kernels[i], gst_cl_kernel_free);
  g_free (network->source);
  g_free (network);
}

static void
write_for_cpu (
    Network *network, const GstCLMedianJob *job, guint carried, GString *source)
{
  guint lanes = CPU_VECTOR_BYTES / job->sample.size;
  guint repeats = job->pass.radius == 1 &&
          gst_cl_median_rank_kind (job) == GST_CL_RANK_MIDDLE
      ? CPU_RADIUS_1_REPEATS
      : 1;
  guint rows = 2 * job->pass.radius + 2 * repeats * network->schedule.outputs;
  guint memory =
      job->pass.radius == 1 ? CPU_RADIUS_1_STRIP_MEMORY : CPU_STRIP_MEMORY;
  guint vectors = memory / CPU_VECTOR_BYTES / (carried + rows);

  lanes = MIN (lanes, gst_cl_context_get_byte_lanes (job->context));
  /* The network may take two vectors at once. */
  network->schedule.width = GST_ROUND_UP_2 (MAX (vectors, 8)) * lanes;
  network->schedule.outputs *= repeats;
  gst_cl_source_define (source, "REPEATS", repeats);
  gst_cl_source_define (source, "STRIP", network->schedule.width);
  gst_cl_median_source_add_keys (source, "sample", &job->sample, lanes);
}

static void
write_for_gpu (Network *network, const GstCLMedianJob *job, GString *source)
{
  guint word_samples = GPU_WORD_BYTES / job->sample.size;
  gint max_radius = gst_cl_median_suits_large_networks (job->context)
      ? MAX_TWO_NETWORK_RADIUS
      : MAX_PORTABLE_TWO_NETWORK_RADIUS;

  /* A network takes two 16-bit lanes. Two networks fit the registers only
   * while they are small. */
  network->schedule.width = job->pass.radius <= max_radius &&
          gst_cl_median_rank_kind (job) == GST_CL_RANK_MIDDLE
      ? word_samples
      : MIN (word_samples, 2);
  /* Neighbours in a row share the loads of their samples. */
  if (word_samples == 1 && job->pass.grid.spacing == 1 &&
      job->pass.radius <= MAX_PAIRED_RADIUS &&
      gst_cl_median_rank_kind (job) == GST_CL_RANK_MIDDLE)
    network->schedule.width = 2;
  gst_cl_source_define (source, "MAX_GROUP", GST_CL_WINDOW_GROUP);
  gst_cl_source_define (source, "KEEPS_OUTPUT", job->pass.grid.keeps_output);
  gst_cl_median_source_add_keys (source, "word", &job->sample, word_samples);
  gst_cl_median_source_add_keys (
      source, "sample", &job->sample, network->schedule.width);
}

/* @placement is from gst_cl_plane_get_alignment(), for both planes. */
static GstCLKernel *
obtain_kernel (Network *network, const GstCLMedianPass *pass, guint placement,
    GError **error)
{
  guint spacing_bytes = pass->grid.spacing * network->sample_size, variant = 0;

  if (network->gpu) {
    guint access =
        MAX (GPU_WORD_BYTES, network->schedule.width * network->sample_size);

    if ((placement | pass->grid.row_samples * network->sample_size) % access ==
            0 &&
        (spacing_bytes < GPU_WORD_BYTES || spacing_bytes % GPU_WORD_BYTES == 0))
      variant |= WHOLE_WORDS;
    if (pass->threshold >= 0 || pass->grid.filtered != GST_CL_WINDOW_ALL)
      variant |= OPTIONS;
  }

  if (!network->kernels[variant]) {
    g_autoptr (GString) source = g_string_new (NULL);

    gst_cl_source_define (source, "WHOLE_WORDS", (variant & WHOLE_WORDS) != 0);
    gst_cl_source_define (source, "OPTIONS", (variant & OPTIONS) != 0);
    g_string_append (source, network->source);
    network->kernels[variant] =
        gst_cl_kernel_new (network->context, source->str, "median", error);
  }
  return network->kernels[variant];
}

static gpointer
network_configure (const GstCLMedianJob *job, GError **error)
{
  g_autoptr (GString) source = gst_cl_median_source_new (job->ignore_zero);
  Network *network = g_new0 (Network, 1);
  gint radius = job->pass.radius;
  GstCLNetworkShape shape = { GST_CL_NETWORK_MIDDLE, 2 * radius + 1,
    schedules[radius].outputs, TRUE };

  network->gpu =
      gst_cl_context_has_trait (job->context, GST_CL_TRAIT_GPU_SCHEDULE);
  network->schedule.side = shape.side;
  network->schedule.gpu_band = job->sample.size == 4
      ? schedules[radius].gpu_float_band
      : schedules[radius].gpu_band;
  if (network->gpu && radius == 2 && job->sample.size != 2 &&
      gst_cl_median_suits_large_networks (job->context))
    shape.outputs = GPU_RADIUS_2_OUTPUTS;
  shape.carry = !network->gpu || network->schedule.gpu_band > 0;
  if (gst_cl_median_rank_kind (job) != GST_CL_RANK_MIDDLE) {
    shape.kind = job->ignore_zero ? GST_CL_NETWORK_COUNTED_RANK
                                  : GST_CL_NETWORK_ANY_RANK;
    shape.outputs = 2;
  }
  network->schedule.outputs = shape.outputs;

  guint carried = gst_cl_network_write (source, &shape);
  gst_cl_source_define (source, "SPACING", job->pass.grid.spacing);
  if (network->gpu)
    write_for_gpu (network, job, source);
  else
    write_for_cpu (network, job, carried, source);
  gst_cl_source_add_window (source, GST_CL_WINDOW_SOURCE_VECTORS);
  g_string_append (source, network_cl);
  if (!network->gpu)
    gst_cl_source_add_window (source, GST_CL_WINDOW_SOURCE_LINES);
  g_string_append (source, network->gpu ? network_gpu_cl : network_cpu_cl);

  network->context = job->context;
  network->sample_size = job->sample.size;
  network->source = g_strdup (source->str);
  if (!obtain_kernel (network, &job->pass, 0, error))
    g_clear_pointer (&network, network_free);
  return network;
}

static gboolean
network_run (gpointer state, GstCLQueue *queue, const GstCLMedianPass *pass,
    const GstCLPlane *in, const GstCLPlane *out, GError **error)
{
  Network *network = state;
  GstCLKernel *kernel = obtain_kernel (network, pass,
      gst_cl_plane_get_alignment (in) | gst_cl_plane_get_alignment (out),
      error);

  if (!kernel)
    return FALSE;

  guint band;
  GstCLRange range = gst_cl_window_get_range (
      network->context, kernel, &pass->grid, &network->schedule, &band);
  GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (in), GST_CL_ARGS_OUT_PLANE (out),
    GST_CL_ARG_VALUE (*pass), GST_CL_ARG_INT (band) };
  return gst_cl_queue_launch (
      queue, kernel, &range, args, G_N_ELEMENTS (args), error);
}

const GstCLMedianMethod gst_cl_median_network_method = { "network",
  network_configure, network_run, network_free };
