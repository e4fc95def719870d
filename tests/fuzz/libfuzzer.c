/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the target that GST_CL_FUZZ_TARGET names. With GST_CL_FUZZ_SEEDS set, it
 * first writes the target's seeds into that folder. */
#include "fuzz.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const guint8 *data, gsize size);
gsize LLVMFuzzerCustomMutator (
    guint8 *data, gsize size, gsize max_size, guint seed);
gsize LLVMFuzzerMutate (guint8 *data, gsize size, gsize max_size);

static const FuzzTarget *target;

static void
abort_now (int number)
{
  abort ();
}

static void
write_seeds (const gchar *folder)
{
  g_autoptr (GPtrArray) seeds = fuzz_get_seeds (target);

  for (guint i = 0; i < seeds->len; i++) {
    g_autofree gchar *path = g_strdup_printf ("%s/seed-%u", folder, i);

    g_assert_true (
        g_file_set_contents (path, g_bytes_get_data (seeds->pdata[i], NULL),
            (gssize) g_bytes_get_size (seeds->pdata[i]), NULL));
  }
}

int
LLVMFuzzerInitialize (int *argc, char ***argv)
{
  const gchar *folder = g_getenv ("GST_CL_FUZZ_SEEDS");

  g_setenv ("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init (NULL, NULL);
  /* GLib stops with this signal, for which libFuzzer would save no input. */
  signal (SIGTRAP, abort_now);
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  for (guint i = 0; i < FUZZ_N_TARGETS; i++) {
    if (g_strcmp0 (g_getenv ("GST_CL_FUZZ_TARGET"), fuzz_targets[i]->name) == 0)
      target = fuzz_targets[i];
  }
  if (!target)
    g_error ("GST_CL_FUZZ_TARGET names no target");
  if (folder)
    write_seeds (folder);
  return 0;
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  target->run (data, size);
  return 0;
}

gsize
LLVMFuzzerCustomMutator (guint8 *data, gsize size, gsize max_size, guint seed)
{
  if (!(target->has_fields || target->mutate) || seed % 2)
    return LLVMFuzzerMutate (data, size, max_size);

  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  if (target->has_fields) {
    fuzz_mutate_field (random, data, size);
    return size;
  }

  g_autoptr (GByteArray) input =
      g_byte_array_append (g_byte_array_new (), data, size);
  target->mutate (random, input);
  size = MIN (input->len, max_size);
  if (size > 0)
    memcpy (data, input->data, size);
  return size;
}
