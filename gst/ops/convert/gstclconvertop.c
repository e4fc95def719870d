/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks a conversion, and chooses its kernels. */
#include "gstclconvertop.h"

#include "gstclconvert-private.h"

#include "kernels/step.cl.h"

#include <string.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_OPS)

/* The table of taps has entries for each column and row. */
#define MAX_LENGTH (1 << 24)

/* A kernel that the operation launches itself. */
typedef struct {
  GstCLCarrier *carrier;
  GstCLKernel *kernel;
} Pass;

/* What decides the contents of the table, besides the two frames. */
typedef struct {
  GstCLView view;
  GstCLScaleMethod method;
  GstCLTableForm form;
} TableKey;

struct _GstCLConvertOp {
  GstCLContext *context;
  GstCLFrameInfo in;
  GstCLFrameInfo out;

  /* What the passes were made for, if @last has a carrier. */
  GstCLConvertParams params;
  /* It has a carrier if Bayer goes to @scratch first. */
  Pass bayer;
  Pass last;
  GstCLFrameInfo scratch_info;
  GstMemory *scratch;
  GstMemory *table;
  TableKey table_key;
};

static const gchar *
find_obstacle (const GstCLFrameInfo *in, const GstCLFrameInfo *out)
{
  const GstCLFrameInfo *tensor = in->kind == GST_CL_TENSOR ? in : out;

  if (in->kind == GST_CL_TENSOR && out->kind == GST_CL_TENSOR) {
    return in->n_components == out->n_components && in->batch == out->batch
        ? NULL
        : "two tensors must have the same number of channels and the same "
          "batch. Dimensions are C:W:H:N, or W:H:C:N with layout=nchw";
  }
  if (tensor->kind == GST_CL_TENSOR &&
      (tensor->n_components == 2 || tensor->n_components > N_SLOTS ||
          tensor->batch != 1)) {
    return "a picture is a tensor of 1, 3 or 4 channels and a batch of 1. "
           "Dimensions are C:W:H:N, or W:H:C:N with layout=nchw";
  }
  return NULL;
}

GstCLConvertOp *
gst_cl_convert_op_new (GstCLContext *context, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, GError **error)
{
  const gchar *obstacle = find_obstacle (in, out);

  if (obstacle) {
    g_autofree gchar *from = gst_cl_frame_info_to_string (in);
    g_autofree gchar *to = gst_cl_frame_info_to_string (out);

    gst_cl_fail (error, GST_CL_ERROR_FORMAT, "Cannot convert %s to %s: %s.",
        from, to, obstacle);
    return NULL;
  }

  GstCLConvertOp *op = g_new0 (GstCLConvertOp, 1);
  op->context = gst_object_ref (context);
  op->in = *in;
  op->out = *out;
  return op;
}

/* Takes @carrier, which may be NULL. */
static void
set_pass (Pass *pass, GstCLCarrier *carrier)
{
  if (!carrier || !pass->carrier || pass->carrier->lanes != carrier->lanes ||
      pass->carrier->in.type != carrier->in.type ||
      pass->carrier->in.depth != carrier->in.depth ||
      pass->carrier->in.scale != carrier->in.scale ||
      !g_str_equal (pass->carrier->source, carrier->source))
    g_clear_pointer (&pass->kernel, gst_cl_kernel_free);
  g_clear_pointer (&pass->carrier, gst_cl_carrier_unref);
  pass->carrier = carrier;
}

void
gst_cl_convert_op_free (GstCLConvertOp *op)
{
  set_pass (&op->bayer, NULL);
  set_pass (&op->last, NULL);
  g_clear_pointer (&op->scratch, gst_memory_unref);
  g_clear_pointer (&op->table, gst_memory_unref);
  gst_object_unref (op->context);
  g_free (op);
}

static gboolean
is_picture (const GstCLFrameInfo *in, const GstCLFrameInfo *out)
{
  return in->kind != GST_CL_TENSOR || out->kind != GST_CL_TENSOR ||
      (in->n_components <= N_SLOTS && in->batch == 1 &&
          !gst_cl_sample_exceeds_float (&in->sample) &&
          !gst_cl_sample_exceeds_float (&out->sample));
}

static GstVideoRectangle
whole (const GstCLFrameInfo *info)
{
  return (GstVideoRectangle){ 0, 0, (gint) info->width, (gint) info->height };
}

static gboolean
is_whole (const GstVideoRectangle *part, const GstCLFrameInfo *info)
{
  return part->w == (gint) info->width && part->h == (gint) info->height;
}

static gboolean
check_part (
    const GstVideoRectangle *part, const GstCLFrameInfo *info, GError **error)
{
  return (part->x >= 0 && part->y >= 0 && part->w > 0 && part->h > 0 &&
             part->w <= (gint) info->width - part->x &&
             part->h <= (gint) info->height - part->y) ||
      gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
          "The rectangle of %dx%d at %d,%d does not lie in the frame of %ux%u.",
          part->w, part->h, part->x, part->y, info->width, info->height);
}

