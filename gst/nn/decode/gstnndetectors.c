/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoders of boxes. Each lists the candidates that score enough, and the
 * suppression of overlaps is common to all. */
#include <gst/nn/decode/gstnndecoder-private.h>

#include <gst/common/gstclarithmetic.h>
#include <gst/nn/results/gstnnboxes.h>
#include <math.h>
#include <string.h>

#define MAX_RANKED 4096 /* in each class */
#define MAX_KEPT 1000
#define BOX_FIELDS 4
#define FIRST_STRIDE 8
#define ANCHORS_PER_CELL 3 /* in YOLOv5 */
#define YOLO_BORDER 0xff727272
#define BLACK 0xff000000
/* No model of the decoder's kind comes near these. */
#define MOST_SCORE 1.5f
#define MOST_LOG_SIZE 16
#define MOST_CORNER 8

typedef struct {
  GstNnBox box;
  gfloat score;
  guint class_id;
  guint number; /* among all the network's boxes */
} Candidate;

static GArray *
new_candidates (void)
{
  return g_array_new (FALSE, FALSE, sizeof (Candidate));
}

/* Outputs of one shape can have other meanings, which only their values show.
 */
static gboolean
refuse_value (const GstNnDecoding *decoding, const gchar *what, gfloat value,
    const gchar *likely_cause, GError **error)
{
  return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
      "decoder=%s does not fit this model: it reads %s of %g. %s Otherwise set "
      "decoder=none, and decode the tensors downstream.",
      decoding->decoder->name, what, value, likely_cause);
}

static gboolean
suppress (const GstNnDecoding *decoding, const GArray *candidates,
    const GstNnDecodeOptions *options, GstNnFindings *findings, GError **error)
{
  const Candidate *list = (const Candidate *) candidates->data;
  gsize count = candidates->len;
  g_autofree GstNnBox *boxes = g_new (GstNnBox, count);
  g_autofree gfloat *scores = g_new0 (gfloat, count * decoding->n_classes);

  for (gsize i = 0; i < count; i++) {
    if (list[i].score > MOST_SCORE)
      return refuse_value (decoding, "a score", list[i].score,
          "A model of poses, masks or angles needs its classes' \"names\" in "
          "its metadata.",
          error);
    boxes[i] = list[i].box;
    scores[list[i].class_id * count + i] = MIN (list[i].score, 1);
  }
  findings->kind = GST_CL_RESULT_DETECTION;
  findings->results = count == 0
      ? gst_nn_results_new ()
      : gst_nn_boxes_suppress (
            &(GstNnCandidates){ boxes, scores, count, decoding->n_classes, -1,
                0, (gfloat) options->overlap, MAX_RANKED, MAX_KEPT });
  for (guint i = 0; i < findings->results->len; i++) {
    GstNnResult *result = &g_array_index (findings->results, GstNnResult, i);

    result->candidate = list[result->candidate].number;
  }
  return TRUE;
}

/* The arguments are in the pixels of the input. */
static GstNnBox
centre_box (const GstNnPicture *input, gfloat x, gfloat y, gfloat w, gfloat h)
{
  return (GstNnBox){ (x - w / 2) / (gfloat) input->width,
    (y - h / 2) / (gfloat) input->height, (x + w / 2) / (gfloat) input->width,
    (y + h / 2) / (gfloat) input->height };
}

/* A place in the grids of the strides 8, 16 and so on, each row by row. */
typedef struct {
  guint level, index;
  gfloat x, y, stride;
} Cell;

static guint
count_level (const GstNnPicture *input, guint level)
{
  gint stride = FIRST_STRIDE << level;

  return GST_CL_DIVIDE_UP (input->width, stride) *
      GST_CL_DIVIDE_UP (input->height, stride);
}

/* Tells whether @count is @per_cell for each cell of three or four grids. */
static gboolean
fills_grids (const GstNnPicture *input, gint64 count, guint per_cell)
{
  gint64 cells = (gint64) count_level (input, 0) + count_level (input, 1) +
      count_level (input, 2);

  return count == cells * per_cell ||
      count == (cells + count_level (input, 3)) * per_cell;
}

