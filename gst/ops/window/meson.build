ops_sources += files(
  'gstclwindow.c',
  'gstclwindowfilter.c',
  'gstclwindowprogram.c',
)

ops_kernels += files(
  kernel_dir / 'window/filter-cpu.cl',
  kernel_dir / 'window/filter-gpu.cl',
  kernel_dir / 'window/filter.cl',
  kernel_dir / 'window/fold.cl',
  kernel_dir / 'window/grid.cl',
  kernel_dir / 'window/lines.cl',
  kernel_dir / 'window/vectors.cl',
)