static gboolean
check_sites (const GstCLConversion *conversion, GError **error)
{
  const GstCLFrameInfo *in = conversion->in, *out = conversion->out;
  gchar sites[N_SITES + 1] = "";

  if (!conversion->keeps_sites)
    return TRUE;
  gst_cl_view_get_sites (&conversion->view, in, sites);
  return g_str_has_prefix (out->format, sites) ||
      gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "Cannot convert %s %ux%u to %s %ux%u: each sample of Bayer keeps its "
          "colour. Ask for the same pattern, which after any crop and turn is "
          "%s.",
          in->format, in->width, in->height, out->format, out->width,
          out->height, sites);
}

/* A turn of subsampled chroma moves its samples as videoflip does, and loses
 * nothing, although sites that are not centred then shift within their pixels.
 */
static gboolean
moves_samples (const GstCLConversion *conversion)
{
  const GstCLFrameInfo *in = conversion->in;
  const GstVideoRectangle *from = &conversion->view.from;
  guint across = gst_cl_grid_of (in, GST_CL_COLUMNS, 1).shift;
  guint down = gst_cl_grid_of (in, GST_CL_ROWS, 1).shift;
  gboolean has_fields =
      gst_cl_frame_info_may_have_fields (in) && !conversion->turn.transposes;
  gint rows = down > 0 ? 1 << (down + has_fields) : 1;

  if (conversion->scales || !gst_cl_grids_match (in, conversion->out))
    return FALSE;
  return across + down == 0 ||
      (gst_cl_mix_is_diagonal (&conversion->mix) &&
          from->x % (1 << across) == 0 && from->y % rows == 0 &&
          (across == down || !conversion->turn.transposes) &&
          !(has_fields && conversion->turn.mirrors_y && from->h % rows != 0));
}

/* Fills in what follows from the frames, the view, the method and the mix. */
static void
complete (GstCLConversion *conversion)
{
  const GstCLView *view = &conversion->view;
  GstCLTurn turn = gst_cl_turn_of (view->direction);

  conversion->turn = turn;
  conversion->scales =
      view->from.w != (turn.transposes ? view->to.h : view->to.w) ||
      view->from.h != (turn.transposes ? view->to.w : view->to.h);
  conversion->has_borders = !is_whole (&view->to, conversion->out);
  conversion->moves_samples = moves_samples (conversion);
  if (conversion->moves_samples)
    conversion->method = GST_CL_SCALE_NEAREST;
  conversion->weighs_alpha = conversion->scales &&
      conversion->method != GST_CL_SCALE_NEAREST &&
      conversion->in->alpha != GST_CL_NO_COMPONENT &&
      conversion->out->n_components > ALPHA;
}

static gboolean
conversion_init (GstCLConversion *conversion, GstCLConvertOp *op,
    const GstCLConvertParams *params, GError **error)
{
  *conversion = (GstCLConversion){
    op->context, &op->in, &op->out, params->view, .method = params->method,
    .keeps_sites = op->in.kind == GST_CL_BAYER && op->out.kind == GST_CL_BAYER
  };
  if (params->view.from.w == 0 && params->view.to.w == 0) {
    conversion->view.from = whole (&op->in);
    conversion->view.to = whole (&op->out);
  }
  if (!check_part (&conversion->view.from, &op->in, error) ||
      !check_part (&conversion->view.to, &op->out, error) ||
      !check_sites (conversion, error) ||
      !gst_cl_mix_init (&conversion->mix, &op->in, &op->out, params, error))
    return FALSE;
  complete (conversion);
  return TRUE;
}

/* Whether the view's pixels reach the output as they lie. */
static gboolean
only_crops (const GstCLConversion *conversion)
{
  return conversion->view.direction == GST_VIDEO_ORIENTATION_IDENTITY &&
      !conversion->scales && !conversion->has_borders;
}

/* The scratch frame has 16 bits, of which those beyond the depth of the mix's
 * numbers hold a fraction. */
static gboolean
describe_scratch (
    GstCLFrameInfo *info, const GstCLConversion *conversion, GError **error)
{
  const GstVideoRectangle *from = &conversion->view.from;
  const guint dimensions[] = { from->w, from->h,
    conversion->out->n_components > 1 ? 3 : 1, 1 };
  GstCLSample sample;

  gst_cl_sample_init (&sample, GST_CL_UINT16);
  sample.scale = (conversion->mix.first_limit + 1) / (1 << sample.depth);
  return gst_cl_frame_info_init_tensor (
      info, &sample, GST_CL_NCHW, dimensions, error);
}

