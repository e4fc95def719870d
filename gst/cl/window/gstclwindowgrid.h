/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kernels compile this file too. */
#ifndef GSTCLWINDOWGRID_H
#define GSTCLWINDOWGRID_H

/**
 * GST_CL_WINDOW_ALL:
 *
 * The set of components, or of a grid's filtered samples, that leaves none out.
 * In a set of components, bit n stands for component n. A tensor's channels
 * past the fourth are always filtered.
 */
#define GST_CL_WINDOW_ALL 0xf

/**
 * GstCLWindowGrid:
 * @row_samples: samples in a row
 * @spacing: samples from one to its neighbour in the row
 * @height: rows in a layer
 * @row_spacing: rows from a sample to its neighbour below: 2 for Bayer and for
 *   fields, else 1
 * @layers: layers in the plane
 * @period: samples after which a row's components repeat
 * @layer_period: layers after which a tensor's channels repeat
 * @filtered: a sample is filtered if its bit is set here. The bit is its layer
 *   modulo @layer_period if that is above 1, else its column modulo @period.
 * @keeps_output: whether the other samples stay as an earlier pass left them,
 *   instead of being copied
 *
 * Where the samples of a plane and their neighbours lie, and which of them one
 * pass over the plane filters. Kernels know it as `Grid`.
 */
typedef struct {
  int row_samples;
  int spacing;
  int height;
  int row_spacing;
  int layers;
  int period;
  int layer_period;
  int filtered;
  int keeps_output;
} GstCLWindowGrid;

#endif
