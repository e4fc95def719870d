/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clregions and clredact. */
#pragma once

#include "frame.h"

typedef struct {
  int x;
  int y;
  int width;
  int height;
  int area;
} RefRegion;

bool ref_is_marked (const RefFrame *mask, int x, int y);

/* Returns the regions, the largest first; free() them. */
RefRegion *ref_regions (const RefFrame *mask, int min_area, int *count);

typedef struct {
  char method; /* the first letter of its name */
  uint32_t color;
  const char *sites; /* for Bayer, such as "rggb" */
} RefRedact;

/* Hides one box, which may reach outside the frame. If there is a @mask, that
 * is stretched over @target, and only what it marks is changed. */
void ref_redact (RefFrame *frame, const RefRedact *settings, RefRegion box,
    const RefFrame *mask, RefRegion target);