/* Sends Bayer through the scratch frame, and leaves in @conversion what remains
 * to be done. */
static gboolean
plan_bayer_pass (
    GstCLConvertOp *op, GstCLConversion *conversion, GError **error)
{
  GstCLConversion first = *conversion;
  GstCLMix *rest = &conversion->mix;

  if (!describe_scratch (&op->scratch_info, conversion, error))
    return FALSE;
  if (op->scratch && op->scratch->size < op->scratch_info.size)
    g_clear_pointer (&op->scratch, gst_memory_unref);
  if (!op->scratch &&
      !(op->scratch = gst_cl_memory_new (
            op->context, op->scratch_info.size, NULL, error)))
    return FALSE;

  first.out = &op->scratch_info;
  first.view.direction = GST_VIDEO_ORIENTATION_IDENTITY;
  first.view.to = whole (first.out);
  first.mix = (GstCLMix){ .by_site = TRUE,
    .adjusts_input = rest->adjusts_input,
    .first = rest->first,
    .first_limit = rest->first_limit };
  for (guint c = 0; c < first.out->n_components; c++) {
    first.mix.terms[c] = first.mix.reads[c] = 1 << c;
    first.mix.affine.matrix[c][c] = 1;
    first.mix.high[c] = rest->first_limit;
  }
  complete (&first);
  set_pass (&op->bayer, gst_cl_bayer_carrier_new (&first));

  conversion->in = first.out;
  conversion->view.from = first.view.to;
  rest->by_site = rest->gains_first = rest->adjusts_input = FALSE;
  rest->may_copy = FALSE;
  complete (conversion);
  return TRUE;
}

static gboolean
update_table (GstCLConvertOp *op, const GstCLConversion *conversion,
    const GstCLTableForm *form, GError **error)
{
  const TableKey key = { conversion->view, conversion->method, *form };

  if (op->table &&
      memcmp (&key.view, &op->table_key.view, sizeof key.view) == 0 &&
      key.method == op->table_key.method &&
      form->in_quads == op->table_key.form.in_quads &&
      form->origin.x == op->table_key.form.origin.x &&
      form->origin.y == op->table_key.form.origin.y)
    return TRUE;
  g_clear_pointer (&op->table, gst_memory_unref);
  op->table = gst_cl_taps_new (conversion, form, error);
  op->table_key = key;
  return op->table != NULL;
}

static GstCLCarrier *
choose_carrier (
    GstCLConvertOp *op, const GstCLConversion *conversion, GError **error)
{
  gboolean fits_picture = is_picture (conversion->in, conversion->out);
  GstCLCarrier *carrier = NULL;
  GstCLTableForm form = { 0 };

  if (conversion->mix.by_site)
    return gst_cl_bayer_carrier_new (conversion);
  if (fits_picture && (carrier = gst_cl_turn_carrier_new (conversion)))
    return carrier;

  if (!fits_picture)
    carrier = gst_cl_tensor_carrier_new (conversion);
  else if (!(carrier = gst_cl_scale_carrier_new (conversion, &form)))
    carrier = gst_cl_picture_carrier_new (conversion, &form);
  if (update_table (op, conversion, &form, error))
    carrier->table = gst_memory_ref (op->table);
  else
    g_clear_pointer (&carrier, gst_cl_carrier_unref);
  return carrier;
}

static gboolean
check_lengths (
    const GstCLFrameInfo *in, const GstCLFrameInfo *out, GError **error)
{
  return MAX (MAX (in->width, in->height), MAX (out->width, out->height)) <=
      MAX_LENGTH ||
      gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
          "Cannot convert %ux%u to %ux%u: for a new size, layout or colour "
          "space, the limit on width and height is %d.",
          in->width, in->height, out->width, out->height, MAX_LENGTH);
}

static gboolean
check_precision (const GstCLConversion *conversion, GError **error)
{
  const GstCLDeviceInfo *device =
      gst_cl_context_get_device (conversion->context);

  return device->has_doubles || !conversion->scales ||
      conversion->method == GST_CL_SCALE_NEAREST ||
      !gst_cl_sample_exceeds_float (&conversion->in->sample) ||
      !gst_cl_sample_exceeds_float (&conversion->out->sample) ||
      gst_cl_fail (error, GST_CL_ERROR_LIMIT,
          "Interpolating %s to %s needs doubles, which %s lacks. Use "
          "method=nearest, or ask for float32.",
          conversion->in->format, conversion->out->format, device->name);
}

