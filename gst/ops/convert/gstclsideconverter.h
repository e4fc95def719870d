/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl.h>

/* The convert operation, for GstCLMultiFilterClass.side_converter. */
extern const GstCLSideConverter gst_cl_side_converter;