static Cell
find_cell (const GstNnPicture *input, guint number)
{
  guint level = 0, columns, row;

  for (; number >= count_level (input, level); level++)
    number -= count_level (input, level);
  columns = GST_CL_DIVIDE_UP (input->width, FIRST_STRIDE << level);
  row = number / columns;
  return (Cell){ level, number, (gfloat) (number % columns), (gfloat) row,
    (gfloat) (FIRST_STRIDE << level) };
}

static GstNnBox
place_in_cell (const GstNnPicture *input, Cell cell, const gfloat *fields)
{
  return centre_box (input, (fields[0] + cell.x) * cell.stride,
      (fields[1] + cell.y) * cell.stride, expf (fields[2]) * cell.stride,
      expf (fields[3]) * cell.stride);
}

/* Reads [1, boxes, fields], whose fields are a box, an object's score and those
 * of the classes, or [1, fields, boxes], which has no object's score. */
static gboolean
describe_table (
    GstNnDecoding *decoding, const GstNnShape *shape, gboolean fields_are_rows)
{
  guint first_class = BOX_FIELDS + !fields_are_rows;

  if (shape->rank != 3 || shape->dims[0] != 1)
    return FALSE;
  decoding->n_outputs = 1;
  decoding->fields_are_rows = fields_are_rows;
  decoding->n_fields = (guint) shape->dims[fields_are_rows ? 1 : 2];
  decoding->n_boxes = (guint) shape->dims[fields_are_rows ? 2 : 1];
  if (decoding->n_fields <= first_class)
    return FALSE;
  decoding->n_classes = decoding->n_fields - first_class;
  /* A transposed YOLOv8 has a class in the place of the object's score. */
  if (!fields_are_rows && decoding->n_names == decoding->n_classes + 1)
    return FALSE;
  /* Models of masks, poses and angles have their further fields last. */
  if (decoding->n_names > 0)
    decoding->n_classes = MIN (decoding->n_classes, decoding->n_names);
  return TRUE;
}

/* Older exports of YOLOv5 also give each grid's raw values, in five axes. */
static gboolean
has_only_grids_besides (const GstNnGraph *graph)
{
  for (guint i = 1; i < graph->outputs->len; i++) {
    if (gst_nn_get_output (graph, i)->shape.rank != 5)
      return FALSE;
  }
  return TRUE;
}

static GstNnMatch
match_yolo (GstNnDecoding *decoding, const GstNnGraph *graph)
{
  const GstNnShape *shape = &gst_nn_get_output (graph, 0)->shape;
  const GstNnPicture *input = &decoding->input;
  gboolean is_v8 = fills_grids (input, shape->dims[2], 1);
  gboolean is_v5 = fills_grids (input, shape->dims[1], ANCHORS_PER_CELL);

  if (!describe_table (decoding, shape,
          is_v5 == is_v8 ? shape->dims[1] < shape->dims[2] : is_v8))
    return GST_NN_MATCH_NONE;
  return (is_v5 || is_v8) &&
          (has_only_grids_besides (graph) || decoding->n_names > 0)
      ? GST_NN_MATCH_LIKELY
      : GST_NN_MATCH_POSSIBLE;
}

static GstNnMatch
match_yolox (GstNnDecoding *decoding, const GstNnGraph *graph)
{
  if (!describe_table (decoding, &gst_nn_get_output (graph, 0)->shape, FALSE) ||
      !fills_grids (&decoding->input, decoding->n_boxes, 1))
    return GST_NN_MATCH_NONE;
  return graph->outputs->len == 1 ? GST_NN_MATCH_LIKELY : GST_NN_MATCH_POSSIBLE;
}

