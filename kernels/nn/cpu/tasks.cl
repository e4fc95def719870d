/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs many layers in one launch on a CPU, where waking the threads for a
 * launch takes longer than a small layer does. A task stands for one launch.
 *
 * The work-items take a task's chunks from counters, and start the next task
 * when all of them are done. An item waits only for chunks that running items
 * hold, so this ends however few items run at once. */

/* An item that waits for about half a millisecond leaves its core to other
 * threads. The item that finishes a task never waits, so one always goes on. */
#ifdef __x86_64__
#define RELAX() __builtin_ia32_pause ()
#define MAX_SPINS 20000
#else
#define RELAX()
#define MAX_SPINS 500000
#endif

#define ADD(counter, number) \
  __atomic_fetch_add (counter, number, __ATOMIC_ACQ_REL)
#define READ(counter) __atomic_load_n (counter, __ATOMIC_ACQUIRE)

INLINE void
run_units (BUFFERS, const NnTask *task, int first, int end, int item)
{
  switch (task->kernel_index) {
#define RUN(name, member) \
  case NN_TASK_##name: \
    name##_units (heap, weights, &task->arguments.member, first, end); \
    break;
    NN_FOR_EACH_TASK (RUN)
#undef RUN
    default:
      nn_winograd_units (
          heap, weights, &task->arguments.winograd, first, end, item);
  }
}

/* Each item starts with its own share of the chunks. That is the same part of
 * the picture from layer to layer, so the inputs are in its core's cache.
 * Returns the number of chunks that it has run. */
INLINE int
run_chunks (
    BUFFERS, const NnTask *task, __global int *taken, int n_shares, int item)
{
  int count = 0;

  for (int i = 0; i < n_shares; i++) {
    const int share = (item + i) % n_shares;
    const int first = task->n_chunks * share / n_shares;
    const int length = task->n_chunks * (share + 1) / n_shares - first;
    __global int *counter = taken + share * NN_MAX_TASKS;

    for (long next;
         READ (counter) < length && (next = ADD (counter, 1)) < length; count++)
      run_units (heap, weights, task,
          (first + next) * task->n_units / task->n_chunks,
          (first + next + 1) * task->n_units / task->n_chunks, item);
  }
  return count;
}

INLINE bool
await_count (__global int *counter, int wanted)
{
  for (int i = 0; i < MAX_SPINS; i++) {
    if (READ (counter) == wanted)
      return true;
    RELAX ();
  }
  return false;
}

OUT_OF_LINE void
run_tasks (BUFFERS, const NnTasks *tasks, int item, int n_items)
{
  /* The rows count the items that have left, each task's finished chunks, and
   * then the chunks that are taken from each share. */
  __global int *left = (__global int *) heap + tasks->counters;
  __global int *done = left + NN_MAX_TASKS, *taken = done + NN_MAX_TASKS;

  for (int i = 0, place = tasks->first; place != 0; i++) {
    const NnTask task = *(__global const NnTask *) (heap + place);
    const int count =
        run_chunks (heap, weights, &task, taken + i, tasks->n_shares, item);

    if (count > 0)
      ADD (done + i, count);
    place = task.next;
    if (place != 0 && !await_count (done + i, task.n_chunks))
      break;
  }
  if (ADD (left, 1) == n_items - 1) {
    for (int i = 0; i < NN_COUNTERS_SIZE (tasks->n_shares); i++)
      left[i] = 0;
  }
}

__kernel void
nn_tasks (BUFFERS, const NnTasks tasks)
{
  run_tasks (heap, weights, &tasks, get_global_id (0), get_global_size (0));
}
