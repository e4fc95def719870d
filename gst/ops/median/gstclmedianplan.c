/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclmedianmethod.h"

const GstCLMedianMethod *
gst_cl_median_plan (const GstCLMedianJob *job)
{
  return &gst_cl_median_network_method;
}
