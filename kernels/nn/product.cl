/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The product of two computed matrices, as in attention. A product with a
 * constant matrix is a convolution. */

INLINE void
multiply_patch (BUFFERS, const NnProduct *product, int unit)
{
  const NnWalk *walk = &product->walk;
  const Patch patch = find_patch (walk, unit);

  FOR_EACH (row, column) {
    __global const float *left = SOURCE (1, row, 0);
    __global const float *right = SOURCE (2, row, column);
    const int last = product->n_rows - 1 - PLACE (3, row, 0);
    Vector sums[NN_PRODUCT_ROWS];

    UNROLL
    for (int i = 0; i < NN_PRODUCT_ROWS; i++)
      sums[i] = ZERO;
    for (int k = 0; k < product->depth; k++) {
      const Vector factor = LOAD (right + k * product->right_depth_stride);

      UNROLL
      for (int i = 0; i < NN_PRODUCT_ROWS; i++)
        sums[i] += factor *
            left[min (i, last) * product->left_row_stride +
                k * product->left_depth_stride];
    }
    UNROLL
    for (int i = 0; i < NN_PRODUCT_ROWS; i++) {
      if (i <= last)
        store (sums[i],
            heap + PLACE (0, row, column) + i * product->out_row_stride,
            STRIDE (0), patch.n_columns - column);
    }
  }
}

DEFINE_KERNEL (nn_multiply, NnProduct, walk.n_units, multiply_patch)
