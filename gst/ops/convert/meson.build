ops_sources += files(
  'gstclcast.c',
  'gstclconvertop.c',
  'gstclmix.c',
  'gstclpictureop.c',
  'gstcltaps.c',
)

ops_kernels += files(
  kernel_dir / 'convert/blocks.cl',
  kernel_dir / 'convert/fixed.cl',
  kernel_dir / 'convert/layout.cl',
  kernel_dir / 'convert/picture.cl',
  kernel_dir / 'convert/resample.cl',
  kernel_dir / 'convert/taps.cl',
  kernel_dir / 'convert/tensor.cl',
  kernel_dir / 'steps/cast.cl',
)
