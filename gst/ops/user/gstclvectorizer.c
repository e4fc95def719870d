/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A recursive-descent parser that writes one statement for each term. Term n
 * always has vn, its value in floats or ints. On samples of 8 and 16 bits it
 * may also have narrow forms, which need no conversion: sn, the value rounded
 * and saturated to a sample, and mn, its truth as a mask of that width.
 * Rounding keeps order, so it can be moved inside a choice, a minimum or a
 * maximum. The compiler drops the forms that nothing uses, and moves those that
 * do not depend on x out of its loop. */
#include "gstclvectorizer.h"

#include <math.h>
#include <string.h>

#define MAX_ARGUMENTS 3
/* These costs are rough counts of instructions. */
#define DIVISION_COST 8
#define CALL_COST 20

typedef enum {
  INVALID,
  REAL,
  INTEGER,
  /* A truth value is 1 or 0 in C, and its vector holds -1 or 0. */
  TRUTH,
} Type;

typedef struct {
  Type type;
  guint id;
  /* Whether the term depends on x. */
  gboolean varies;
  gboolean has_sample;
  gboolean has_mask;
  /* Whether the term's value is one that a sample can have. */
  gboolean is_exact;
  gboolean may_be_nan;
} Term;

typedef struct {
  gchar **token;
  const GstCLSample *sample;
  gboolean narrows;
  GString *body;
  guint n_terms;
  GstCLVectorized *result;
} Parser;

static const Term invalid = { INVALID };

/* The binary operators, from the loosest binding to the tightest. */
static const gchar *const binary_operators[] = { "||", "&&", "|", "^", "&",
  "== !=", "< > <= >=", "<< >>", "+ -", "* / %" };

/* By their number of arguments: the functions of floats that treat each lane as
 * they treat a scalar. */
static const gchar *const functions[MAX_ARGUMENTS + 1] = { "",
  "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh "
  "cospi degrees erf erfc exp exp10 exp2 expm1 fabs floor log log10 log1p log2 "
  "radians rint round rsqrt sign sin sinh sinpi sqrt tan tanh tanpi trunc "
  "native_cos native_exp native_exp2 native_log native_log2 native_recip "
  "native_rsqrt native_sin native_sqrt",
  "atan2 copysign fdim fmod hypot pow powr step native_divide native_powr",
  "fma mad mix smoothstep" };
static const gchar cheap_functions[] = "ceil fabs floor fma mad mix rint trunc";

/* PoCL 3 gets every lane of these wrong if one is large. */
static const gchar lane_by_lane[] = "cos sin tan native_cos native_sin";

static gboolean
is_among (const gchar *word, const gchar *list)
{
  g_auto (GStrv) words = g_strsplit (list, " ", -1);

  return word && g_strv_contains ((const gchar *const *) words, word);
}

static const gchar *
take (Parser *parser, const gchar *list)
{
  return is_among (*parser->token, list) ? *parser->token++ : NULL;
}

static void G_GNUC_PRINTF (5, 0) declare (Parser *parser, const gchar *type,
    gchar form, guint id, const gchar *format, va_list args)
{
  g_string_append_printf (parser->body, "  const %s %c%u = ", type, form, id);
  g_string_append_vprintf (parser->body, format, args);
  g_string_append (parser->body, ";\n");
}

static Term G_GNUC_PRINTF (4, 5) new_term (
    Parser *parser, Type type, gboolean varies, const gchar *format, ...)
{
  Term term = { type, parser->n_terms++, varies, .may_be_nan = type == REAL };
  va_list args;

  va_start (args, format);
  declare (parser, type == REAL ? "Reals" : "Ints", 'v', term.id, format, args);
  va_end (args);
  parser->result->cost += varies;
  return term;
}

static void G_GNUC_PRINTF (3, 4)
    add_sample (Parser *parser, Term *term, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  declare (parser, "Samples", 's', term->id, format, args);
  va_end (args);
  term->has_sample = TRUE;
}

static void G_GNUC_PRINTF (3, 4)
    add_mask (Parser *parser, Term *term, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  declare (parser, "Mask", 'm', term->id, format, args);
  va_end (args);
  term->has_mask = TRUE;
}

/* Whether the term has its sample form, or can be given one outside the loop.
 */
