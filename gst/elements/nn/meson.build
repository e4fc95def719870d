element_names += [
  'cltidl',
]

element_sources += files(
  'gstclresults.c',
  'gstcltidl.c',
)
