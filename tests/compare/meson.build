# The interpreter beside GStreamer has the bindings for it. Debian installs its
# other Python modules for that one only, too.
system_python = find_program(
  gst_dep.get_variable('prefix', default_value: '/usr') / 'bin/python3', 'python3')

foreach name : ['ffmpeg_kernels', 'onnx_cases', 'opencv_filters', 'opencv_measure', 'opencv_remap', 'opencv_video']
  test(name, python, args: [tap, system_python.full_path(), files(name + '.py')],
    suite: 'compare', kwargs: as_test)
endforeach
