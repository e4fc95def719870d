/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <CL/cl_layer.h>

/* Adds to the functions in @table the extensions for imports that @words name.
 * @words may be NULL. */
void imports_install (cl_icd_dispatch *table, const char *words);
