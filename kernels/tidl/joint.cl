/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Orders the groups of a kernel that runs several layers, one of which may read
 * what another writes. One item of each group calls these.
 *
 * A group takes a ticket when it starts, and tickets are in the order of the
 * layers. So a group waits only for groups that have started, however few of
 * them the device holds at a time. */

/* OpenCL 1.2 promises no order between groups. NVIDIA's instruction does. */
INLINE void
fence_device (void)
{
#if NVIDIA_CAPABILITY >= TIDL_MATRIX_CAPABILITY
  __asm__ volatile("fence.acq_rel.gpu;" ::: "memory");
#else
  mem_fence (CLK_GLOBAL_MEM_FENCE);
#endif
}

INLINE void
await_groups (volatile __global TidlCounters *counters, int count)
{
  while (counters->n_finished < count)
    ;
  fence_device ();
}

/* The last group leaves the counters ready for the next launch. */
INLINE void
sign_off (volatile __global TidlCounters *counters)
{
  fence_device ();
  if (atomic_inc (&counters->n_finished) == get_num_groups (0) - 1)
    counters->n_started = counters->n_finished = 0;
}
