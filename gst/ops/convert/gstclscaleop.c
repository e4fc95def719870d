/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Specialises and launches kernels/convert/scale-cpu.cl and scale-gpu.cl. Here
 * as there, "along" follows the input's rows and "depth" its columns. */
#include "gstclconvert-private.h"

#include "kernels/convert/scale-cpu.cl.h"
#include "kernels/convert/scale-gpu.cl.h"
#include "kernels/convert/scale.cl.h"

#include <math.h>

#define CPU_LANES 16
#define CPU_TILE_DEPTH 16
/* Beyond this a ring would not stay in a core's cache. */
#define CPU_LOCAL_BYTES (512 * 1024)
#define GPU_GROUP 128
/* A longer tile wastes less at its ends, but several must fit in a
 * multiprocessor. */
#define GPU_LOCAL_BYTES (45 * 1024)
/* Drivers keep some local memory for a kernel's arguments. */
#define RESERVED_LOCAL_BYTES 1024
#define GPU_LONGEST_TILE 256
#define GPU_LEAST_DEPTH 8
#define SHORTEST_TILE 16
/* GPUs limit the second dimension of a launch; the third takes the rest. */
#define GPU_MAX_TILES_DEEP 32768

typedef struct {
  GstCLLayoutCarrier parent;
  gboolean transposes;
  /* The columns in a CPU's ring, or the pixels along a GPU's tile. */
  cl_int length;
  guint depth;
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

/* Returns the most columns of the input's @grid that are summed for @pixels of
 * output, in blocks of @lanes pixels. */
static gsize
count_columns (
    const GstCLConversion *conversion, guint grid, guint pixels, guint lanes)
{
  guint shift = gst_cl_grid_of (conversion->in, GST_CL_COLUMNS, grid).shift;

  return (gsize) ceil (
             ldexp (pixels * find_scale (conversion), -(gint) shift)) +
      gst_cl_count_taps (conversion, GST_CL_COLUMNS) + 1 + (2 * lanes >> shift);
}

static gboolean
plan_ring (ScaleCarrier *self, const GstCLConversion *conversion, gsize limit)
{
  gsize columns = count_columns (conversion, 0, CPU_LANES, CPU_LANES);
  guint streams = count_bits (gst_cl_find_reads (conversion, 0)) +
      count_bits (gst_cl_find_reads (conversion, 1));

  columns = (gsize) 1 << g_bit_storage (columns - 1);
  self->length = (cl_int) columns;
  self->depth = CPU_TILE_DEPTH;
  self->local_bytes = columns * streams * CPU_TILE_DEPTH * sizeof (cl_float);
  return self->local_bytes <= MIN (limit, CPU_LOCAL_BYTES);
}

/* Whether a tile reads each row several times, and few enough of them. Only
 * weighing by alpha costs more than keeping a row. Fields make the taps twice
 * as far apart. */
static gboolean
keeps_rows (const GstCLConversion *conversion)
{
  const GstCLView *view = &conversion->view;
  gdouble scale = (gdouble) view->from.h /
      (conversion->turn.transposes ? view->to.w : view->to.h);
  guint taps = gst_cl_count_taps (conversion, GST_CL_ROWS);

  return conversion->weighs_alpha && taps - 1 >= 2 * scale &&
      CPU_TILE_DEPTH * scale + 2 * (taps + 2) <= MOST_KEPT_ROWS;
}

/* Returns the bytes of the sums down the columns, for all pairs of grids. */
static gsize
measure_tile (
    const ScaleCarrier *self, const GstCLConversion *conversion, guint lanes)
{
  GstCLSlots from = gst_cl_slots_of (conversion->in);
  GstCLTapAxis deep = self->transposes ? GST_CL_COLUMNS : GST_CL_ROWS;
  gsize floats = 0;

  for (guint i = 0; i < 2 * N_SLOTS; i++) {
    guint grid = i / N_SLOTS, c = i % N_SLOTS;

    if (gst_cl_find_reads (conversion, grid) >> c & 1) {
      gsize columns =
          count_columns (conversion, from.grid[c], self->length, lanes);

      floats += (columns + columns / 8 + 1) *
          (self->depth >> gst_cl_grid_of (conversion->out, deep, grid).shift);
    }
  }
  return floats * sizeof (cl_float);
}

/* An enlargement has the most weights along, and a deep tile uses each more
 * often. Several components do that too. */
static guint
choose_depth (const GstCLConversion *conversion)
{
  if (find_scale (conversion) > 1)
    return GPU_LEAST_DEPTH;
  return count_bits (gst_cl_find_reads (conversion, 0)) == 1
      ? 4 * GPU_LEAST_DEPTH
      : 2 * GPU_LEAST_DEPTH;
}

static gboolean
plan_tile (ScaleCarrier *self, const GstCLConversion *conversion, guint lanes,
    gsize limit)
{
  limit = MIN (limit - RESERVED_LOCAL_BYTES, GPU_LOCAL_BYTES);
  self->depth = choose_depth (conversion);
  self->length = GPU_LONGEST_TILE;
  while ((self->local_bytes = measure_tile (self, conversion, lanes)) > limit) {
    if (self->length > (gint) self->depth * 2 && self->length > SHORTEST_TILE)
      self->length /= 2;
    else if (self->depth > GPU_LEAST_DEPTH)
      self->depth /= 2;
    else
      return FALSE;
  }
  return TRUE;
}

static gboolean
is_subsampled_twice (const GstCLFrameInfo *info)
{
  return gst_cl_grid_of (info, GST_CL_COLUMNS, 1).shift > 1 ||
      gst_cl_grid_of (info, GST_CL_ROWS, 1).shift > 1;
}

static gboolean
suits (const GstCLConversion *conversion, gboolean gpu)
{
  const GstCLFrameInfo *in = conversion->in, *out = conversion->out;
  GstCLSlots to = gst_cl_slots_of (out);

  /* A GPU stores each grid apart, so no plane may hold both. */
  if (gpu && to.grid[1] && to.plane[0] == to.plane[1])
    return FALSE;
  return in->width >= CPU_LANES && in->sample.size <= 4 &&
      out->kind != GST_CL_BAYER && !is_subsampled_twice (in) &&
      !is_subsampled_twice (out) &&
      !(conversion->weighs_alpha && gst_cl_slots_of (in).grid[1]);
}

/* The first pass sums every column, also those that no tap reads. A GPU gathers
 * the two taps a side of a reduction as fast, if they lie along its rows. */
static gboolean
gains (const GstCLConversion *conversion, gboolean gpu)
{
  guint taps = MAX (gst_cl_count_taps (conversion, GST_CL_COLUMNS),
      gst_cl_count_taps (conversion, GST_CL_ROWS));
  gboolean is_narrow = taps <= 2 || conversion->method == GST_CL_SCALE_BILINEAR;

  if (gst_cl_picture_suits_stencil (conversion) ||
      (is_narrow && find_scale (conversion) > 2))
    return FALSE;
  return !gpu || !is_narrow || find_scale (conversion) <= 1 ||
      conversion->turn.transposes || conversion->weighs_alpha;
}

/* A block holds a quad of each grid. Single bytes move eight at a time too. */
static guint
count_gpu_lanes (const GstCLFrameInfo *in, const GstCLFrameInfo *out)
{
  return gst_cl_slots_of (out).grid[1] ||
          (in->n_components == 1 && out->n_components == 1 &&
              in->sample.size == 1)
      ? 2 * QUAD
      : QUAD;
}

static gboolean
launch_scale (const GstCLCarrier *parent, GstCLQueue *queue,
    GstCLKernel *kernel, const GstCLFrame *in, const GstCLFrame *out,
    const GstCLArg *steps, GError **error)
{
  const ScaleCarrier *self = (const ScaleCarrier *) parent;
  gsize along = self->transposes ? out->info->height : out->info->width;
  gsize depth = self->transposes ? out->info->width : out->info->height;
  gsize tiles_deep = (depth - 1) / self->depth + 1;
  GstCLRange range = { { tiles_deep } };
  const GstCLArg more[] = { GST_CL_ARG_VALUE (self->length),
    GST_CL_ARG_BYTES (NULL, self->local_bytes) };

  if (self->parent.gpu) {
    gsize most = MIN (GPU_GROUP, gst_cl_kernel_get_max_group_size (kernel));
    /* The kernel takes the group's size for a power of two. */
    gsize group = (gsize) 1 << (g_bit_storage (most) - 1);

    range = (GstCLRange){ { ((along - 1) / self->length + 1) * group,
                              MIN (tiles_deep, GPU_MAX_TILES_DEEP),
                              (tiles_deep - 1) / GPU_MAX_TILES_DEEP + 1 },
      { group } };
  }
  return gst_cl_layout_carrier_launch (&self->parent, queue, kernel, &range, in,
      out, steps, more, G_N_ELEMENTS (more), error);
}

GstCLCarrier *
gst_cl_scale_carrier_new (
    const GstCLConversion *conversion, GstCLTableForm *form)
{
  gboolean gpu =
      gst_cl_context_has_trait (conversion->context, GST_CL_TRAIT_GPU_SCHEDULE);
  gsize limit = gst_cl_context_get_device (conversion->context)->local_memory;
  guint lanes =
      gpu ? count_gpu_lanes (conversion->in, conversion->out) : CPU_LANES;
  ScaleCarrier plan = { .transposes = conversion->turn.transposes };

  if (!suits (conversion, gpu) || !gains (conversion, gpu) ||
      !(gpu ? plan_tile (&plan, conversion, lanes, limit)
            : plan_ring (&plan, conversion, limit)))
    return NULL;

  ScaleCarrier *self = gst_cl_carrier_new (sizeof *self);
  GstCLCarrier *carrier = &self->parent.parent;

  *self = plan;
  form->in_quads = gpu;
  GString *source =
      gst_cl_layout_carrier_init (&self->parent, conversion, lanes);
  gst_cl_source_define (source, "MIRRORS", conversion->turn.mirrors_x);
  gst_cl_source_define (source, "TILE_DEPTH", self->depth);
  gst_cl_source_define (source, "KEEPS_ROWS", !gpu && keeps_rows (conversion));
  g_string_append (source, scale_cl);
  g_string_append (source, gpu ? scale_gpu_cl : scale_cpu_cl);
  carrier->source = g_string_free (source, FALSE);
  carrier->name = "convert_scale";
  carrier->launch = launch_scale;
  return carrier;
}
