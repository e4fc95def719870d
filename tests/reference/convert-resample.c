/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "convert-resample.h"

#include <math.h>
#include <string.h>

#define PI 3.14159265358979323846L
#define LEAST_COVER 0x1p-30L

/* The pixels of one frame that are used along one axis. */
typedef struct {
  int start;
  int pixels;
} Part;

/* An axis of the input, and the axis of the output that it becomes. */
typedef struct {
  Part in;
  Part out;
  int out_axis;
  bool is_reversed;
} Axis;

/* The samples of a plane along one axis. */
typedef struct {
  int span;
  bool is_cosited;
} Line;

/* A filter over one field of the input, whose sample i covers i +- 1/2. The
 * plane's samples from @first to @last may be read. */
typedef struct {
  char method;
  Real centre;
  Real width;
  int field;
  int n_fields;
  int first;
  int last;
} Filter;

/* For each direction, the input's axis that the output's x and y follow.
 * Capitals run backwards. */
static const char *
letters_of (const RefConvertSettings *settings)
{
  static const char *const directions[][2] = { { "90r", "Yx" }, { "180", "XY" },
    { "90l", "yX" }, { "horiz", "Xy" }, { "vert", "xY" }, { "ul-lr", "yx" },
    { "ur-ll", "YX" } };

  for (size_t i = 0; i < sizeof directions / sizeof *directions; i++) {
    if (settings->direction && !strcmp (settings->direction, directions[i][0]))
      return directions[i][1];
  }
  return "xy";
}

bool
ref_convert_transposes (const RefConvertSettings *settings)
{
  return strchr ("yY", letters_of (settings)[0]);
}

static bool
has_fields (const RefConvert *convert)
{
  return convert->in->is_interlaced &&
      !ref_convert_transposes (&convert->settings);
}

static Line
line_of (const RefFrame *frame, const RefCoding *coding, int plane, int axis)
{
  bool is_chroma = frame->is_yuv && (plane == 1 || plane == 2);
  int span = is_chroma ? coding->chroma_span[axis] : 1;

  return (Line){ span, span > 1 && coding->is_cosited[axis] };
}

static int
cell_of (const RefFrame *frame, const RefCoding *coding, int axis, bool fields)
{
  return line_of (frame, coding, 1, axis).span * (frame->is_bayer ? 2 : 1) *
      (fields && axis ? 2 : 1);
}

static void
centre_part (Part *part, Real wanted, int cell)
{
  int kept = cell * (int) fmaxl (nearbyintl (wanted / cell), 1);

  if (wanted < part->pixels - cell + 1e-9L) {
    part->start += (part->pixels - kept) / (2 * cell) * cell;
    part->pixels = kept;
  }
}

static void
find_axes (const RefConvert *convert, Axis *axes)
{
  const RefConvertSettings *settings = &convert->settings;
  const RefPlane *in = convert->in->planes, *out = convert->out->planes;
  const int *crop = settings->crop;
  Real scales[2] = { 0 };
  int cells[2] = { 1, 1 };

  for (int o = 0; o < 2; o++) {
    char letter = letters_of (settings)[o];
    size_t i = letter == 'y' || letter == 'Y';

    axes[i] = (Axis){ { crop[2 * i],
                          (i ? in->height : in->width) - crop[2 * i] -
                              crop[2 * i + 1] },
      { 0, o ? out->height : out->width }, o, letter < 'a' };
    scales[i] = (Real) axes[i].out.pixels / axes[i].in.pixels;
    cells[i] = cell_of (convert->out, &convert->out_coding, o,
        has_fields (convert) && !convert->out_coding.is_tensor);
  }

  /* Shapes that differ by less than a cell count as the same. */
  for (int i = 0; i < 2; i++) {
    if (fabsl (axes[i].in.pixels * scales[!i] - axes[i].out.pixels) <
        cells[i] - 1e-9L)
      return;
  }
  for (int i = 0; i < 2; i++) {
    if (settings->fit == 'b')
      centre_part (&axes[i].out, axes[i].in.pixels * scales[!i], cells[i]);
    else if (settings->fit == 'c')
      centre_part (&axes[i].in, axes[i].out.pixels / scales[!i], 1);
  }
}

