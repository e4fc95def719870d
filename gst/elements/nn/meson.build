element_names += [
  'cltidl',
]

element_sources += files(
  'gstclnetwork.c',
  'gstclpace.c',
  'gstclreport.c',
  'gstcltidl.c',
)
