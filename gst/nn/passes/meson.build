nn_sources += files(
  'gstnnfuse.c',
  'gstnnlayout.c',
  'gstnnpasses.c',
)
