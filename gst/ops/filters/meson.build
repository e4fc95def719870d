ops_sources += files(
  'gstclblurop.c',
  'gstclbox.c',
  'gstclconvolveop.c',
  'gstcllinear.c',
)

ops_kernels += files(
  kernel_dir / 'filters/bilateral.cl',
  kernel_dir / 'filters/box.cl',
  kernel_dir / 'filters/linear.cl',
  kernel_dir / 'filters/matrix.cl',
  kernel_dir / 'filters/separable.cl',
  kernel_dir / 'filters/sobel.cl',
)
