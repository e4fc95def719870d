ops_sources += files(
  'gstclexpressionop.c',
  'gstclfunctionop.c',
  'gstclimageop.c',
  'gstclusersource.c',
  'gstclvectorizer.c',
)

ops_kernels += files(
  kernel_dir / 'user/expression-end.cl',
  kernel_dir / 'user/expression.cl',
  kernel_dir / 'user/frame.cl',
  kernel_dir / 'user/function-cpu.cl',
  kernel_dir / 'user/function-gpu.cl',
  kernel_dir / 'user/function.cl',
  kernel_dir / 'user/images.cl',
)
