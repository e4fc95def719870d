/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclusersource.h"

#include <string.h>

#define GAP "\\s+|//[^\\n]*|/\\*.*?\\*/"
#define NUMBER "\\.?\\d(?:[eEpP][-+]|[\\w.])*+"
#define QUOTED "'(?:\\\\.|[^'\\n])*+'|\"(?:\\\\.|[^\"\\n])*+\""
#define OPERATOR "<<|>>|&&|\\|\\||\\+\\+|--|[<>=!]="

/* What the compiler is told that the user's text is called. */
#define ALIAS "gstcl-user-source"
#define PROBE "gstcl_first_line"
/* A place in a compiler's log: the file and the line. */
#define PLACE "(?<![^\\s=])([^\\s:=]*+):(\\d++)(?=:\\d)"
#define LOG_HEADING "The compiler said:\n"

GStrv
gst_cl_user_source_split (const gchar *text, gboolean keep_gaps)
{
  g_autoptr (GRegex) regex =
      g_regex_new ("(" GAP ")|" NUMBER "|\\w+|" QUOTED "|" OPERATOR "|.",
          G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  g_autoptr (GStrvBuilder) tokens = g_strv_builder_new ();
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (regex, text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    g_autofree gchar *token = g_match_info_fetch (match, 0);

    if (keep_gaps || g_match_info_get_match_count (match) == 1)
      g_strv_builder_add (tokens, token);
  }
  return g_strv_builder_end (tokens);
}

const gchar *
gst_cl_user_source_get_log (const GError *error)
{
  const gchar *heading = strstr (error->message, LOG_HEADING);

  return heading ? heading + strlen (LOG_HEADING) : error->message;
}

/* Returns the compiler's log if it refuses the text. Other failures set @error.
 */
static gchar *
try_build (GstCLContext *context, const gchar *prelude, const gchar *text,
    const gchar *closing, GError **error)
{
  /* Some compilers ignore the directive, so the portable path does without. */
  const gchar *directive =
      gst_cl_context_has_trait (context, GST_CL_TRAIT_PORTABLE)
      ? ""
      : "#line 1 \"" ALIAS "\"";
  g_autofree gchar *source =
      g_strdup_printf ("__kernel void gstcl_nothing (int unused) {}\n"
                       "%s\n%s\n%s\n%s\n",
          prelude, directive, text, closing);
  g_autoptr (GError) failure = NULL;
  g_autoptr (GstCLKernel) kernel =
      gst_cl_kernel_new (context, source, "gstcl_nothing", &failure);

  if (kernel)
    return NULL;
  if (!g_error_matches (failure, GST_CL_ERROR, GST_CL_ERROR_BUILD)) {
    g_propagate_error (error, g_steal_pointer (&failure));
    return NULL;
  }
  return g_utf8_make_valid (gst_cl_user_source_get_log (failure), -1);
}

static guint64
fetch_line (const GMatchInfo *match)
{
  g_autofree gchar *digits = g_match_info_fetch (match, 2);

  return g_ascii_strtoull (digits, NULL, 10);
}

/* The number that the compiler gives to the text's first line, or 0. */
static guint64
probe_first_line (GstCLContext *context, const gchar *prelude)
{
  g_autofree gchar *log =
      try_build (context, prelude, "#error " PROBE, "", NULL);
  g_autoptr (GRegex) regex = g_regex_new (PLACE ".*" PROBE, 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return log && g_regex_match (regex, log, 0, &match) ? fetch_line (match) : 0;
}

typedef struct {
  const gchar *name;
  gboolean has_alias;
  guint64 first_line;
  guint64 n_lines;
} Renaming;

static gboolean
rename_place (const GMatchInfo *match, GString *result, gpointer data)
{
  const Renaming *renaming = data;
  g_autofree gchar *place = g_match_info_fetch (match, 0);
  g_autofree gchar *file = g_match_info_fetch (match, 1);
  guint64 line = fetch_line (match);
  gboolean is_users = renaming->has_alias ? g_str_has_suffix (file, ALIAS)
                                          : renaming->first_line &&
          line >= renaming->first_line && !g_str_has_suffix (file, ".h");

  /* What is left open at the end is noticed only after the last line. */
  if (is_users) {
    g_string_append_printf (result, "%s:%" G_GUINT64_FORMAT, renaming->name,
        MIN (line - renaming->first_line + 1, renaming->n_lines));
  } else {
    g_string_append (result, place);
  }
  return FALSE;
}

gboolean
gst_cl_user_source_check (GstCLContext *context, const gchar *prelude,
    const gchar *text, const gchar *closing, const gchar *name, GError **error)
{
  GError *failure = NULL;
  g_autofree gchar *log = try_build (context, prelude, text, closing, &failure);

  if (failure)
    g_propagate_error (error, failure);
  if (!log)
    return failure == NULL;

  Renaming renaming = { name, strstr (log, ALIAS ":") != NULL, 1, 1 };
  if (!renaming.has_alias)
    renaming.first_line = probe_first_line (context, prelude);
  for (const gchar *at = text; *at; at++)
    renaming.n_lines += *at == '\n';

  g_autoptr (GRegex) regex = g_regex_new (PLACE, 0, 0, NULL);
  g_autofree gchar *renamed = g_regex_replace_eval (
      regex, log, -1, 0, 0, rename_place, &renaming, NULL);
  return gst_cl_fail (error, GST_CL_ERROR_BUILD,
      "Cannot build %s for %s. " LOG_HEADING "%s", name,
      gst_cl_context_get_device (context)->name, renamed ? renamed : log);
}
