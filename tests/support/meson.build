support_deps = [cl_dep, reference_dep, gst_check_dep, gst_app_dep]

support_library = static_library('support',
  files(
    'frames.c',
    'rig.c',
    'sweep.c',
  ),
  dependencies: support_deps)

support_dep = declare_dependency(link_with: support_library,
  dependencies: support_deps)