static gboolean
need_sample (Parser *parser, Term *term)
{
  if (parser->narrows && !term->varies && !term->has_sample) {
    add_sample (parser, term, "TO_SAMPLES (%sv%u)",
        term->type == TRUTH ? "-" : "", term->id);
  }
  return term->has_sample;
}

static gboolean
need_mask (Parser *parser, Term *term)
{
  if (parser->narrows && !term->varies && !term->has_mask)
    add_mask (parser, term, "TO_MASK (v%u)", term->id);
  return term->has_mask;
}

static gboolean
are_exact (Parser *parser, Term *a, Term *b)
{
  return a->is_exact && b->is_exact && need_sample (parser, a) &&
      need_sample (parser, b);
}

static Term
convert (Parser *parser, Term from, Type type)
{
  if (!from.type || from.type == type)
    return from;
  if (type == TRUTH)
    return new_term (parser, TRUTH, from.varies, "v%u != 0", from.id);

  Term to = new_term (parser, type, from.varies, "CONVERT (%s, LANES, %sv%u)",
      type == REAL ? "float" : "int", from.type == TRUTH ? "-" : "", from.id);
  to.may_be_nan = FALSE;
  to.is_exact = from.is_exact;
  if (from.has_sample && (type == REAL || from.is_exact))
    add_sample (parser, &to, "s%u", from.id);
  else if (from.has_mask)
    add_sample (parser, &to, "m%u ? (Samples) 1 : (Samples) 0", from.id);
  return to;
}

/* Gives both terms one type, by C's usual arithmetic conversions. */
static Type
balance (Parser *parser, Term *a, Term *b)
{
  Type type = a->type == REAL || b->type == REAL ? REAL : INTEGER;

  *a = convert (parser, *a, type);
  *b = convert (parser, *b, type);
  return type;
}

static void
add_comparison (
    Parser *parser, Term *term, guint samples, const gchar *op, guint limit)
{
  const gchar *macro = *op == '=' ? "EQUAL" : "UNEQUAL";

  if (*op == '>' || *op == '<')
    macro = *op == '>' ? "ABOVE" : "BELOW";
  add_mask (parser, term, "%s (s%u, %s, v%u)", macro, samples, op, limit);
}

static Term
compare (Parser *parser, const gchar *op, Term a, Term b)
{
  balance (parser, &a, &b);

  Term term = new_term (
      parser, TRUTH, a.varies || b.varies, "v%u %s v%u", a.id, op, b.id);
  if (are_exact (parser, &a, &b)) {
    add_mask (parser, &term, "s%u %s s%u", a.id, op, b.id);
  } else if (a.is_exact && !b.varies && need_sample (parser, &a)) {
    add_comparison (parser, &term, a.id, op, b.id);
  } else if (b.is_exact && !a.varies && need_sample (parser, &b)) {
    g_autofree gchar *mirrored = g_strdup (op);

    g_strdelimit (mirrored, "<>", op[0] == '<' ? '>' : '<');
    add_comparison (parser, &term, b.id, mirrored, a.id);
  }
  return term;
}

static Term
join_truths (Parser *parser, gchar op, Term a, Term b)
{
  a = convert (parser, a, TRUTH);
  b = convert (parser, b, TRUTH);

  Term term = new_term (
      parser, TRUTH, a.varies || b.varies, "v%u %c v%u", a.id, op, b.id);
  if (need_mask (parser, &a) && need_mask (parser, &b))
    add_mask (parser, &term, "m%u %c m%u", a.id, op, b.id);
  return term;
}

static Term
calculate (Parser *parser, const gchar *op, Term a, Term b)
{
  Type type = balance (parser, &a, &b);
  gboolean varies = a.varies || b.varies, divides = is_among (op, "/ %");

  if (type == REAL && !is_among (op, "+ - * /"))
    return invalid;
  if (divides && varies)
    parser->result->cost += DIVISION_COST;
  if (divides && type == INTEGER) {
    return new_term (parser, type, varies, "%s (v%u, v%u)",
        *op == '/' ? "QUOTIENT" : "REMAINDER", a.id, b.id);
  }

  Term term = new_term (parser, type, varies, "v%u %s v%u", a.id, op, b.id);
  if (is_among (op, "& | ^") && are_exact (parser, &a, &b)) {
    add_sample (parser, &term, "s%u %s s%u", a.id, op, b.id);
    term.is_exact = TRUE;
  } else if (is_among (op, "+ -") && !parser->sample->is_signed &&
      are_exact (parser, &a, &b)) {
    add_sample (parser, &term, "%s (s%u, s%u)",
        *op == '+' ? "SUM" : "DIFFERENCE", a.id, b.id);
    term.may_be_nan = FALSE;
  }
  return term;
}

