/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclmultifilter-import-private.h"

#include "gstclfilter-private.h"
#include <gst/cl/format/gstclcolorimetry.h>
#include <gst/cl/gstcldebug.h>
#include <gst/cl/gstclerror.h>
#include <gst/cl/memory/gstclmemory.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_BASE)

struct _GstCLSideImport {
  GstCLMultiFilter *filter;
  guint index;
  /* The frames as they arrive. */
  GstCLFrameInfo info;
  GstCLImporter *importer;
  /* Whether it is a picture in the format of "sink". */
  gboolean is_comparable;
  gpointer converter;
  GstBuffer *converted;
  /* A frame that is used again is neither uploaded nor converted again. */
  GstBuffer *resident;
  guint64 serial;
};

/* Whether equal samples mean different colours. What is unknown agrees. */
static gboolean
colours_differ (const GstCLFrameInfo *main, const GstCLFrameInfo *side)
{
  GstVideoColorimetry a = gst_cl_colorimetry_find_kind (
      &main->video.colorimetry, &side->video.colorimetry);
  GstVideoColorimetry b = gst_cl_colorimetry_find_kind (
      &side->video.colorimetry, &main->video.colorimetry);

  return (a.range && b.range && a.range != b.range) ||
      (main->is_yuv && a.matrix && b.matrix && a.matrix != b.matrix) ||
      (main->n_components > 1 && a.primaries != b.primaries) ||
      a.transfer != b.transfer;
}

static gboolean
prepare_conversion (GstCLSideImport *import, GError **error)
{
  const GstCLSideConverter *converter =
      GST_CL_MULTI_FILTER_GET_CLASS (import->filter)->side_converter;
  GstCLContext *context = import->filter->parent.context;
  GstCLFrameInfo *main = import->filter->inputs, *to = &main[import->index];
  g_autofree gchar *own =
      gst_video_colorimetry_to_string (&to->video.colorimetry);
  g_autofree gchar *wanted =
      gst_video_colorimetry_to_string (&main->video.colorimetry);

  if (!converter) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "It has colorimetry=%s, and pad sink has colorimetry=%s. Put clconvert "
        "and a caps filter before one of them.",
        own, wanted);
  }
  GST_INFO_OBJECT (import->filter, "input %u is converted from %s to %s",
      import->index, own, wanted);
  to->video.colorimetry = main->video.colorimetry;
  import->converter = converter->create (context, &import->info, to, error);

  GstMemory *memory = import->converter
      ? gst_cl_memory_new (context, to->size, NULL, error)
      : NULL;
  if (!memory)
    return FALSE;
  import->converted = gst_buffer_new ();
  gst_buffer_append_memory (import->converted, memory);
  return TRUE;
}

GstCLSideImport *
gst_cl_side_import_new (GstCLMultiFilter *filter, guint index, GError **error)
{
  const GstCLFrameInfo *main = filter->inputs, *side = &main[index];
  GstCLSideImport *import = g_new (GstCLSideImport, 1);

  *import = (GstCLSideImport){ filter, index, *side };
  import->importer = gst_cl_importer_new (filter->parent.queue, &import->info);
  import->is_comparable =
      !GST_CL_MULTI_FILTER_GET_CLASS (filter)->sides_are_data &&
      main->kind == GST_CL_VIDEO && side->kind == GST_CL_VIDEO &&
      g_str_equal (main->format, side->format);
  if (import->is_comparable && colours_differ (main, side) &&
      !prepare_conversion (import, error))
    g_clear_pointer (&import, gst_cl_side_import_free);
  return import;
}

void
gst_cl_side_import_free (GstCLSideImport *import)
{
  if (import->converter) {
    GST_CL_MULTI_FILTER_GET_CLASS (import->filter)
        ->side_converter->free (import->converter);
  }
  gst_clear_buffer (&import->converted);
  gst_clear_buffer (&import->resident);
  gst_cl_importer_free (import->importer);
  g_free (import);
}

/* A stream of mixed frames is judged by the frame at hand. */
static const gchar *
interlacing_of (const GstCLFrame *frame)
{
  if (frame->info->video.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
    return "alternate";
  return frame->interlaced ? "interleaved" : "progressive";
}

static gboolean
check_interlacing (
    const GstCLFrame *main, const GstCLFrame *side, GError **error)
{
  return g_str_equal (interlacing_of (main), interlacing_of (side)) ||
      gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "It has interlace-mode=%s, and pad sink has interlace-mode=%s. Put "
          "deinterlace before the interlaced one, or interlace before the "
          "other; clconvert changes no fields.",
          interlacing_of (side), interlacing_of (main));
}

static gboolean
convert (GstCLSideImport *import, GstCLFrame *frame, GError **error)
{
  GstCLMultiFilter *filter = import->filter;
  GstCLFrame from = *frame;

  gst_buffer_copy_into (
      import->converted, from.buffer, GST_BUFFER_COPY_FLAGS, 0, -1);
  gst_cl_frame_init (frame, &filter->inputs[import->index], import->converted,
      filter->parent.context);
  return GST_CL_MULTI_FILTER_GET_CLASS (filter)->side_converter->run (
      import->converter, filter->parent.queue, &from, frame, error);
}

gboolean
gst_cl_side_import_run (GstCLSideImport *import, GstBuffer *buffer,
    guint64 serial, const GstCLFrame *main, GstCLFrame *frame, GError **error)
{
  GstCLFilter *filter = &import->filter->parent;

  if (import->resident && import->serial == serial) {
    gst_cl_frame_init (frame, &import->filter->inputs[import->index],
        import->resident, filter->context);
    return !import->is_comparable || check_interlacing (main, frame, error);
  }

  gst_clear_buffer (&import->resident);
  GstBuffer *imported =
      gst_cl_importer_import (import->importer, buffer, frame, error);
  if (!imported)
    return FALSE;
  gst_cl_filter_hold (filter, imported);
  if ((import->is_comparable && !check_interlacing (main, frame, error)) ||
      (import->converter && !convert (import, frame, error)))
    return FALSE;

  if (import->converter ||
      (imported != buffer &&
          gst_cl_context_has_trait (filter->context, GST_CL_TRAIT_DISCRETE))) {
    import->resident = gst_buffer_ref (frame->buffer);
    import->serial = serial;
  }
  return TRUE;
}
