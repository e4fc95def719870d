/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometry of a conversion, for convert.c. */
#pragma once

#include "convert.h"

typedef long double Real;

/* Returns a sample of the input's plane @source. */
typedef Real (*RefReader) (const RefConvert *convert, int source, int x, int y);

bool ref_is_border (const RefConvert *convert, int target, int x, int y);

/* Returns the input's plane @source at a sample of the output's plane @target.
 * It adds to @slack the share of white that floats may lose on the way. */
Real ref_resample (const RefConvert *convert, RefReader read, int source,
    int target, int x, int y, Real *slack);