/* Gives each box its best class. Going row by row reads memory in order. */
static void
rank_rows (const GstNnDecoding *decoding, const gfloat *table, gfloat *scores,
    guint *classes)
{
  gsize n_boxes = decoding->n_boxes;

  for (guint class_id = 0; class_id < decoding->n_classes; class_id++) {
    const gfloat *row = table + (BOX_FIELDS + class_id) * n_boxes;

    for (gsize i = 0; i < n_boxes; i++) {
      if (G_UNLIKELY (row[i] > scores[i])) {
        scores[i] = row[i];
        classes[i] = class_id;
      }
    }
  }
}

static void
rank_columns (const GstNnDecoding *decoding, const gfloat *table,
    gfloat threshold, gfloat *scores, guint *classes)
{
  for (gsize i = 0; i < decoding->n_boxes; i++) {
    const gfloat *object = table + i * decoding->n_fields + BOX_FIELDS;

    for (guint j = 0; *object >= threshold && j < decoding->n_classes; j++) {
      if (*object * object[1 + j] > scores[i]) {
        scores[i] = *object * object[1 + j];
        classes[i] = j;
      }
    }
  }
}

static gboolean
decode_table (const GstNnDecoding *decoding, GBytes *const *values,
    const GstNnDecodeOptions *options, GstNnFindings *findings, GError **error)
{
  const gfloat *table = g_bytes_get_data (values[0], NULL);
  gsize n_boxes = decoding->n_boxes;
  gboolean is_yolox = decoding->decoder == &gst_nn_decoder_yolox;
  gfloat threshold = (gfloat) options->threshold;
  g_autofree gfloat *scores = g_new (gfloat, n_boxes);
  g_autofree guint *classes = g_new (guint, n_boxes);
  g_autoptr (GArray) candidates = new_candidates ();

  for (gsize i = 0; i < n_boxes; i++) {
    scores[i] = nextafterf (threshold, 0);
    classes[i] = G_MAXUINT;
  }
  if (decoding->fields_are_rows)
    rank_rows (decoding, table, scores, classes);
  else
    rank_columns (decoding, table, threshold, scores, classes);

  for (gsize i = 0; i < n_boxes; i++) {
    Candidate candidate = { .score = scores[i], classes[i], i };
    gfloat box[BOX_FIELDS];

    if (is_yolox && table[i * decoding->n_fields + 2] > MOST_LOG_SIZE)
      return refuse_value (decoding, "a width's logarithm",
          table[i * decoding->n_fields + 2],
          "A YOLOX that decodes its own boxes needs decoder=yolo "
          "channel-order=bgr deviation=1.",
          error);
    if (classes[i] == G_MAXUINT)
      continue;
    for (gsize j = 0; j < BOX_FIELDS; j++)
      box[j] = table[decoding->fields_are_rows ? j * n_boxes + i
                                               : i * decoding->n_fields + j];
    candidate.box = is_yolox
        ? place_in_cell (&decoding->input, find_cell (&decoding->input, i), box)
        : centre_box (&decoding->input, box[0], box[1], box[2], box[3]);
    g_array_append_val (candidates, candidate);
  }
  return suppress (decoding, candidates, options, findings, error);
}

const GstNnDecoder gst_nn_decoder_yolo = {
  .name = "yolo",
  .needs = "a first output of [1, boxes, 5 + classes] or [1, 4 + classes, "
           "boxes]",
  .convention = { GST_NN_UNIT_RANGE, .fit = GST_CL_FIT_BORDERS,
      .border_color = YOLO_BORDER },
  .threshold = 0.25,
  .needs_reals = TRUE,
  .match = match_yolo,
  .decode = decode_table,
};

const GstNnDecoder gst_nn_decoder_yolox = {
  .name = "yolox",
  .needs = "a first output of [1, cells, 5 + classes], with the cells of the "
           "strides 8, 16 and 32",
  .convention = { GST_NN_BYTE_RANGE, .channel_order = GST_CL_CHANNELS_BGR,
      .fit = GST_CL_FIT_BORDERS, .border_color = YOLO_BORDER },
  .threshold = 0.3,
  .needs_reals = TRUE,
  .match = match_yolox,
  .decode = decode_table,
};

