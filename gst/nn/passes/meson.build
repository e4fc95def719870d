nn_sources += files(
  'gstnnformulas.c',
  'gstnnfuse.c',
  'gstnnlayout.c',
  'gstnnpasses.c',
  'gstnnuses.c',
  'gstnnwiden.c',
)
