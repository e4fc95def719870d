programs = {
  'kernel-expression': files('kernel-expression.c'),
  'kernel-file': files('kernel-file.c'),
  'kernel-output': files('kernel-output.c'),
}
