element_names = ['cldownload', 'clupload']
element_sources = files(
  'gstcldeviceprovider.c',
  'gstcldownload.c',
  'gstclstatstracer.c',
  'gstclupload.c',
  'plugin.c',
)

subdir('concat')
subdir('convert')
subdir('measure')
subdir('nn')
subdir('onnx')
subdir('paint')
subdir('pointwise')
subdir('remap')
subdir('user')
subdir('window')

configure_file(output: 'elementlist.h', configuration: {
  'FOR_EACH_ELEMENT(DO)': 'DO (' + ') DO ('.join(element_names) + ')'})

plugin = shared_module('gstopencl', element_sources,
  dependencies: [common_dep, ops_dep, nn_dep, analytics_dep, pango_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  # The library lies one folder up, in a prefix that the loader may not search.
  install_rpath: '$ORIGIN/..',
  install_dir: get_option('libdir') / 'gstreamer-1.0')

plugin_dir = meson.current_build_dir()
meson.add_devenv({'GST_PLUGIN_PATH': plugin_dir}, method: 'prepend')
