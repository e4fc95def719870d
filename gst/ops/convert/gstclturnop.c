/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Specialises and launches kernels/convert/turn.cl. */
#include "gstclconvert-private.h"

#include "kernels/convert/turn.cl.h"

#include <string.h>

#define GPU_GROUP 128
/* The sides of a tile, in groups of samples. A GPU's tile takes about 8 KB. */
#define CPU_TILE 128
#define GPU_TILE_OF_PAIRS 64
#define GPU_TILE_OF_WORDS 32
#define GPU_TILE_OF_QUADS 16

typedef struct {
  GstCLCarrier parent;
  gboolean gpu;
  cl_int2 origin;
  TurnPlane planes[N_SLOTS];
  gsize n_tiles;
} TurnCarrier;

/* Whether the planes are made of whole pixels or chroma samples, in the same
 * order in both frames. */
static gboolean
only_moves (const GstCLConversion *conversion)
{
  const GstCLFrameInfo *in = conversion->in, *out = conversion->out;
  GstCLSlots from = gst_cl_slots_of (in), to = gst_cl_slots_of (out);
  gboolean moves = conversion->moves_samples && !conversion->has_borders &&
      conversion->mix.is_plain && conversion->mix.may_copy &&
      gst_cl_sample_is_equal (&in->sample, &out->sample) &&
      memcmp (&from, &to, sizeof from) == 0;

  for (guint c = 0; moves && c < in->n_components; c++) {
    moves = conversion->mix.terms[c] == 1u << c &&
        from.step[c] == from.period[from.plane[c]];
  }
  return moves;
}

static gboolean
launch_turn (const GstCLCarrier *parent, GstCLQueue *queue, GstCLKernel *kernel,
    const GstCLFrame *in, const GstCLFrame *out, const GstCLArg *steps,
    GError **error)
{
  const TurnCarrier *self = (const TurnCarrier *) parent;
  gsize group = self->gpu
      ? MIN (GPU_GROUP, gst_cl_kernel_get_max_group_size (kernel))
      : 1;
  GstCLRange range = { { self->n_tiles * group }, { group } };
  GstCLPlane from[N_SLOTS], to[N_SLOTS];

  gst_cl_find_planes (in, self->origin, from);
  gst_cl_find_planes (out, (cl_int2){ { 0, 0 } }, to);

  const GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (&from[0]),
    GST_CL_ARGS_IN_PLANE (&from[1]), GST_CL_ARGS_IN_PLANE (&from[2]),
    GST_CL_ARGS_IN_PLANE (&from[3]), GST_CL_ARGS_OUT_PLANE (&to[0]),
    GST_CL_ARGS_OUT_PLANE (&to[1]), GST_CL_ARGS_OUT_PLANE (&to[2]),
    GST_CL_ARGS_OUT_PLANE (&to[3]), GST_CL_ARG_VALUE (self->planes) };
  return gst_cl_queue_launch (
      queue, kernel, &range, args, G_N_ELEMENTS (args), error);
}

static gint
choose_tile (gboolean gpu, guint bytes)
{
  if (!gpu)
    return CPU_TILE;
  if (bytes <= 2)
    return GPU_TILE_OF_PAIRS;
  return bytes <= 8 ? GPU_TILE_OF_WORDS : GPU_TILE_OF_QUADS;
}

GstCLCarrier *
gst_cl_turn_carrier_new (const GstCLConversion *conversion)
{
  if (!only_moves (conversion))
    return NULL;

  const GstCLFrameInfo *out = conversion->out;
  GstCLSlots slots = gst_cl_slots_of (out);
  TurnCarrier *self = gst_cl_carrier_new (sizeof *self);
  GString *source = g_string_new (NULL);
  /* Planes have groups of at most two sizes: the first's, and the second's. */
  guint bytes[] = { slots.period[0] * out->sample.size,
    slots.period[slots.n_planes > 1] * out->sample.size };
  guint second_kind = 0;

  self->gpu =
      gst_cl_context_has_trait (conversion->context, GST_CL_TRAIT_GPU_SCHEDULE);
  self->origin =
      (cl_int2){ { conversion->view.from.x, conversion->view.from.y } };

  gint tile = choose_tile (self->gpu, MAX (bytes[0], bytes[1]));
  for (guint p = 0; p < N_SLOTS; p++) {
    TurnPlane *plane = &self->planes[p];
    guint grid = slots.plane_grid[p];

    plane->first_tile = (gint) self->n_tiles;
    if (p >= slots.n_planes)
      continue;
    plane->width = GST_VIDEO_SUB_SCALE (
        gst_cl_grid_of (out, GST_CL_COLUMNS, grid).shift, (gint) out->width);
    plane->height = GST_VIDEO_SUB_SCALE (
        gst_cl_grid_of (out, GST_CL_ROWS, grid).shift, (gint) out->height);
    plane->tiles_across = (plane->width - 1) / tile + 1;
    self->n_tiles +=
        (gsize) plane->tiles_across * ((plane->height - 1) / tile + 1);
    second_kind |= (slots.period[p] != slots.period[0]) << p;
  }

  gst_cl_source_define (source, "TILE", tile);
  gst_cl_source_define (source, "FIRST_BYTES", bytes[0]);
  gst_cl_source_define (source, "SECOND_BYTES", bytes[1]);
  gst_cl_source_define (source, "SECOND_KIND", second_kind);
  gst_cl_source_define (source, "MIRRORS_X", conversion->turn.mirrors_x);
  gst_cl_source_define (source, "MIRRORS_Y", conversion->turn.mirrors_y);
  gst_cl_source_define (source, "TRANSPOSES", conversion->turn.transposes);
  g_string_append (source, turn_cl);
  self->parent = (GstCLCarrier){ g_string_free (source, FALSE), "convert_turn",
    1, conversion->in->sample, out->sample, .launch = launch_turn };
  return &self->parent;
}
