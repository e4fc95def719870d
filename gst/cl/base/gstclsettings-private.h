/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties that are plain fields of a struct, so that an element needs no
 * accessors and a frame can take a copy of them all at once. */
#pragma once

#include <glib-object.h>

void gst_cl_setting_bind (GParamSpec *pspec, gsize offset);

void gst_cl_setting_get (
    GParamSpec *pspec, gconstpointer settings, GValue *value);

/* Returns whether the field changed. */
gboolean gst_cl_setting_set (
    GParamSpec *pspec, gpointer settings, const GValue *value);

/* In these, the bound properties of @klass describe the struct. */
gpointer gst_cl_settings_new (GObjectClass *klass, gsize size);
gpointer gst_cl_settings_copy (
    GObjectClass *klass, gsize size, gconstpointer settings);
void gst_cl_settings_free (GObjectClass *klass, gpointer settings);
