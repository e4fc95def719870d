element_names += [
  'cloverlay',
]

element_sources += files(
  'gstcllettering.c',
  'gstcloverlay.c',
  'gstclplacement.c',
)
