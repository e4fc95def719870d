/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclusersource.h"

#include <string.h>

#define GAP "\\s+|//[^\\n]*|/\\*.*?\\*/"
#define NUMBER "\\.?\\d(?:[eEpP][-+]|[\\w.])*+"
#define QUOTED "'(?:\\\\.|[^'\\n])*+'|\"(?:\\\\.|[^\"\\n])*+\""
#define OPERATOR "<<|>>|&&|\\|\\||\\+\\+|--|[<>=!]="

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

/* Every byte is an octal escape, so that no name can end the string. */
static void
add_line_directive (GString *source, const gchar *name)
{
  g_string_append (source, "#line 1 \"");
  for (const gchar *at = name; *at; at++)
    g_string_append_printf (source, "\\%03o", (guchar) *at);
  g_string_append (source, "\"\n");
}

/* NVIDIA's compiler ignores the directive in its log, but quotes the lines that
 * it refuses. So each line also carries its number in a comment. */
static void
add_numbered_lines (GString *source, const gchar *text)
{
  g_autofree gchar *ended = g_strconcat (text, "\n", NULL);
  g_auto (GStrv) tokens = gst_cl_user_source_split (ended, TRUE);
  guint line = 1;

  for (guint i = 0; tokens[i]; i++) {
    gboolean takes_comment = g_ascii_isspace (tokens[i][0]) &&
        !(i > 0 && g_str_has_suffix (tokens[i - 1], "\\"));

    for (const gchar *at = tokens[i]; *at; at++) {
      if (*at == '\n' && takes_comment)
        g_string_append_printf (source, " // line %u", line);
      line += *at == '\n';
      g_string_append_c (source, *at);
    }
  }
}

gboolean
gst_cl_user_source_check (GstCLContext *context, const gchar *prelude,
    const gchar *text, const gchar *closing, const gchar *name, GError **error)
{
  g_autoptr (GString) source = g_string_new (NULL);
  g_autoptr (GError) failure = NULL;

  g_string_printf (
      source, "__kernel void gstcl_nothing (int unused) {}\n%s\n", prelude);
  add_line_directive (source, name);
  add_numbered_lines (source, text);
  g_string_append (source, closing);

  g_autoptr (GstCLKernel) kernel =
      gst_cl_kernel_new (context, source->str, "gstcl_nothing", &failure);
  if (kernel)
    return TRUE;
  if (!g_error_matches (failure, GST_CL_ERROR, GST_CL_ERROR_BUILD)) {
    g_propagate_error (error, g_steal_pointer (&failure));
    return FALSE;
  }

  g_autofree gchar *log =
      g_utf8_make_valid (gst_cl_user_source_get_log (failure), -1);
  return gst_cl_fail (error, GST_CL_ERROR_BUILD,
      "Cannot build %s for %s. " LOG_HEADING "%s", name,
      gst_cl_context_get_device (context)->name, log);
}
