/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operators that resize, pad or tile. Each gathers along one axis after
 * another, by a table of positions that is computed here. */
#include <gst/nn/onnx/gstonnxnode.h>

#include <math.h>

typedef enum {
  PAD_CONSTANT,
  PAD_REFLECT,
  PAD_EDGE,
  PAD_WRAP,
} PadMode;

/* Returns the position that stands for @i, or @size for the constant. */
static gint64
map_padding (PadMode mode, gint64 i, gint64 size)
{
  gint64 period = mode == PAD_REFLECT ? MAX (2 * size - 2, 1) : size;

  if (mode == PAD_CONSTANT || size == 0)
    return i >= 0 && i < size ? i : size;
  if (mode == PAD_EDGE)
    return CLAMP (i, 0, size - 1);
  i = (i % period + period) % period;
  return i < size ? i : period - i;
}

/* A negative amount crops, before the other side is padded. */
static GstNnTensor *
pad_axis (GstOnnxNode *node, GstNnTensor *x, GstNnGather gather, PadMode mode,
    gint64 before, gint64 after)
{
  gint64 size = x->shape.dims[gather.axis], first, kept;
  GstNnTensor *table;
  gpointer positions;

  before = gst_onnx_check (node, "a padding", before, -size, GST_NN_MAX_VALUES);
  first = MAX (-before, 0);
  after = gst_onnx_check (
      node, "a padding", after, first - size, GST_NN_MAX_VALUES);
  kept = size - first + MIN (after, 0);
  if (before == 0 && after == 0)
    return x;

  table = gst_onnx_constant (
      node, GST_NN_INT32, &GST_NN_SHAPE (before + size + after), &positions);
  for (gint64 i = 0; positions && i < table->shape.dims[0]; i++) {
    gint64 position = map_padding (mode, i - MAX (before, 0), kept);

    ((gint32 *) positions)[i] =
        (gint32) (position < kept ? first + position : size);
  }
  return gst_onnx_apply (
      node, &gst_nn_kind_gather, &gather, (GstNnTensor *[]){ x, table }, 2);
}

static GstNnTensor *
read_pad (GstOnnxNode *node, gint variant)
{
  static const gchar *const modes[] = { "constant", "reflect", "edge", "wrap",
    NULL };
  GstNnTensor *x = gst_onnx_input (node, 0);
  PadMode mode = gst_onnx_choice (node, "mode", modes);
  GstOnnxList pads = gst_onnx_list (node, "pads", 1);
  gdouble value = gst_onnx_list (node, "value", 2).reals[0];
  gfloat fill = (gfloat) value;
  GstOnnxList axes = gst_onnx_axes (node, 3, x->shape.rank, x->shape.rank);

  if (!gst_nn_type_is_real (x->type) && fill != value)
    return GST_ONNX_FAIL (node, UNSUPPORTED, GST_ONNX_INEXACT_INTEGER, value);
  gst_onnx_check (node, "the length of pads", pads.length, 2 * axes.length,
      2 * axes.length);
  for (gint i = axes.length - 1; i >= 0 && !node->error; i--)
    x = pad_axis (node, x, (GstNnGather){ (gint) axes.values[i], fill }, mode,
        pads.values[i], pads.values[axes.length + i]);
  return x;
}

static GstNnTensor *
read_tile (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  GstOnnxList repeats = gst_onnx_list (node, "repeats", 1);

  gst_onnx_check (node, "the length of repeats", repeats.length, x->shape.rank,
      x->shape.rank);
  for (gint i = repeats.length - 1; i >= 0 && !node->error; i--) {
    gint64 count = gst_onnx_check (
        node, "a repeat", repeats.values[i], 0, GST_NN_MAX_VALUES);

    x = pad_axis (node, x, (GstNnGather){ i }, PAD_WRAP, 0,
        (count - 1) * x->shape.dims[i]);
  }
  return x;
}

typedef struct {
  enum {
    NEAREST,
    LINEAR,
    CUBIC,
  } mode;
  enum {
    HALF_PIXEL,
    HALF_PIXEL_SYMMETRIC,
    PYTORCH_HALF_PIXEL,
    ALIGN_CORNERS,
    ASYMMETRIC,
    TF_HALF_PIXEL,
    TF_CROP,
  } coordinates;
  enum {
    PREFER_FLOOR,
    PREFER_CEIL,
    FLOOR,
    CEIL,
    OLD_ROUNDING, /* before opset 11: down when enlarging, and else up */
  } rounding;
  gdouble cubic_a;
  gboolean excludes_outside, antialiases;
  gfloat fill;
} Resize;

typedef struct {
  gint index;
  gint64 in_size, out_size;
  gfloat scale;
  gdouble exact_size; /* the output's size before it was rounded */
  gdouble start, end; /* of the region, in fractions */
} ResizedAxis;

