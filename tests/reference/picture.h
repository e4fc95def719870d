/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plain versions of cltidl's pre-processing and of cloverlay's blending. */
#pragma once

#include <gst/video/video.h>
#include <reference/frame.h>

/* Three sample values and alpha for every pixel, with chroma repeated. Those
 * that the format lacks are unused. */
typedef struct {
  GstVideoInfo info;
  gdouble (*pixels)[4];
} RefPicture;

RefPicture *ref_picture_new (const GstVideoInfo *info, const RefFrame *frame);
void ref_picture_free (RefPicture *picture);

typedef struct {
  gint kept_eighths; /* of the picture, before resizing */
  gint square; /* resize to this and crop; 0 for neither */
  const gchar *planes; /* a letter for each: R, G, B or Y */
  gint means[3];
} RefRecipe;

GBytes *ref_picture_preprocess (const RefPicture *picture,
    const RefRecipe *recipe, gint width, gint height);

/* Blends 0xAARRGGBB into the samples that this pixel owns. */
void ref_picture_blend (RefPicture *picture, gint x, gint y, guint32 color);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RefPicture, ref_picture_free)
