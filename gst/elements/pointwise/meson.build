element_names += [
  'clactivation',
  'clbitwise',
  'clclz',
  'clfloor',
  'clsubtract',
  'clthreshold',
]

element_sources += files(
  'gstclactivation.c',
  'gstclbitwise.c',
  'gstclclz.c',
  'gstclfloor.c',
  'gstclsubtract.c',
  'gstclthreshold.c',
)
