element_names += [
  'clconvert',
]

element_sources += files(
  'gstclconvert-caps.c',
  'gstclconvert-choice.c',
  'gstclconvert-framing.c',
  'gstclconvert.c',
)
