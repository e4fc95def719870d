/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclconvolveop.h"

#include "gstcllinear.h"

#include <math.h>
#include <string.h>

/* How far the product of a column and a row may be from a matrix that it stands
 * for: in steps of an integer's result, or relative to the weights for floats.
 */
#define MAX_STEPS_OFF 0.125
#define MAX_FRACTION_OFF 1e-6

/* Two passes save nothing on a matrix of this many weights. */
#define MAX_DIRECT_AREA 9

typedef struct {
  gboolean is_sobel;
  gint radius_x;
  gint radius_y;
  gint area;
  gdouble weights[MAX_MATRIX_SIDE * MAX_MATRIX_SIDE];
} Matrix;

static const gchar *
numbers_of (const gchar *name)
{
  static const gchar *const named[][2] = {
    { "sharpen", "0 -1 0 / -1 5 -1 / 0 -1 0" },
    { "laplacian", "0 1 0 / 1 -4 1 / 0 1 0" },
    /* The kernel has Sobel's weights. Only their size and sum count here. */
    { "sobel", "-1 0 1 / -2 0 2 / -1 0 1" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (named); i++) {
    if (g_ascii_strcasecmp (name, named[i][0]) == 0)
      return named[i][1];
  }
  return name;
}

/* With no other mark between the rows, they are the lines, or else the groups
 * of numbers between commas. Inside brackets a line's end means nothing,
 * because numpy wraps long rows. */
static void
mark_rows (gchar *text)
{
  if (strpbrk (text, "/;])>}"))
    return;
  if (strpbrk (text, "\r\n"))
    g_strdelimit (text, "\r\n", '/');
  else if (g_regex_match_simple ("[0-9.]\\s+[-+0-9.]", text, G_REGEX_RAW, 0))
    g_strdelimit (text, ",", '/');
}

static gboolean
parse_matrix (Matrix *matrix, const gchar *property, GError **error)
{
  g_autofree gchar *text = g_strstrip (g_strdup (property ? property : ""));
  guint columns = 0;

  if (numbers_of (text) == text &&
      g_regex_match_simple (
          "^[a-z_-]+$", text, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "There is no matrix called \"%s\". Set matrix to sharpen, sobel or "
        "laplacian, or to finite numbers as in \"1 2 1 / 2 4 2 / 1 2 1\".",
        text);
  }

  mark_rows (text);
  g_autoptr (GArray) numbers =
      gst_cl_parse_numbers ("matrix", numbers_of (text), &columns, error);
  if (!numbers)
    return FALSE;

  guint rows = numbers->len ? numbers->len / columns : 0;
  if (rows % 2 == 0 || columns % 2 == 0 ||
      MAX (rows, columns) > MAX_MATRIX_SIDE) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The matrix has %u rows of %u numbers. Both must be odd, so that it "
        "has "
        "a centre, and at most %d. Separate the rows with slashes, as in "
        "\"1 2 1 / 2 4 2 / 1 2 1\", and pad an even side with zeros.",
        rows, columns, MAX_MATRIX_SIDE);
  }

  matrix->is_sobel = g_ascii_strcasecmp (text, "sobel") == 0;
  matrix->radius_x = (gint) columns / 2;
  matrix->radius_y = (gint) rows / 2;
  matrix->area = (gint) numbers->len;
  for (guint i = 0; i < numbers->len; i++)
    matrix->weights[i] = g_array_index (numbers, gdouble, i);
  return TRUE;
}

/* Sets the weights across and down to the row and the column through the
 * largest weight, and returns whether their product will do for the matrix. */
static gboolean
factorize (const Matrix *matrix, const GstCLSample *sample, gdouble gain,
    Linear *numbers)
{
  const gdouble *weights = matrix->weights;
  gint columns = 2 * matrix->radius_x + 1, pivot = 0;
  gdouble total = 0, off = 0;

  for (gint i = 0; i < matrix->area; i++) {
    total += fabs (weights[i]);
    if (fabs (weights[i]) > fabs (weights[pivot]))
      pivot = i;
  }
  if (total == 0)
    return FALSE;

  for (gint i = 0; i < matrix->area; i++) {
    gint x = i % columns, y = i / columns;
    gdouble across = weights[pivot - pivot % columns + x];
    gdouble down = weights[y * columns + pivot % columns] / weights[pivot];

    numbers->across[MAX_BLUR_RADIUS + x - matrix->radius_x].real =
        (gfloat) across;
    numbers->down[MAX_BLUR_RADIUS + y - matrix->radius_y].real = (gfloat) down;
    off += fabs (across * down - weights[i]);
  }
  return sample->is_float
      ? off <= MAX_FRACTION_OFF * total
      : ldexp (off * fabs (gain), (gint) sample->depth) <= MAX_STEPS_OFF;
}

/* For samples whose zero is at @zero, and weights that sum to @sum. */
static Scaling
scaling_about (
    gdouble zero, gdouble sum, gdouble gain, gdouble offset, gboolean absolute)
{
  return (Scaling){ (gfloat) gain, (gfloat) (-gain * sum * zero),
    (gfloat) (zero + offset), absolute != FALSE };
}

gboolean
gst_cl_convolve_configure (GstCLWindowFilter *filter,
    const GstCLFrameInfo *info, const GstCLConvolveParams *params,
    GError **error)
{
  const GstCLSample *sample = &info->sample;
  Matrix matrix = { 0 };

  if (!parse_matrix (&matrix, params->matrix, error))
    return FALSE;

  GstCLLinear linear = { GST_CL_LINEAR_MATRIX, matrix.radius_x, matrix.radius_y,
    params->components, .scaled = TRUE };
  Linear *numbers = &linear.numbers;
  gint columns = 2 * matrix.radius_x + 1;
  gdouble sum = 0;

  for (gint i = 0; i < matrix.area; i++) {
    numbers
        ->matrix[MAX_MATRIX_RADIUS + i / columns - matrix.radius_y]
                [MAX_MATRIX_RADIUS + i % columns - matrix.radius_x]
        .real = (gfloat) matrix.weights[i];
    linear.skips_zeros |= sample->is_float && matrix.weights[i] == 0;
    sum += matrix.weights[i];
  }
  if (matrix.is_sobel)
    linear.method = GST_CL_LINEAR_SOBEL;
  else if (matrix.area > MAX_DIRECT_AREA && matrix.radius_x > 0 &&
      matrix.radius_y > 0 && factorize (&matrix, sample, params->gain, numbers))
    linear.method = GST_CL_LINEAR_SEPARABLE;

  /* Chroma without its sign would turn every edge magenta, so it is grey. */
  numbers->scalings[0] = scaling_about (
      sample->zero_point, sum, params->gain, params->offset, params->absolute);
  numbers->scalings[1] = scaling_about (ldexp (0.5, (gint) sample->depth), sum,
      params->absolute || matrix.is_sobel ? 0 : params->gain, 0, FALSE);
  if (info->alpha != GST_CL_NO_COMPONENT)
    linear.components &= ~(1u << info->alpha);
  return gst_cl_linear_configure (filter, &linear, error);
}
