support_deps = [cl_dep, reference_dep, gst_check_dep, gst_app_dep,
  dependency('gstreamer-controller-1.0')]

stand_ins = []
if get_option('b_sanitize') == 'thread'
  stand_ins += static_library('glibsync', 'glibsync.c',
    dependencies: [gst_dep, dependency('dl')])
endif

support_library = static_library('support',
  files(
    'conversion.c',
    'frames.c',
    'measuring.c',
    'programs.c',
    'rig.c',
    'source.c',
    'sweep.c',
  ),
  c_args: '-DDISGUISE_LIBRARY="@0@"'.format(disguise_library.full_path()),
  dependencies: support_deps)

support_dep = declare_dependency(link_with: support_library,
  link_whole: stand_ins,
  dependencies: support_deps)

onnx_support_dep = []
if has_onnx
  onnx_support_dep = declare_dependency(
    link_with: static_library('onnxsupport', 'onnxmodel.c', onnx_parser[1],
      dependencies: nn_dep),
    sources: onnx_parser[1],
    compile_args: '-DHAVE_ONNX',
    dependencies: nn_dep)
endif

tidl_support_deps = [support_dep, nn_dep, onnx_support_dep, analytics_dep, pango_dep]

tidl_support_library = static_library('tidlsupport',
  files(
    'tidlcompare.c',
    'tidlelement.c',
    'tidlmodel.c',
    'tidlrig.c',
    'tidlwriter.c',
  ),
  c_args: '-DTIDL_DEFAULT_DATA="@0@"'.format(source_root / '../shared/tidl'),
  link_with: tidl_reference_library,
  dependencies: tidl_support_deps)

tidl_support_dep = declare_dependency(link_with: tidl_support_library,
  dependencies: tidl_support_deps)
