/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cltidl in a harness, with a seeded network and its reference. */
#pragma once

#include "tidlrig.h"

#define TIDL_INPUT TIDL_UNSIGNED (3, 14, 22)
#define TIDL_VIDEO_CAPS \
  "video/x-raw,format=BGR,width=44,height=28,framerate=30/1"

typedef struct {
  TidlFolder *folder;
  TidlModel *model;
  GstElement *element;
  GstHarness *harness;
  GstBus *bus;
} TidlFixture;

/* Takes @model. The element starts with tidl_fixture_start(). */
TidlFixture *tidl_fixture_new (TidlModel *model, const gchar *settings);
void tidl_fixture_start (
    TidlFixture *f, const gchar *in_caps, const gchar *out_caps);
void tidl_fixture_start_with_video (TidlFixture *f);
void tidl_fixture_free (TidlFixture *f);

/* Runs a random input through the reference. As video, the planes go in a
 * picture of twice the size. */
GstBuffer *tidl_fixture_make_frame (
    TidlFixture *f, gboolean as_video, GstClockTime time);
/* What the reference made of the last frame. */
const RefTidlTensor *tidl_fixture_get_output (TidlFixture *f);

/* @results lives as long as the message. */
GstMessage *tidl_fixture_pop_results (TidlFixture *f, const GValue **results);
void tidl_fixture_assert_error (TidlFixture *f, const gchar *part);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TidlFixture, tidl_fixture_free)
