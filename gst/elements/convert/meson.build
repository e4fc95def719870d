element_names += [
  'clconvert',
]

element_sources += files(
  'gstclconvert-caps.c',
  'gstclconvert.c',
)
