/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For the files that define methods. */
#pragma once

#include <gst/common/gstclarithmetic.h>
#include <gst/gst.h>
#include <gst/tidl/gsttidlmethod.h>

G_BEGIN_DECLS

/* For the convolutions of CPUs. */
#define MAX_SCRATCH_SIZE (64 << 20)
/* With fewer outputs in a plane, nearly all of a tile is wasted. */
#define MIN_TILED_AREA 4

struct _GstTidlMethod {
  /* @scratch_size starts as 0. */
  gboolean (*fits) (const GstTidlLayer *layer, const TidlStep *step,
      const GstTidlSchedule *schedule, gint64 *scratch_size);
  void (*add) (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step);
};

extern const GstTidlMethod gst_tidl_method_dense;
extern const GstTidlMethod gst_tidl_method_bytes;
extern const GstTidlMethod gst_tidl_method_sparse;
extern const GstTidlMethod gst_tidl_method_matrix;

/* The extremes of a layer's weights and of zero. */
void gst_tidl_method_measure_weights (
    const GstTidlLayer *layer, gint64 *least, gint64 *greatest);

/* The inputs that @n_outputs neighbouring outputs span. */
static inline gint
get_reach (const TidlAxis *axis, gint n_outputs)
{
  return (n_outputs - 1) * axis->stride +
      (axis->kernel_size - 1) * axis->dilation + 1;
}

G_END_DECLS
