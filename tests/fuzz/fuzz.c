/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fuzz.h"

#include <string.h>

#define MAX_SEARCH 64

const FuzzTarget *const fuzz_targets[FUZZ_N_TARGETS] = { &fuzz_config,
  &fuzz_labels, &fuzz_net, &fuzz_params, &fuzz_caps, &fuzz_lists, &fuzz_program,
#ifdef HAVE_ONNX
  &fuzz_onnx, &fuzz_modelinfo
#endif
};

GPtrArray *
fuzz_get_seeds (const FuzzTarget *target)
{
  GPtrArray *seeds =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);

  target->add_seeds (seeds);
  return seeds;
}

void
fuzz_add_text (GPtrArray *seeds, const gchar *text)
{
  g_ptr_array_add (seeds, g_bytes_new (text, strlen (text)));
}

void
fuzz_mutate_field (GRand *random, guint8 *data, gsize size)
{
  static const gint32 edges[] = { -1, 16, 32, 64, 255, 256, 257, 4096, 4097,
    65535, 65536, 1 << 27, 1 << 28, 1 << 30, -(1 << 30), G_MAXINT32, G_MININT32,
    0x7f7fffff /* FLT_MAX */, 0x7fc00000 /* NaN */ };
  gint n_fields = (gint) (size / sizeof (guint32));
  guint8 *field = data;

  if (n_fields == 0)
    return;
  /* Most of a net file is unused, and the fields in use hold small numbers. */
  for (gint n = g_rand_int_range (random, 1, MAX_SEARCH); n > 0; n--) {
    field = data + sizeof (guint32) * g_rand_int_range (random, 0, n_fields);
    if (GST_READ_UINT32_LE (field) < 1 << 24)
      break;
  }

  guint32 values[] = {
    g_rand_int_range (random, 0, 4),
    g_rand_int_range (random, 0, 20),
    GST_READ_UINT32_LE (field) + g_rand_int_range (random, -2, 3),
    edges[g_rand_int_range (random, 0, G_N_ELEMENTS (edges))],
  };
  guint32 value = values[g_rand_int_range (random, 0, G_N_ELEMENTS (values))];
  GST_WRITE_UINT32_LE (field, value);
}

gboolean
fuzz_check_outcome (gboolean accepted, const GError *error)
{
  g_assert_true (accepted == (error == NULL));
  if (error && !(*error->message && g_utf8_validate (error->message, -1, NULL)))
    g_error ("The message \"%s\" is empty, or not UTF-8", error->message);
  return accepted;
}
