# The heap's size would include what each thread's cache holds, and that grows
# for hundreds of restarts.
soak_env = test_env
soak_env.set('GLIBC_TUNABLES', 'glibc.malloc.tcache_count=0')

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
      kwargs: as_test + (name == 'soak' ? {'env': soak_env} : {}))
  endforeach
endforeach
