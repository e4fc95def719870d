element_names += [
  'clblur',
  'clconvolve',
  'clmedian',
  'cltemporalmedian',
]

element_sources += files(
  'gstclblur.c',
  'gstclcomponents.c',
  'gstclconvolve.c',
  'gstclmedian.c',
  'gstcltemporalmedian.c',
)
