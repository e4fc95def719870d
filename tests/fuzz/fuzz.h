/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fuzz targets for the project's parsers. libFuzzer drives them through
 * libfuzzer.c, and the suite through seeded.c. */
#pragma once

#include <gst/cl/cl.h>

typedef struct {
  const gchar *name;
  /* Appends inputs that the parser accepts, as GBytes. */
  void (*add_seeds) (GPtrArray *seeds);
  /* Aborts on a fault, and says whether the parser accepted the input. */
  gboolean (*run) (const guint8 *data, gsize size);
  /* Whether the input is made of 32-bit fields. */
  gboolean has_fields;

  /* The rest is optional. This changes an input and keeps its structure. */
  void (*mutate) (GRand *random, GByteArray *input);
  /* From this call on, the networks that it accepts also run on the device. */
  void (*use_device) (void);
  guint (*count_device_runs) (void);
} FuzzTarget;

extern const FuzzTarget fuzz_config, fuzz_labels, fuzz_net, fuzz_params,
    fuzz_caps, fuzz_lists, fuzz_program, fuzz_onnx, fuzz_modelinfo;

#ifdef HAVE_ONNX
#define FUZZ_N_TARGETS 9
#else
#define FUZZ_N_TARGETS 7
#endif
extern const FuzzTarget *const fuzz_targets[FUZZ_N_TARGETS];

/* Free it with g_ptr_array_unref(). */
GPtrArray *fuzz_get_seeds (const FuzzTarget *target);
void fuzz_add_text (GPtrArray *seeds, const gchar *text);

/* Gives one field a value that is likely to matter. */
void fuzz_mutate_field (GRand *random, guint8 *data, gsize size);

/* A parser gives either a result or a message that can be shown. Returns
 * @accepted. */
gboolean fuzz_check_outcome (gboolean accepted, const GError *error);
