ops_sources += files(
  'gstclremapop.c',
  'gstclwarp.c',
)

ops_kernels += files(
  kernel_dir / 'remap/interpolate.cl',
  kernel_dir / 'remap/locate.cl',
  kernel_dir / 'remap/remap.cl',
)
