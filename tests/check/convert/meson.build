programs = {
  'convert': files('convert.c'),
  'convert-element': files('convert-element.c'),
  'convert-formats': files('convert-formats.c'),
}
