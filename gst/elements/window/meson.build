element_names += [
  'clmedian',
  'cltemporalmedian',
]

element_sources += files(
  'gstclcomponents.c',
  'gstclmedian.c',
  'gstcltemporalmedian.c',
)
