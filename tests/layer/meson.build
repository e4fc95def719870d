layer_deps = [glib_dep, dependency('dl'),
  opencl_dep.partial_dependency(compile_args: true)]

layer_library = shared_library('testlayer', files('calls.c', 'layer.c'),
  dependencies: layer_deps)
layer_dep = declare_dependency(link_with: layer_library)

disguise_library = shared_module('disguise', 'disguise.c', 'imports.c',
  dependencies: layer_deps)
