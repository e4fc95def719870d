cl_sources = files(
  'gstclallocator.c',
  'gstclbufferpool.c',
  'gstclcaps.c',
  'gstclchain.c',
  'gstclcontext.c',
  'gstcldeviceinfo.c',
  'gstcldiscovery.c',
  'gstcldriver.c',
  'gstclerror.c',
  'gstclfence.c',
  'gstclfilter-negotiation.c',
  'gstclfilter-stream.c',
  'gstclfilter.c',
  'gstclframe.c',
  'gstclframeinfo.c',
  'gstclfuser.c',
  'gstclimporter.c',
  'gstclkernel.c',
  'gstclmemory.c',
  'gstclmultifilter-pairing.c',
  'gstclmultifilter-stream.c',
  'gstclmultifilter.c',
  'gstclprogram.c',
  'gstclpusher.c',
  'gstclqueue.c',
  'gstclsample.c',
  'gstclsettings.c',
  'gstclsidepad.c',
  'gstclstep.c',
  'gstcltensorinfo.c',
  'gstclvideoinfo.c',
)

cl_deps = [glib_dep, gst_dep, gst_base_dep, gst_video_dep, opencl_dep]

cl_library = shared_library('gstcl-1.0',
  cl_sources, embed.process(library_kernels, preserve_path_from: source_root),
  c_args: '-DBUILDING_GST_CL',
  include_directories: root_include,
  dependencies: [cl_deps, math_dep, dependency('dl')],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true)

cl_dep = declare_dependency(
  link_with: cl_library,
  include_directories: root_include,
  dependencies: cl_deps)
