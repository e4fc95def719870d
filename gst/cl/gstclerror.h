/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl-prelude.h>

G_BEGIN_DECLS

/**
 * GST_CL_ERROR:
 *
 * The domain of #GstCLError.
 */
#define GST_CL_ERROR (gst_cl_error_quark ())

/**
 * GstCLError:
 * @GST_CL_ERROR_NO_DEVICE: there is no usable driver, or no such device
 * @GST_CL_ERROR_DRIVER: a call to the driver, or a command, failed
 * @GST_CL_ERROR_BUILD: a kernel did not compile
 * @GST_CL_ERROR_NO_MEMORY: the device or the host cannot hold the data
 * @GST_CL_ERROR_FORMAT: caps or a buffer are malformed or do not fit
 * @GST_CL_ERROR_SETTINGS: a property has a value that cannot be used
 * @GST_CL_ERROR_LIMIT: a kernel needs more than the device offers
 * @GST_CL_ERROR_STOPPED: the element gave up waiting for a build because it is
 *   stopping. Pass this error on with its code; it is never posted.
 */
typedef enum {
  GST_CL_ERROR_NO_DEVICE,
  GST_CL_ERROR_DRIVER,
  GST_CL_ERROR_BUILD,
  GST_CL_ERROR_NO_MEMORY,
  GST_CL_ERROR_FORMAT,
  GST_CL_ERROR_SETTINGS,
  GST_CL_ERROR_LIMIT,
  GST_CL_ERROR_STOPPED,
} GstCLError;

/**
 * gst_cl_error_quark:
 *
 * Returns: the value of %GST_CL_ERROR
 */
GST_CL_API GQuark gst_cl_error_quark (void);

/**
 * gst_cl_fail: (skip)
 * @error: where to put the error
 * @code: its kind
 * @format: what was wrong, with the values, and what to do about it
 * @...: arguments for @format
 *
 * Returns: %FALSE, so that a caller can return the result
 */
GST_CL_API gboolean gst_cl_fail (GError **error, GstCLError code,
    const gchar *format, ...) G_GNUC_PRINTF (3, 4);

/**
 * gst_cl_element_post_error:
 * @element: the element that failed
 * @error: the cause, of any domain
 *
 * Posts @error on the bus under the nearest of GStreamer's own error codes.
 */
GST_CL_API void gst_cl_element_post_error (
    GstElement *element, const GError *error);

G_END_DECLS
