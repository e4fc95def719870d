element_names += [
  'clconcat',
]

element_sources += files(
  'gstclconcat.c',
)
