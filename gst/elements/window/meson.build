element_names += [
  'clmedian',
  'cltemporalmedian',
]

element_sources += files(
  'gstclmedian.c',
  'gstcltemporalmedian.c',
)
