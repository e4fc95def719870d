/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of cast.cl, for the host and the kernel. */
#ifndef KERNELS_STEPS_CAST_H
#define KERNELS_STEPS_CAST_H

/* Where each list starts among the reals. */
#define CAST_GAINS 0
#define CAST_OFFSETS 4
#define CAST_REMAINDERS 8

/* The bits of the mode. With the second, all gains are 1 and the offsets are
 * also among the integers. */
#define CAST_KEEPS_NUMBERS 1
#define CAST_ADDS_INTEGERS 2

#endif
