nn_sources = []
# A folder adds embed.process(files, preserve_path_from: source_root) to these.
nn_kernels = []
nn_dependencies = [common_dep, cl_dep, ops_dep, math_dep]

subdir('decode')
subdir('gpu')
subdir('graph')
subdir('layers')
subdir('onnx')
subdir('passes')
subdir('plan')
subdir('results')
subdir('run')
subdir('tidl')

nn_library = static_library('gstnn', nn_sources,
  nn_kernels,
  dependencies: nn_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true)

nn_dep = declare_dependency(link_with: nn_library, dependencies: nn_dependencies)
