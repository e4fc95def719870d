ops_sources += files(
  'gstclcolormapop.c',
  'gstclcolormaps.c',
  'gstclcontrast.c',
  'gstclcounter.c',
  'gstclequalizeop.c',
  'gstclgrid.c',
  'gstclhistogramop.c',
  'gstclhold.c',
  'gstclluma.c',
  'gstclmask.c',
  'gstclredactop.c',
  'gstclregionsop.c',
)

foreach name : ['collect', 'color', 'colormap', 'copy', 'count', 'count-cpu',
  'count-gpu', 'curves', 'grid', 'levels', 'mapping', 'mask', 'redact',
  'regions-cpu', 'regions-gpu', 'sorter', 'stretch', 'strips']
  ops_kernels += files(kernel_dir / 'measure' / name + '.cl')
endforeach
