ops_sources += files(
  'gstclactivationop.c',
  'gstclbinaryop.c',
  'gstclbitwiseop.c',
  'gstclsimpleops.c',
  'gstclsubtractop.c',
  'gstclthresholdop.c',
)

ops_kernels += files(
  kernel_dir / 'binary.cl',
  kernel_dir / 'binary/pair.cl',
  kernel_dir / 'binary/requantize.cl',
  kernel_dir / 'binary/roles.cl',
  kernel_dir / 'binary/subtract.cl',
  kernel_dir / 'steps/activation.cl',
  kernel_dir / 'steps/bitwise.cl',
  kernel_dir / 'steps/clamp.cl',
  kernel_dir / 'steps/clz.cl',
  kernel_dir / 'steps/floor.cl',
  kernel_dir / 'steps/linear.cl',
  kernel_dir / 'steps/threshold.cl',
)
