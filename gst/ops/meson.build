ops_library = static_library('gstclops',
  files(
    'gstclactivationop.c',
    'gstclbinaryop.c',
    'gstclbitwiseop.c',
    'gstclconcatop.c',
    'gstclpaint.c',
    'gstclsimpleops.c',
    'gstclsubtractop.c',
    'gstclthresholdop.c',
    'median/gstclmedianmethod.c',
    'median/gstclmediannetwork.c',
    'median/gstclmedianop.c',
    'median/gstclmedianplan.c',
    'median/gstclnetwork.c',
    'median/gstclnetworkgraph.c',
  ),
  embed.process(ops_kernels, preserve_path_from: source_root),
  dependencies: [cl_dep, math_dep],
  gnu_symbol_visibility: 'hidden',
  pic: true)

ops_dep = declare_dependency(link_with: ops_library, dependencies: [cl_dep, math_dep])
