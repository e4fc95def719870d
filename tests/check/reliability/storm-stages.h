/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts from which the storm builds its pipelines, and their references. */
#pragma once

#include <support/source.h>

#define STAGE_MAX_VARIANTS 3

typedef struct {
  const RefFrame *in;
  guint variant;
  /* The frame's place in the stream, and among the frames that have left the
   * stage since its last flush or caps. */
  guint index;
  guint age;
  GstElement *source;
  GstElement *bin;
} StageInput;

typedef enum {
  /* It looks back at the source's frames. */
  STAGE_FIRST = 1 << 0,
  /* It changes the size. */
  STAGE_LAST = 1 << 1,
  /* It has a sink, or a source named "side", of its own. */
  STAGE_SINK = 1 << 2,
  STAGE_SOURCE = 1 << 3,
  /* In variant 1, the tee "spare" feeds a requested pad of the element. */
  STAGE_PAD = 1 << 4,
  /* That pad may go in the middle of a frame. */
  STAGE_SUDDEN_RELEASE = 1 << 5,
  /* A new variant applies whenever negotiation gets to it. */
  STAGE_LAGS = 1 << 6,
  /* It brings too many kernels for the default run. */
  STAGE_LONG = 1 << 7,
  /* Its element needs a network of TI's. */
  STAGE_MODEL = 1 << 8,
  /* Its element "valve" drops some frames. */
  STAGE_VALVE = 1 << 9,
  /* The inputs of its element claim to be live. */
  STAGE_LIVE = 1 << 10,
  /* Its element needs an ONNX model. */
  STAGE_ONNX_MODEL = 1 << 11,
} StageFlags;

typedef struct {
  /* The element that changes is named "it". */
  const gchar *launch;
  /* NULL leaves frames as they are. */
  RefFrame *(*reference) (const StageInput *input);
  StageFlags flags;
  const gchar *property;
  const gchar *values[STAGE_MAX_VARIANTS];
} StageKind;

const StageKind *stage_kind_pick (GRand *rand);
