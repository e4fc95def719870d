/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/format/gstclsample.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

/**
 * GST_CL_MAX_PLANES:
 *
 * The most planes in a frame.
 */
#define GST_CL_MAX_PLANES 4

/**
 * GST_CL_MAX_COMPONENTS:
 *
 * The most components in a video frame, and values in a per-component list.
 */
#define GST_CL_MAX_COMPONENTS 4

/**
 * GST_CL_TENSOR_RANK:
 *
 * The number of a tensor's dimensions.
 */
#define GST_CL_TENSOR_RANK 4

/**
 * GST_CL_MAX_FRAME_SIZE:
 *
 * The most bytes in a frame. Kernels address a frame with an `int`.
 */
#define GST_CL_MAX_FRAME_SIZE 2000000000

/**
 * GST_CL_NO_COMPONENT:
 *
 * Stands for the unused byte of a format such as xRGB, or for a missing alpha.
 */
#define GST_CL_NO_COMPONENT (-1)

/**
 * GstCLKind:
 * @GST_CL_VIDEO: `video/x-raw`
 * @GST_CL_BAYER: `video/x-bayer`
 * @GST_CL_TENSOR: `other/tensors`
 * @GST_CL_ANY_KIND: all of them
 *
 * The kinds of stream.
 */
typedef enum {
  GST_CL_VIDEO = 1 << 0,
  GST_CL_BAYER = 1 << 1,
  GST_CL_TENSOR = 1 << 2,
  GST_CL_ANY_KIND = 7,
} GstCLKind;

/**
 * GstCLLayout:
 * @GST_CL_NHWC: dimensions C:W:H:N, innermost first
 * @GST_CL_NCHW: dimensions W:H:C:N
 *
 * What the dimensions of a tensor stand for.
 */
typedef enum {
  GST_CL_NHWC,
  GST_CL_NCHW,
} GstCLLayout;

/**
 * GstCLPlaneInfo:
 * @row_samples: samples in a row, a multiple of @period
 * @height: rows in a layer
 * @layers: pictures stacked with no gap: 1 for video, N for an NHWC tensor and
 *   C * N for an NCHW one
 * @period: samples after which a row's components repeat
 * @slots: for video, the component of each sample of a period; Y appears twice
 *   in YUY2
 * @offset: where the plane starts in a buffer with no #GstVideoMeta
 * @stride: bytes from row to row in such a buffer
 *
 * A block of rows.
 */
typedef struct {
  guint row_samples;
  guint height;
  guint layers;
  guint period;
  gint slots[GST_CL_MAX_COMPONENTS];
  guint offset;
  guint stride;
} GstCLPlaneInfo;

/**
 * GstCLComponentInfo:
 * @plane: the plane that holds it
 * @first: its first sample in a row
 * @step: samples from one of its own to the next
 * @width: its samples in a row
 * @height: its rows
 * @w_sub: log2 of the pixels across one of its samples
 * @h_sub: log2 of the pixels down one of its samples
 *
 * Where a component of video lies.
 */
typedef struct {
  guint plane;
  guint first;
  guint step;
  guint width;
  guint height;
  guint w_sub;
  guint h_sub;
} GstCLComponentInfo;

/**
 * GstCLFrameInfo:
 * @kind: the kind of stream
 * @format: the name of the video format or of the tensor's type
 * @sample: every sample
 * @width: pixels across; a tensor's W
 * @height: pixels down; a tensor's H
 * @n_components: components; a tensor's C, which may be any number
 * @batch: a tensor's N, else 1
 * @alpha: the number of the alpha component, or %GST_CL_NO_COMPONENT
 * @is_yuv: whether components 1 and 2 are chroma
 * @size: bytes in a buffer with no #GstVideoMeta
 * @n_planes: planes
 * @planes: each of them
 * @components: for video and Bayer, in the order R, G, B, A or Y, U, V, A
 * @layout: for a tensor, the meaning of @dimensions
 * @dimensions: for a tensor, its size, innermost first
 * @video: for video, GStreamer's description; for Bayer, that of grey video
 *
 * One description for video, Bayer and tensor frames, so that an operation is
 * written once for all of them. It may be copied by assignment.
 */
