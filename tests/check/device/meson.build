programs = {
  'context': files('context.c'),
  'errors': files('errors.c'),
  'interop': files('interop.c'),
  'memory': files('memory.c'),
  'tools': files('tools.c'),
}
