/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclwarp.h"

#include <math.h>

#define MAX_DISTORTION 14
#define BROWN_DISTORTION 5
#define NEWTON_STEPS 40
/* An inverse is accepted when it misses by less than this many pixels. */
#define NEWTON_MISS 1e-3

typedef struct {
  gdouble at[3][3];
} Matrix;

/* A matrix may be written in rows, but only the order of its numbers counts. */
static GArray *
parse (const gchar *property, const gchar *text, GError **error)
{
  guint columns;

  return gst_cl_parse_numbers (property, text, &columns, error);
}

static Matrix
multiply (const Matrix *a, const Matrix *b)
{
  Matrix product = { 0 };

  for (guint i = 0; i < 27; i++)
    product.at[i / 9][i % 3] +=
        a->at[i / 9][i / 3 % 3] * b->at[i / 3 % 3][i % 3];
  return product;
}

/* Returns FALSE if the determinant is lost in the rounding of its terms. */
static gboolean
invert (const Matrix *matrix, Matrix *inverse)
{
  gdouble determinant = 0, terms = 0;

  for (guint i = 0; i < 9; i++) {
    const gdouble *next = matrix->at[(i / 3 + 1) % 3];
    const gdouble *last = matrix->at[(i / 3 + 2) % 3];
    gdouble plus = next[(i + 1) % 3] * last[(i + 2) % 3];
    gdouble minus = next[(i + 2) % 3] * last[(i + 1) % 3];

    inverse->at[i % 3][i / 3] = plus - minus;
    if (i < 3) {
      determinant += matrix->at[0][i] * (plus - minus);
      terms += fabs (matrix->at[0][i]) * (fabs (plus) + fabs (minus));
    }
  }
  return fabs (determinant) > 1e-12 * terms;
}

/* A homography's scale is free. This one keeps it within the range of floats,
 * and gives an affine one a last row of exactly 0, 0, 1. */
static void
set_matrix (GstCLWarp *warp, const Matrix *matrix)
{
  gdouble scale = 0;

  for (guint i = 0; i < 3; i++) {
    if (fabs (matrix->at[2][i]) > fabs (scale))
      scale = matrix->at[2][i];
  }
  for (guint i = 0; i < 9; i++) {
    warp->numbers.matrix[i] = (gfloat) CLAMP (
        matrix->at[i / 3][i % 3] / scale, -G_MAXFLOAT, G_MAXFLOAT);
  }
}

gboolean
gst_cl_warp_init_homography (
    GstCLWarp *warp, const gchar *homography, GError **error)
{
  g_autoptr (GArray) numbers = parse ("homography", homography, error);
  Matrix matrix, inverse;

  if (!numbers)
    return FALSE;
  if (numbers->len != 9) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "\"homography\" has %u numbers, and needs nine: a 3x3 matrix, row by "
        "row. To an affine 2x3 matrix, add the row 0, 0, 1.",
        numbers->len);
  }
  for (guint i = 0; i < 9; i++)
    matrix.at[i / 3][i % 3] = g_array_index (numbers, gdouble, i);
  if (!invert (&matrix, &inverse)) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The \"homography\" %s is singular: it flattens the picture to a line "
        "or a point. Check its numbers.",
        homography);
  }
  *warp = (GstCLWarp){ MODEL_HOMOGRAPHY };
  set_matrix (warp, &inverse);
  return TRUE;
}

static gboolean
read_camera (Warp *warp, const gchar *camera, GError **error)
{
  g_autoptr (GArray) numbers = parse ("camera", camera, error);

  if (!numbers)
    return FALSE;

  const gdouble *k = &g_array_index (numbers, gdouble, 0);
  gboolean is_matrix = numbers->len == 9;
  if (numbers->len != 4 && !is_matrix) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "\"camera\" has %u numbers. Give fx, fy, cx and cy, or OpenCV's 3x3 "
        "camera matrix.",
        numbers->len);
  }
  if (is_matrix &&
      (k[1] != 0 || k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1)) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The \"camera\" %s is not a matrix of the form fx 0 cx / 0 fy cy / "
        "0 0 1. Calibrate with no skew, and check that it is not transposed.",
        camera);
  }
  warp->fx = (gfloat) k[0];
  warp->fy = (gfloat) k[is_matrix ? 4 : 1];
  warp->cx = (gfloat) k[2];
  warp->cy = (gfloat) k[is_matrix ? 5 : 3];
  if (!(warp->fx >= G_MINFLOAT && warp->fy >= G_MINFLOAT)) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The focal lengths of \"camera\" are %g and %g. Give them in pixels, "
        "above 0.",
        warp->fx, warp->fy);
  }
  warp->inverse_fx = 1 / warp->fx;
  warp->inverse_fy = 1 / warp->fy;
  return TRUE;
}

