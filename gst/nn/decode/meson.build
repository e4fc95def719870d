nn_sources += files(
  'gstnnclasses.c',
  'gstnndecoder.c',
  'gstnndetectors.c',
  'gstnnengine.c',
  'gstnninference.c',
  'gstnnscores.c',
)