/* YuNet has an output of each kind for each level. */
#define YUNET_LEVELS 3
#define YUNET_LANDMARK_FIELDS 10
enum {
  YUNET_CLASS,
  YUNET_OBJECT,
  YUNET_BOX,
  YUNET_LANDMARKS,
  YUNET_KINDS,
};

static gboolean
find_named (
    const GstNnGraph *graph, const gchar *name, gint64 count, guint *index)
{
  for (*index = 0; *index < graph->outputs->len; ++*index) {
    const GstNnTensor *output = gst_nn_get_output (graph, *index);

    if (g_str_equal (output->name, name))
      return gst_nn_tensor_count (output) == count;
  }
  return FALSE;
}

static GstNnMatch
match_yunet (GstNnDecoding *decoding, const GstNnGraph *graph)
{
  static const gchar *const names[] = { "cls", "obj", "bbox", "kps" };
  static const gint64 n_fields[] = { 1, 1, BOX_FIELDS, YUNET_LANDMARK_FIELDS };

  decoding->n_classes = 1;
  decoding->n_outputs = YUNET_LEVELS * YUNET_KINDS;
  for (guint i = 0; i < decoding->n_outputs; i++) {
    guint level = i / YUNET_KINDS, kind = i % YUNET_KINDS;
    g_autofree gchar *name =
        g_strdup_printf ("%s_%d", names[kind], FIRST_STRIDE << level);

    if (!find_named (graph, name,
            n_fields[kind] * count_level (&decoding->input, level),
            &decoding->outputs[i]))
      return GST_NN_MATCH_NONE;
  }
  return GST_NN_MATCH_LIKELY;
}

static const gfloat *
get_yunet (GBytes *const *values, guint level, guint kind)
{
  return g_bytes_get_data (values[level * YUNET_KINDS + kind], NULL);
}

static void
add_landmarks (const GstNnPicture *input, GBytes *const *values, guint number,
    GArray *landmarks)
{
  Cell cell = find_cell (input, number);
  const gfloat *fields = get_yunet (values, cell.level, YUNET_LANDMARKS) +
      (gsize) cell.index * YUNET_LANDMARK_FIELDS;

  for (guint i = 0; i < YUNET_LANDMARK_FIELDS; i += 2) {
    gfloat point[] = {
      (fields[i] + cell.x) * cell.stride / (gfloat) input->width,
      (fields[i + 1] + cell.y) * cell.stride / (gfloat) input->height,
    };

    g_array_append_vals (landmarks, point, G_N_ELEMENTS (point));
  }
}

static gboolean
decode_yunet (const GstNnDecoding *decoding, GBytes *const *values,
    const GstNnDecodeOptions *options, GstNnFindings *findings, GError **error)
{
  const GstNnPicture *input = &decoding->input;
  g_autoptr (GArray) candidates = new_candidates ();

  for (guint level = 0, number = 0; level < YUNET_LEVELS; level++) {
    const gfloat *classes = get_yunet (values, level, YUNET_CLASS);
    const gfloat *objects = get_yunet (values, level, YUNET_OBJECT);
    const gfloat *boxes = get_yunet (values, level, YUNET_BOX);
    gsize count = count_level (input, level);

    for (gsize i = 0; i < count; i++, number++) {
      Candidate candidate = {
        .score = sqrtf (classes[i] * objects[i]), 0, number
      };

      if (!(candidate.score >= options->threshold))
        continue;
      candidate.box = place_in_cell (
          input, find_cell (input, number), boxes + i * BOX_FIELDS);
      g_array_append_val (candidates, candidate);
    }
  }
  if (!suppress (decoding, candidates, options, findings, error))
    return FALSE;

  findings->landmarks = g_array_new (FALSE, FALSE, sizeof (gfloat));
  for (guint i = 0; i < findings->results->len; i++)
    add_landmarks (input, values,
        g_array_index (findings->results, GstNnResult, i).candidate,
        findings->landmarks);
  return TRUE;
}

