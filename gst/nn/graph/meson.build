nn_sources += files(
  'gstnnerror.c',
  'gstnngraph.c',
  'gstnntensor.c',
)
