programs = {
  'convert': files('convert.c'),
  'convert-colour': files('convert-colour.c'),
  'convert-devices': files('convert-devices.c'),
  'convert-element': files('convert-element.c'),
  'convert-float-video': files('convert-float-video.c'),
  'convert-formats': files('convert-formats.c'),
  'convert-framing': files('convert-framing.c'),
  'convert-geometry': files('convert-geometry.c'),
}
