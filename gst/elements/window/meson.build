element_names += [
  'clblur',
  'clconvolve',
  'clmedian',
  'cltemporalmedian',
]

element_sources += files(
  'gstclblur.c',
  'gstclconvolve.c',
  'gstclmedian.c',
  'gstcltemporalmedian.c',
)