/* Dividing in floats makes a position that should be whole come out so, where
 * the scale is rounded to a float. The nearest sample depends on that. */
static gdouble
find_source (const Resize *resize, const ResizedAxis *axis, gint64 output)
{
  gfloat i = (gfloat) output, centred = (i + 0.5f) / axis->scale - 0.5f;
  gdouble last = (gdouble) axis->in_size - 1;

  switch (resize->coordinates) {
    case HALF_PIXEL_SYMMETRIC:
      return centred +
          (last + 1) / 2 * (1 - (gdouble) axis->out_size / axis->exact_size);
    case PYTORCH_HALF_PIXEL:
      return axis->out_size > 1 ? centred : 0;
    case ALIGN_CORNERS:
      return axis->out_size > 1 ? i * last / (gdouble) (axis->out_size - 1) : 0;
    case ASYMMETRIC:
      return i / axis->scale;
    case TF_HALF_PIXEL:
      return (i + 0.5f) / axis->scale;
    case TF_CROP:
      return (gfloat) (last *
          (axis->start +
              (axis->end - axis->start) *
                  (axis->out_size > 1 ? i / (axis->exact_size - 1) : 0.5)));
    default:
      return centred;
  }
}

static gdouble
round_source (const Resize *resize, const ResizedAxis *axis, gdouble x)
{
  switch (resize->rounding) {
    case PREFER_FLOOR:
      return ceil (x - 0.5);
    case PREFER_CEIL:
      return floor (x + 0.5);
    case OLD_ROUNDING:
      return axis->scale < 1 ? ceil (x) : floor (x);
    default:
      return resize->rounding == FLOOR ? floor (x) : ceil (x);
  }
}

