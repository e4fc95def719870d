/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/gpu/gstnntiling.h>

#include <gst/common/gstclarithmetic.h>

/* A core is busy enough with this many teams. */
#define TEAMS_PER_CORE 6
#define MAX_ACROSS_SHIFT 1

static gint64
count_tiles (const GstNnProductSize *size, gint bands, gint blocks)
{
  return GST_CL_DIVIDE_UP (size->n_pixels, (gint64) bands * NN_BAND_PIXELS) *
      size->n_groups * size->n_blocks / blocks;
}

/* Splits the sums until the cores are busy, and tells whether they are. */
static gboolean
split (const GstNnSchedule *schedule, const GstNnProductSize *size,
    GstNnTiling *tiling)
{
  gint64 n_tiles = count_tiles (size, tiling->bands, tiling->blocks);
  gint64 wanted = (gint64) schedule->n_cores * TEAMS_PER_CORE;

  tiling->part_shift = 0;
  while (n_tiles << tiling->part_shift < wanted &&
      2 << tiling->part_shift <= MIN (tiling->n_teams, size->n_rounds))
    tiling->part_shift++;
  return n_tiles << tiling->part_shift >= wanted;
}

static GstNnTiling
choose_for_tensor_cores (
    const GstNnSchedule *schedule, const GstNnProductSize *size)
{
  GstNnTiling tiling = { 4, size->n_blocks % 2 ? 1 : 2, 2, 8 };

  if (size->fetch == NN_FETCH_DEPTHWISE)
    tiling = (GstNnTiling){ 1, 1, 1, 8 };
  if (!split (schedule, size, &tiling) || tiling.part_shift > 0)
    tiling.blocks = 1;
  while (!split (schedule, size, &tiling) && tiling.bands > 1)
    tiling.bands /= 2;
  if (tiling.part_shift < 3)
    tiling.n_teams = 4;
  tiling.is_split = tiling.part_shift > 0;
  if (!schedule->is_half || size->fetch != NN_FETCH_PIECES ||
      size->n_rounds <= 1 << tiling.part_shift)
    tiling.stages = 1;
  else if (tiling.bands <= 2 && size->n_rounds > 2 << tiling.part_shift)
    tiling.stages = 4;
  return tiling;
}

GstNnTiling
gst_nn_tiling_choose (
    const GstNnSchedule *schedule, const GstNnProductSize *size)
{
  /* Elsewhere one shape of tile serves all layers, which keeps builds few. */
  GstNnTiling tiling = { size->fetch == NN_FETCH_DEPTHWISE ? 1 : 4, 1, 1,
    gst_nn_schedule_get_largest_group (schedule) / NN_TEAM, .is_split = TRUE };

  if (schedule->has_tensor_cores)
    tiling = choose_for_tensor_cores (schedule, size);
  else
    split (schedule, size, &tiling);

  /* Teams side by side share their pixels in the cache, and others filters. */
  while (tiling.across_shift < MAX_ACROSS_SHIFT &&
      2 << tiling.across_shift << tiling.part_shift <= tiling.n_teams &&
      size->n_blocks % (tiling.blocks * 2 << tiling.across_shift) == 0)
    tiling.across_shift++;
  return tiling;
}
