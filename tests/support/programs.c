/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "programs.h"

#include <gst/cl/cl.h>
#include <gst/cl/device/gstclcontext-private.h>

guint
test_count_programs (GstElement *element)
{
  return GST_CL_FILTER (element)->context->programs->n_started;
}
