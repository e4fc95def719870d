/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/gstclbufferpool.h>
#include <gst/cl/gstclcaps.h>
#include <gst/cl/gstclcarrier.h>
#include <gst/cl/gstclcontext.h>
#include <gst/cl/gstcldeviceinfo.h>
#include <gst/cl/gstclerror.h>
#include <gst/cl/gstclfilter.h>
#include <gst/cl/gstclframe.h>
#include <gst/cl/gstclframeinfo.h>
#include <gst/cl/gstclinterop.h>
#include <gst/cl/gstclkernel.h>
#include <gst/cl/gstclmemory.h>
#include <gst/cl/gstclmultifilter.h>
#include <gst/cl/gstclqueue.h>
#include <gst/cl/gstclsample.h>
#include <gst/cl/gstclstep.h>
