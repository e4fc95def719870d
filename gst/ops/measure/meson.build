ops_sources += files(
  'gstclcolormapop.c',
  'gstclcolormaps.c',
  'gstclcontrast.c',
  'gstclcounter.c',
  'gstclequalizeop.c',
  'gstclgrid.c',
  'gstclhistogramop.c',
  'gstclluma.c',
  'gstclmask.c',
  'gstclredactop.c',
  'gstclregionsop.c',
)

foreach name : ['color', 'colormap', 'copy', 'count', 'curves', 'grid', 'levels',
  'mapping', 'mask', 'redact', 'regions-cpu', 'regions-gpu', 'stretch']
  ops_kernels += files(kernel_dir / 'measure' / name + '.cl')
endforeach