bool
ref_is_border (const RefConvert *convert, int target, int x, int y)
{
  Axis axes[2] = { 0 };
  bool is_border = false;

  find_axes (convert, axes);
  for (int i = 0; i < 2; i++) {
    int o = axes[i].out_axis;
    int pixel = (o ? y : x) *
            line_of (convert->out, &convert->out_coding, target, o).span -
        axes[i].out.start;

    is_border |= pixel < 0 || pixel >= axes[i].out.pixels;
  }
  return is_border;
}

/* Whether subsampled YUV is only cropped and turned, plane by plane. */
static bool
moves_planes (const RefConvert *convert, const Axis *axes)
{
  const RefCoding *from = &convert->in_coding, *to = &convert->out_coding;
  Real grey[3] = { 0.5, 0.5, 0.5 };
  bool moves = convert->in->is_yuv && convert->out->is_yuv &&
      from->kr == to->kr && ref_convert_tone (from, to, false, grey) == 0;

  for (int i = 0; moves && i < 2; i++) {
    Line in = line_of (convert->in, from, 1, i);
    Line out = line_of (convert->out, to, 1, i);
    bool fields = i && has_fields (convert) && in.span > 1;
    int cell = in.span * (fields ? 2 : 1);

    moves = axes[i].in.pixels == axes[i].out.pixels && in.span == out.span &&
        in.is_cosited == out.is_cosited &&
        in.span == to->chroma_span[axes[i].out_axis] &&
        axes[i].in.start % cell == 0 &&
        !(fields && axes[i].is_reversed && axes[i].in.pixels % cell != 0);
  }
  return moves;
}

static Real
centre_of (Line line, int sample)
{
  return sample * line.span + (line.is_cosited ? 0.5L : line.span / 2.0L);
}

/* Returns the input's sample under an output's, counted within its field. */
static int
find_nearest (Axis axis, Line in, Line out, int sample, const Filter *filter)
{
  int own = (sample - axis.out.start / out.span) / filter->n_fields * out.span;
  int along = (int) floorl ((own + 0.5L) * axis.in.pixels / axis.out.pixels);

  if (filter->n_fields == 1) {
    return (axis.in.start +
               (axis.is_reversed ? axis.in.pixels - 1 - along : along)) /
        in.span;
  }

  int edge = axis.is_reversed ? filter->last : filter->first;
  int step = axis.is_reversed ? -1 : 1;
  edge += edge % 2 == filter->field ? 0 : step;
  return (edge - filter->field) / 2 + step * (along / in.span);
}

static Filter
find_filter (
    char method, Axis axis, Line in, Line out, int sample, int n_fields)
{
  Real scale = (Real) axis.in.pixels / axis.out.pixels;
  Real coarser = (Real) out.span / in.span;
  Real along = (centre_of (out, sample) - axis.out.start) * scale;
  int end = axis.in.start + axis.in.pixels;
  Filter filter = { method, .width = 1, .n_fields = n_fields,
    .field = (sample - axis.out.start / out.span +
                 (axis.is_reversed ? end - 1 : axis.in.start)) %
        n_fields,
    .first = axis.in.start / in.span, .last = (end - 1) / in.span };
  Real pixel = axis.is_reversed ? end - along : axis.in.start + along;

  filter.centre =
      ((pixel - centre_of (in, 0)) / in.span - filter.field) / n_fields;
  if (method == 'u')
    filter.method = scale > 2 ? 'a' : 0;
  else if (method != 'n' && scale == 1)
    filter.method = 0;

  if (filter.method == 'n')
    filter.centre = find_nearest (axis, in, out, sample, &filter);
  else if (filter.method == 'a')
    filter.width = fmaxl (scale * coarser, fminl (scale, 1));
  else if (filter.method)
    filter.width = (filter.method == 'c' ? 4 : 6) * fmaxl (scale * coarser, 1);
  else if (coarser > 1)
    filter.width = fmaxl (coarser * fminl (scale, 1), 1);
  return filter;
}

