programs = {
  'batches': files('batches.c'),
  'cases': files('cases.c'),
  'faults': files('faults.c'),
  'guest': files('guest.c'),
  'limits': files('limits.c'),
  'soak': files('soak.c'),
  'storm': files('storm.c', 'storm-build.c', 'storm-stages.c'),
  'streams': files('streams.c'),
}
