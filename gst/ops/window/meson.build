ops_sources += files(
  'gstclwindow.c',
)

ops_kernels += files(
  kernel_dir / 'window/grid.cl',
  kernel_dir / 'window/lines.cl',
  kernel_dir / 'window/vectors.cl',
)