typedef struct {
  GstCLKind kind;
  const gchar *format;
  GstCLSample sample;
  guint width;
  guint height;
  guint n_components;
  guint batch;
  gint alpha;
  gboolean is_yuv;
  gsize size;
  guint n_planes;
  GstCLPlaneInfo planes[GST_CL_MAX_PLANES];
  GstCLComponentInfo components[GST_CL_MAX_COMPONENTS];
  GstCLLayout layout;
  guint dimensions[GST_CL_TENSOR_RANK];
  GstVideoInfo video;

  /*< private >*/
#ifdef __GI_SCANNER__
  /* GStreamer's typelib leaves out the union that ends a GstVideoInfo, and
   * bindings would allocate too little. */
  gpointer _video_reserved[GST_PADDING];
#endif
  gpointer _gst_reserved[GST_PADDING];
} GstCLFrameInfo;

/**
 * gst_cl_frame_info_from_caps:
 * @info: (out caller-allocates): the description
 * @caps: fixed caps
 * @error: names the field that is wrong
 *
 * Returns: whether @caps describe a stream that the elements take
 */
GST_CL_API gboolean gst_cl_frame_info_from_caps (
    GstCLFrameInfo *info, const GstCaps *caps, GError **error);

/**
 * gst_cl_frame_info_init_tensor:
 * @info: (out caller-allocates): the description
 * @sample: its samples
 * @layout: the meaning of @dimensions
 * @dimensions: (array fixed-size=4): its size, innermost first
 * @error: why there can be no such tensor
 *
 * Returns: whether the size is within the limits
 */
GST_CL_API gboolean gst_cl_frame_info_init_tensor (GstCLFrameInfo *info,
    const GstCLSample *sample, GstCLLayout layout, const guint *dimensions,
    GError **error);

/**
 * gst_cl_frame_info_set_video:
 * @info: a description of any kind, which becomes one of raw video
 * @format: the video format
 * @width: pixels across
 * @height: pixels down; those of a field, if each buffer is one
 * @error: why there can be no such video
 *
 * Video keeps its rate, aspect ratio and interlacing, and also its colorimetry
 * while it stays YUV, RGB or grey.
 *
 * Returns: whether the elements take such frames; if not, @info is unchanged
 */
GST_CL_API gboolean gst_cl_frame_info_set_video (GstCLFrameInfo *info,
    GstVideoFormat format, guint width, guint height, GError **error);

/**
 * gst_cl_frame_info_has_same_sites:
 * @a: a description
 * @b: another
 *
 * Returns: whether both are Bayer, with the same colour at each site
 */
GST_CL_API gboolean gst_cl_frame_info_has_same_sites (
    const GstCLFrameInfo *a, const GstCLFrameInfo *b);

/**
 * gst_cl_frame_info_is_same_shape:
 * @a: a description
 * @b: another
 *
 * Returns: whether each sample of one has a counterpart in the same place and
 *   component of the other, whatever their types
 */
GST_CL_API gboolean gst_cl_frame_info_is_same_shape (
    const GstCLFrameInfo *a, const GstCLFrameInfo *b);

/**
 * gst_cl_frame_info_is_equal:
 * @a: a description
 * @b: another
 *
 * Returns: whether they agree in format, size and samples
 */
GST_CL_API gboolean gst_cl_frame_info_is_equal (
    const GstCLFrameInfo *a, const GstCLFrameInfo *b);

/**
 * gst_cl_frame_info_may_have_fields:
 * @info: a description
 *
 * Returns: whether the rows of some frames alternate between two fields
 */
GST_CL_API gboolean gst_cl_frame_info_may_have_fields (
    const GstCLFrameInfo *info);

/**
 * gst_cl_frame_info_get_cell:
 * @info: a description
 * @width: (out): the pixels across
 * @height: (out): the pixels down
 *
 * Finds the smallest piece of a picture that holds whole chroma samples, Bayer
 * cells and pairs of fields.
 */
GST_CL_API void gst_cl_frame_info_get_cell (
    const GstCLFrameInfo *info, gint *width, gint *height);

/**
 * gst_cl_frame_info_check_output:
 * @given: what an operation gives
 * @asked: what downstream asks for
 * @error: names both
 *
 * Returns: whether they are equal
 */
GST_CL_API gboolean gst_cl_frame_info_check_output (
    const GstCLFrameInfo *given, const GstCLFrameInfo *asked, GError **error);

/**
 * gst_cl_frame_info_to_string:
 * @info: a description
 *
 * Returns: (transfer full): a few words for a message, such as `I420 64x48`
 */
GST_CL_API gchar *gst_cl_frame_info_to_string (const GstCLFrameInfo *info);

G_END_DECLS
