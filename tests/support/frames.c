/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frames.h"

#include <gst/check/gstcheck.h>
#include <gst/video/video.h>
#include <math.h>

GstCaps *
test_caps (const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree gchar *text = g_strdup_vprintf (format, args);
  va_end (args);

  g_auto (GStrv) words = g_strsplit (text, " ", 3);
  g_autoptr (GString) caps = g_string_new (NULL);
  if (strchr (words[0], '/'))
    return gst_caps_from_string (text);

  if (strchr (words[1], 'x')) {
    gboolean bayer = g_str_has_prefix (words[0], "bayer:");
    g_auto (GStrv) size = g_strsplit (words[1], "x", 2);

    g_string_printf (caps, "video/x-%s,format=%s,width=%s,height=%s",
        bayer ? "bayer" : "raw", words[0] + (bayer ? strlen ("bayer:") : 0),
        size[0], size[1]);
  } else {
    g_string_printf (caps,
        "other/tensors,format=static,num_tensors=1,types=%s,"
        "dimensions=(string)%s",
        words[0], words[1]);
  }
  g_string_append_printf (caps, ",framerate=30/1%s%s", words[2] ? "," : "",
      words[2] ? words[2] : "");
  return gst_caps_from_string (caps->str);
}

typedef struct {
  RefType type;
  gboolean planar;
  gint width, height, channels, batch;
} Tensor;

static gboolean
parse_tensor (GstCaps *caps, Tensor *tensor)
{
  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  const gchar *type = gst_structure_get_string (fields, "types");
  gint sizes[4] = { 1, 1, 1, 1 };

  if (!type)
    return FALSE;

  g_auto (GStrv) parts =
      g_strsplit (gst_structure_get_string (fields, "dimensions"), ":", -1);
  for (guint i = 0; i < 4 && parts[i]; i++)
    sizes[i] = (gint) g_ascii_strtoll (parts[i], NULL, 10);

  gboolean planar =
      !g_strcmp0 (gst_structure_get_string (fields, "layout"), "nchw");
  *tensor =
      (Tensor){ { (gint) g_ascii_strtoll (strpbrk (type, "1368"), NULL, 10),
                    type[0] == 'i', type[0] == 'f' },
        planar, sizes[planar ? 0 : 1], sizes[planar ? 1 : 2],
        sizes[planar ? 2 : 0], sizes[3] };
  gst_structure_get_double (fields, "scale", &tensor->type.scale);
  gst_structure_get_int (fields, "zero-point", &tensor->type.zero_point);
  return TRUE;
}

/* Bayer is read as grey. Returns its depth, or 0 for other video. */
static gint
parse_video (GstCaps *caps, GstVideoInfo *info)
{
  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  const gchar *name = gst_structure_get_string (fields, "format");
  GstVideoFormat grey = GST_VIDEO_FORMAT_GRAY8;
  gint width = 0, height = 0;

  if (gst_structure_has_name (fields, "video/x-raw")) {
    fail_unless (gst_video_info_from_caps (info, caps));
    return 0;
  }
  if (name[4]) {
    grey = name[6] == 'l' ? GST_VIDEO_FORMAT_GRAY16_LE
                          : GST_VIDEO_FORMAT_GRAY16_BE;
  }
  gst_structure_get_int (fields, "width", &width);
  gst_structure_get_int (fields, "height", &height);
  gst_video_info_set_format (info, grey, GST_ROUND_UP_4 (width), height);
  info->width = width;
  return name[4] ? (gint) g_ascii_strtoll (name + 4, NULL, 10) : 8;
}

static GstMemory *
random_memory (GRand *rand, gsize size, gsize skip)
{
  guint8 *bytes = g_malloc (size + skip);

  for (gsize i = 0; i < size + skip; i++)
    bytes[i] = (guint8) g_rand_int (rand);
  return gst_memory_new_wrapped (
      0, bytes, size + skip, skip, size, bytes, g_free);
}

static guint64
random_sample (GRand *rand, RefType type)
{
  static const long double special[] = { 0, -0.0L, 1, -1, 0.5, -2.5, INFINITY,
    -INFINITY, NAN };
  guint64 bits = (guint64) g_rand_int (rand) << 32 | g_rand_int (rand);

  switch (g_rand_int_range (rand, 0, 8)) {
    case 0:
      return ref_from_real (type, special[bits % G_N_ELEMENTS (special)]);
    case 1:
    case 2:
    case 3:
      return ref_from_real (type, g_rand_double_range (rand, -9, 9));
    case 4:
      return (bits & ref_all_ones (type)) >>
          g_rand_int_range (rand, 0, type.bits);
    default:
      return bits;
  }
}

