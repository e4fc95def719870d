programs = {
  'inputs': files('inputs.c'),
  'pairing': files('pairing.c'),
  'playback': files('playback.c'),
  'pools': files('pools.c'),
  'results': files('results.c'),
  'streaming': files('streaming.c'),
  'subclass': files('subclass.c'),
  'tees': files('tees.c'),
}
