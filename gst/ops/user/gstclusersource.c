/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclusersource.h"

#include <string.h>

#define GAP "\\s+|//[^\\n]*|/\\*.*?\\*/"
#define NUMBER "\\.?\\d(?:[eEpP][-+]|[\\w.])*+"
#define QUOTED "'(?:\\\\.|[^'\\n])*+'|\"(?:\\\\.|[^\"\\n])*+\""
#define OPERATOR "<<|>>|&&|\\|\\||\\+\\+|--|[<>=!]="

/* These two match text that has one space between its tokens. */
#define COUNTING_LOOP \
  "\\bfor \\( (?:(?:\\w+ )?(\\w+) = ((?:- )?\\w+) ; \\1 <=? (\\w+) ; " \
  "(?:\\1 \\+\\+|\\+\\+ \\1|\\1 \\+ = 1) \\))?"
#define LOOP_HINT "unroll|UNROLL|\\bclang loop\\b|# include"
/* Unrolling 5x5 turns takes a second, and 31x31 a minute. */
#define MAX_UNROLLED_TURNS 150

#define LOG_HEADING "The compiler said:\n"
/* What the compiler is told that the text is called. Compilers differ in how
 * they read a name with escapes, so the real one goes only into the log. */
#define STAND_IN "gstcl_user_text"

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

gchar *
gst_cl_user_source_normalize (const gchar *text)
{
  g_auto (GStrv) tokens = gst_cl_user_source_split (text, FALSE);

  return g_strjoinv (" ", tokens);
}

/* Reads a whole number, or the name of a constant that @joined sets to one. */
static gboolean
read_bound (const gchar *joined, const gchar *bound, gint64 *value)
{
  gboolean is_negative = bound[0] == '-';
  const gchar *word = bound + (is_negative ? strlen ("- ") : 0);
  g_autofree gchar *pattern = g_strdup_printf (
      "(?:# define %s|\\b(?:const|__constant|constant) int %s =) (\\d+)\\b"
      "(?! [-+*/<])",
      word, word);
  g_auto (GStrv) parts = g_regex_split_simple (pattern, joined, G_REGEX_RAW, 0);

  if (!g_ascii_string_to_signed (g_strv_length (parts) == 3 ? parts[1] : word,
          10, 0, MAX_UNROLLED_TURNS, value, NULL))
    return FALSE;
  *value *= is_negative ? -1 : 1;
  return TRUE;
}

gboolean
gst_cl_user_source_has_only_short_loops (const gchar *text)
{
  g_autofree gchar *joined = gst_cl_user_source_normalize (text);
  g_autoptr (GRegex) regex = g_regex_new (COUNTING_LOOP, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  /* Any loops may be nested, through calls too. These are the three longest. */
  gint64 longest[3] = { 1, 1, 1 };

  /* A compiler refuses a loop that has two hints. */
  if (g_regex_match_simple (LOOP_HINT, joined, G_REGEX_RAW, 0))
    return FALSE;
  for (g_regex_match (regex, joined, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    g_auto (GStrv) parts = g_match_info_fetch_all (match);
    gint64 first, last;

    if (g_strv_length (parts) < 4 || !read_bound (joined, parts[2], &first) ||
        !read_bound (joined, parts[3], &last))
      return FALSE;

    gint64 turns = last - first + (strstr (parts[0], "<=") != NULL);
    for (guint i = 0; i < G_N_ELEMENTS (longest); i++) {
      gint64 shorter = MIN (turns, longest[i]);

      longest[i] = MAX (turns, longest[i]);
      turns = shorter;
    }
  }
  return longest[0] * longest[1] * longest[2] <= MAX_UNROLLED_TURNS;
}

const gchar *
gst_cl_user_source_get_log (const GError *error)
{
  const gchar *heading = strstr (error->message, LOG_HEADING);

  return heading ? heading + strlen (LOG_HEADING) : error->message;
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

  g_string_printf (source,
      "__kernel void gstcl_nothing (int unused) {}\n%s\n#line 1 \"" STAND_IN
      "\"\n",
      prelude);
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

  g_autoptr (GString) said =
      g_string_new (gst_cl_user_source_get_log (failure));
  g_string_replace (said, STAND_IN, name, 0);

  g_autofree gchar *log = g_utf8_make_valid (said->str, -1);
  return gst_cl_fail (error, GST_CL_ERROR_BUILD,
      "Cannot build %s for %s. " LOG_HEADING "%s", name,
      gst_cl_context_get_device (context)->name, log);
}