/* Sets the matrix that projects onto a sensor which is turned by the angles
 * @about_x and @about_y, and then applies the camera matrix. */
static void
set_tilt (GstCLWarp *warp, gdouble about_x, gdouble about_y)
{
  const Warp *w = &warp->numbers;
  gdouble cx = cos (about_x), sx = sin (about_x);
  gdouble cy = cos (about_y), sy = sin (about_y);
  Matrix turn = { { { cy, sy * sx, -sy * cx }, { 0, cx, sx },
      { sy, -cy * sx, cy * cx } } };
  Matrix onto = { { { cy * cx, 0, sy * cx }, { 0, cy * cx, -sx },
      { 0, 0, 1 } } };
  Matrix camera = { { { w->fx, 0, w->cx }, { 0, w->fy, w->cy }, { 0, 0, 1 } } };
  Matrix tilt = multiply (&onto, &turn), whole = multiply (&camera, &tilt);

  set_matrix (warp, &whole);
}

gboolean
gst_cl_warp_init_lens (GstCLWarp *warp, const gchar *camera,
    const gchar *distortion, GstCLLens lens, GError **error)
{
  gboolean is_fisheye = lens == GST_CL_LENS_FISHEYE;
  Warp *w = &warp->numbers;

  *warp = (GstCLWarp){ is_fisheye ? MODEL_FISHEYE : MODEL_BROWN };
  if (!read_camera (w, camera, error))
    return FALSE;

  g_autoptr (GArray) numbers = parse ("distortion", distortion, error);
  if (!numbers)
    return FALSE;

  guint count = numbers->len;
  if (count != 0 && count != 4 &&
      (is_fisheye ||
          (count != 5 && count != 8 && count != 12 && count != 14))) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "\"distortion\" has %u numbers, and a %s.", count,
        is_fisheye
            ? "fisheye lens takes four: k1, k2, k3, k4"
            : "pinhole lens takes the first 4, 5, 8, 12 or 14 of k1, k2, "
              "p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, tx, ty");
  }

  gfloat tilt[2] = { 0 };
  gfloat *const fisheye[] = { &w->k1, &w->k2, &w->k3, &w->k4 };
  gfloat *const pinhole[MAX_DISTORTION] = { &w->k1, &w->k2, &w->p1, &w->p2,
    &w->k3, &w->k4, &w->k5, &w->k6, &w->s1, &w->s2, &w->s3, &w->s4, &tilt[0],
    &tilt[1] };
  for (guint i = 0; i < count; i++) {
    gfloat number = (gfloat) g_array_index (numbers, gdouble, i);

    *(is_fisheye ? fisheye[i] : pinhole[i]) = number;
    if (i >= BROWN_DISTORTION && number != 0)
      warp->model = MODEL_PINHOLE;
  }
  set_tilt (warp, tilt[0], tilt[1]);
  return TRUE;
}

/* Turns a point of the output into the coordinates that the matrix takes. */
static void
distort (const GstCLWarp *warp, gdouble *x, gdouble *y)
{
  const Warp *w = &warp->numbers;
  gdouble u = (*x - w->cx) / w->fx, v = (*y - w->cy) / w->fy;
  gdouble r2 = u * u + v * v;

  if (warp->model == MODEL_FISHEYE) {
    gdouble angle = atan (sqrt (r2)), t2 = angle * angle;
    gdouble gain = (r2 > 0 ? angle / sqrt (r2) : 1) *
        (1 + t2 * (w->k1 + t2 * (w->k2 + t2 * (w->k3 + t2 * w->k4))));

    *x = u * gain;
    *y = v * gain;
  } else {
    gdouble gain = (1 + r2 * (w->k1 + r2 * (w->k2 + r2 * w->k3))) /
            (1 + r2 * (w->k4 + r2 * (w->k5 + r2 * w->k6))) +
        2 * (w->p1 * v + w->p2 * u);

    *x = u * gain + r2 * (w->p2 + w->s1 + r2 * w->s2);
    *y = v * gain + r2 * (w->p1 + w->s3 + r2 * w->s4);
  }
}