static gdouble
weigh (const Resize *resize, gdouble x)
{
  gdouble a = resize->cubic_a;

  if (resize->mode == LINEAR)
    return MAX (1 - x, 0);
  if (x <= 1)
    return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

static gdouble
get_widening (const Resize *resize, const ResizedAxis *axis)
{
  return resize->antialiases ? MAX (1 / axis->scale, 1) : 1;
}

/* Fills the taps of one output. @shares is NULL for the nearest sample. */
static void
fill_taps (const Resize *resize, const ResizedAxis *axis, gint64 output,
    gint64 n_taps, gint32 *positions, gfloat *shares)
{
  gdouble x = find_source (resize, axis, output), total = 0;
  gdouble last = (gdouble) axis->in_size - 1;
  gdouble first = shares ? floor (x) + 1 - (gdouble) n_taps / 2
                         : round_source (resize, axis, x);
  gboolean is_filled =
      !isfinite (x) || (resize->coordinates == TF_CROP && (x < 0 || x > last));

  for (gint64 i = 0; i < n_taps; i++) {
    gdouble position = first + (gdouble) i;
    gboolean is_outside = position < 0 || position > last;

    positions[i] = (gint32) (is_filled ? last + 1 : CLAMP (position, 0, last));
    if (shares && is_filled)
      shares[i] = 1;
    else if (shares && !(is_outside && resize->excludes_outside))
      shares[i] = (gfloat) weigh (
          resize, fabs (position - x) / get_widening (resize, axis));
    total += shares ? shares[i] : 0;
  }
  for (gint64 i = 0; shares && total != 0 && i < n_taps; i++)
    shares[i] = (gfloat) (shares[i] / total);
}

static GstNnTensor *
resize_axis (GstOnnxNode *node, const Resize *resize, const ResizedAxis *axis,
    GstNnTensor *x)
{
  GstNnGather gather = { axis->index, resize->fill };
  GstNnShape shape = GST_NN_SHAPE (axis->out_size);
  GstNnTensor *inputs[3] = { x };
  gpointer positions, shares = NULL;
  gint64 n_taps = 1;

  if (axis->scale == 1 && axis->in_size == axis->out_size &&
      (resize->coordinates != TF_CROP || (axis->start == 0 && axis->end == 1)))
    return x;
  if (resize->mode != NEAREST) {
    gdouble reach =
        (resize->mode == CUBIC ? 2 : 1) * get_widening (resize, axis);

    n_taps = 2 * (gint64) MIN (ceil (reach), GST_NN_MAX_VALUES);
    shape = GST_NN_SHAPE (axis->out_size, n_taps);
    inputs[2] = gst_onnx_constant (node, GST_NN_FLOAT32, &shape, &shares);
  }
  inputs[1] = gst_onnx_constant (node, GST_NN_INT32, &shape, &positions);
  for (gint64 i = 0; positions && i < axis->out_size; i++)
    fill_taps (resize, axis, i, n_taps, (gint32 *) positions + i * n_taps,
        shares ? (gfloat *) shares + i * n_taps : NULL);
  return gst_onnx_apply (
      node, &gst_nn_kind_gather, &gather, inputs, shares ? 3 : 2);
}

static Resize
describe_resize (GstOnnxNode *node, gboolean is_old)
{
  static const gchar *const modes[] = { "nearest", "linear", "cubic", NULL };
  static const gchar *const coordinates[] = { "half_pixel",
    "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
    "tf_half_pixel_for_nn", "tf_crop_and_resize", NULL };
  static const gchar *const roundings[] = { "round_prefer_floor",
    "round_prefer_ceil", "floor", "ceil", NULL };
  Resize resize = { gst_onnx_choice (node, "mode", modes), ASYMMETRIC,
    OLD_ROUNDING };

  if (is_old)
    return resize;
  resize.coordinates =
      gst_onnx_choice (node, "coordinate_transformation_mode", coordinates);
  resize.rounding = gst_onnx_choice (node, "nearest_mode", roundings);
  resize.cubic_a = gst_onnx_real (node, "cubic_coeff_a", -0.75f);
  resize.excludes_outside = gst_onnx_integer (node, "exclude_outside", 0) != 0;
  resize.antialiases = gst_onnx_integer (node, "antialias", 0) != 0;
  resize.fill = gst_onnx_real (node, "extrapolation_value", 0);
  return resize;
}

/* Returns the one scale that keeps the aspect ratio, or 0 to stretch. */
static gdouble
find_common_scale (GstOnnxNode *node, const GstNnShape *shape,
    const GstOnnxList *axes, const GstOnnxList *sizes)
{
  static const gchar *const policies[] = { "stretch", "not_larger",
    "not_smaller", NULL };
  gint policy = gst_onnx_choice (node, "keep_aspect_ratio_policy", policies);
  gdouble common = 0;

  for (gint i = 0; policy != 0 && i < MIN (sizes->length, axes->length); i++) {
    gdouble scale = sizes->reals[i] / (gdouble) shape->dims[axes->values[i]];

    if (i == 0 || (policy == 1) == (scale < common))
      common = scale;
  }
  return common;
}

static GstNnTensor *
read_resize (GstOnnxNode *node, gint variant)
{
  gboolean is_old =
      node->file->opset < 11 || g_str_equal (node->proto->op_type, "Upsample");
  GstNnTensor *x = gst_onnx_input (node, 0);
  Resize resize = describe_resize (node, is_old);
  GstOnnxList scales = gst_onnx_list (node, "scales", is_old ? 1 : 2);
  GstOnnxList sizes = gst_onnx_list (node, "sizes", 3), region = { 0 };
  GstOnnxList axes =
      gst_onnx_axes (node, GST_ONNX_NO_INPUT, x->shape.rank, x->shape.rank);
  gdouble common = find_common_scale (node, &x->shape, &axes, &sizes);

  gst_onnx_check (node, "the length of scales or sizes",
      sizes.length ? sizes.length : scales.length, axes.length, axes.length);
  gst_onnx_check (
      node, "the input's size", gst_nn_tensor_count (x), 1, G_MAXINT);
  if (resize.coordinates == TF_CROP) {
    region = gst_onnx_list (node, "roi", 1);
    gst_onnx_check (node, "the length of roi", region.length, 2 * axes.length,
        2 * axes.length);
  }

  /* The rows go last, so that the larger pass moves whole rows. */
  for (gint i = axes.length - 1; i >= 0 && !node->error; i--) {
    ResizedAxis axis = { (gint) axes.values[i], x->shape.dims[axes.values[i]],
      .start = region.reals[i], .end = region.reals[axes.length + i] };
    gdouble in_size = (gdouble) axis.in_size, size;

    if (sizes.length == 0) {
      axis.scale = (gfloat) scales.reals[i];
      axis.exact_size = (gfloat) in_size * axis.scale;
      size = floor (axis.exact_size);
    } else {
      size = common ? round (common * in_size) : sizes.reals[i];
      axis.scale = (gfloat) (common ? common : size / in_size);
      axis.exact_size = size;
    }
    if (!(size >= 1 && size <= GST_NN_MAX_VALUES))
      return GST_ONNX_FAIL (node, INVALID,
          "the new size of axis %d is %g but must be from 1 to %d", axis.index,
          size, GST_NN_MAX_VALUES);
    axis.out_size = (gint64) size;
    x = resize_axis (node, &resize, &axis, x);
  }
  return x;
}

const GstOnnxOperator gst_onnx_resampling_operators[] = {
  { "Pad", read_pad, 0, 4 },
  { "Resize", read_resize, 0, 4 },
  { "Tile", read_tile, 0, 2 },
  { "Upsample", read_resize, 0, 2 },
  { NULL },
};
