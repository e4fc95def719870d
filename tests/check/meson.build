check_tests = [
  'activation',
  'context',
  'errors',
  'fusion',
  'interop',
  'kernel-expression',
  'kernel-file',
  'median',
  'median-large',
  'memory',
  'combine',
  'pairing',
  'convert',
  'convert-element',
  'convert-formats',
  'pointwise',
  'streaming',
  'subclass',
  'temporal-median',
  'tensors',
  'tools',
]

foreach name : check_tests
  test(name,
    executable('test-' + name, name + '.c',
      dependencies: [support_dep, ops_dep],
      c_args: '-DSOURCE_ROOT="@0@"'.format(source_root)),
    # These build the most kernels.
    priority: name in ['convert', 'convert-formats', 'median', 'pointwise'] ? 1 : 0,
    env: test_env,
    depends: plugin,
    timeout: 1200)
endforeach

tidl_tests = [
  'cases',
  'cloverlay',
  'cltidl',
  'cltidl-overlap',
  'limits',
  'tidlfiles',
  'tidlkernels',
  'tidllayers',
  'tidlmedia',
  'tidlmodels',
  'tidlvideo',
]

foreach name : tidl_tests
  test(name,
    executable('test-' + name, name + '.c', dependencies: tidl_support_dep),
    suite: 'tidl',
    env: test_env,
    depends: plugin,
    timeout: 1200)
endforeach

# Each has a long form; see docs/reliability.md.
reliability_tests = {
  'faults': files('faults.c'),
  'guest': files('guest.c'),
  'soak': files('soak.c'),
  'storm': files('storm-stages.c', 'storm.c'),
}

foreach name, sources : reliability_tests
  test(name,
    executable('test-' + name, sources,
      dependencies: [tidl_support_dep, layer_dep],
      c_args: '-DSOURCE_ROOT="@0@"'.format(source_root)),
    suite: 'reliability',
    env: test_env,
    depends: plugin,
    timeout: 1200)
endforeach
