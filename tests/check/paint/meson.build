programs = {
  'cloverlay': files('cloverlay.c'),
}
