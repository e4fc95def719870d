/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclsideconverter.h"

#include "gstclconvertop.h"

static gpointer
create (GstCLContext *context, const GstCLFrameInfo *from,
    const GstCLFrameInfo *to, GError **error)
{
  return gst_cl_convert_op_new (context, from, to, error);
}

static gboolean
run (gpointer op, GstCLQueue *queue, const GstCLFrame *from,
    const GstCLFrame *to, GError **error)
{
  return gst_cl_convert_op_run (
      op, queue, &(GstCLConvertParams){ 0 }, from, to, error);
}

const GstCLSideConverter gst_cl_side_converter = { create, run,
  (GDestroyNotify) gst_cl_convert_op_free };
