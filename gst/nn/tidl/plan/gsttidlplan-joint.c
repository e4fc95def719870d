/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/tidl/plan/gsttidlplan-joint.h>

#include <gst/common/gstclarithmetic.h>
#include <string.h>

#include "kernels/tidl/abi.h.h"
#include "kernels/tidl/joint.cl.h"
#include "kernels/tidl/matrix.cl.h"
#include "kernels/tidl/parts.cl.h"
#include "kernels/tidl/shared.cl.h"
#include "kernels/tidl/vectors.cl.h"

#define GROUP_SIZE TIDL_MATRIX_GROUP_SIZE
/* The name takes the number of the kernel's first launch. */
#define NAME "tidl_joint_%u"
/* As the first group, this makes all groups run, and wait for each other. */
#define IN_TURN (-1)

/* Returns the groups that hold as many items as the method asked for. */
static gint
count_groups (const GstTidlLaunch *launch)
{
  return (gint) GST_CL_DIVIDE_UP (
      (gint64) launch->n_groups * launch->group_size, GROUP_SIZE);
}

static void
write_part (GString *source, const GstTidlLaunch *launch, gint first_group)
{
  gint fields[sizeof (TidlArgs) / sizeof (gint)];
  gint n_groups = count_groups (launch);

  memcpy (fields, &launch->args, sizeof (fields));
  g_string_append_printf (source,
      "  %sif (group < %d) {\n    const TidlArgs args = {",
      first_group ? "else " : "", first_group + n_groups);
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    g_string_append_printf (source, " %d,", fields[i]);
  g_string_append_printf (source,
      " };\n    %s (heap, constants, args, (int2) (group - %d, %d)%s);\n  }\n",
      launch->part, first_group, n_groups,
      launch->local_words ? ", patch, extremes" : "");
}

static guint
get_stage (const GstNnPlan *plan, const GstTidlLaunch *launch)
{
  return gst_nn_graph_get_layer (plan->graph, launch->args.layer)->stage;
}

/* Returns the launch after the parts of one stage that start at @first.
 * @is_small tells whether the device runs all their groups at once. */
static guint
find_stage_end (const GstNnPlan *plan, const GPtrArray *wanted, guint first,
    gboolean *is_small)
{
  guint end = first;
  gint64 n_groups = 0;

  for (; end < wanted->len &&
       ((const GstTidlLaunch *) wanted->pdata[end])->part &&
       get_stage (plan, wanted->pdata[end]) ==
           get_stage (plan, wanted->pdata[first]);
       end++)
    n_groups += count_groups (wanted->pdata[end]);
  *is_small = end > first &&
      n_groups <= gst_tidl_plan_get_dialect (plan)->schedule.matrix_cores;
  return end;
}

guint
gst_tidl_joint_find_end (
    const GstNnPlan *plan, const GPtrArray *wanted, guint first)
{
  gboolean is_small;
  guint end = find_stage_end (plan, wanted, first, &is_small);

  while (is_small) {
    guint next = find_stage_end (plan, wanted, end, &is_small);

    if (is_small)
      end = next;
  }
  return end;
}

/* Given a first group, the kernel runs those from there on, and none waits. */
static void
write_joint (GString *source, const GstNnPlan *plan, const GPtrArray *wanted,
    guint first, guint end)
{
  g_autoptr (GString) parts = g_string_new (NULL);
  g_autoptr (GString) awaited = g_string_new ("0");
  gint n_groups = 0, local_words = 1;

  for (guint i = first; i < end; i++) {
    const GstTidlLaunch *launch = wanted->pdata[i];

    if (i > first &&
        get_stage (plan, wanted->pdata[i]) !=
            get_stage (plan, wanted->pdata[i - 1])) {
      g_autofree gchar *test =
          g_strdup_printf ("ticket >= %d ? %d : ", n_groups, n_groups);

      g_string_prepend (awaited, test);
    }
    write_part (parts, launch, n_groups);
    n_groups += count_groups (launch);
    local_words = MAX (local_words, launch->local_words);
  }
  g_string_append_printf (source,
      "__kernel __attribute__ ((reqd_work_group_size (%d, 1, 1)))\n"
      "void " NAME " (BUFFERS, int first_group)\n"
      "{\n"
      "  __local uint4 patch[%d];\n"
      "  __local int extremes[2], ticket;\n"
      "  FIND_HEAP (%d);\n"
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
      GROUP_SIZE, first, GST_CL_DIVIDE_UP (local_words, 4),
      (gint) gst_nn_plan_get_heap_stride (plan),
      gst_tidl_plan_get_dialect (plan)->counters, awaited->str, parts->str);
}

GRefString *
gst_tidl_joint_write_all (const GstNnPlan *plan, const GPtrArray *wanted)
{
  g_autoptr (GString) source = g_string_new (NULL);

  g_string_append_printf (source, "%s%s%s%s%s%s", abi_h, shared_cl, vectors_cl,
      matrix_cl, parts_cl, joint_cl);
  for (guint first = 0, end; first < wanted->len;
       first = MAX (end, first + 1)) {
    end = gst_tidl_joint_find_end (plan, wanted, first);
    if (end > first)
      write_joint (source, plan, wanted, first, end);
  }
  return g_ref_string_new_intern (source->str);
}

void
gst_tidl_joint_add_launch (GstNnPlan *plan, GRefString *source,
    const GPtrArray *wanted, guint first, guint end)
{
  g_autofree gchar *name = g_strdup_printf (NAME, first);
  gint first_group = get_stage (plan, wanted->pdata[first]) ==
          get_stage (plan, wanted->pdata[end - 1])
      ? 0
      : IN_TURN;
  GstNnLaunch *whole =
      gst_nn_plan_add_launch (plan, gst_nn_plan_add_kernel (plan, source, name),
          1, &first_group, sizeof (first_group));

  whole->n_groups = 0;
  whole->group_size = GROUP_SIZE;
  whole->needs_whole_groups = TRUE;
  for (guint i = first; i < end; i++) {
    GstTidlLaunch *part = wanted->pdata[i];

    part->alone = *whole;
    part->alone.n_groups = count_groups (part);
    part->alone.arguments =
        g_bytes_new (&whole->n_groups, sizeof (whole->n_groups));
    whole->n_groups += part->alone.n_groups;
  }
}