/* A geometry has the centres of pixels at halves. */
static gboolean
project (const Matrix *matrix, gdouble u, gdouble v, gdouble *x, gdouble *y)
{
  gdouble dots[3];

  for (guint i = 0; i < 3; i++)
    dots[i] = matrix->at[i][0] * u + matrix->at[i][1] * v + matrix->at[i][2];
  *x = dots[0] / dots[2] + 0.5;
  *y = dots[1] / dots[2] + 0.5;
  return isfinite (*x) && isfinite (*y);
}

static Matrix
get_matrix (const GstCLWarp *warp)
{
  Matrix matrix;

  for (guint i = 0; i < 9; i++)
    matrix.at[i / 3][i % 3] = warp->numbers.matrix[i];
  return matrix;
}

static gboolean
warp_to_input (gconstpointer data, gdouble *x, gdouble *y)
{
  const GstCLWarp *warp = data;
  Matrix matrix = get_matrix (warp);
  gdouble u = *x - 0.5, v = *y - 0.5;

  if (warp->model != MODEL_HOMOGRAPHY)
    distort (warp, &u, &v);
  return project (&matrix, u, v, x, y);
}

static gboolean
homography_to_output (gconstpointer data, gdouble *x, gdouble *y)
{
  Matrix matrix = get_matrix (data), inverse;

  return invert (&matrix, &inverse) &&
      project (&inverse, *x - 0.5, *y - 0.5, x, y);
}

/* A lens has no inverse in closed form, so this uses Newton's method. */
static gboolean
lens_to_output (gconstpointer data, gdouble *x, gdouble *y)
{
  const gdouble goal_x = *x, goal_y = *y, h = 0.01;

  for (guint step = 0; step < NEWTON_STEPS; step++) {
    gdouble u[] = { *x, *x + h, *x }, v[] = { *y, *y, *y + h };

    for (guint i = 0; i < 3; i++) {
      if (!warp_to_input (data, &u[i], &v[i]))
        return FALSE;
    }

    gdouble du = goal_x - u[0], dv = goal_y - v[0];
    gdouble a = u[1] - u[0], b = u[2] - u[0], c = v[1] - v[0], d = v[2] - v[0];
    /* Where the warp runs backwards, the polynomial has left the lens behind.
     */
    if (!(a * d - b * c > 0 && a + d > 0))
      return FALSE;
    if (hypot (du, dv) < NEWTON_MISS)
      return TRUE;
    *x += h * (d * du - b * dv) / (a * d - b * c);
    *y += h * (a * dv - c * du) / (a * d - b * c);
  }
  return FALSE;
}

void
gst_cl_warp_describe_geometry (const GstCLWarp *warp, GstCLGeometry *geometry)
{
  geometry->to_input = warp_to_input;
  geometry->to_output =
      warp->model == MODEL_HOMOGRAPHY ? homography_to_output : lens_to_output;
  geometry->data = g_bytes_new (warp, sizeof *warp);
}

/* The map is read only if a frame has results, or a pointer moves. */
typedef struct {
  GstBuffer *buffer;
  guint width;
  guint height;
} Map;

static void
free_map (gpointer data)
{
  gst_buffer_unref (((Map *) data)->buffer);
  g_free (data);
}

static gboolean
map_to_input (gconstpointer data, gdouble *x, gdouble *y)
{
  const Map *map = data;
  gfloat entry[2];

  if (!(*x >= 0 && *x <= map->width && *y >= 0 && *y <= map->height))
    return FALSE;

  gsize index = (gsize) MIN (*y, map->height - 1) * map->width +
      (gsize) MIN (*x, map->width - 1);
  if (gst_buffer_extract (map->buffer, index * sizeof entry, entry,
          sizeof entry) != sizeof entry)
    return FALSE;
  *x = entry[0] + 0.5;
  *y = entry[1] + 0.5;
  return isfinite (*x) && isfinite (*y);
}

void
gst_cl_map_describe_geometry (GstBuffer *map, GstCLGeometry *geometry)
{
  Map *data = g_new (Map, 1);

  *data =
      (Map){ gst_buffer_ref (map), geometry->out_width, geometry->out_height };
  geometry->to_input = map_to_input;
  geometry->data =
      g_bytes_new_with_free_func (data, sizeof *data, free_map, data);
}
