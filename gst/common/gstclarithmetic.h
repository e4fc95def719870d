/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* For a @number that is not negative. The sum of the two must fit their type.
 */
#define GST_CL_DIVIDE_UP(number, divisor) \
  (((number) + (divisor) -1) / (divisor))
