programs = {
  'kernel-expression': files('kernel-expression.c'),
  'kernel-file': files('kernel-file.c'),
}
