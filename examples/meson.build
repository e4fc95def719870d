# The tests build these against the installed library. Here the compiler and the
# linters see them under this project's rules.
static_library('library-examples',
  'library/average.c', 'library/posterize.c', 'library/share-context.c',
  dependencies: cl_dep)
