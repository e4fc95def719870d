/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <reference/picture.h>

#include <math.h>

RefPicture *
ref_picture_new (const GstVideoInfo *info, const RefFrame *frame)
{
  RefPicture *picture = g_new (RefPicture, 1);

  picture->info = *info;
  picture->pixels = g_malloc0_n (
      (gsize) info->width * info->height, sizeof (*picture->pixels));
  for (gint c = 0; c < frame->n_components; c++) {
    const RefPlane *plane = &frame->planes[c];

    for (gint i = 0; i < info->width * info->height; i++) {
      gint x = i % info->width >> info->finfo->w_sub[c];
      gint y = i / info->width >> info->finfo->h_sub[c];

      picture->pixels[i][c] = (gdouble) plane->samples[y * plane->width + x];
    }
  }
  return picture;
}

void
ref_picture_free (RefPicture *picture)
{
  g_free (picture->pixels);
  g_free (picture);
}

/* The weights of red, green and blue in luma; and each component as
 * zero + span * level. */
typedef struct {
  gdouble red, green, blue, zero[3], span[3];
} Colors;

static Colors
get_colors (const GstVideoInfo *info)
{
  gboolean is_yuv = GST_VIDEO_INFO_IS_YUV (info);
  gboolean limited = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235;
  gdouble unit = 1 << (info->finfo->depth[0] - 8);
  Colors colors = { 0.299, 0.587, 0.114 };

  if (is_yuv && info->colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT709)
    colors = (Colors){ 0.2126, 0.7152, 0.0722 };
  for (gint c = 0; c < 3; c++) {
    gboolean is_chroma = is_yuv && c > 0;

    colors.zero[c] = unit * (is_chroma ? 128 : 16 * limited);
    colors.span[c] = limited ? unit * (is_chroma ? 224 : 219) : 256 * unit - 1;
  }
  return colors;
}

static gdouble
get_level (const RefPicture *picture, gint x, gint y, gchar letter)
{
  const gdouble *pixel = picture->pixels[y * picture->info.width + x];
  Colors k = get_colors (&picture->info);
  gdouble level[3], red, green, blue, luma;

  for (gint c = 0; c < 3; c++)
    level[c] = (pixel[c] - k.zero[c]) / k.span[c];

  if (GST_VIDEO_INFO_IS_RGB (&picture->info)) {
    red = level[0];
    green = level[1];
    blue = level[2];
    luma = k.red * red + k.green * green + k.blue * blue;
  } else if (GST_VIDEO_INFO_IS_YUV (&picture->info)) {
    luma = level[0];
    red = luma + 2 * (1 - k.red) * level[2];
    blue = luma + 2 * (1 - k.blue) * level[1];
    green = (luma - k.red * red - k.blue * blue) / k.green;
  } else {
    red = green = blue = luma = level[0];
  }

  switch (letter) {
    case 'R':
      return red;
    case 'G':
      return green;
    case 'B':
      return blue;
    default:
      return luma;
  }
}

/* How much of output @to comes from input @from. */
static gdouble
get_share (gint from, gint to, gint n_from, gint n_to, gboolean whole_area)
{
  gdouble scale = (gdouble) n_from / n_to;
  gint first = to * n_from / n_to;
  gdouble share =
      fmax (fmin (from + 1, (to + 1) * scale) - fmax (from, to * scale), 0) /
      scale;

  if (whole_area || from <= first)
    return share;
  return from == first + 1 ? 1 - get_share (first, to, n_from, n_to, TRUE) : 0;
}

GBytes *
ref_picture_preprocess (
    const RefPicture *picture, const RefRecipe *recipe, gint width, gint height)
{
  gint kept_x = MAX (picture->info.width * recipe->kept_eighths / 8, 1);
  gint kept_y = MAX (picture->info.height * recipe->kept_eighths / 8, 1);
  gint full_x = recipe->square ? recipe->square : width;
  gint full_y = recipe->square ? recipe->square : height;
  gboolean shrinks = kept_x >= full_x && kept_y >= full_y;
  gint size = (gint) strlen (recipe->planes) * width * height;
  guint8 *bytes = g_malloc (size);

  for (gint i = 0; i < size; i++) {
    gint plane = i / width / height, value;
    gint x = i % width + full_x / 2 - width / 2;
    gint y = i / width % height + full_y / 2 - height / 2;
    gdouble sum = 0;

    for (gint v = y * kept_y / full_y; v * full_y < (y + 1) * kept_y; v++) {
      for (gint u = x * kept_x / full_x; u * full_x < (x + 1) * kept_x; u++) {
        gdouble level = get_level (picture,
            u + picture->info.width / 2 - kept_x / 2,
            v + picture->info.height / 2 - kept_y / 2, recipe->planes[plane]);

        sum += CLAMP (level, 0, 1) * get_share (u, x, kept_x, full_x, shrinks) *
            get_share (v, y, kept_y, full_y, shrinks);
      }
    }
    value = (gint) lround (255 * sum) - recipe->means[plane];
    bytes[i] = recipe->means[plane] ? CLAMP (value, -128, 127) : value;
  }
  return g_bytes_new_take (bytes, size);
}

void
ref_picture_blend (RefPicture *picture, gint x, gint y, guint32 color)
{
  const GstVideoInfo *info = &picture->info;
  Colors k = get_colors (info);
  gdouble opacity = (color >> 24) / 255.0;
  gdouble level[3] = { (color >> 16 & 255) / 255.0, (color >> 8 & 255) / 255.0,
    (color & 255) / 255.0 };

  if (GST_VIDEO_INFO_HAS_ALPHA (info)) {
    gdouble *alpha = &picture->pixels[y * info->width + x][3];
    gdouble full = (1 << info->finfo->depth[3]) - 1;
    gdouble both = 1 - (1 - opacity) * (1 - *alpha / full);

    *alpha = round (both * full);
    opacity /= both;
  }
  if (!GST_VIDEO_INFO_IS_RGB (info)) {
    gdouble red = level[0], blue = level[2];

    level[0] = k.red * red + k.green * level[1] + k.blue * blue;
    level[1] = (blue - level[0]) / (2 * (1 - k.blue));
    level[2] = (red - level[0]) / (2 * (1 - k.red));
  }

  for (gint c = 0; c < (GST_VIDEO_INFO_IS_GRAY (info) ? 1 : 3); c++) {
    gint across = 1 << info->finfo->w_sub[c], down = 1 << info->finfo->h_sub[c];
    gdouble old = picture->pixels[y * info->width + x][c];
    gdouble mixed =
        (1 - opacity) * old + opacity * (k.zero[c] + k.span[c] * level[c]);

    if (x % across || y % down)
      continue;
    for (gint v = y; v < MIN (y + down, info->height); v++) {
      for (gint u = x; u < MIN (x + across, info->width); u++)
        picture->pixels[v * info->width + u][c] =
            fmin (round (mixed), (1 << info->finfo->depth[c]) - 1);
    }
  }
}
