nn_sources += files(
  'gstnnclasses.c',
  'gstnndecoder.c',
  'gstnndetectors.c',
  'gstnninference.c',
)
