nn_sources += files(
  'gstnnbatch.c',
  'gstnnmodel.c',
  'gstnnrequest.c',
  'gstnnrun.c',
  'gstnnshared.c',
)
