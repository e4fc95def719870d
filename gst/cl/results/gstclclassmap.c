/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclclassmap-private.h"

#include "gstclanalytics-private.h"

#include <gst/cl/gstclerror.h>

#include <math.h>

#define CLASS_MAP_META "GstCLClassMapMeta"
/* A map that is cut inside a cell gets at least this many cells on that axis,
 * but no more than it has pixels, so that the classes' edges stay in place. */
#define FINE_CELLS 1024
#define TOLERANCE 1e-4

static void
attach (GstBuffer *buffer, const GstCLClassMap *map)
{
  gst_cl_class_map_register_meta ();

  GstStructure *fields = gst_custom_meta_get_structure (
      gst_buffer_add_custom_meta (buffer, CLASS_MAP_META));
  gst_structure_set (fields, "classes", G_TYPE_BYTES, map->classes, "colors",
      G_TYPE_BYTES, map->colors, "width", G_TYPE_INT, map->width, "height",
      G_TYPE_INT, map->height, "left", G_TYPE_DOUBLE, map->left, "top",
      G_TYPE_DOUBLE, map->top, "right", G_TYPE_DOUBLE, map->right, "bottom",
      G_TYPE_DOUBLE, map->bottom, NULL);
  if (map->labels)
    gst_structure_set (fields, "labels", G_TYPE_STRV, map->labels, NULL);
}

static void
copy (GstMeta *meta, GstBuffer *output)
{
  const GstStructure *from =
      gst_custom_meta_get_structure ((GstCustomMeta *) meta);
  GstStructure *to = gst_custom_meta_get_structure (
      gst_buffer_add_custom_meta (output, CLASS_MAP_META));

  for (gint i = 0; i < gst_structure_n_fields (from); i++) {
    const gchar *name = gst_structure_nth_field_name (from, i);

    gst_structure_set_value (to, name, gst_structure_get_value (from, name));
  }
}

void
gst_cl_buffer_add_class_map (
    GstBuffer *buffer, const GstCLClassMap *map, guint width, guint height)
{
  attach (buffer, map);
#ifdef HAVE_GST_ANALYTICS
  gint left = (gint) lround (map->left * width);
  gint top = (gint) lround (map->top * height);

  gst_cl_analytics_add_mask (buffer, map->classes, map->width, map->height,
      g_bytes_get_size (map->colors) / sizeof (guint32),
      (GstVideoRectangle){ left, top, (gint) lround (map->right * width) - left,
          (gint) lround (map->bottom * height) - top });
#endif
}

gboolean
gst_cl_meta_is_class_map (const GstMeta *meta)
{
  return gst_meta_info_is_custom (meta->info) &&
      gst_custom_meta_has_name ((GstCustomMeta *) meta, CLASS_MAP_META);
}

static gpointer
peek (const GstStructure *fields, const gchar *name, GType type)
{
  const GValue *value = gst_structure_get_value (fields, name);

  return value && G_VALUE_HOLDS (value, type) ? g_value_get_boxed (value)
                                              : NULL;
}

gboolean
gst_cl_class_map_from_meta (GstCLClassMap *map, GstMeta *meta, GError **error)
{
  if (!gst_cl_meta_is_class_map (meta))
    return FALSE;

  const GstStructure *fields =
      gst_custom_meta_get_structure ((GstCustomMeta *) meta);
  *map = (GstCLClassMap){ peek (fields, "classes", G_TYPE_BYTES),
    peek (fields, "colors", G_TYPE_BYTES),
    .labels = peek (fields, "labels", G_TYPE_STRV) };
  if (map->classes && map->colors &&
      gst_structure_get (fields, "width", G_TYPE_INT, &map->width, "height",
          G_TYPE_INT, &map->height, "left", G_TYPE_DOUBLE, &map->left, "top",
          G_TYPE_DOUBLE, &map->top, "right", G_TYPE_DOUBLE, &map->right,
          "bottom", G_TYPE_DOUBLE, &map->bottom, NULL) &&
      map->width > 0 && map->height > 0 &&
      g_bytes_get_size (map->classes) >= (guint64) map->width * map->height &&
      map->left < map->right && map->top < map->bottom &&
      isfinite (map->right - map->left) && isfinite (map->bottom - map->top))
    return TRUE;
  return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
      "A " CLASS_MAP_META " of %dx%d lacks a field, has fewer classes than "
      "cells, or covers no part of the frame. Correct the element that "
      "attached it.",
      map->width, map->height);
}

/* The cells along an axis of @pixels in the output, which shows the old map
 * from cell @start to cell @end. */
static gint
count_cells (gdouble start, gdouble end, gdouble pixels)
{
  gdouble cells = fabs (end - start);

  if (fabs (start - round (start)) > TOLERANCE ||
      fabs (end - round (end)) > TOLERANCE)
    cells = MIN (MAX (cells, FINE_CELLS), pixels);
  return (gint) MAX (lround (cells), 1);
}

/* Turns a point of the output into a position among the cells of @map. */
static gboolean
to_cells (
    const GstCLClassMap *map, const GstCLGeometry *geometry, gdouble point[2])
{
  if (!gst_cl_geometry_to_input (geometry, &point[0], &point[1]))
    return FALSE;
  point[0] = (point[0] / geometry->in_width - map->left) * map->width /
      (map->right - map->left);
  point[1] = (point[1] / geometry->in_height - map->top) * map->height /
      (map->bottom - map->top);
  return TRUE;
}

