window_kernels = files(
  kernel_dir / 'window/filter-cpu.cl',
  kernel_dir / 'window/filter-gpu.cl',
  kernel_dir / 'window/filter.cl',
  kernel_dir / 'window/fold.cl',
  kernel_dir / 'window/grid.cl',
  kernel_dir / 'window/lines.cl',
  kernel_dir / 'window/vectors.cl',
)

cl_sources += files(
  'gstclwindow.c',
  'gstclwindowfilter.c',
  'gstclwindowprogram.c',
  'gstclwindowsetting.c',
)
cl_sources += embed.process(window_kernels, files('gstclwindowgrid.h'),
  preserve_path_from: source_root)

cl_room_headers = files(
  'gstclwindow.h',
  'gstclwindowfilter.h',
  'gstclwindowgrid.h',
  'gstclwindowspec.h',
  'gstclwindowsetting.h',
)

install_data(window_kernels, kernel_dir / 'window/abi.h',
  install_dir: get_option('datadir') / meson.project_name() / 'kernels/window')
