/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclredactop.h"

#include "gstclmask.h"

#include <math.h>

#include "kernels/measure/redact.cl.h"

#define GPU_LANES 4
#define GPU_ROW_GROUP 64
/* Smaller cells would hide little of a small region. */
#define MIN_CELL_SIZE 4
/* Pixels this far apart share no sample, even in interlaced chroma. */
#define SAMPLE_REACH 8
#define MAX_MAP_REACH (1 << 29)

G_STATIC_ASSERT (GST_CL_REDACT_PIXELATE == REDACT_PIXELATE &&
    GST_CL_REDACT_BLUR == REDACT_BLUR && GST_CL_REDACT_FILL == REDACT_FILL);

struct _GstCLRedactOp {
  GstCLContext *context;
  const GstCLFrameInfo *info;
  GstCLGridKernel copy, average, hide, make_stencil;
  GstMemory *means;
  GstCLMask mask;
  /* The frame's class maps as masks. It only grows. */
  GstMemory *classes;
  /* A mask at the frame's size. */
  GstMemory *stencil;
  gint stencil_words;
};

/* A mask on the device, and where in the frame it lies. */
typedef struct {
  gint first_word;
  cl_int2 size;
  cl_int4 target;
  /* All its marks are in here. */
  GstCLEdges bounds;
} Marks;

GstCLRedactOp *
gst_cl_redact_op_new (GstCLContext *context, const GstCLFrameInfo *info,
    const GstCLFrameInfo *mask, GError **error)
{
  g_autoptr (GstCLRedactOp) op = g_new0 (GstCLRedactOp, 1);

  if (!gst_cl_grid_check_type (info, error))
    return NULL;

  g_autoptr (GString) source = g_string_append (
      gst_cl_grid_source_new (context, &info->sample, GPU_LANES), redact_cl);
  op->context = context;
  op->info = info;
  op->stencil_words = (gint) gst_cl_divide_up (info->width, WORD_BITS);
  return (op->means = gst_cl_scratch_new (context,
              (gdouble) gst_cl_count_channels (info) * info->batch *
                  MAX_PATCHES * MAX_CELLS * MAX_CELLS * sizeof (cl_float),
              "The cells", error)) &&
          (op->stencil = gst_cl_scratch_new (context,
               (gdouble) op->stencil_words * info->height * sizeof (cl_uint),
               "The stencil", error)) &&
          gst_cl_grid_kernel_init_copy (
              &op->copy, context, &info->sample, error) &&
          gst_cl_grid_kernel_init (
              &op->average, context, source, "average", MAX_GROUP, error) &&
          gst_cl_grid_kernel_init (
              &op->hide, context, source, "hide", GPU_ROW_GROUP, error) &&
          gst_cl_grid_kernel_init (&op->make_stencil, context, source,
              "make_stencil", GPU_ROW_GROUP, error) &&
          (!mask || gst_cl_mask_init (&op->mask, context, mask, error))
      ? g_steal_pointer (&op)
      : NULL;
}

void
gst_cl_redact_op_free (GstCLRedactOp *op)
{
  gst_cl_grid_kernel_clear (&op->copy);
  gst_cl_grid_kernel_clear (&op->average);
  gst_cl_grid_kernel_clear (&op->hide);
  gst_cl_grid_kernel_clear (&op->make_stencil);
  gst_cl_mask_clear (&op->mask);
  g_clear_pointer (&op->means, gst_memory_unref);
  g_clear_pointer (&op->classes, gst_memory_unref);
  g_clear_pointer (&op->stencil, gst_memory_unref);
  g_free (op);
}

static gint64
get_size (const GstCLEdges *box)
{
  return MAX (box->right - box->left, box->bottom - box->top);
}

static gint
count_cells (gint length, gint64 size)
{
  return (gint) MAX (
      MIN ((gint64) MAX_CELLS * length / size, length / MIN_CELL_SIZE), 1);
}

