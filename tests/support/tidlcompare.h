/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares every tensor, scale and range with those of the plain executor. */
#pragma once

#include "tidlrig.h"

/* Sets the plain executor's history, and gives the same for the product. */
GstTidlHistory tidl_set_history (
    TidlModel *model, gint early, gint late, gint margin);
/* On random inputs, from the first frame on. */
void tidl_compare_frames (TidlModel *model, TidlRig *rig, gint n_frames);
/* A few frames under the CPU's schedule, and under the GPU's. */
void tidl_compare_model (TidlModel *model);
