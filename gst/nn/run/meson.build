nn_sources += files(
  'gstnnmodel.c',
  'gstnnrun.c',
)
