/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers that the host passes to the kernels of clconvert. */
#ifndef KERNELS_CONVERT_ABI_H
#define KERNELS_CONVERT_ABI_H

typedef enum {
  GST_CL_COLUMNS,
  GST_CL_ROWS,
  GST_CL_FIELD_ROWS,
  GST_CL_N_AXES,
} GstCLTapAxis;

/* Where chroma lies among its two pixels. The preprocessor compares these. */
#define NEAREST 0
#define CENTRED 1
#define COSITED 2

#endif
