/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclthresholdop.h"

#include "kernels/steps/threshold.h"
#include "kernels/steps/threshold.cl.h"

#include <math.h>

typedef enum {
  ZERO,
  ON,
  LIMIT,
  KEEP
} Outcome;

static const struct {
  Outcome above, below;
} outcomes[] = {
  [GST_CL_THRESHOLD_BINARY] = { ON, ZERO },
  [GST_CL_THRESHOLD_BINARY_INVERTED] = { ZERO, ON },
  [GST_CL_THRESHOLD_TRUNCATE] = { LIMIT, KEEP },
  [GST_CL_THRESHOLD_TO_ZERO] = { KEEP, ZERO },
  [GST_CL_THRESHOLD_TO_ZERO_INVERTED] = { ZERO, KEEP },
};

/* The largest integer sample that is not above @threshold; it may be out of
 * the type's range. */
static gdouble
last_not_above (const GstCLSample *sample, gdouble threshold)
{
  if (sample->scale == 0)
    return floor (threshold);

  /* The division rounds; the product is what defines a sample's meaning. */
  gdouble steps = nearbyint (threshold / sample->scale);
  return steps - (steps * sample->scale > threshold) + sample->zero_point;
}

void
gst_cl_threshold_step (GstCLStep *step, const GstCLFrameInfo *info,
    GstCLThresholdMode mode, gdouble threshold)
{
  const GstCLSample *sample = &info->sample;
  GstCLStepParams *params = &step->params;
  Outcome above = outcomes[mode].above, below = outcomes[mode].below;

  gst_cl_step_init (step, threshold_cl, info, info);
  step->takes_32_lanes = TRUE;
  if (sample->is_float) {
    const cl_float values[] = {
      [ON] = 1, [LIMIT] = (cl_float) threshold, [KEEP] = 0
    };

    params->reals[THRESHOLD_LIMIT] = values[LIMIT];
    params->reals[THRESHOLD_ABOVE] = values[above];
    params->reals[THRESHOLD_BELOW] = values[below];
  } else {
    gdouble last = last_not_above (sample, threshold);
    const cl_ulong values[] = {
      [ZERO] = sample->zero_point,
      [ON] = gst_cl_sample_get_max (sample),
      [LIMIT] = gst_cl_sample_from_real (
          sample, sample->scale > 0 ? threshold : last),
      [KEEP] = 0,
    };
    GstCLSample plain = *sample;

    plain.scale = plain.zero_point = 0;
    if (last < (gdouble) gst_cl_sample_get_min (sample))
      below = above;
    params->integers[THRESHOLD_LIMIT] = gst_cl_sample_from_real (&plain, last);
    params->integers[THRESHOLD_ABOVE] = values[above];
    params->integers[THRESHOLD_BELOW] = values[below];
    params->integers[THRESHOLD_CHROMA] = values[ON] / 2 + 1;
  }

  params->mode = (above == KEEP ? THRESHOLD_KEEPS_ABOVE : 0) |
      (below == KEEP ? THRESHOLD_KEEPS_BELOW : 0);
  if (info->is_yuv && mode <= GST_CL_THRESHOLD_BINARY_INVERTED)
    params->mode |= THRESHOLD_HAS_CHROMA;
  else if (info->is_yuv)
    params->components = 1;
}
