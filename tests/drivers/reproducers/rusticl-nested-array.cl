/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rusticl 22.3.6 counts only the outer size of an array of arrays, and so
 * answers CL_INVALID_ARG_SIZE when this argument is set with 64 bytes. A struct
 * that is passed by value therefore holds an array of structs instead. */
typedef struct {
  float matrix[4][4];
} Nested;

__kernel void
nested_array (__global float *out, Nested nested)
{
  *out = nested.matrix[3][3];
}
