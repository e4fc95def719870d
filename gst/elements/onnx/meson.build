if has_onnx
  element_names += 'clonnx'
  element_sources += files(
    'gstclonnx-caps.c',
    'gstclonnx-meta.c',
    'gstclonnx-scaling.c',
    'gstclonnx.c',
  )
endif
