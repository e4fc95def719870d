project('gst-opencl', 'c',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 0.62',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'])

cc = meson.get_compiler('c')
python = find_program('python3')

gst_version = '>= 1.22'
glib_dep = dependency('glib-2.0', version: '>= 2.68')
gst_dep = dependency('gstreamer-1.0', version: gst_version)
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_version)
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_version)
gst_allocators_dep = dependency('gstreamer-allocators-1.0', version: gst_version)
opencl_dep = dependency('OpenCL')
math_dep = cc.find_library('m', required: false)

pango_dep = dependency('pangocairo', required: get_option('pango'))
if pango_dep.found()
  pango_dep = declare_dependency(dependencies: pango_dep, compile_args: '-DHAVE_PANGO')
endif

json_dep = dependency('json-glib-1.0', required: get_option('json'))
if json_dep.found()
  json_dep = declare_dependency(dependencies: json_dep, compile_args: '-DHAVE_JSON_GLIB')
endif

analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24',
  required: get_option('analytics'))
if analytics_dep.found()
  analytics_dep = declare_dependency(dependencies: analytics_dep,
    compile_args: ['-DHAVE_GST_ANALYTICS', '-DGST_USE_UNSTABLE_API'])
endif

# The headers of GStreamer's CUDA library include those of NVIDIA's toolkit.
cuda_dep = dependency('gstreamer-cuda-1.0', version: '>= 1.24',
  required: get_option('cuda'))
if cuda_dep.found() and cc.check_header('gst/cuda/gstcuda.h', dependencies: cuda_dep,
    args: '-DGST_USE_UNSTABLE_API', required: get_option('cuda'))
  cuda_dep = declare_dependency(dependencies: cuda_dep,
    compile_args: ['-DHAVE_GST_CUDA', '-DGST_USE_UNSTABLE_API'])
else
  cuda_dep = dependency('', required: false)
endif

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPACKAGE="@0@"'.format(meson.project_name()),
  '-DPACKAGE_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wmissing-prototypes', '-Wshadow', '-Wvla', '-Wformat=2',
    # Virtual methods ignore arguments, and tables leave fields at zero.
    '-Wno-unused-parameter', '-Wno-missing-field-initializers'),
  language: 'c')

root_include = include_directories('.')
source_root = meson.project_source_root()

subdir('kernels')
subdir('gst/cl')
subdir('gst/common')
subdir('gst/ops')
subdir('gst/nn')
subdir('gst/elements')
subdir('examples')
subdir('tests')
