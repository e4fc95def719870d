/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A chain is a kernel, written for one plan, that does several of its launches.
 */
#pragma once

#include <gst/tidl/gsttidlplan.h>

G_BEGIN_DECLS

/* Takes the number of the chain's first launch. */
#define GST_TIDL_CHAIN_NAME "tidl_chain_%u"
#define GST_TIDL_CHAIN_GROUP_SIZE TIDL_MATRIX_GROUP_SIZE

/* The launch after the chain that starts at @first, or @first if none does. A
 * small stage takes less time than its launch would. A large one is slower
 * among others, since all get the registers and the local memory of the
 * neediest. */
guint gst_tidl_chain_find_end (const GstTidlPlan *plan, guint first);

/* As many items as were planned, in a chain's groups. */
gint gst_tidl_chain_count_groups (const GstTidlLaunch *launch);

/* The source of all the plan's chains. */
gchar *gst_tidl_chain_write_all (const GstTidlPlan *plan);

G_END_DECLS