static Real
weight_of (const Filter *filter, int i)
{
  Real d = fabsl (i - filter->centre), weight;

  if (filter->method == 'c') {
    d *= 4 / filter->width;
    weight = d < 1 ? (3 * d * d * d - 5 * d * d + 2) / 2
                   : (d < 2) * (1 - d) * (2 - d) * (2 - d) / 2;
  } else if (filter->method == 'l') {
    d *= 6 * PI / filter->width;
    weight =
        d < 1e-9L ? 1 : (d < 3 * PI) * 3 * sinl (d) * sinl (d / 3) / (d * d);
  } else {
    weight = fmaxl (fminl (filter->width / 2, d + 0.5L) -
            fmaxl (-filter->width / 2, d - 0.5L),
        0);
  }
  return fabsl (weight) > 1e-9L ? weight : 0;
}

static int
index_of (const Filter *filter, int i)
{
  int index = i * filter->n_fields + filter->field;

  while (index < filter->first)
    index += filter->n_fields;
  while (index > filter->last)
    index -= filter->n_fields;
  return index < filter->first ? filter->first : index;
}

/* Returns the alpha of the pixels that a sample of @source covers. */
static Real
cover_of (const RefConvert *convert, int source, int x, int y)
{
  const RefPlane *alpha = &convert->in->planes[3];
  int across = line_of (convert->in, &convert->in_coding, source, 0).span;
  int down = line_of (convert->in, &convert->in_coding, source, 1).span;
  Real sum = 0;

  for (int j = y * down; j < (y + 1) * down; j++) {
    for (int i = x * across; i < (x + 1) * across; i++) {
      sum += alpha->samples[(j < alpha->height ? j : j - 1) * alpha->width +
          (i < alpha->width ? i : i - 1)];
    }
  }
  return fmaxl (sum, LEAST_COVER);
}

Real
ref_resample (const RefConvert *convert, RefReader read, int source, int target,
    int x, int y, Real *slack)
{
  const RefFrame *in = convert->in, *out = convert->out;
  Axis axes[2] = { 0 };
  Filter f[2];

  find_axes (convert, axes);

  char method = moves_planes (convert, axes) ? 'n' : convert->settings.method;
  for (int i = 0; i < 2; i++) {
    int o = axes[i].out_axis;
    bool alternates =
        (i && has_fields (convert)) || (in->is_bayer && out->is_bayer);

    f[i] = find_filter (method, axes[i],
        line_of (in, &convert->in_coding, source, i),
        line_of (out, &convert->out_coding, target, o), o ? y : x,
        alternates ? 2 : 1);
  }

  bool by_alpha = in->alpha >= 0 && out->n_components == 4 && source < 3 &&
      (axes[0].in.pixels != axes[0].out.pixels ||
          axes[1].in.pixels != axes[1].out.pixels);
  Real sum = 0, total = 0, covered = 0, size = 0;

  for (int j = (int) floorl (f[1].centre - f[1].width / 2);
       j <= f[1].centre + f[1].width / 2 + 1; j++) {
    Real down = weight_of (&f[1], j);

    for (int i = (int) floorl (f[0].centre - f[0].width / 2);
         down != 0 && i <= f[0].centre + f[0].width / 2 + 1; i++) {
      Real weight = weight_of (&f[0], i) * down;
      int u = index_of (&f[0], i), v = index_of (&f[1], j);

      if (weight == 0)
        continue;
      total += weight;
      weight *= by_alpha ? cover_of (convert, source, u, v) : 1;
      covered += weight;
      size += fabsl (weight);
      sum += weight * read (convert, source, u, v);
    }
  }
  if (by_alpha) {
    covered = fmaxl (covered, total * LEAST_COVER / 2);
    *slack += 0x1p-20L * size / covered * (1 + size / covered);
  }
  return sum / covered;
}
