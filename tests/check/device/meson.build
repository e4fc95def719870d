programs = {
  'builds': files('builds.c'),
  'context': files('context.c'),
  'drivers': files('drivers.c'),
  'errors': files('errors.c'),
  'foreign': files('foreign.c'),
  'interop': files('interop.c'),
  'memory': files('memory.c'),
  'tools': files('tools.c'),
}
