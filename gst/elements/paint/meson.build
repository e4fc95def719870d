element_names += [
  'cloverlay',
]

element_sources += files(
  'gstcloverlay.c',
)
