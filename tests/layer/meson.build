layer_library = shared_library('testlayer', files('calls.c', 'layer.c'),
  dependencies: [glib_dep, dependency('dl'),
    opencl_dep.partial_dependency(compile_args: true)])

layer_dep = declare_dependency(link_with: layer_library)