/* Returns whether any of @box is in the frame. The cells are sized for the
 * whole box, so that a part of a face shows no more detail than all of it. */
static gboolean
to_patch (const GstCLEdges *box, const GstCLFrameInfo *info, Patch *patch)
{
  *patch = (Patch){ (gint) CLAMP (box->left, 0, info->width),
    (gint) CLAMP (box->top, 0, info->height),
    (gint) CLAMP (box->right, 0, info->width),
    (gint) CLAMP (box->bottom, 0, info->height) };
  if (patch->left >= patch->right || patch->top >= patch->bottom)
    return FALSE;
  patch->across = count_cells (patch->right - patch->left, get_size (box));
  patch->down = count_cells (patch->bottom - patch->top, get_size (box));
  return TRUE;
}

/* The values of the first four channels. A tensor that has more is grey. */
static cl_float4
get_fill (const GstCLFrameInfo *info, guint32 color)
{
  gdouble weights[3][4], values[3];
  cl_float4 fill;

  gst_cl_get_weights_from_rgb (info, weights);
  for (guint c = 0; c < 3; c++) {
    values[c] = weights[c][3];
    for (guint i = 0; i < 3; i++)
      values[c] +=
          weights[c][i] * (guint8) (color >> (16 - 8 * i)) / G_MAXUINT8;
  }
  for (guint c = 0; c < 4; c++) {
    const gchar *const primaries = "rgb";

    if (info->kind == GST_CL_BAYER)
      fill.s[c] =
          (gfloat) values[strchr (primaries, info->format[c]) - primaries];
    else if ((gint) c == info->alpha)
      fill.s[c] = (gfloat) gst_cl_sample_get_max (&info->sample);
    else
      fill.s[c] = (gfloat) values[c % 3];
  }
  return fill;
}

static gboolean
hide_patches (GstCLRedactOp *op, GstCLQueue *queue,
    const GstCLRedactParams *params, const GstCLFrame *frame, Patches *patches,
    gboolean has_stencil, GError **error)
{
  guint n_channels = gst_cl_count_channels (op->info);
  GstCLGrids all = gst_cl_grids_of_frame (frame, n_channels);
  cl_float4 fill = get_fill (op->info, params->color);
  cl_int2 most = { { 0, 0 } };
  gint height = 0;

  patches->interlaced = frame->interlaced;
  for (gint i = 0; i < patches->count; i++) {
    const Patch *patch = &patches->patches[i];

    height = MAX (height, patch->bottom - patch->top);
    most = (cl_int2){ { MAX (most.s[0], patch->across),
        MAX (most.s[1], patch->down) } };
  }

  for (guint i = 0; patches->count > 0 && i < all.count; i++) {
    const GstCLGrid *grid = &all.grids[i];
    gsize count = (gsize) patches->count * grid->layout.count;
    guint bands =
        gst_cl_divide_up ((height >> grid->layout.h_sub) + SAMPLE_REACH,
            op->hide.is_gpu ? GPU_BLOCK_ROWS : CPU_BLOCK_ROWS);
    GstCLRange cells =
        gst_cl_grid_kernel_groups (&op->average, count * most.s[0] * most.s[1]);
    GstCLRange rows = gst_cl_grid_kernel_groups (&op->hide, count * bands);

    if (params->method != GST_CL_REDACT_FILL &&
        !GST_CL_LAUNCH (queue, op->average.kernel, &cells, error,
            GST_CL_ARGS_IN_GRID (grid), GST_CL_ARG_VALUE (*patches),
            GST_CL_ARG_VALUE (most), GST_CL_ARG_OUT (op->means)))
      return FALSE;
    if (!GST_CL_LAUNCH (queue, op->hide.kernel, &rows, error,
            GST_CL_ARG_INOUT (grid->memory),
            GST_CL_ARG_BYTES (&grid->layout, sizeof (Grid)),
            GST_CL_ARG_VALUE (*patches), GST_CL_ARG_INT (bands),
            GST_CL_ARG_INT (params->method), GST_CL_ARG_INT (n_channels),
            GST_CL_ARG_VALUE (fill), GST_CL_ARG_IN (op->means),
            GST_CL_ARG_IN (op->stencil),
            GST_CL_ARG_INT (has_stencil ? op->stencil_words : 0)))
      return FALSE;
  }
  patches->count = 0;
  return TRUE;
}

