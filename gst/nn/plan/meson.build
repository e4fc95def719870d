nn_sources += files(
  'gstnnheap.c',
  'gstnnplan.c',
)
