/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Primaries and transfer functions, from the formulas of ITU-R BT.709, BT.2100
 * and BT.2087 and of IEC 61966-2-1. Light is 1 at reference white. */
#include "convert.h"

#include <math.h>

typedef long double Real;

#define WHITE 203.0L
#define DISPLAY 'd'
/* The published matrices and the curves' joints have few digits. */
#define LIGHT_ERROR 2e-4L
#define SIGNAL_ERROR 4e-4L

static const Real pq_m1 = 2610 / 16384.0L, pq_m2 = 2523 / 32.0L;
static const Real pq_c1 = 107 / 128.0L, pq_c2 = 2413 / 128.0L,
                  pq_c3 = 299 / 16.0L;
static const Real hlg_a = 0.17883277L, hlg_b = 0.28466892L, hlg_c = 0.55991073L;

static Real
unit (Real x)
{
  return fminl (fmaxl (x, 0), 1);
}

static Real
to_light (char curve, Real v)
{
  Real root = powl (v, 1 / pq_m2);

  switch (curve) {
    case '7':
      return v < 0.081L ? v / 4.5L : powl ((v + 0.099L) / 1.099L, 1 / 0.45L);
    case 's':
      return v <= 0.04045L ? v / 12.92L : powl ((v + 0.055L) / 1.055L, 2.4L);
    case 'p':
      return 10000 / WHITE *
          powl (fmaxl (root - pq_c1, 0) / (pq_c2 - pq_c3 * root), 1 / pq_m1);
    case 'h':
      return v <= 0.5L ? v * v / 3 : (expl ((v - hlg_c) / hlg_a) + hlg_b) / 12;
    case DISPLAY:
      return powl (v, 2.4L);
    default:
      return v;
  }
}

static Real
to_signal (char curve, Real light)
{
  Real l = unit (curve == 'p' ? light * WHITE / 10000 : light);

  switch (curve) {
    case '7':
      return l < 0.018L ? 4.5L * l : 1.099L * powl (l, 0.45L) - 0.099L;
    case 's':
      return l <= 0.0031308L ? 12.92L * l
                             : 1.055L * powl (l, 1 / 2.4L) - 0.055L;
    case 'p':
      l = powl (l, pq_m1);
      return powl ((pq_c1 + pq_c2 * l) / (1 + pq_c3 * l), pq_m2);
    case 'h':
      return l <= 1 / 12.0L ? sqrtl (3 * l)
                            : hlg_a * logl (12 * l - hlg_b) + hlg_c;
    case DISPLAY:
      return powl (l, 1 / 2.4L);
    default:
      return l;
  }
}

static bool
is_hdr (char curve)
{
  return curve == 'p' || curve == 'h';
}

static bool
is_sdr (char curve)
{
  return curve == '7' || curve == 's' || curve == 0;
}

static Real
luminance (const Real *rgb)
{
  return fmaxl (0.2627L * rgb[0] + 0.678L * rgb[1] + 0.0593L * rgb[2], 1e-30L);
}

static const Real *
find_matrix (char from, char to)
{
  static const Real same[] = { 1, 0, 0, 0, 1, 0, 0, 0, 1 };
  static const Real from_2020[] = { 1.660491L, -0.587641L, -0.072850L,
    -0.124550L, 1.132900L, -0.008349L, -0.018151L, -0.100579L, 1.118730L };
  static const Real to_2020[] = { 0.627404L, 0.329283L, 0.043313L, 0.069097L,
    0.919540L, 0.011362L, 0.016391L, 0.088013L, 0.895595L };
  static const Real from_p3[] = { 1.224940L, -0.224940L, 0, -0.042057L,
    1.042057L, 0, -0.019638L, -0.078636L, 1.098274L };

  if (from == to)
    return same;
  if (from == '7')
    return to_2020;
  return from == '2' ? from_2020 : from_p3;
}

static char
primaries_of (const RefCoding *own, const RefCoding *other)
{
  if (own->primaries)
    return own->primaries;
  if (is_hdr (own->transfer) == is_hdr (other->transfer))
    return other->primaries;
  return is_hdr (own->transfer) ? '2' : '7';
}

long double
ref_convert_tone (
    const RefCoding *from, const RefCoding *to, bool is_grey, long double *rgb)
{
  char source = primaries_of (from, to), target = primaries_of (to, from);
  char decoding = from->transfer, encoding = to->transfer;
  bool has_hdr = is_hdr (decoding) || is_hdr (encoding);
  Real light[3], mixed[3], peak = 0, factor = 1, slack = 0;

  if (decoding == encoding || (is_sdr (decoding) && is_sdr (encoding)) ||
      (!has_hdr && (!decoding || !encoding))) {
    if (is_grey || source == target)
      return 0;
    decoding = encoding = decoding ? decoding : encoding;
  } else if (has_hdr) {
    decoding = is_sdr (decoding) ? DISPLAY : decoding;
    encoding = is_sdr (encoding) ? DISPLAY : encoding;
  }

  for (int c = 0; c < 3; c++)
    light[c] = to_light (decoding, unit (rgb[c]));
  if (decoding == 'h' && encoding != 'h')
    factor = 1000 / WHITE * powl (luminance (light), 0.2L);

  const Real *m = find_matrix (source, is_grey ? source : target);
  for (int c = 0; c < 3; c++, m += 3) {
    mixed[c] = factor * (m[0] * light[0] + m[1] * light[1] + m[2] * light[2]);
    peak = fmaxl (peak, mixed[c]);
  }

  Real error = LIGHT_ERROR * factor * (light[0] + light[1] + light[2]) + 1e-7L;
  factor = 1;
  if (is_hdr (decoding) && !is_hdr (encoding) && peak > 0.6L) {
    Real over = (peak - 0.6L) / 0.4L;

    factor = (0.6L + 0.4L * over / (1 + over)) / peak;
  } else if (encoding == 'h' && decoding != 'h') {
    Real share = luminance (mixed) * WHITE / 1000;

    factor = powl (share, -0.2L / 1.2L) * WHITE / 1000;
  }

  for (int c = 0; c < 3; c++) {
    rgb[c] = to_signal (encoding, factor * mixed[c]);
    slack = fmaxl (slack,
        to_signal (encoding, factor * (mixed[c] + error)) -
            to_signal (encoding, factor * (mixed[c] - error)));
  }
  return slack + SIGNAL_ERROR;
}
