ops_sources = []
ops_kernels = []

subdir('concat')
subdir('convert')
subdir('filters')
subdir('measure')
subdir('median')
subdir('paint')
subdir('pointwise')
subdir('readback')
subdir('remap')
subdir('user')

ops_library = static_library('gstclops', ops_sources,
  embed.process(ops_kernels, preserve_path_from: source_root),
  dependencies: [cl_dep, math_dep],
  gnu_symbol_visibility: 'hidden',
  pic: true)

ops_dep = declare_dependency(link_with: ops_library, dependencies: [cl_dep, math_dep])
