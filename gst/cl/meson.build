cl_sources = files('gstcldebug.c', 'gstclerror.c')
cl_headers = files('cl.h', 'gstcldebug.h', 'gstclerror.h')
install_headers(cl_headers, 'cl-prelude.h', subdir: 'gstreamer-1.0/gst/cl')

# Each room adds its sources, and names its public headers.
foreach room : ['format', 'results', 'device', 'memory', 'interop', 'fusion', 'base',
    'window']
  subdir(room)
  cl_headers += cl_room_headers
  install_headers(cl_room_headers, subdir: 'gstreamer-1.0/gst/cl' / room)
endforeach

cl_deps = [glib_dep, gst_dep, gst_base_dep, gst_video_dep, opencl_dep]

cl_library = shared_library('gstcl-1.0',
  cl_sources, embed.process(library_kernels, preserve_path_from: source_root),
  c_args: '-DBUILDING_GST_CL',
  include_directories: root_include,
  dependencies: [cl_deps, gst_allocators_dep, analytics_dep, cuda_dep, math_dep,
    dependency('dl')],
  gnu_symbol_visibility: 'hidden',
  # The first number is the soname's. Raise it when a public layout changes.
  version: '1.0.0',
  install: true)

cl_dep = declare_dependency(
  link_with: cl_library,
  include_directories: root_include,
  dependencies: cl_deps)

# The headers refer to these for what a kernel may use.
install_data(library_kernels, source_root / 'kernels/walk.h',
  install_dir: get_option('datadir') / meson.project_name() / 'kernels')

import('pkgconfig').generate(
  name: 'GStreamer OpenCL library',
  filebase: 'gstreamer-cl-1.0',
  description: 'OpenCL context, memory and base classes for GStreamer',
  libraries: ['-L${libdir}', '-lgstcl-1.0'],
  requires: ['gstreamer-1.0 ' + gst_version, 'gstreamer-base-1.0',
    'gstreamer-video-1.0', 'OpenCL'],
  subdirs: 'gstreamer-1.0',
  variables: {'pluginsdir': '${libdir}/gstreamer-1.0'})

# The scanner runs what it builds, and cannot load a sanitizer's library.
introspection = get_option('introspection').disable_auto_if(
  meson.is_cross_build() or get_option('b_sanitize') != 'none')
gir_dep = dependency('gobject-introspection-1.0', required: introspection)
has_introspection = introspection.require(
  gir_dep.found() and
  find_program('g-ir-scanner', required: introspection).found() and
  import('fs').exists(gst_video_dep.get_variable('girdir', default_value: '') /
    'GstVideo-1.0.gir'),
  error_message: 'GStreamer has no introspection data').allowed()

if has_introspection
  import('gnome').generate_gir(cl_library,
    sources: cl_headers,
    namespace: 'GstCL',
    nsversion: '1.0',
    identifier_prefix: 'GstCL',
    symbol_prefix: ['gst_cl', 'gst'],
    export_packages: 'gstreamer-cl-1.0',
    header: 'gst/cl/cl.h',
    includes: ['Gst-1.0', 'GstBase-1.0', 'GstVideo-1.0'],
    include_directories: root_include,
    dependencies: cl_deps,
    extra_args: [
      '--quiet',
      # The scanner cannot read the vector intrinsics that OpenCL includes.
      '-U__MMX__', '-U__SSE__', '-U__SSE2__', '-U__AVX__',
      '--add-init-section=extern void gst_init (int *, char ***); ' +
      'g_setenv ("GST_REGISTRY_DISABLE", "yes", TRUE); gst_init (NULL, NULL);',
    ],
    install: true)
endif
