/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a seeded detector and an input of 22x14 pixels in the working folder,
 * and prints the reference's boxes: class, score, left, top, right, bottom. */
#include <support/tidlmodel.h>

#define RECORD_LENGTH 7

/* Takes @bytes. */
static void
write_file (const gchar *name, GBytes *bytes)
{
  g_autoptr (GError) error = NULL;

  g_file_set_contents (name, g_bytes_get_data (bytes, NULL),
      (gssize) g_bytes_get_size (bytes), &error);
  g_assert_no_error (error);
  g_bytes_unref (bytes);
}

int
main (void)
{
  g_autoptr (TidlModel) model =
      tidl_model_new_detector (1, TIDL_UNSIGNED (3, 14, 22));
  const RefTidlLayer *detection = tidl_model_get_last_layer (model) - 1;

  write_file ("net.bin", tidl_model_write_net (model, FALSE));
  write_file ("params.bin", tidl_model_write_params (model));

  GBytes *input = tidl_model_make_input (model);
  ref_tidl_run (&model->net, g_bytes_get_data (input, NULL));
  write_file ("input.raw", input);

  for (gint i = 0; i < detection->keep_top_k; i++) {
    const gfloat *record = &detection->records[(gsize) i * RECORD_LENGTH];

    g_print ("%g %g %g %g %g %g\n", record[1], record[2], record[3], record[4],
        record[5], record[6]);
  }
  return 0;
}
