element_names += [
  'clkernel',
]

element_sources += files(
  'gstclkernelelement.c',
)