/* @macro is LEAST or GREATEST. */
static Term
extreme (Parser *parser, const gchar *macro, Term a, Term b)
{
  Type type = balance (parser, &a, &b);
  Term term = new_term (
      parser, type, a.varies || b.varies, "%s (v%u, v%u)", macro, a.id, b.id);

  term.may_be_nan = a.may_be_nan && b.may_be_nan;
  if (!a.may_be_nan && !b.may_be_nan && need_sample (parser, &a) &&
      need_sample (parser, &b)) {
    add_sample (parser, &term, "%s (s%u, s%u)", macro, a.id, b.id);
    term.is_exact = a.is_exact && b.is_exact;
  }
  return term;
}

static Term
call (Parser *parser, const gchar *name, Term *args, guint count)
{
  g_autoptr (GString) list = g_string_new (NULL);
  gboolean varies = FALSE;

  if (count == 3 && g_str_equal (name, "clamp")) {
    return extreme (parser, "LEAST",
        extreme (parser, "GREATEST", args[0], args[1]), args[2]);
  }
  if (count == 2 && is_among (name, "min max fmin fmax")) {
    return extreme (parser, strstr (name, "min") ? "LEAST" : "GREATEST",
        *name == 'f' ? convert (parser, args[0], REAL) : args[0], args[1]);
  }
  if (args[0].type == REAL && g_str_equal (name, "abs"))
    name = "fabs";
  if (!is_among (name, functions[count]))
    return invalid;

  for (guint i = 0; i < count; i++) {
    varies |= args[i].varies;
    g_string_append_printf (
        list, "%sv%u", i ? ", " : "", convert (parser, args[i], REAL).id);
  }
  parser->result->calls_built_in = TRUE;
  if (!is_among (name, cheap_functions))
    parser->result->cost += CALL_COST;
  if (is_among (name, lane_by_lane)) {
    guint id = parser->n_terms;

    g_string_append_printf (
        parser->body, "  EACH_LANE_OF (u%u, %s, %s);\n", id, name, list->str);
    return new_term (parser, REAL, varies, "u%u.vector", id);
  }
  return new_term (parser, REAL, varies, "%s (%s)", name, list->str);
}

static Term parse_choice (Parser *parser);

static Term
parse_call (Parser *parser, const gchar *name)
{
  Term args[MAX_ARGUMENTS] = { { INVALID } };
  guint count = 0;

  do {
    if (count == MAX_ARGUMENTS)
      return invalid;
    args[count] = parse_choice (parser);
    if (!args[count++].type)
      return invalid;
  } while (take (parser, ","));
  return take (parser, ")") ? call (parser, name, args, count) : invalid;
}

static Term
parse_number (Parser *parser, const gchar *text)
{
  gboolean is_real = g_regex_match_simple (
      "^((\\d+\\.\\d*|\\.\\d+)(e[-+]?\\d+)?|\\d+e[-+]?\\d+)f$", text,
      G_REGEX_CASELESS | G_REGEX_RAW, 0);
  gchar *end;
  gdouble value = is_real ? g_ascii_strtod (text, &end)
                          : (gdouble) g_ascii_strtoull (text, &end, 0);

  if (!is_real && (*end || value > G_MAXINT32))
    return invalid;

  Term term = new_term (parser, is_real ? REAL : INTEGER, FALSE, "%s", text);
  term.may_be_nan = FALSE;
  term.is_exact = parser->narrows && value == floor (value) &&
      value <= (gdouble) gst_cl_sample_get_max (parser->sample);
  return term;
}

