/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the links before a sink pad tell, as far as each pad has one feeder. */
#pragma once

#include <gst/gst.h>

/* Whether the thread that feeds @input has been told to send no more. It then
 * relies on the source's EOS event, which a tee that we hold up cannot send. */
gboolean gst_cl_upstream_has_refused (GstPad *input);

/* Whether one pad feeds both, as before a tee or a demuxer. */
gboolean gst_cl_upstream_is_shared (GstPad *a, GstPad *b);
