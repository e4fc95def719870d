# A project of its own, for the installed library. Copy the folder to start one.
project('gst-opencl-examples', 'c')

cl_dep = dependency('gstreamer-cl-1.0')

executable('share-context', 'share-context.c',
  dependencies: [cl_dep, dependency('gstreamer-app-1.0')])

foreach name : ['average', 'contrast', 'posterize']
  shared_module('gst' + name, name + '.c',
    dependencies: cl_dep,
    install: true,
    install_dir: cl_dep.get_variable('pluginsdir'),
    install_rpath: cl_dep.get_variable('libdir'))
endforeach
