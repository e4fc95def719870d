ops_sources += files(
  'gstclconcatop.c',
)

ops_kernels += files(
  kernel_dir / 'concat.cl',
)
