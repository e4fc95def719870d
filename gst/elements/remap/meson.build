element_names += [
  'clremap',
]

element_sources += files(
  'gstclremap.c',
)