static GstBuffer *
random_tensor (const Tensor *tensor, GRand *rand, gsize skip)
{
  gsize count =
      (gsize) tensor->width * tensor->height * tensor->channels * tensor->batch;
  gsize size = tensor->type.bits / 8;
  GstBuffer *buffer = gst_buffer_new ();

  gst_buffer_append_memory (buffer, random_memory (rand, count * size, skip));
  for (gsize i = 0; i < count; i++) {
    guint64 sample = GUINT64_TO_LE (random_sample (rand, tensor->type));

    gst_buffer_fill (buffer, i * size, &sample, size);
  }
  return buffer;
}

GstBuffer *
test_random_buffer (GstCaps *caps, GRand *rand, TestPlacement placement)
{
  GstVideoInfo info;
  Tensor tensor;

  if (parse_tensor (caps, &tensor))
    return random_tensor (&tensor, rand, placement == TEST_UNALIGNED);

  GstBuffer *buffer = gst_buffer_new ();
  parse_video (caps, &info);
  if (placement <= TEST_UNALIGNED) {
    gst_buffer_append_memory (
        buffer, random_memory (rand, info.size, placement == TEST_UNALIGNED));
    return buffer;
  }

  gsize end = 0;
  for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES (&info); p++) {
    gint components[GST_VIDEO_MAX_COMPONENTS];
    gsize start = end;

    gst_video_format_info_component (info.finfo, p, components);
    info.stride[p] +=
        2 * g_rand_int_range (rand, 0, 20) + (placement == TEST_ODD_STRIDE);
    info.offset[p] = start + 2 * (gsize) g_rand_int_range (rand, 0, 20);
    end = info.offset[p] +
        (gsize) info.stride[p] *
            GST_VIDEO_INFO_COMP_HEIGHT (&info, components[0]);
    if (placement == TEST_SEPARATE)
      gst_buffer_append_memory (buffer, random_memory (rand, end - start, 0));
  }
  if (placement != TEST_SEPARATE)
    gst_buffer_append_memory (buffer, random_memory (rand, end, 0));
  gst_buffer_add_video_meta_full (buffer, 0, GST_VIDEO_INFO_FORMAT (&info),
      info.width, info.height, GST_VIDEO_INFO_N_PLANES (&info), info.offset,
      info.stride);
  return buffer;
}

static RefFrame *
read_tensor (const Tensor *tensor, GstBuffer *buffer)
{
  RefFrame *frame =
      ref_frame_new (tensor->type, tensor->channels, tensor->batch);
  gsize pixels = (gsize) tensor->width * tensor->height;
  gsize size = tensor->type.bits / 8;
  GstMapInfo map;

  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READ));
  fail_unless_equals_uint64 (map.size, pixels * frame->n_planes * size);
  for (gint p = 0; p < frame->n_planes; p++) {
    gsize picture = p / tensor->channels, channel = p % tensor->channels;

    ref_plane_allocate (&frame->planes[p], tensor->width, tensor->height);
    for (gsize i = 0; i < pixels; i++) {
      gsize index = tensor->planar
          ? p * pixels + i
          : (picture * pixels + i) * tensor->channels + channel;
      guint64 sample = 0;

      memcpy (&sample, map.data + index * size, size);
      frame->planes[p].samples[i] = GUINT64_FROM_LE (sample);
    }
  }
  gst_buffer_unmap (buffer, &map);
  return frame;
}

/* Rows are copied out first: unpack functions want them aligned, and several
 * get the last pixel of an odd width wrong, so they are asked for an even one.
 */
static void
unpack_row (GstVideoFrame *video, gint y, guint16 *pixels)
{
  const GstVideoFormatInfo *format = video->info.finfo;
  gint width = GST_ROUND_UP_4 (video->info.width);
  gsize row_size = (gsize) width * 8;
  g_autofree guint8 *rows = g_malloc0 (row_size * GST_VIDEO_MAX_PLANES);
  gpointer data[GST_VIDEO_MAX_PLANES] = { NULL };
  const gint strides[GST_VIDEO_MAX_PLANES] = { 0 };

  for (guint p = 0; p < format->n_planes; p++) {
    gint components[GST_VIDEO_MAX_COMPONENTS];
    gsize used = 0;

    gst_video_format_info_component (format, p, components);
    for (guint i = 0; i < GST_VIDEO_MAX_COMPONENTS && components[i] >= 0; i++) {
      used = MAX (used,
          (gsize) GST_VIDEO_FRAME_COMP_WIDTH (video, components[i]) *
              format->pixel_stride[components[i]]);
    }
    data[p] = rows + p * row_size;
    memcpy (data[p],
        (guint8 *) video->data[p] +
            (gssize) (y >> format->h_sub[components[0]]) *
                video->info.stride[p],
        used);
  }
  format->unpack_func (format, GST_VIDEO_PACK_FLAG_TRUNCATE_RANGE, pixels, data,
      strides, 0, 0, width);
}

