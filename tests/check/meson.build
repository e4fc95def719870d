# Each folder is a suite, and names its programs with their sources.
foreach suite : [
  'base',
  'convert',
  'device',
  'measure',
  'nn',
  'onnx',
  'paint',
  'pointwise',
  'reliability',
  'remap',
  'user',
  'window',
]
  subdir(suite)
  foreach name, sources : programs
    test(name, python,
      args: [tap, executable('test-' + name, sources,
        dependencies: [tidl_support_dep, ops_dep, gst_allocators_dep,
          suite == 'reliability' ? layer_dep : []],
        c_args: '-DSOURCE_ROOT="@0@"'.format(source_root))],
      suite: suite,
      # These build the most kernels.
      priority: suite in ['convert', 'window', 'pointwise'] ? 1 : 0,
      kwargs: as_test)
  endforeach
endforeach
