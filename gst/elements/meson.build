plugin = shared_module('gstopencl',
  files(
    'gstcldeviceprovider.c',
    'gstcldownload.c',
    'gstclmedian.c',
    'gstcltemporalmedian.c',
    'gstclstatstracer.c',
    'gstclupload.c',
    'gstclclz.c',
    'gstclconvert.c',
    'gstclconvert-caps.c',
    'gstclfloor.c',
    'gstclkernelelement.c',
    'gstclbitwise.c',
    'gstclsubtract.c',
    'gstclconcat.c',
    'gstclthreshold.c',
    'gstclactivation.c',
    'gstcloverlay.c',
    'gstclresults.c',
    'gstcltidl.c',
    'plugin.c',
  ),
  dependencies: [common_dep, ops_dep, tidl_dep, analytics_dep, pango_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  # The library lies one folder up, in a prefix that the loader may not search.
  install_rpath: '$ORIGIN/..',
  install_dir: get_option('libdir') / 'gstreamer-1.0')

plugin_dir = meson.current_build_dir()
meson.add_devenv({'GST_PLUGIN_PATH': plugin_dir}, method: 'prepend')
