programs = {
  'remap': files('remap.c'),
}
