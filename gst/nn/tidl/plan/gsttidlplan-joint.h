/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A joint kernel is written for one plan, and does several of its launches with
 * their arguments as constants. In these functions, @wanted lists the layers'
 * GstTidlLaunch by stage. */
#pragma once

#include <gst/nn/tidl/plan/gsttidlplan.h>

G_BEGIN_DECLS

/* Returns the launch after the joint kernel that starts at @first, or @first if
 * none does. A small stage takes less time than its launch would. A large one
 * is slower among others, since all get the registers and the local memory of
 * the neediest. */
guint gst_tidl_joint_find_end (
    const GstNnPlan *plan, const GPtrArray *wanted, guint first);

/* Returns the source of all the plan's joint kernels. */
GRefString *gst_tidl_joint_write_all (
    const GstNnPlan *plan, const GPtrArray *wanted);

void gst_tidl_joint_add_launch (GstNnPlan *plan, GRefString *source,
    const GPtrArray *wanted, guint first, guint end);

G_END_DECLS
