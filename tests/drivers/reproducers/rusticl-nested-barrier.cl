/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rusticl 25.0 on llvmpipe ends the process with SIGSEGV when this is launched.
 * It leaves outer() a function, in which it cannot have a barrier. With
 * always_inline on outer() it works. */
static void
inner (__local int *shared, int value)
{
  shared[get_local_id (0)] = value;
  barrier (CLK_LOCAL_MEM_FENCE);
}

static void
outer (__local int *shared, __global int *words)
{
  inner (shared, words[0]);
  for (int i = 0; i <= words[1]; i++)
    words[2] += shared[0];
}

__kernel void
nested_barrier (__global int *words)
{
  __local int shared[1024];

  outer (shared, words);
  outer (shared, words);
  words[3] = 1;
}
