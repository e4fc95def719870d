/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/base/gstclfilter.h>
#include <gst/cl/base/gstclmultifilter.h>
#include <gst/cl/device/gstclcontext.h>
#include <gst/cl/device/gstcldeviceinfo.h>
#include <gst/cl/device/gstclkernel.h>
#include <gst/cl/device/gstclopencl.h>
#include <gst/cl/device/gstclsource.h>
#include <gst/cl/format/gstclcaps.h>
#include <gst/cl/format/gstclframeinfo.h>
#include <gst/cl/format/gstclnumbers.h>
#include <gst/cl/format/gstclsample.h>
#include <gst/cl/fusion/gstclcarrier.h>
#include <gst/cl/fusion/gstclstep.h>
#include <gst/cl/gstcldebug.h>
#include <gst/cl/gstclerror.h>
#include <gst/cl/interop/gstclinterop.h>
#include <gst/cl/memory/gstclbufferpool.h>
#include <gst/cl/memory/gstclframe.h>
#include <gst/cl/memory/gstclmemory.h>
#include <gst/cl/memory/gstclqueue.h>
#include <gst/cl/results/gstclclassmap.h>
#include <gst/cl/results/gstclgeometry.h>
#include <gst/cl/results/gstclresult.h>
