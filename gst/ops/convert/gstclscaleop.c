/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Specialises and launches kernels/convert/scale-cpu.cl and scale-gpu.cl. Here
 * as there, "along" follows the input's rows and "depth" its columns. */
#include "gstclconvert-private.h"

#include "kernels/convert/scale-cpu.cl.h"
#include "kernels/convert/scale-gpu.cl.h"
#include "kernels/convert/scale.cl.h"

#include <math.h>

#define CPU_LANES 16
/* Beyond this a ring would not stay in a core's cache. */
#define CPU_LOCAL_BYTES (512 * 1024)
#define GPU_GROUP 128
/* Several groups share a multiprocessor only if each takes little. */
#define GPU_LOCAL_BYTES (32 * 1024)
/* Drivers keep some local memory for a kernel's arguments. */
#define RESERVED_LOCAL_BYTES 1024
#define GPU_LONGEST_TILE 256
#define SHORTEST_TILE 16
/* Up to this many taps for a sample, a GPU gathers as fast. */
#define GPU_GATHERED_TAPS 4

typedef struct {
  GstCLLayoutCarrier parent;
  gboolean transposes;
  /* The columns in a CPU's ring, or the pixels along a GPU's tile. */
  cl_int length;
  gsize local_bytes;
} ScaleCarrier;

static guint
count_bits (guint bits)
{
  guint count = 0;

  for (; bits; bits >>= 1)
    count += bits & 1;
  return count;
}

static gdouble
find_scale (const GstCLConversion *conversion)
{
  const GstCLView *view = &conversion->view;

  return (gdouble) view->from.w /
      (conversion->turn.transposes ? view->to.h : view->to.w);
}

/* Returns the most columns that are summed for @pixels of output, in blocks of
 * @lanes. */
static gsize
count_columns (const GstCLConversion *conversion, guint pixels, guint lanes)
{
  return (gsize) ceil (pixels * find_scale (conversion)) +
      gst_cl_count_taps (conversion, GST_CL_COLUMNS) + (gsize) 2 * lanes;
}

static gboolean
plan_ring (ScaleCarrier *self, const GstCLConversion *conversion, gsize limit)
{
  gsize columns = count_columns (conversion, CPU_LANES, CPU_LANES);
  guint streams = count_bits (gst_cl_find_reads (conversion, 0)) +
      count_bits (gst_cl_find_reads (conversion, 1));

  columns = (gsize) 1 << g_bit_storage (columns - 1);
  self->length = (cl_int) columns;
  self->local_bytes = columns * streams * CPU_TILE_DEPTH * sizeof (cl_float);
  return self->local_bytes <= MIN (limit, CPU_LOCAL_BYTES);
}

/* The local memory holds the tile, and then the columns of one pair of grids.
 */
static gboolean
plan_tile (ScaleCarrier *self, const GstCLConversion *conversion, guint lanes,
    gsize limit)
{
  GstCLSlots from = gst_cl_slots_of (conversion->in);
  guint chroma_shift =
      gst_cl_grid_of (conversion->out, GST_CL_COLUMNS, 1).shift +
      gst_cl_grid_of (conversion->out, GST_CL_ROWS, 1).shift;
  guint subsampled = 0, most = 0, tile_floats = 0;

  for (guint c = 0; c < conversion->in->n_components; c++)
    subsampled |= from.grid[c] << c;
  for (guint grid = 0; grid < 2; grid++) {
    guint reads = gst_cl_find_reads (conversion, grid);

    most = MAX (most, count_bits (reads & subsampled));
    most = MAX (most, count_bits (reads & ~subsampled));
    tile_floats += count_bits (reads) * GPU_TILE_DEPTH >> grid * chroma_shift;
  }

  for (self->length = GPU_LONGEST_TILE; self->length >= SHORTEST_TILE;
       self->length /= 2) {
    gsize columns = count_columns (conversion, self->length, lanes);

    self->local_bytes = sizeof (cl_float) *
        ((gsize) tile_floats * self->length +
            (columns + columns / 32) * (most * GPU_TILE_DEPTH + 1));
    if (self->local_bytes <=
        MIN (limit - RESERVED_LOCAL_BYTES, GPU_LOCAL_BYTES))
      return TRUE;
  }
  return FALSE;
}