static gboolean
can_join (const Patches *patches, const Patch *patch)
{
  for (gint i = 0; i < patches->count; i++) {
    const Patch *other = &patches->patches[i];

    if (patch->left - SAMPLE_REACH < other->right &&
        other->left - SAMPLE_REACH < patch->right &&
        patch->top - SAMPLE_REACH < other->bottom &&
        other->top - SAMPLE_REACH < patch->bottom)
      return FALSE;
  }
  return patches->count < MAX_PATCHES;
}

static gint
compare_sizes (gconstpointer a, gconstpointer b)
{
  return (get_size (a) > get_size (b)) - (get_size (a) < get_size (b));
}

/* Where boxes overlap, the coarser cells come last and so are what is seen. */
static gboolean
hide_boxes (GstCLRedactOp *op, GstCLQueue *queue,
    const GstCLRedactParams *params, const GstCLFrame *frame, GError **error)
{
  Patches patches = { .count = 0 };
  Patch patch;

  g_array_sort (params->boxes, compare_sizes);
  for (guint i = 0; i < params->boxes->len; i++) {
    if (!to_patch (
            &g_array_index (params->boxes, GstCLEdges, i), op->info, &patch))
      continue;
    if (!can_join (&patches, &patch) &&
        !hide_patches (op, queue, params, frame, &patches, FALSE, error))
      return FALSE;
    patches.patches[patches.count++] = patch;
  }
  return hide_patches (op, queue, params, frame, &patches, FALSE, error);
}

static gboolean
hide_marks (GstCLRedactOp *op, GstCLQueue *queue,
    const GstCLRedactParams *params, const GstCLFrame *frame, GstMemory *bits,
    Marks *marks, GError **error)
{
  Patches patches = { .count = 1 };
  Patch *patch = patches.patches;

  if (!to_patch (&marks->bounds, op->info, patch))
    return TRUE;

  GstCLRange range =
      gst_cl_grid_kernel_groups (&op->make_stencil, patch->bottom - patch->top);
  return GST_CL_LAUNCH (queue, op->make_stencil.kernel, &range, error,
             GST_CL_ARG_IN (bits), GST_CL_ARG_VALUE (marks->first_word),
             GST_CL_ARG_VALUE (marks->size), GST_CL_ARG_VALUE (marks->target),
             GST_CL_ARG_VALUE (*patch), GST_CL_ARG_OUT (op->stencil),
             GST_CL_ARG_VALUE (op->stencil_words)) &&
      hide_patches (op, queue, params, frame, &patches, TRUE, error);
}

static gboolean
place_map (const GstCLClassMap *map, const GstCLFrameInfo *info, Marks *marks,
    GError **error)
{
  const gdouble edges[] = { map->left * info->width, map->top * info->height,
    map->right * info->width, map->bottom * info->height };

  for (guint i = 0; i < 2; i++) {
    if (!(edges[i] > -MAX_MAP_REACH && edges[i] <= edges[i + 2] &&
            edges[i + 2] < MAX_MAP_REACH)) {
      return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "A class map from %g,%g to %g,%g cannot be hidden. Its edges must be "
          "fractions of the frame, in the order left, top, right, bottom.",
          map->left, map->top, map->right, map->bottom);
    }
    marks->target.s[i] = (gint) lround (edges[i]);
    marks->target.s[i + 2] =
        MAX ((gint) lround (edges[i + 2]) - marks->target.s[i], 1);
  }
  marks->size = (cl_int2){ { map->width, map->height } };
  return TRUE;
}

