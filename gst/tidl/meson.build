tidl_kernels = files(
  source_root / 'kernels/tidl/abi.h',
  source_root / 'kernels/tidl/convolution.cl',
  source_root / 'kernels/tidl/copy.cl',
  source_root / 'kernels/tidl/layers.cl',
  source_root / 'kernels/tidl/preprocess.cl',
  source_root / 'kernels/tidl/scales.cl',
  source_root / 'kernels/tidl/scores.cl',
  source_root / 'kernels/tidl/shared.cl',
  source_root / 'kernels/tidl/sparse.cl',
)

tidl_library = static_library('gsttidl',
  files(
    'gsttidlconfig.c',
    'gsttidldescribe.c',
    'gsttidlerror.c',
    'gsttidlexecutor.c',
    'gsttidlfile.c',
    'gsttidlgraph.c',
    'gsttidlheap.c',
    'gsttidllabels.c',
    'gsttidlloader.c',
    'gsttidlmethod.c',
    'gsttidlmodel.c',
    'gsttidlnetfile.c',
    'gsttidlparamsfile.c',
    'gsttidlplan.c',
    'gsttidlpreprocess.c',
    'gsttidlresults.c',
    'gsttidltrace.c',
    'gsttidlvalidate.c',
  ),
  embed.process(tidl_kernels, preserve_path_from: source_root),
  dependencies: [cl_dep, math_dep, dependency('json-glib-1.0')],
  gnu_symbol_visibility: 'hidden')

tidl_dep = declare_dependency(link_with: tidl_library, dependencies: cl_dep)
