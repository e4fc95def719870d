element_names += [
  'cltidl',
]

element_sources += files(
  'gstclnetwork.c',
  'gstclreport.c',
  'gstcltidl.c',
)