static Term
parse_name (Parser *parser, const gchar *name)
{
  Term term = invalid;

  if (g_str_equal (name, "x")) {
    term = new_term (parser, REAL, TRUE, "IN (to_real) (x, p.in_quantization)");
    term.is_exact = parser->narrows;
    term.may_be_nan = parser->sample->is_float;
    if (parser->narrows)
      add_sample (parser, &term, "x");
  } else if (g_str_equal (name, "c")) {
    term = new_term (parser, INTEGER, FALSE, "c");
  } else if (is_among (name, "p0 p1 p2 p3")) {
    term = new_term (parser, REAL, FALSE, "p.reals[%c]", name[1]);
    term.may_be_nan = FALSE;
  } else if (is_among (name,
                 "INFINITY NAN M_E_F M_LN2_F M_PI_F M_SQRT2_F M_SQRT1_2_F")) {
    term = new_term (parser, REAL, FALSE, "%s", name);
  }
  return term;
}

static Term
apply_unary (Parser *parser, gchar op, Term a)
{
  if (!a.type || (op == '~' && a.type == REAL))
    return invalid;

  a = convert (parser, a, op == '!' ? TRUTH : a.type == REAL ? REAL : INTEGER);
  Term term =
      new_term (parser, a.type, a.varies, "%cv%u", op == '!' ? '~' : op, a.id);
  term.may_be_nan = a.may_be_nan;
  if (a.has_mask)
    add_mask (parser, &term, "~m%u", a.id);
  return term;
}

static Term
parse_unary (Parser *parser)
{
  const gchar *token = *parser->token;

  if (!token)
    return invalid;
  parser->token++;
  if (is_among (token, "+ - ! ~"))
    return apply_unary (parser, *token, parse_unary (parser));
  if (g_ascii_isdigit (*token) || *token == '.')
    return parse_number (parser, token);
  if (*token != '(') {
    return take (parser, "(") ? parse_call (parser, token)
                              : parse_name (parser, token);
  }

  const gchar *cast = take (parser, "int float");
  Term term = cast ? invalid : parse_choice (parser);
  if (!take (parser, ")"))
    return invalid;
  return cast
      ? convert (parser, parse_unary (parser), *cast == 'i' ? INTEGER : REAL)
      : term;
}

static Term
parse_binary (Parser *parser, guint level)
{
  if (level == G_N_ELEMENTS (binary_operators))
    return parse_unary (parser);

  Term a = parse_binary (parser, level + 1);
  const gchar *op;
  while (a.type && (op = take (parser, binary_operators[level]))) {
    Term b = parse_binary (parser, level + 1);

    if (!b.type)
      return invalid;
    if (is_among (op, "&& ||"))
      a = join_truths (parser, *op, a, b);
    else if (is_among (op, "== != < > <= >="))
      a = compare (parser, op, a, b);
    else
      a = calculate (parser, op, a, b);
  }
  return a;
}

static Term
parse_choice (Parser *parser)
{
  Term test = parse_binary (parser, 0);

  if (!test.type || !take (parser, "?"))
    return test;

  Term a = parse_choice (parser);
  Term b = a.type && take (parser, ":") ? parse_choice (parser) : invalid;
  if (!b.type)
    return invalid;

  test = convert (parser, test, TRUTH);
  Type type = balance (parser, &a, &b);
  Term term = new_term (parser, type, test.varies || a.varies || b.varies,
      "v%u ? v%u : v%u", test.id, a.id, b.id);
  term.may_be_nan = a.may_be_nan || b.may_be_nan;
  if (need_mask (parser, &test) && need_sample (parser, &a) &&
      need_sample (parser, &b)) {
    add_sample (parser, &term, "m%u ? s%u : s%u", test.id, a.id, b.id);
    term.is_exact = a.is_exact && b.is_exact;
  }
  return term;
}

gboolean
gst_cl_vectorize (
    GStrv tokens, const GstCLSample *sample, GstCLVectorized *result)
{
  g_autoptr (GString) body = g_string_new (NULL);
  Parser parser = { tokens, sample,
    !sample->is_float && sample->size <= 2 && sample->scale == 0, body, 0,
    result };

  *result = (GstCLVectorized){ 0 };
  Term term = convert (&parser, parse_choice (&parser), REAL);
  if (!term.type || *parser.token)
    return FALSE;

  result->stays_integer = need_sample (&parser, &term);
  if (result->stays_integer)
    g_string_append_printf (body, "  return s%u;\n", term.id);
  else
    g_string_append_printf (body, "  return TO_SAMPLES (v%u);\n", term.id);
  result->body = g_string_free (g_steal_pointer (&body), FALSE);
  return TRUE;
}
