/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclsettings-private.h"

#include <string.h>

/* clang-format off */
static G_DEFINE_QUARK (gst-cl-setting-offset, offset)
    /* clang-format on */

    /* Offsets are stored plus one, so that an unbound property has none. */
    void gst_cl_setting_bind (GParamSpec *pspec, gsize offset)
{
  g_param_spec_set_qdata (
      pspec, offset_quark (), GSIZE_TO_POINTER (offset + 1));
}

static gpointer
find_field (GParamSpec *pspec, gconstpointer settings)
{
  gsize stored =
      GPOINTER_TO_SIZE (g_param_spec_get_qdata (pspec, offset_quark ()));

  return stored ? (guint8 *) settings + stored - 1 : NULL;
}

/* Each kind of number: its fundamental type, C type and GValue accessor. */
#define NUMBER_TYPES(X) \
  X (G_TYPE_BOOLEAN, gboolean, boolean) \
  X (G_TYPE_INT, gint, int) \
  X (G_TYPE_UINT, guint, uint) \
  X (G_TYPE_UINT64, guint64, uint64) \
  X (G_TYPE_DOUBLE, gdouble, double) \
  X (G_TYPE_ENUM, gint, enum) \
  X (G_TYPE_FLAGS, guint, flags)

void
gst_cl_setting_get (GParamSpec *pspec, gconstpointer settings, GValue *value)
{
  gconstpointer field = find_field (pspec, settings);

  switch (G_TYPE_FUNDAMENTAL (pspec->value_type)) {
#define GET(fundamental, type, name) \
  case fundamental: \
    g_value_set_##name (value, *(const type *) field); \
    break;
    NUMBER_TYPES (GET)
#undef GET
    default:
      g_value_set_string (value, *(gchar *const *) field);
  }
}

gboolean
gst_cl_setting_set (GParamSpec *pspec, gpointer settings, const GValue *value)
{
  gpointer field = find_field (pspec, settings);
  gboolean changed;

  switch (G_TYPE_FUNDAMENTAL (pspec->value_type)) {
#define SET(fundamental, type, name) \
  case fundamental: \
    changed = *(type *) field != g_value_get_##name (value); \
    *(type *) field = g_value_get_##name (value); \
    break;
    NUMBER_TYPES (SET)
#undef SET
    default:
      changed = g_strcmp0 (*(gchar **) field, g_value_get_string (value)) != 0;
      g_free (*(gchar **) field);
      *(gchar **) field = g_value_dup_string (value);
  }
  return changed;
}

typedef void (*FieldFunc) (GParamSpec *pspec, gpointer settings);

static gpointer
for_each_field (GObjectClass *klass, gpointer settings, FieldFunc func)
{
  guint count;
  g_autofree GParamSpec **pspecs =
      g_object_class_list_properties (klass, &count);

  for (guint i = 0; settings && i < count; i++) {
    if (find_field (pspecs[i], settings))
      func (pspecs[i], settings);
  }
  return settings;
}

static void
set_default (GParamSpec *pspec, gpointer settings)
{
  gst_cl_setting_set (pspec, settings, g_param_spec_get_default_value (pspec));
}

static void
duplicate_string (GParamSpec *pspec, gpointer settings)
{
  gchar **field = find_field (pspec, settings);

  if (pspec->value_type == G_TYPE_STRING)
    *field = g_strdup (*field);
}

static void
free_string (GParamSpec *pspec, gpointer settings)
{
  if (pspec->value_type == G_TYPE_STRING)
    g_free (*(gchar **) find_field (pspec, settings));
}

gpointer
gst_cl_settings_new (GObjectClass *klass, gsize size)
{
  return for_each_field (klass, g_malloc0 (size), set_default);
}

gpointer
gst_cl_settings_copy (GObjectClass *klass, gsize size, gconstpointer settings)
{
  return for_each_field (klass, g_memdup2 (settings, size), duplicate_string);
}

void
gst_cl_settings_free (GObjectClass *klass, gpointer settings)
{
  g_free (for_each_field (klass, settings, free_string));
}
