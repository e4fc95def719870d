/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "nn.h"

#include <math.h>

typedef struct {
  int at[4];
} Place;

int
ref_array_count (const RefArray *array)
{
  return array->dims[0] * array->dims[1] * array->dims[2] * array->dims[3];
}

static Place
find_place (const RefArray *array, int index)
{
  Place place;

  for (int axis = 3; axis >= 0; axis--) {
    place.at[axis] = index % array->dims[axis];
    index /= array->dims[axis];
  }
  return place;
}

/* An axis of size 1 has its value at every position. */
static float *
find_value (const RefArray *array, Place place)
{
  int index = 0;

  for (int axis = 0; axis < 4; axis++)
    index = index * array->dims[axis] + place.at[axis] % array->dims[axis];
  return &array->values[index];
}

#define VALUE(array, ...) (*find_value (array, (Place){ { __VA_ARGS__ } }))

static int
reach (const RefWindow *axis, int position, int tap)
{
  return position * axis->stride + tap * axis->dilation - axis->pad_before;
}

static bool
is_inside (const RefArray *array, int y, int x)
{
  return y >= 0 && y < array->dims[2] && x >= 0 && x < array->dims[3];
}

/* A weight joins each pixel of one array, the centre, to a pixel of the other.
 * The centres are the outputs, or in a transposed convolution the inputs. */
void
ref_convolve (const RefArray *in, const RefArray *weights, const float *biases,
    const RefWindow *axes, int n_groups, bool is_transposed, RefArray *out)
{
  const RefArray *centres = is_transposed ? in : out;
  const RefArray *others = is_transposed ? out : in;
  int filter_size = ref_array_count (weights) / weights->dims[0];

  for (int i = 0; i < ref_array_count (out); i++)
    out->values[i] = biases[find_place (out, i).at[1]];
  for (int i = 0; i < ref_array_count (centres); i++) {
    Place centre = find_place (centres, i);
    int group = centre.at[1] / (centres->dims[1] / n_groups);

    for (int j = 0; j < filter_size; j++) {
      Place tap = find_place (weights, j);
      float weight = weights->values[centre.at[1] * filter_size + j];
      Place other = { { centre.at[0], group * weights->dims[1] + tap.at[1],
          reach (&axes[0], centre.at[2], tap.at[2]),
          reach (&axes[1], centre.at[3], tap.at[3]) } };

      if (is_inside (others, other.at[2], other.at[3]))
        *find_value (out, is_transposed ? other : centre) +=
            weight * *find_value (in, is_transposed ? centre : other);
    }
  }
}

void
ref_pool (const RefArray *in, const RefWindow *axes, bool averages,
    bool counts_padding, RefArray *out)
{
  for (int i = 0; i < ref_array_count (out); i++) {
    Place place = find_place (out, i);
    double sum = 0, greatest = -INFINITY;
    int count = 0;

    for (int tap = 0; tap < axes[0].taps * axes[1].taps; tap++) {
      int y = reach (&axes[0], place.at[2], tap / axes[1].taps);
      int x = reach (&axes[1], place.at[3], tap % axes[1].taps);

      if (is_inside (in, y, x)) {
        sum += VALUE (in, place.at[0], place.at[1], y, x);
        greatest = fmax (greatest, VALUE (in, place.at[0], place.at[1], y, x));
      }
      count += counts_padding ? y < in->dims[2] + axes[0].pad_after &&
              x < in->dims[3] + axes[1].pad_after
                              : is_inside (in, y, x);
    }
    out->values[i] = (float) (averages ? sum / fmax (count, 1) : greatest);
  }
}

void
ref_multiply (const RefArray *left, const RefArray *right, RefArray *out)
{
  for (int i = 0; i < ref_array_count (out); i++) {
    Place p = find_place (out, i);
    double sum = 0;

    for (int k = 0; k < left->dims[3]; k++)
      sum += VALUE (left, p.at[0], p.at[1], p.at[2], k) *
          VALUE (right, p.at[0], p.at[1], k, p.at[3]);
    out->values[i] = (float) sum;
  }
}

void
ref_gather (const RefArray *in, int axis, const float *positions,
    const float *shares, int n_taps, float fill, RefArray *out)
{
  for (int i = 0; i < ref_array_count (out); i++) {
    Place place = find_place (out, i);
    int first = place.at[axis] * n_taps;

    out->values[i] = 0;
    for (int tap = first; tap < first + n_taps; tap++) {
      place.at[axis] = (int) positions[tap];
      out->values[i] += shares[tap] *
          (place.at[axis] < in->dims[axis] ? *find_value (in, place) : fill);
    }
  }
}

void
ref_reduce (const RefArray *in, double (*combine) (double, double),
    double neutral, RefArray *out)
{
  for (int i = 0; i < ref_array_count (out); i++)
    out->values[i] = (float) neutral;
  for (int i = 0; i < ref_array_count (in); i++) {
    float *total = find_value (out, find_place (in, i));

    *total = (float) combine (*total, in->values[i]);
  }
}

void
ref_map (const RefArray *x, const RefArray *y,
    double (*function) (double, double), RefArray *out)
{
  for (int i = 0; i < ref_array_count (out); i++) {
    Place place = find_place (out, i);

    out->values[i] =
        (float) function (*find_value (x, place), *find_value (y, place));
  }
}
