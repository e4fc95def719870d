# For Oclgrind. On a real device, the suite covers all of this.
executable('test-tiny', 'tiny.c',
  c_args: '-DSOURCE_ROOT="@0@"'.format(source_root),
  dependencies: support_dep)
shared_module('oclgrind-preload', 'oclgrind-preload.c',
  dependencies: [opencl_dep, dependency('dl')])
