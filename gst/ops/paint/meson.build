ops_sources += files(
  'gstclpaint.c',
)

ops_kernels += files(
  kernel_dir / 'paint.cl',
)
