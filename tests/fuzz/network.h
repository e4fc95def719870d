/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What becomes of a network that the loader accepts. */
#pragma once

#include "fuzz.h"

#include <gst/nn/tidl/read/gsttidlfiles.h>
#include <support/tidlmodel.h>

/* TidlModel: tiny networks that between them have every layer and method. */
GPtrArray *fuzz_network_make_models (void);

/* The same network, for the plain executor. */
TidlModel *fuzz_network_to_reference (const GstNnGraph *graph);

/* Plans it for every schedule. If it is small, it also runs in the plain
 * run. */
void fuzz_network_run (const GstTidlFiles *files, const GstNnGraph *graph);

/* From now on small networks also run on the device, under each schedule, and
 * must agree with the plain executor. Only for use inside a test. */
void fuzz_network_use_device (void);

/* How many have run there. */
guint fuzz_network_count_device_runs (void);
