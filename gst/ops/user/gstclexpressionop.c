/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclexpressionop.h"

#include "gstclusersource.h"
#include "gstclvectorizer.h"

#include "kernels/user/expression-end.cl.h"
#include "kernels/user/expression.cl.h"

#include <string.h>

/* Above this many instructions, a CPU is quicker with a table. */
#define TABLE_COST 16
#define MAX_BRACKET_DEPTH 64

/* An initializer, unlike "return", refuses the decimal comma in "1,5 * x". */
#define SCALAR_OPENING \
  " (const float x, const int c, const float p0, const float p1,\n" \
  "    const float p2, const float p3)\n{\n  const float gstcl_result ="
#define SCALAR_CLOSING ";\n  return gstcl_result;\n}\n"

#define APPLY_OPENING \
  "INLINE Samples STEP (apply) (Samples x, Components c, Step p)\n{\n"

/* Turns constants such as 0.5 into floats. As doubles they would make the
 * result depend on the device, halve the speed, and make pow (x, 0.5)
 * ambiguous. */
static gchar *
with_float_constants (const gchar *expression)
{
  g_auto (GStrv) tokens = gst_cl_user_source_split (expression, TRUE);
  gboolean wants_double =
      g_strv_contains ((const gchar *const *) tokens, "double");
  GString *text = g_string_new (NULL);

  for (guint i = 0; tokens[i]; i++) {
    g_string_append (text, tokens[i]);
    if (!wants_double &&
        g_regex_match_simple ("^(\\d+\\.\\d*|\\.\\d+|[\\d.]+e[-+]?\\d+)$",
            tokens[i], G_REGEX_CASELESS | G_REGEX_RAW, 0))
      g_string_append_c (text, 'f');
  }
  return g_string_free (text, FALSE);
}

static gboolean
names_alpha (GStrv tokens)
{
  g_autofree gchar *joined = g_strjoinv (" ", tokens);

  return g_regex_match_simple (
      "(^| )(c == 3|3 == c)( |$)", joined, G_REGEX_RAW, 0);
}

/* Refuses statements and directives, which would affect the steps that the
 * expression is fused with, and brackets so deep that a parser's stack could
 * overflow. */
static gboolean
check_form (GStrv tokens, GError **error)
{
  gint depth = 0;

  for (guint i = 0; tokens[i]; i++) {
    gchar first = tokens[i][0];

    if (strchr ("#{}", first) || (first == ';' && tokens[i + 1]) ||
        g_str_equal (tokens[i], "_Pragma")) {
      return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
          "The expression has \"%s\", but must be a single one. Put statements "
          "and directives in a file, and set \"location\".",
          tokens[i]);
    }
    depth += (first == '(') - (first == ')');
    if (depth > MAX_BRACKET_DEPTH) {
      return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
          "The expression has more than %d brackets inside each other. Put it "
          "in a file, and set \"location\".",
          MAX_BRACKET_DEPTH);
    }
  }
  return TRUE;
}

/* Returns the step's functions, and says in @step how they are best run. */
static gchar *
write_functions (GstCLStep *step, GstCLContext *context, const gchar *text,
    GStrv tokens, GError **error)
{
  GstCLVectorized vectorized;

  if (gst_cl_vectorize (tokens, &step->in, &vectorized)) {
    g_autofree gchar *body = vectorized.body;

    step->takes_32_lanes =
        vectorized.stays_integer && !vectorized.calls_built_in;
    step->is_costly = !vectorized.stays_integer &&
        (step->in.scale > 0 || vectorized.cost > TABLE_COST);
    return g_strconcat (APPLY_OPENING, body, "}\n", NULL);
  }

  if (!gst_cl_user_source_check (context, "float gstcl_scalar" SCALAR_OPENING,
          text, SCALAR_CLOSING, "expression", error))
    return NULL;
  step->is_costly = TRUE;
  return g_strconcat ("INLINE float STEP (scalar)" SCALAR_OPENING "\n", text,
      "\n" SCALAR_CLOSING APPLY_OPENING "  RETURN_EACH_LANE;\n}\n", NULL);
}

gboolean
gst_cl_expression_step (GstCLStep *step, GstCLContext *context,
    const GstCLFrameInfo *info, const gchar *expression, GError **error)
{
  if (strlen (expression) > GST_CL_MAX_EXPRESSION_LENGTH) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The expression has %" G_GSIZE_FORMAT " bytes, and the limit is %d. "
        "Put it in a file, and set \"location\".",
        strlen (expression), GST_CL_MAX_EXPRESSION_LENGTH);
  }

  g_autofree gchar *text = with_float_constants (expression);
  g_auto (GStrv) tokens = gst_cl_user_source_split (text, FALSE);
  if (!tokens[0]) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The expression is empty. Give one such as \"255 - x\".");
  }
  if (!check_form (tokens, error))
    return FALSE;

  gst_cl_step_init (step, NULL, info, info);
  g_autofree gchar *functions =
      write_functions (step, context, text, tokens, error);
  if (!functions)
    return FALSE;

  g_autofree gchar *source =
      g_strconcat (expression_cl, functions, expression_end_cl, NULL);
  step->source = g_intern_string (source);
  step->by_component = g_strv_contains ((const gchar *const *) tokens, "c");
  if (info->kind == GST_CL_TENSOR)
    step->params.components = GST_CL_STEP_ALL_COMPONENTS;
  else if (info->alpha != GST_CL_NO_COMPONENT && names_alpha (tokens))
    step->params.components |= 1 << info->alpha;
  return TRUE;
}
