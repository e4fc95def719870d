/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the step that is written for a user's expression. */

#undef Reals
#undef Ints
#undef Samples
#undef Mask
#undef TO_SAMPLES
#undef TO_MASK
#undef LEAST
#undef GREATEST
#undef DIVISOR
#undef QUOTIENT
#undef REMAINDER
#undef DIFFERENCE
#undef SUM
#undef NEAREST
#undef LIMIT
#undef ABOVE
#undef BELOW
#undef EQUAL
#undef UNEQUAL
#undef EACH_LANE_OF
#undef RETURN_EACH_LANE