static gboolean
is_subsampled_twice (const GstCLFrameInfo *info)
{
  return gst_cl_grid_of (info, GST_CL_COLUMNS, 1).shift > 1 ||
      gst_cl_grid_of (info, GST_CL_ROWS, 1).shift > 1;
}

static gboolean
suits (const GstCLConversion *conversion)
{
  const GstCLFrameInfo *in = conversion->in, *out = conversion->out;

  return in->width >= CPU_LANES && in->sample.size <= 4 &&
      out->kind != GST_CL_BAYER && !is_subsampled_twice (in) &&
      !is_subsampled_twice (out) &&
      !(conversion->weighs_alpha && gst_cl_slots_of (in).grid[1]);
}

/* The first pass sums every column, also those that no tap reads. */
static gboolean
gains (const GstCLConversion *conversion, gboolean gpu)
{
  gboolean is_narrow = conversion->method == GST_CL_SCALE_BILINEAR ||
      conversion->method == GST_CL_SCALE_NEAREST;
  guint taps = gst_cl_count_taps (conversion, GST_CL_COLUMNS) *
      gst_cl_count_taps (conversion, GST_CL_ROWS);

  if (gst_cl_picture_suits_stencil (conversion) ||
      (is_narrow && find_scale (conversion) > 2))
    return FALSE;
  return !gpu || (!is_narrow && taps > GPU_GATHERED_TAPS);
}

/* Bytes move eight at a time, so that fewer instructions go into addresses. */
static guint
count_gpu_lanes (const GstCLFrameInfo *in, const GstCLFrameInfo *out)
{
  return gst_cl_slots_of (in).step[0] * in->sample.size == 1 &&
          gst_cl_slots_of (out).step[0] * out->sample.size == 1
      ? 8
      : 4;
}

static gboolean
launch_scale (const GstCLCarrier *parent, GstCLQueue *queue,
    GstCLKernel *kernel, const GstCLFrame *in, const GstCLFrame *out,
    const GstCLArg *steps, GError **error)
{
  const ScaleCarrier *self = (const ScaleCarrier *) parent;
  gsize along = self->transposes ? out->info->height : out->info->width;
  gsize depth = self->transposes ? out->info->width : out->info->height;
  GstCLRange range = { { (depth - 1) / CPU_TILE_DEPTH + 1 } };
  const GstCLArg more[] = { GST_CL_ARG_VALUE (self->length),
    GST_CL_ARG_BYTES (NULL, self->local_bytes) };

  if (self->parent.gpu) {
    range.group[0] = MIN (GPU_GROUP, gst_cl_kernel_get_max_group_size (kernel));
    range.items[0] = ((along - 1) / self->length + 1) *
        ((depth - 1) / GPU_TILE_DEPTH + 1) * range.group[0];
  }
  return gst_cl_layout_carrier_launch (&self->parent, queue, kernel, &range, in,
      out, steps, more, G_N_ELEMENTS (more), error);
}

GstCLCarrier *
gst_cl_scale_carrier_new (const GstCLConversion *conversion)
{
  gboolean gpu =
      gst_cl_context_has_trait (conversion->context, GST_CL_TRAIT_GPU_SCHEDULE);
  gsize limit = gst_cl_context_get_device (conversion->context)->local_memory;
  guint lanes =
      gpu ? count_gpu_lanes (conversion->in, conversion->out) : CPU_LANES;
  ScaleCarrier plan = { .transposes = conversion->turn.transposes };

  if (!suits (conversion) || !gains (conversion, gpu) ||
      !(gpu ? plan_tile (&plan, conversion, lanes, limit)
            : plan_ring (&plan, conversion, limit)))
    return NULL;

  ScaleCarrier *self = gst_cl_carrier_new (sizeof *self);
  GstCLCarrier *carrier = &self->parent.parent;

  *self = plan;
  GString *source =
      gst_cl_layout_carrier_init (&self->parent, conversion, lanes);
  gst_cl_source_define (source, "MIRRORS", conversion->turn.mirrors_x);
  g_string_append (source, scale_cl);
  g_string_append (source, gpu ? scale_gpu_cl : scale_cpu_cl);
  carrier->source = g_string_free (source, FALSE);
  carrier->name = "convert_scale";
  carrier->launch = launch_scale;
  return carrier;
}