static gboolean
plan (GstCLConvertOp *op, const GstCLConvertParams *params,
    GstCLConversion *conversion, GError **error)
{
  const gchar *before = op->last.carrier ? op->last.carrier->name : NULL;
  gboolean needs_scratch = conversion->mix.by_site &&
      (!only_crops (conversion) || conversion->mix.tone.stages ||
          !gst_cl_grids_match (&op->in, &op->out));

  if (!needs_scratch)
    set_pass (&op->bayer, NULL);
  set_pass (&op->last,
      check_lengths (&op->in, &op->out, error) &&
              check_precision (conversion, error) &&
              (!needs_scratch || plan_bayer_pass (op, conversion, error))
          ? choose_carrier (op, conversion, error)
          : NULL);
  op->params = *params;
  if (op->last.carrier && op->last.carrier->name != before) {
    GST_DEBUG ("%s %ux%u becomes %s %ux%u by %s%s%s", op->in.format,
        op->in.width, op->in.height, op->out.format, op->out.width,
        op->out.height, needs_scratch ? "convert_bayer and " : "",
        op->last.carrier->name,
        conversion->mix.tone.stages ? ", through linear light" : "");
  }
  return op->last.carrier != NULL;
}

gboolean
gst_cl_convert_op_describe (GstCLConvertOp *op,
    const GstCLConvertParams *params, GstCLStep *step, GError **error)
{
  const GstCLFrameInfo *in = &op->in, *out = &op->out;
  GstCLConversion conversion;

  if (!conversion_init (&conversion, op, params, error))
    return FALSE;
  if (only_crops (&conversion) && gst_cl_frame_info_is_same_shape (in, out) &&
      gst_cl_mix_is_diagonal (&conversion.mix) &&
      gst_cl_grids_match (in, out)) {
    gst_cl_cast_step (step, in, out, &conversion.mix);
    return TRUE;
  }

  if (!plan (op, params, &conversion, error))
    return FALSE;
  if (!op->bayer.carrier)
    gst_cl_step_init_carrier (step, op->last.carrier);
  return TRUE;
}

/* Builds the carrier with no steps around it; see GstCLCarrier. */
static gboolean
build_pass (Pass *pass, GstCLContext *context, GError **error)
{
  const GstCLCarrier *carrier = pass->carrier;
  g_autoptr (GString) source = g_string_new (NULL);

  gst_cl_source_define (source, "LANES", carrier->lanes);
  gst_cl_source_define (source, "N_BEFORE", 0);
  gst_cl_source_define (source, "N_AFTER", 0);
  g_string_append (source, step_cl);
  gst_cl_source_add_sample (source, "first", &carrier->in, carrier->lanes, 0);
  gst_cl_source_add_sample (source, "in", &carrier->in, carrier->lanes, 0);
  gst_cl_source_add_sample (source, "out", &carrier->out, carrier->lanes, 0);
  gst_cl_source_add_sample (source, "last", &carrier->out, carrier->lanes, 0);
  g_string_append (source,
      "#define steps_before(x, c, steps) x\n"
      "#define steps_after(x, c, steps) x\n");
  g_string_append (source, carrier->source);
  pass->kernel = gst_cl_kernel_new (context, source->str, carrier->name, error);
  return pass->kernel != NULL;
}

static gboolean
launch_pass (Pass *pass, GstCLQueue *queue, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  static const GstCLStepParams no_step;
  const GstCLArg steps = GST_CL_ARG_VALUE (no_step);

  return (pass->kernel ||
             build_pass (pass, gst_cl_queue_get_context (queue), error)) &&
      pass->carrier->launch (
          pass->carrier, queue, pass->kernel, in, out, &steps, error);
}

static gboolean
is_same_list (const GstCLConvertList *a, const GstCLConvertList *b)
{
  gboolean same = a->count == b->count;

  for (guint i = 0; i < MIN (a->count, N_SLOTS); i++)
    same &= a->values[i] == b->values[i];
  return same;
}

static gboolean
is_planned (const GstCLConvertOp *op, const GstCLConvertParams *params)
{
  const GstCLConvertParams *last = &op->params;

  return op->last.carrier &&
      memcmp (&last->view, &params->view, sizeof last->view) == 0 &&
      last->method == params->method &&
      last->border_color == params->border_color &&
      last->channel_order == params->channel_order &&
      is_same_list (&last->gains, &params->gains) &&
      is_same_list (&last->offsets, &params->offsets);
}

gboolean
gst_cl_convert_op_run (GstCLConvertOp *op, GstCLQueue *queue,
    const GstCLConvertParams *params, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  GstCLConversion conversion;

  if (!is_planned (op, params) &&
      !(conversion_init (&conversion, op, params, error) &&
          plan (op, params, &conversion, error)))
    return FALSE;
  if (!op->bayer.carrier)
    return launch_pass (&op->last, queue, in, out, error);

  const GstCLFrame scratch = { &op->scratch_info,
    .planes = {
        { op->scratch, 0, (cl_int) op->scratch_info.planes[0].stride } } };
  return launch_pass (&op->bayer, queue, in, &scratch, error) &&
      launch_pass (&op->last, queue, &scratch, out, error);
}
