/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two layers that use floating point. TI converts to reals with 255 where
 * the scales imply 256. */

#define N_LEVELS 256
#define STAGED_TERMS 1024
#define REAL_UNIT 255.0f

/* OpenCL's division may be off by 2.5 units in the last place, which is enough
 * to turn a certain winner's 255 into 254. One correction repairs that. */
INLINE float
divide (float dividend, float divisor)
{
  float quotient = dividend / divisor;

  return quotient + fma (-quotient, divisor, dividend) / divisor;
}

INLINE float
to_real (int value, float q)
{
  return divide (value * REAL_UNIT, q);
}

/* Runs as one group. One item adds up the terms, in order, because the order
 * decides how the sum rounds; the others lay them out for it. */
__kernel void
tidl_softmax (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  __local float terms[N_LEVELS]; /* by distance from the largest value */
  __local float staged[STAGED_TERMS];
  __local float total;
  __local int largest;
  const float q = get_operand_q (heap, args, 0);
  int own_largest = INT_MIN;

  if (get_local_id (0) == 0) {
    largest = INT_MIN;
    total = 0;
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int i = get_local_id (0); i < N_LEVELS; i += get_local_size (0))
    terms[i] = exp (to_real (-i, q));
  FOR_EACH_UNIT (unit, args)
  {
    own_largest = max (own_largest, load (heap, args.in, unit));
  }
  atomic_max (&largest, own_largest);
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int start = 0; start < args.count; start += STAGED_TERMS) {
    int count = min (args.count - start, STAGED_TERMS);

    for (int i = get_local_id (0); i < count; i += get_local_size (0))
      staged[i] = terms[largest - load (heap, args.in, start + i)];
    barrier (CLK_LOCAL_MEM_FENCE);

    if (get_local_id (0) == 0) {
      float sum = total;

      for (int i = 0; i < count; i++)
        sum += staged[i];
      total = sum;
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }

  FOR_EACH_UNIT (unit, args)
  {
    heap[args.out.offset + unit] = convert_uchar_sat (
        divide (terms[largest - load (heap, args.in, unit)], total) *
        REAL_UNIT);
  }
}

/* Decodes the heads of an SSD. A work unit is a prior box in a cell. It reads
 * offsets from the input and confidences from the side input. It writes left,
 * top, right and bottom; after all the boxes, each class has a row of scores.
 */
__kernel void
tidl_decode_boxes (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  const float offset_q = get_operand_q (heap, args, 0);
  const float confidence_q = get_operand_q (heap, args, 1);
  const int n_classes = args.side.channels;
  __global const TidlHead *heads = CONSTANT (TidlHead, args.heads);
  TidlHead head = heads[0];
  int next = 1;

  FOR_EACH_UNIT (unit, args)
  {
    while (unit >= head.first_box + head.n_boxes)
      head = heads[next++];

    const float2 image = (float2) (head.image_width, head.image_height);
    const int n_cells = head.grid.height * head.grid.width;
    __global float4 *boxes = AT (float4, args.out.offset);
    __global float *scores = (__global float *) (boxes + args.count) + unit;
    int3 at = locate (head.grid, unit - head.first_box);
    int cell = at.y * head.grid.width + at.x, largest = INT_MIN;
    int first_in_grid = unit - cell;
    int confidences = first_in_grid * n_classes + cell;
    float offsets[TIDL_BOX_COORDINATES], total = 0;

    for (int i = 0; i < TIDL_BOX_COORDINATES; i++) {
      int index = first_in_grid * TIDL_BOX_COORDINATES + i * n_cells + cell;

      offsets[i] =
          head.variances[i] * to_real (load (heap, args.in, index), offset_q);
    }

    float2 prior = vload2 (at.z, CONSTANT (float, head.grid.offset)) / image;
    float2 center = (convert_float2 (at.xy) + head.offset) *
            (float2) (head.step_x, head.step_y) / image +
        vload2 (0, offsets) * prior;
    float2 size = prior * exp (vload2 (1, offsets));

    boxes[unit] = (float4) (center - size / 2, center + size / 2);

    for (int i = 0; i < n_classes; i++)
      largest =
          max (largest, load (heap, args.side, confidences + i * n_cells));
    for (int i = 0; i < n_classes; i++) {
      int value = load (heap, args.side, confidences + i * n_cells);
      float term = exp (to_real (value - largest, confidence_q));

      scores[i * args.count] = term;
      total += term;
    }
    for (int i = 0; i < n_classes; i++)
      scores[i * args.count] = divide (scores[i * args.count], total);
  }
}