/* Writes the mask of the hidden classes, and finds its bounds. */
static void
pack_map (const GstCLHiddenClasses *hidden, guint32 *words, Marks *marks)
{
  const guint8 *classes = g_bytes_get_data (hidden->map.classes, NULL);
  gint width = hidden->map.width, height = hidden->map.height;
  const cl_int *target = marks->target.s;
  GstCLEdges cells = { width, height, 0, 0 };

  for (gint y = 0; y < height; y++, classes += width) {
    for (gint x = 0; x < width; x += WORD_BITS) {
      guint32 word = 0;

      for (gint bit = MIN (width - x, WORD_BITS); bit-- > 0;)
        word = word << 1 | (hidden->hides[classes[x + bit]] != 0);
      *words++ = word;
      if (word) {
        cells = (GstCLEdges){ MIN (cells.left, x + g_bit_nth_lsf (word, -1)),
          MIN (cells.top, y), MAX (cells.right, x + g_bit_storage (word)),
          y + 1 };
      }
    }
  }
  marks->bounds = (GstCLEdges){ target[0] + cells.left * target[2] / width,
    target[1] + cells.top * target[3] / height,
    (gint64) target[0] + gst_cl_divide_up (cells.right * target[2], width),
    (gint64) target[1] + gst_cl_divide_up (cells.bottom * target[3], height) };
}

/* Fills in @marks for each map. It precedes the frame's launches, because their
 * memories must not be mapped. */
static gboolean
upload_maps (
    GstCLRedactOp *op, const GArray *maps, Marks *marks, GError **error)
{
  const GstCLHiddenClasses *hidden = (gpointer) maps->data;
  gdouble words = 0;
  GstMapInfo map;

  for (guint i = 0; i < maps->len; i++) {
    if (!place_map (&hidden[i].map, op->info, &marks[i], error))
      return FALSE;
    marks[i].first_word = (gint) MIN (words, G_MAXINT);
    words += (gdouble) gst_cl_divide_up (hidden[i].map.width, WORD_BITS) *
        hidden[i].map.height;
  }
  if (!op->classes || (gdouble) op->classes->size < words * sizeof (cl_uint)) {
    g_clear_pointer (&op->classes, gst_memory_unref);
    op->classes = gst_cl_scratch_new (
        op->context, words * sizeof (cl_uint), "The class maps", error);
    if (!op->classes)
      return FALSE;
  }
  if (!gst_memory_map (op->classes, &map, GST_MAP_WRITE)) {
    return gst_cl_fail (error, GST_CL_ERROR_DRIVER,
        "A class map could not be handed to the OpenCL device.");
  }
  for (guint i = 0; i < maps->len; i++)
    pack_map (
        &hidden[i], (guint32 *) map.data + marks[i].first_word, &marks[i]);
  gst_memory_unmap (op->classes, &map);
  return TRUE;
}

gboolean
gst_cl_redact_op_run (GstCLRedactOp *op, GstCLQueue *queue,
    const GstCLRedactParams *params, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  g_autofree Marks *marks = g_new0 (Marks, params->maps->len);
  gint width = (gint) op->info->width, height = (gint) op->info->height;
  Marks whole = { 0, { { op->mask.width, op->mask.height } },
    { { 0, 0, width, height } }, { 0, 0, width, height } };

  if (params->maps->len > 0 && !upload_maps (op, params->maps, marks, error))
    return FALSE;
  for (guint p = 0; p < op->info->n_planes; p++) {
    if (!gst_cl_grid_copy_plane (&op->copy, queue, in, out, p, error))
      return FALSE;
  }
  if (!hide_boxes (op, queue, params, out, error))
    return FALSE;
  for (guint i = 0; i < params->maps->len; i++) {
    if (!hide_marks (op, queue, params, out, op->classes, &marks[i], error))
      return FALSE;
  }
  return !params->mask ||
      (gst_cl_mask_pack (&op->mask, queue, params->mask, error) &&
          hide_marks (op, queue, params, out, op->mask.bits, &whole, error));
}
