/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares clconvert with its reference over sizes and placements. */
#pragma once

#include "rig.h"

#include <reference/convert.h>

typedef struct {
  /* Short forms for test_caps(), where %s stands for the size. */
  const gchar *in;
  const gchar *out;
  RefConvertSettings settings;
  gboolean scales;
} Conversion;

void conversion_check (const Conversion *row);

/* The same at two small sizes, for Oclgrind. */
void conversion_check_tiny (const Conversion *row);
