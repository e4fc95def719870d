/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds programs, and caches them in the context and on disk. */
#pragma once

#include "gstclcontext.h"

typedef struct _GstCLProgram GstCLProgram;

/* The result belongs to @context. */
cl_program gst_cl_program_obtain (
    GstCLContext *context, const gchar *source, GError **error);

void gst_cl_program_free (GstCLProgram *program);
