/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fuzz targets without libFuzzer, and with a device. */
#include "network.h"

#include <support/rig.h>

#define DEFAULT_MUTANTS 2000
#define MAX_CHANGES 3

static void
mutate_text (GRand *random, GByteArray *text)
{
  static const gchar marks[] = "0123456789-+.,:=\"{}[]\\# \nxe\xff";
  gint start = g_rand_int_range (random, 0, (gint) text->len);
  gint length = g_rand_int_range (random, 0, (gint) text->len - start);
  g_autofree guint8 *piece = g_memdup2 (text->data + start, length);

  switch (g_rand_int_range (random, 0, 4)) {
    case 0:
      g_byte_array_remove_range (text, start, length);
      break;
    case 1:
      g_byte_array_append (text, piece, length);
      break;
    case 2:
      text->data[start] = g_rand_int (random);
      break;
    default:
      text->data[start] = marks[g_rand_int_range (random, 0, sizeof marks)];
      break;
  }
}

static GByteArray *
make_mutant (const FuzzTarget *target, GRand *random, GBytes *seed)
{
  GByteArray *mutant = g_bytes_unref_to_array (g_bytes_ref (seed));

  for (gint n = g_rand_int_range (random, 0, MAX_CHANGES); n >= 0; n--) {
    if (target->has_fields)
      fuzz_mutate_field (random, mutant->data, mutant->len);
    else if (target->mutate && g_rand_int_range (random, 0, 4))
      target->mutate (random, mutant);
    else
      mutate_text (random, mutant);
  }
  return mutant;
}

GST_START_TEST (test_mutants)
{
  const FuzzTarget *target = fuzz_targets[__i__];
  const gchar *asked = g_getenv ("GST_CL_FUZZ_MUTANTS");
  guint count = asked ? g_ascii_strtoull (asked, NULL, 10) : DEFAULT_MUTANTS;
  g_autoptr (GPtrArray) seeds = fuzz_get_seeds (target);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint n_accepted = 0;

  if (target->has_fields)
    fuzz_network_use_device ();
  if (target->use_device)
    target->use_device ();
  /* Nearly every change to a params file is accepted, and then costs a run. */
  if (target == &fuzz_params)
    count /= 4;

  for (guint i = 0; i < seeds->len; i++)
    fail_unless (target->run (g_bytes_get_data (seeds->pdata[i], NULL),
                     g_bytes_get_size (seeds->pdata[i])),
        "%s: seed %u is refused", target->name, i);
  if (target->has_fields)
    fail_unless_equals_int (fuzz_network_count_device_runs (), seeds->len);
  if (target->use_device)
    fail_unless_equals_int (target->count_device_runs (), seeds->len);

  for (guint i = 0; i < count && seeds->len > 0; i++) {
    g_autoptr (GByteArray) mutant =
        make_mutant (target, random, seeds->pdata[i % seeds->len]);

    GST_INFO ("%s: mutant %u", target->name, i);
    n_accepted += target->run (mutant->data, mutant->len);
  }
  g_print ("%s: %u of %u mutants accepted\n", target->name, n_accepted, count);
  fail_unless (n_accepted < count, "%s refuses nothing", target->name);
}
GST_END_TEST;

/* What libFuzzer has kept in GST_CL_FUZZ_CORPUS/TARGET. No network starts after
 * GST_CL_FUZZ_SECONDS, if that is set. */
GST_START_TEST (test_corpus)
{
  const FuzzTarget *target = fuzz_targets[__i__];
  guint (*count_device_runs) (void) = target->has_fields
      ? fuzz_network_count_device_runs
      : target->count_device_runs;
  g_autofree gchar *folder =
      g_build_filename (g_getenv ("GST_CL_FUZZ_CORPUS"), target->name, NULL);
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  const gchar *seconds = g_getenv ("GST_CL_FUZZ_SECONDS");
  g_autoptr (GTimer) timer = g_timer_new ();

  if (!entries || !count_device_runs) {
    test_skip ("this target has no corpus of networks");
    return;
  }
  (target->has_fields ? fuzz_network_use_device : target->use_device) ();
  for (const gchar *name; (name = g_dir_read_name (entries));) {
    g_autofree gchar *path = g_build_filename (folder, name, NULL);
    g_autofree gchar *data = NULL;
    gsize size;

    GST_INFO ("%s", path);
    fail_unless (g_file_get_contents (path, &data, &size, NULL));
    target->run ((const guint8 *) data, size);
    if (seconds && count_device_runs () > 0 &&
        g_timer_elapsed (timer, NULL) > g_ascii_strtod (seconds, NULL))
      break;
  }
  g_print ("%s: %u networks ran on the device\n", target->name,
      count_device_runs ());
  fail_unless (count_device_runs () > 0);
}
GST_END_TEST;

static Suite *
fuzz_suite (void)
{
  Suite *suite = suite_create ("fuzz");
  TCase *tcase = test_case_new (suite, "general");

  if (g_getenv ("GST_CL_FUZZ_CORPUS"))
    tcase_add_loop_test (tcase, test_corpus, 0, FUZZ_N_TARGETS);
  else
    tcase_add_loop_test (tcase, test_mutants, 0, FUZZ_N_TARGETS);
  return suite;
}

GST_CHECK_MAIN (fuzz);
