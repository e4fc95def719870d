foreach name : ['ffmpeg_kernels', 'onnx_cases', 'opencv_filters', 'opencv_measure', 'opencv_remap', 'opencv_video']
  test(name, python, args: [tap, system_python.full_path(), files(name + '.py')],
    suite: 'compare', kwargs: as_test)
endforeach
