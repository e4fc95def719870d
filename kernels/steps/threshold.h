/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of threshold.cl, for the host and the kernel. */
#ifndef KERNELS_STEPS_THRESHOLD_H
#define KERNELS_STEPS_THRESHOLD_H

/* Places among the reals, or the integers. */
enum {
  THRESHOLD_LIMIT,
  THRESHOLD_ABOVE,
  THRESHOLD_BELOW,
  THRESHOLD_CHROMA
};

/* Bits of the mode. */
enum {
  THRESHOLD_KEEPS_ABOVE = 1,
  THRESHOLD_KEEPS_BELOW = 2,
  THRESHOLD_HAS_CHROMA = 4
};

#endif