static RefFrame *
read_video (GstVideoInfo *info, gint bayer_depth, GstBuffer *buffer)
{
  const GstVideoFormatInfo *format = info->finfo;
  RefType type = { bayer_depth ? bayer_depth : (gint) format->depth[0] };
  RefFrame *frame = ref_frame_new (type, (gint) format->n_components, 1);
  g_autofree guint16 *pixels = g_new (guint16, 4 * (info->width + 4));
  GstVideoFrame video;

  frame->alpha = format->n_components == 4 ? 3 : -1;
  frame->is_yuv = GST_VIDEO_INFO_IS_YUV (info);
  frame->is_bayer = bayer_depth > 0;
  frame->is_interlaced =
      info->interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  for (gint c = 0; c < frame->n_planes; c++) {
    ref_plane_allocate (&frame->planes[c], GST_VIDEO_INFO_COMP_WIDTH (info, c),
        GST_VIDEO_INFO_COMP_HEIGHT (info, c));
  }

  fail_unless (gst_video_frame_map (&video, info, buffer, GST_MAP_READ));
  for (gint y = 0; y < info->height; y++) {
    unpack_row (&video, y, pixels);
    for (gint c = 0; c < frame->n_planes; c++) {
      RefPlane *plane = &frame->planes[c];

      for (gint x = 0; x < plane->width; x++) {
        gint index = 4 * (x << format->w_sub[c]) + (c + 1) % 4;
        guint value = type.bits == 8 ? ((guint8 *) pixels)[index]
                                     : pixels[index] >> (16 - format->depth[0]);

        plane->samples[(y >> format->h_sub[c]) * plane->width + x] =
            value & ref_all_ones (type);
      }
    }
  }
  gst_video_frame_unmap (&video);
  return frame;
}

RefFrame *
test_read_frame (GstCaps *caps, GstBuffer *buffer)
{
  GstVideoInfo info;
  Tensor tensor;

  if (parse_tensor (caps, &tensor))
    return read_tensor (&tensor, buffer);

  gint bayer_depth = parse_video (caps, &info);
  return read_video (&info, bayer_depth, buffer);
}

static gboolean
is_within (
    RefType type, guint64 actual, guint64 expected, TestTolerance tolerance)
{
  if (actual == expected || tolerance == TEST_SAME_BITS)
    return actual == expected;

  type.scale = 0;
  long double x = ref_to_real (type, actual), y = ref_to_real (type, expected);
  if (isnan (x) || isnan (y) || tolerance == TEST_SAME_VALUE)
    return isnan (x) && isnan (y);
  if (!type.is_float)
    return fabsl (x - y) <= MAX (1, fabsl (y) * 0x1p-40L);

  guint64 steps = actual > expected ? actual - expected : expected - actual;
  return fabsl (x - y) <= 1e-6 || steps <= (type.bits == 16 ? 1 : 4);
}

void
test_assert_frames_match (const RefFrame *actual, const RefFrame *expected,
    TestTolerance tolerance, const gchar *what)
{
  fail_unless (actual->n_planes == expected->n_planes &&
          actual->type.bits == expected->type.bits,
      "%s: another type or number of planes", what);

  for (gint p = 0; p < expected->n_planes; p++) {
    const RefPlane *got = &actual->planes[p], *want = &expected->planes[p];

    if (got->width != want->width || got->height != want->height)
      fail ("%s: plane %d is %dx%d, not %dx%d", what, p, got->width,
          got->height, want->width, want->height);
    for (gint i = 0; i < want->width * want->height; i++) {
      if (is_within (
              expected->type, got->samples[i], want->samples[i], tolerance))
        continue;
      fail ("%s: plane %d at %d,%d is 0x%" G_GINT64_MODIFIER "x (%Lg), not "
            "0x%" G_GINT64_MODIFIER "x (%Lg)",
          what, p, i % want->width, i / want->width, (guint64) got->samples[i],
          ref_to_real (actual->type, got->samples[i]),
          (guint64) want->samples[i],
          ref_to_real (expected->type, want->samples[i]));
    }
  }
}