/* What the warp takes from outside the map is class 0. */
static guint8 *
resample_warp (const GstCLClassMap *map, const GstCLGeometry *geometry,
    GstCLBounds to, gint width, gint height)
{
  const guint8 *old = g_bytes_get_data (map->classes, NULL);
  guint8 *classes = g_malloc0 ((gsize) width * height);

  for (gsize y = 0; y < (gsize) height; y++) {
    for (gsize x = 0; x < (gsize) width; x++) {
      gdouble at[] = { to.left +
            (to.right - to.left) * ((gdouble) x + 0.5) / width,
        to.top + (to.bottom - to.top) * ((gdouble) y + 0.5) / height };

      if (to_cells (map, geometry, at) && at[0] >= 0 && at[0] < map->width &&
          at[1] >= 0 && at[1] < map->height)
        classes[y * width + x] =
            old[(gsize) at[1] * map->width + (gsize) at[0]];
    }
  }
  return classes;
}

/* For each of @count cells from @start to @end along the old map's @axis, its
 * offset there. */
static gsize *
list_offsets (
    const GstCLClassMap *map, gint axis, gdouble start, gdouble end, gint count)
{
  gint last = (axis == 0 ? map->width : map->height) - 1;
  gsize *offsets = g_new (gsize, count);

  for (gint i = 0; i < count; i++) {
    gdouble cell = start + (end - start) * (i + 0.5) / count;

    offsets[i] = (gsize) CLAMP (cell, 0, last) * (axis == 0 ? 1 : map->width);
  }
  return offsets;
}

/* Crops and turns @map. Returns NULL if its cells can stay as they are. */
static guint8 *
resample_rectangle (const GstCLClassMap *map, const GstCLGeometry *geometry,
    GstCLBounds to, gint *width, gint *height)
{
  gdouble start[] = { to.left, to.top }, end[] = { to.right, to.bottom };
  gint across = gst_cl_geometry_swaps_axes (geometry), down = !across;

  to_cells (map, geometry, start);
  to_cells (map, geometry, end);
  if (geometry->direction == GST_VIDEO_ORIENTATION_IDENTITY &&
      end[0] - start[0] > map->width - TOLERANCE &&
      end[1] - start[1] > map->height - TOLERANCE)
    return NULL;

  *width = count_cells (start[across], end[across], to.right - to.left);
  *height = count_cells (start[down], end[down], to.bottom - to.top);
  g_autofree gsize *columns =
      list_offsets (map, across, start[across], end[across], *width);
  g_autofree gsize *rows =
      list_offsets (map, down, start[down], end[down], *height);
  const guint8 *old = g_bytes_get_data (map->classes, NULL);
  guint8 *classes = g_malloc ((gsize) *width * *height), *next = classes;

  for (gint y = 0; y < *height; y++) {
    for (gint x = 0; x < *width; x++)
      *next++ = old[rows[y] + columns[x]];
  }
  return classes;
}

static void
move (GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry,
    gboolean with_analytics)
{
  GstCLClassMap map;

  /* An unsound map goes on as it is, for its reader to report. */
  if (!gst_cl_class_map_from_meta (&map, meta, NULL)) {
    copy (meta, output);
    return;
  }

  GstCLBounds to = { map.left * geometry->in_width,
    map.top * geometry->in_height, map.right * geometry->in_width,
    map.bottom * geometry->in_height };
  if (!gst_cl_geometry_move_bounds (geometry, &to))
    return;

  GstCLClassMap moved = { map.classes, map.colors, map.width, map.height,
    to.left / geometry->out_width, to.top / geometry->out_height,
    to.right / geometry->out_width, to.bottom / geometry->out_height,
    map.labels };
  guint8 *classes;
  if (geometry->to_input) {
    moved.width =
        (gint) ceil (MIN (MAX (map.width, FINE_CELLS / 2), to.right - to.left));
    moved.height = (gint) ceil (
        MIN (MAX (map.height, FINE_CELLS / 2), to.bottom - to.top));
    classes = resample_warp (&map, geometry, to, moved.width, moved.height);
  } else {
    classes =
        resample_rectangle (&map, geometry, to, &moved.width, &moved.height);
  }

  g_autoptr (GBytes) bytes = classes
      ? g_bytes_new_take (classes, (gsize) moved.width * moved.height)
      : g_bytes_ref (map.classes);
  moved.classes = bytes;
  if (with_analytics) {
    gst_cl_buffer_add_class_map (
        output, &moved, geometry->out_width, geometry->out_height);
  } else {
    attach (output, &moved);
  }
}

void
gst_cl_class_map_move (
    GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry)
{
  move (meta, output, geometry, TRUE);
}

/* A stock element moves the analytics mask itself. */
static gboolean
transform (GstBuffer *output, GstCustomMeta *meta, GstBuffer *input,
    GQuark type, gpointer data, gpointer unused)
{
  GstCLGeometry geometry;

  if (GST_META_TRANSFORM_IS_COPY (type))
    copy (&meta->meta, output);
  else if (gst_cl_geometry_from_transform (&geometry, type, data))
    move (&meta->meta, output, &geometry, FALSE);
  else
    return FALSE;
  return TRUE;
}

void
gst_cl_class_map_register_meta (void)
{
  static const gchar *tags[] = { GST_META_TAG_VIDEO_STR,
    GST_META_TAG_VIDEO_ORIENTATION_STR, GST_META_TAG_VIDEO_SIZE_STR, NULL };

  static gsize registered;

  if (g_once_init_enter (&registered)) {
    gst_meta_register_custom (CLASS_MAP_META, tags, transform, NULL, NULL);
    g_once_init_leave (&registered, TRUE);
  }
}
