programs = {
  'pairing': files('pairing.c'),
  'streaming': files('streaming.c'),
  'subclass': files('subclass.c'),
}
