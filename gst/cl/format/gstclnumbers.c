/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclnumbers.h"

#include <gst/cl/gstclerror.h>

#include <float.h>
#include <math.h>
#include <string.h>

#define SPACES " \t\r\n"
#define OPENERS "[(<{"
#define ROW_ENDS "/;])>}"
/* How much of the text an error repeats. */
#define QUOTED "%.200s"

typedef struct {
  const gchar *property, *text;
  GArray *numbers;
  guint row_start;
  guint *columns;
} Parser;

static gboolean
end_row (Parser *parser, GError **error)
{
  guint length = parser->numbers->len - parser->row_start;

  if (!parser->columns || length == 0)
    return TRUE;
  if (parser->row_start > 0 && length != *parser->columns) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "Row %u of %s=\"" QUOTED "\" has %u number(s), but the first has %u. "
        "Give rows of one length.",
        parser->row_start / *parser->columns + 1, parser->property,
        parser->text, length, *parser->columns);
  }
  *parser->columns = length;
  parser->row_start = parser->numbers->len;
  return TRUE;
}

static gboolean
add_number (Parser *parser, const gchar *word, gsize length, GError **error)
{
  gchar *end;
  gdouble number = g_ascii_strtod (word, &end);

  if (length == 0 || end != word + length || !(fabs (number) <= FLT_MAX)) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "\"%.*s\" in the list %s=\"" QUOTED "\" is not a finite number that a "
        "float can hold. Write a list such as 0.5,1,2e-3.",
        (gint) MIN (length, 40), word, parser->property, parser->text);
  }
  g_array_append_val (parser->numbers, number);
  return TRUE;
}

/* Whether @word is what numpy prints around an array's numbers. */
static gboolean
is_numpy_word (const gchar *word)
{
  static const gchar *const starts[] = { "dtype=", "array(", "matrix(",
    "np.array(", "np.matrix(", "np.float", "np.int", "np.uint" };

  for (guint i = 0; i < G_N_ELEMENTS (starts); i++) {
    if (g_str_has_prefix (word, starts[i]))
      return TRUE;
  }
  return FALSE;
}

/* Returns @text with ASCII for the spaces and the minus of web pages, and with
 * no parentheses around the scalars that numpy 2 prints as np.float64(1.5). */
static gchar *
simplify (const gchar *text)
{
  static const gchar *const rules[][2] = {
    { "\\xc2\\xa0|\\xe2\\x80[\\x80-\\x8b\\xaf]|\\xef\\xbb\\xbf", " " },
    { "\\xe2\\x88\\x92", "-" },
    { "np\\.(?:float|u?int)\\d+\\(([^][(),]+)\\)", "\\1" },
  };
  gchar *simple = g_strdup (text);

  for (guint i = 0; i < G_N_ELEMENTS (rules); i++) {
    g_autoptr (GRegex) regex = g_regex_new (rules[i][0], G_REGEX_RAW, 0, NULL);
    gchar *next = g_regex_replace (regex, simple, -1, 0, rules[i][1], 0, NULL);

    if (next) {
      g_free (simple);
      simple = next;
    }
  }
  return simple;
}

GArray *
gst_cl_parse_numbers (
    const gchar *property, const gchar *text, guint *columns, GError **error)
{
  g_autoptr (GArray) numbers = g_array_new (FALSE, FALSE, sizeof (gdouble));
  Parser parser = { property, text ? text : "", numbers, 0, columns };
  g_autofree gchar *simple = simplify (parser.text);
  /* Whether a comma here would follow no number, and so stand for a gap. */
  gboolean awaits_number = TRUE;

  if (columns)
    *columns = 0;
  for (const gchar *next = simple; *next;) {
    gsize length = strcspn (next, SPACES OPENERS ROW_ENDS ",");

    /* In a list with no rows, "1/255" is meant as a fraction, and is refused.
     */
    if (next[length] == '/' && !columns)
      length = strcspn (next, SPACES ",");
    if (length > 0 || (*next == ',' && awaits_number)) {
      if (!is_numpy_word (next) && !add_number (&parser, next, length, error))
        return NULL;
      awaits_number = FALSE;
    } else if (*next == ',') {
      awaits_number = TRUE;
    } else if (strchr (ROW_ENDS, *next) && !end_row (&parser, error)) {
      return NULL;
    }
    next += MAX (length, 1);
  }
  return end_row (&parser, error) ? g_steal_pointer (&numbers) : NULL;
}
