/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlchain.h>

#include <gst/common/gstclarithmetic.h>
#include <string.h>

#include "kernels/tidl/abi.h.h"
#include "kernels/tidl/chain.cl.h"
#include "kernels/tidl/matrix.cl.h"
#include "kernels/tidl/parts.cl.h"
#include "kernels/tidl/shared.cl.h"
#include "kernels/tidl/vectors.cl.h"

static const GstTidlLaunch *
get_launch (const GstTidlPlan *plan, guint index)
{
  return &g_array_index (plan->launches, GstTidlLaunch, index);
}

static gboolean
is_part (const GstTidlPlan *plan, const GstTidlLaunch *launch)
{
  return plan->schedule.compiles_chains && launch->part;
}

gint
gst_tidl_chain_count_groups (const GstTidlLaunch *launch)
{
  return (gint) GST_CL_DIVIDE_UP (
      (gint64) launch->n_groups * launch->group_size,
      GST_TIDL_CHAIN_GROUP_SIZE);
}

static void
write_part (GString *source, const GstTidlLaunch *launch, gint first_group)
{
  gint fields[sizeof (TidlStep) / sizeof (gint)];
  gint n_groups = gst_tidl_chain_count_groups (launch);

  memcpy (fields, &launch->step, sizeof (fields));
  g_string_append_printf (source,
      "  %sif (group < %d) {\n    const TidlStep step = {",
      first_group ? "else " : "", first_group + n_groups);
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    g_string_append_printf (source, " %d,", fields[i]);
  g_string_append_printf (source,
      " };\n    %s (heap, step, (int2) (group - %d, %d)%s);\n  }\n",
      launch->part, first_group, n_groups,
      launch->local_words ? ", patch, extremes" : "");
}

static guint
get_stage (const GstTidlPlan *plan, guint index)
{
  return plan->stages[get_launch (plan, index)->step.layer];
}

/* The launch after the parts of one stage that start at @first. Gives whether
 * the device runs all their groups at once. */
static guint
find_stage_end (const GstTidlPlan *plan, guint first, gboolean *is_small)
{
  guint end = first;
  gint64 n_groups = 0;

  for (; end < plan->launches->len && is_part (plan, get_launch (plan, end)) &&
       get_stage (plan, end) == get_stage (plan, first);
       end++)
    n_groups += gst_tidl_chain_count_groups (get_launch (plan, end));
  *is_small = end > first && n_groups <= plan->schedule.matrix_cores;
  return end;
}

guint
gst_tidl_chain_find_end (const GstTidlPlan *plan, guint first)
{
  gboolean is_small;
  guint end = find_stage_end (plan, first, &is_small);

  while (is_small) {
    guint next = find_stage_end (plan, end, &is_small);

    if (is_small)
      end = next;
  }
  return end;
}

/* Given a first group, the kernel runs those from there on, and none waits. */
static void
write_chain (GString *source, const GstTidlPlan *plan, guint first, guint end)
{
  g_autoptr (GString) parts = g_string_new (NULL);
  g_autoptr (GString) awaited = g_string_new ("0");
  gint n_groups = 0, local_words = 1;

  for (guint i = first; i < end; i++) {
    const GstTidlLaunch *launch = get_launch (plan, i);

    if (i > first && get_stage (plan, i) != get_stage (plan, i - 1)) {
      g_autofree gchar *test =
          g_strdup_printf ("ticket >= %d ? %d : ", n_groups, n_groups);

      g_string_prepend (awaited, test);
    }
    write_part (parts, launch, n_groups);
    n_groups += gst_tidl_chain_count_groups (launch);
    local_words = MAX (local_words, launch->local_words);
  }
  g_string_append_printf (source,
      "__kernel __attribute__ ((reqd_work_group_size (%d, 1, 1)))\n"
      "void " GST_TIDL_CHAIN_NAME " (__global uchar *heap, int first_group)\n"
      "{\n"
      "  __local uint4 patch[%d];\n"
      "  __local int extremes[2], ticket;\n"
      "  __global TidlCounters *counters = AT (TidlCounters, %d);\n"
      "  const bool waits = first_group < 0 && get_local_id (0) == 0;\n"
      "  if (waits) {\n"
      "    ticket = atomic_inc (&counters->n_started);\n"
      "    await_groups (counters, %s);\n"
      "  }\n"
      "  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
      "  const int group =\n"
      "      first_group < 0 ? ticket : first_group + (int) get_group_id (0);\n"
      "%s"
      "  barrier (CLK_GLOBAL_MEM_FENCE);\n"
      "  if (waits)\n"
      "    sign_off (counters);\n"
      "}\n",
      GST_TIDL_CHAIN_GROUP_SIZE, first, GST_CL_DIVIDE_UP (local_words, 4),
      plan->counters_offset, awaited->str, parts->str);
}

gchar *
gst_tidl_chain_write_all (const GstTidlPlan *plan)
{
  GString *source = g_string_new (NULL);

  g_string_append_printf (source, "%s%s%s%s%s%s", abi_h, shared_cl, vectors_cl,
      matrix_cl, parts_cl, chain_cl);
  for (guint first = 0, end; first < plan->launches->len;
       first = MAX (end, first + 1)) {
    end = gst_tidl_chain_find_end (plan, first);
    if (end > first)
      write_chain (source, plan, first, end);
  }
  return g_string_free (source, FALSE);
}