const GstNnDecoder gst_nn_decoder_yunet = {
  .name = "yunet",
  .needs = "the outputs cls_8, obj_8, bbox_8 and kps_8, and the same for the "
           "strides 16 and 32",
  .class_name = "face",
  .convention = { GST_NN_BYTE_RANGE, .channel_order = GST_CL_CHANNELS_BGR,
      .fit = GST_CL_FIT_BORDERS, .border_color = BLACK },
  .threshold = 0.6,
  .needs_reals = TRUE,
  .match = match_yunet,
  .decode = decode_yunet,
};

static GstNnMatch
match_boxes_scores (GstNnDecoding *decoding, const GstNnGraph *graph)
{
  const GstNnTensor *first = gst_nn_get_output (graph, 0), *boxes, *scores;
  gboolean boxes_are_first;

  if (graph->outputs->len != 2)
    return GST_NN_MATCH_NONE;
  /* With four classes, only the names tell the two apart. */
  boxes_are_first = gst_nn_get_output (graph, 1)->shape.dims[2] != BOX_FIELDS ||
      (first->shape.dims[2] == BOX_FIELDS && strstr (first->name, "box"));
  decoding->n_outputs = 2;
  decoding->outputs[0] = !boxes_are_first;
  decoding->outputs[1] = boxes_are_first;
  boxes = gst_nn_get_output (graph, decoding->outputs[0]);
  scores = gst_nn_get_output (graph, decoding->outputs[1]);
  decoding->n_boxes = (guint) boxes->shape.dims[1];
  decoding->n_classes = (guint) scores->shape.dims[2];
  decoding->has_background = decoding->n_classes > 1;
  if (!gst_nn_shape_equal (
          &boxes->shape, &GST_NN_SHAPE (1, decoding->n_boxes, BOX_FIELDS)) ||
      !gst_nn_shape_equal (&scores->shape,
          &GST_NN_SHAPE (1, decoding->n_boxes, decoding->n_classes)))
    return GST_NN_MATCH_NONE;
  /* The same shapes also carry logits and centres, as in DETR. */
  return strstr (scores->name, "logit") ? GST_NN_MATCH_POSSIBLE
                                        : GST_NN_MATCH_LIKELY;
}

static gboolean
decode_boxes_scores (const GstNnDecoding *decoding, GBytes *const *values,
    const GstNnDecodeOptions *options, GstNnFindings *findings, GError **error)
{
  const GstNnBox *boxes = g_bytes_get_data (values[0], NULL);
  const gfloat *scores = g_bytes_get_data (values[1], NULL);
  g_autoptr (GArray) candidates = new_candidates ();

  for (guint i = 0; i < decoding->n_boxes; i++, scores += decoding->n_classes) {
    Candidate best = { boxes[i], 0, 0, i };

    for (guint j = decoding->has_background; j < decoding->n_classes; j++) {
      if (scores[j] > best.score)
        best = (Candidate){ boxes[i], scores[j], j, i };
    }
    if (best.score < options->threshold)
      continue;
    if (best.box.right > MOST_CORNER)
      return refuse_value (decoding, "a corner", best.box.right,
          "Its corners must count from 0 to 1, not in pixels.", error);
    g_array_append_val (candidates, best);
  }
  return suppress (decoding, candidates, options, findings, error);
}

const GstNnDecoder gst_nn_decoder_boxes_scores = {
  .name = "boxes-scores",
  .needs = "two outputs, of [1, boxes, 4] and [1, boxes, classes]",
  .convention = { .means = { 127, 127, 127 },
      .deviations = { 128, 128, 128 },
      .fit = GST_CL_FIT_STRETCH },
  .threshold = 0.5,
  .needs_reals = TRUE,
  .match = match_boxes_scores,
  .decode = decode_boxes_scores,
};
