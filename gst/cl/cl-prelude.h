/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

#ifdef BUILDING_GST_CL
#define GST_CL_API GST_API_EXPORT
#else
#define GST_CL_API GST_API_IMPORT
#endif
